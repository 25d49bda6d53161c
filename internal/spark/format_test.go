package spark

import (
	"strings"
	"testing"
)

func TestEveryRowOfTheFormatTableNamesAFormat(t *testing.T) {
	for row := range parseRows(formatRows) {
		if textFormats[row[kindColumn]] == nil {
			t.Errorf("%s has the unknown format %q", row[keyColumn], row[kindColumn])
		}
	}
}

func TestFormatErrorsNameTheFix(t *testing.T) {
	for entry, phrase := range map[string]string{
		"spark.master=head.example.com:7077":                          "Put spark:// before",
		"spark.master=spark://head.example.com":                       "7077",
		"spark.master=local[0]":                                       "at least one thread",
		"spark.driver.host=driver_1":                                  "without underscores",
		"spark.sql.session.timeZone=CEST":                             `"Europe/Berlin"`,
		"spark.sql.session.timeZone=america/new york":                 `Use "America/New_York"`,
		"spark.sql.session.timeZone=East":                             `"Europe/Berlin"`,
		"spark.sql.session.timeZone=Central":                          `"Europe/Berlin"`,
		"spark.sql.session.timeZone=West":                             `"Europe/Berlin"`,
		"spark.sql.session.timeZone=Tokyo":                            `Use "Asia/Tokyo"`,
		"spark.jars.packages=a:b:1,c:d":                               "In item 2",
		"spark.jars.packages=/opt/library.jar":                        "spark.jars",
		"spark.redaction.regex=*password*":                            "nothing to repeat",
		"spark.serializer=org.apache.spark.serializer.KyroSerializer": `Use "` + kryoSerializer,
		"spark.sql.extensions=org.example.A org.example.B":            "not a class name",
		"spark.eventLog.dir=file://tmp/events":                        "three slashes",
		"spark.eventLog.dir=/logs # shared disk":                      "comment",
		"spark.local.dir=/scratch\t#fast":                             "comment",
		`spark.jars="a.jar","b.jar"`:                                  "quotation marks",
		"spark.executor.resource.gpu.amount=all":                      "number of devices",
		"spark.jars.ivy=ivy":                                          "absolute",
		"spark.deploy.zookeeper.url=zk://a:2181":                      "no scheme",
		"spark.deploy.recoveryMode=zookeeper":                         `Use "ZOOKEEPER"`,
		"spark.python.worker.memory=512mb":                            `"512m"`,
		"spark.executor.logs.rolling.maxSize=128m":                    "no unit",
		"spark.executor.logs.rolling.time.interval=1h":                "hourly",
		"spark.sql.hive.metastore.version=latest":                     "Hive version",
	} {
		t.Run(entry, func(t *testing.T) {
			key, _, _ := strings.Cut(entry, "=")
			assertOneProblem(t, CheckConf(buildConf(entry)), Error, key, phrase)
		})
	}
}

func TestFormatsDependOnTheVersion(t *testing.T) {
	for _, testCase := range []struct{ entry, acceptingVersion, rejectingVersion string }{
		{"spark.master=yarn-client", "2.4.3", "3.0.1"},
		{"spark.master=mesos://head:5050", "3.5.5", "4.0.0"},
		{"spark.sql.session.timeZone=+02:00", "3.0.1", "2.4.3"},
	} {
		t.Run(testCase.entry, func(t *testing.T) {
			conf := buildConf(testCase.entry)
			key, _, _ := strings.Cut(testCase.entry, "=")
			assertNoProblems(t, checkAll(conf, buildGroup("")))
			assertNoProblems(t, checkAll(conf, buildGroup(testCase.acceptingVersion)))
			assertOneProblem(t, checkAll(conf, buildGroup(testCase.rejectingVersion)), Error, key, "on Spark "+testCase.rejectingVersion)
		})
	}
}

func TestValidTextValuesGetNoDiagnostic(t *testing.T) {
	for _, entry := range []string{
		"spark.master=ego-client", "spark.master=yarn", "spark.master=spark://${MASTER_HOST}:7077", "spark.master=k8s://https://api.example.com:6443", "spark.master=${env:MASTER}",
		"spark.serializer=com.example.KryoSerializer", "spark.shuffle.manager=tungsten-sort",
		"spark.shuffle.manager=org.apache.spark.shuffle.sort.ColumnarShuffleManager",
		"spark.sql.sources.commitProtocolClass=org.apache.spark.internal.io.cloud.PathOutputCommitProtocol",
		"spark.kryo.classesToRegister=Point, org.example.Outer$Inner,[Lorg.example.Point;,[[I",
		"spark.sql.catalog.spark_catalog=builtin",
		"spark.archives=environment.tar.gz#environment", "spark.eventLog.dir=/data/Spark Logs", "spark.eventLog.dir=hdfs://namenode:8020/logs",
		"spark.app.name=Nightly build # 12", "spark.hadoop.csv.quote=\"", `spark.hadoop.query="a" = "b"`, "spark.hadoop.colour=dark #fff",
		"spark.python.worker.memory=1.5g", "spark.driver.bindAddress=::", "spark.driver.extraClassPath=/a.jar:/lib/*",
		`JAVA_HOME="/opt/java"`, "SPARK_LOCAL_IP=$HOST_ADDRESS",
	} {
		t.Run(entry, func(t *testing.T) { assertNoProblems(t, checkAll(buildConf(entry), buildGroup("3.5.5"))) })
	}
}

func TestSuspiciousFreeTextIsAWarning(t *testing.T) {
	for entry, phrase := range map[string]string{
		`spark.app.name="nightly"`:                         "quotation marks",
		"spark.hadoop.fs.s3a.endpoint='s3.example.com'":    "quotation marks",
		"spark.hadoop.fs.defaultFS=hdfs://a # the cluster": "comment",
		"spark.driver.extraClassPath=/a.jar,/b.jar":        `with ":"`,
	} {
		t.Run(entry, func(t *testing.T) {
			key, _, _ := strings.Cut(entry, "=")
			assertOneProblem(t, CheckConf(buildConf(entry)), Warning, key, phrase)
		})
	}
}

func TestMavenCoordinatesAreSentWithoutSpaces(t *testing.T) {
	if actual := NormalizeValue("spark.jars.packages", "a:b:1,\n c:d:2,"); actual != "a:b:1,c:d:2" {
		t.Errorf("got %q", actual)
	}
}

func FuzzTextFormats(f *testing.F) {
	for _, seed := range []string{`-Xms1g "-Da=b c" -XX:+UseG1GC`, `(?i)[a-z\]]+\Q(\E{2}`, "spark://a:1,[::1]:2", "GMT+8", "a:b:1", "\u201c", "1g"} {
		f.Add(seed)
	}
	keys := []string{driverOptions, executorOptions, "SPARK_MASTER_OPTS"}
	for row := range parseRows(formatRows) {
		keys = append(keys, expandBraces(row[keyColumn])[0])
	}
	f.Fuzz(func(t *testing.T, value string) {
		conf := buildConf()
		for _, key := range keys {
			conf.Settings[key] = value
			IsPublic(key, value)
		}
		for _, problem := range checkAll(conf, buildGroup("3.0.1")) {
			if problem.Summary == "" || !strings.HasSuffix(problem.Detail, ".") && !strings.HasSuffix(problem.Detail, "?") {
				t.Errorf("malformed problem %+v", problem)
			}
		}
	})
}
