package spark

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestExecutorMemoryWithoutAUnitIsBytes(t *testing.T) {
	assertOneProblem(t, CheckConf(buildConf(ExecutorMemory+"=8192")), Error, ExecutorMemory, "counts bytes", `Use "8192m"`)
	assertOneProblem(t, CheckConf(buildConf(ExecutorMemory+"=4")), Error, ExecutorMemory, `Use "4g"`)
}

func TestExecutorMemoryBelowTheMinimumIsRejected(t *testing.T) {
	assertOneProblem(t, CheckConf(buildConf(ExecutorMemory+"=15m")), Error, ExecutorMemory, `at least "450m"`)
	emptyGroup := Group{Settings: map[string]string{}}
	assertOneProblem(t, checkAll(buildConf(ExecutorMemory+"=504m"), emptyGroup), Warning, ExecutorMemory, `at least "505m"`)
	for _, conf := range []Conf{buildConf(ExecutorMemory + "=505m"), buildConf(ExecutorMemory+"=450m", executorOptions+"=-XX:+UseG1GC")} {
		if problems := checkAll(conf, emptyGroup); len(problems) > 0 {
			t.Errorf("%v starts, but got %v", conf.Settings, problems)
		}
	}
	assertNoProblems(t, CheckConf(buildConf(ExecutorMemory+"=450m")))
}

func TestDriverMemoryIsSentInJVMSyntax(t *testing.T) {
	for written, sent := range map[string]string{
		"4g\r\n": "4g", "4gb": "4g", "4GB": "4g", "4G": "4G", "4096mb": "4096m", "4294967296b": "4294967296", "1p": "1024t", "4194304\u212a": "4194304k",
	} {
		assertNoProblems(t, CheckConf(buildConf(driverMemory+"= "+written+" ")))
		if got := NormalizeValue(driverMemory, " "+written+" "); got != sent {
			t.Errorf("%q is sent as %q, expected %q", written, got, sent)
		}
	}
}

func TestFractionalExecutorCoresAreRejected(t *testing.T) {
	assertOneProblem(t, CheckConf(buildConf(executorCores+"=0.5")), Error, executorCores, "whole number", `Use "1"`)
}

func TestInvalidValueErrorsSuggestAFix(t *testing.T) {
	for entry, fix := range map[string]string{
		"spark.executor.memory=2Gi":                 `Use "2g"`,
		"spark.executor.memory=2 GB":                `Use "2g"`,
		`spark.executor.memory="2g"`:                "quotation marks count",
		"spark.executor.memory=2g # heap":           "a comment counts",
		"spark.executor.memory=2g\u200b":            "invisible",
		"spark.executor.memory=2p":                  "overflow",
		"spark.executor.memory=${env:MEMORY}":       "cannot parse",
		"spark.driver.maxResultSize=1.5g":           `Use "1536m"`,
		"spark.network.timeout=5mins":               `Use "5min"`,
		"spark.network.timeout=1.5h":                `Use "90min"`,
		"spark.rpc.askTimeout=soon":                 `"120s"`,
		"spark.shuffle.io.retryWait=5 seconds":      `Use "5s"`,
		"spark.shuffle.compress=yes":                `Use "true"`,
		"spark.memory.fraction=60%":                 `Use "0.6"`,
		"spark.memory.fraction=1.1":                 "Use at least 0 and at most 1.",
		"spark.executor.memoryOverheadFactor=0":     "Use more than 0.",
		"spark.rpc.message.maxSize=2048":            "at most 2047",
		"spark.rpc.message.maxSize=128m":            "no unit",
		"spark.kryoserializer.buffer.max=2g":        "at most 2047m",
		"spark.io.encryption.keySizeBits=100":       "Use 128, 192 or 256.",
		"spark.io.compression.codec=gzip":           "Use lz4, lzf, snappy or zstd, or a class name",
		"spark.serializer=kryo":                     kryoSerializer,
		"spark.scheduler.mode=bogus":                "Use FAIR or FIFO.",
		"spark.submit.deployMode=CLIENT":            `Use "client"`,
		"spark.task.cpus=0":                         "at least 1",
		"spark.driver.port=80":                      "Use 0 or at least 1024",
		"spark.ui.port=70000":                       "at most 65535",
		"spark.yarn.executor.memoryOverhead=1.5g":   `Use "1536m"`,
		CachedExecutorIdleTimeout + "=2147483648":   "at most 2147483647",
		CachedExecutorIdleTimeout + "=1h":           "no unit",
		SharedContextPoolSize + "=-1":               "at least 0",
		SharedContextMaxJobs + "=0":                 "at least 1",
		SharedRDDWaitTimeout + "=0":                 "at least 1",
		"SPARK_EGO_APP_MAX_IN_CACHE=0":              "at least 1",
		"SPARK_EGO_ENABLE_PREEMPTION=off":           `Use "false"`,
		"SPARK_EGO_AUTOSCALE_GPU_SLOTS_PER_TASK=1x": `"1,2,4"`,
	} {
		key, _, _ := strings.Cut(entry, "=")
		assertOneProblem(t, CheckConf(buildConf(entry)), Error, key, fix)
	}
}

func TestReferencesThatSparkSubstitutesAreAccepted(t *testing.T) {
	assertNoProblems(t, checkAll(buildConf("spark.task.maxFailures=${env:TRIES}", networkTimeout+"=${system:t}"), buildGroup("3.0.1")))
}

func TestValuesFollowTheGroupsVersion(t *testing.T) {
	const threshold, codec = "spark.sql.autoBroadcastJoinThreshold", "spark.sql.orc.compression.codec"
	assertNoProblems(t, checkAll(buildConf(threshold+"=10m"), buildGroup("3.0.1")))
	assertNoProblems(t, checkAll(buildConf(threshold+"=-1"), buildGroup("3.0.1")))
	assertNoProblems(t, CheckConf(buildConf(threshold+"=10m")))
	assertOneProblem(t, CheckConfOnGroup(buildConf(threshold+"=10m"), buildGroup("2.3.3")), Error, threshold, "on Spark 2.3.3")
	assertOneProblem(t, checkAll(buildConf(codec+"=zstd"), buildGroup("3.0.1")), Error, codec, "snappy")
	// Between two measured releases, a value that either accepts is valid.
	assertNoProblems(t, checkAll(buildConf(codec+"=zstd"), buildGroup("3.2.0")))
	assertOneProblem(t, checkAll(buildConf(codec+"=rar"), buildGroup("3.2.0")), Error, codec)
}

func TestKeysFollowTheGroupsVersion(t *testing.T) {
	for _, c := range []struct {
		entry, version string
		severity       Severity
		phrase         string
	}{
		{"spark.yarn.executor.memoryOverhead=1g", "2.4.3", Warning, "Use spark.executor.memoryOverhead instead"},
		{"spark.sql.execution.arrow.enabled=true", "3.0.1", Warning, "Use spark.sql.execution.arrow.pyspark.enabled instead"},
		{"spark.blacklist.enabled=true", "", Warning, "deprecated it in 3.1"},
		{"spark.excludeOnFailure.enabled=true", "2.4.3", Warning, "Use spark.blacklist.enabled instead"},
		{"spark.executor.memoryOverhead=1g", "2.1.0", Warning, "Use spark.yarn.executor.memoryOverhead instead"},
		{"spark.sql.adaptive.skewJoin.enabled=true", "2.4.3", Warning, "added in Spark 3.0"},
		{"spark.storage.memoryFraction=0.5", "3.0.1", Warning, "Only older versions"},
		{"spark.sql.parquet.int64AsTimestampMillis=true", "3.0.1", Error, "removed in Spark 3.0"},
		{"spark.sql.parquet.int64AsTimestampMillis=false", "3.0.1", Warning, "no effect"},
	} {
		key, _, _ := strings.Cut(c.entry, "=")
		assertOneProblem(t, checkAll(buildConf(c.entry), buildGroup(c.version)), c.severity, key, c.phrase)
	}
	assertNoProblems(t, checkAll(buildConf("spark.blacklist.enabled=true", "spark.sql.execution.arrow.enabled=true"), buildGroup("2.4.3")))
}

func TestEveryProblemIsReportedOnceInKeyOrder(t *testing.T) {
	conf := buildConf(ExecutorMemory+"=1.5g", "spark.a=1", "spark.shuffle.compres=true", executorOptions+"=-Xmx1g -Dspark.x=1",
		SharedContextMaxJobs+"=5", heartbeatInterval+"=5min", networkTimeout+"=2min")
	var got []string
	for _, problem := range checkAll(conf, buildGroup("3.0.0")) {
		got = append(got, problem.Key)
	}
	expected := []string{"spark.a", executorOptions, executorOptions, heartbeatInterval, ExecutorMemory, "spark.shuffle.compres", SharedContextMaxJobs}
	if !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestUncheckedKeysPassUnlessSecret(t *testing.T) {
	conf := buildConf(ExecutorMemory+"=15m", "spark.executor.memroy=1", "X=a\nb", SharedContextMaxJobs+"=5", offHeapEnabled+"=true", "SPARK_EGO_PASSWD=x")
	for key := range conf.Settings {
		conf.UncheckedKeys = append(conf.UncheckedKeys, key)
	}
	assertOneProblem(t, checkAll(conf, buildGroup("1.5.2")), Error, "SPARK_EGO_PASSWD", "secret_spark_conf_wo")
}

func TestOnlyTheNameOfAnUnknownValueIsChecked(t *testing.T) {
	conf := buildConf(offHeapEnabled + "=true")
	conf.UnknownKeys = []string{offHeapSize, sharedSecret, "spark.executor.memroy"}
	assertOneProblem(t, checkAll(conf, buildGroup("2.4.3")), Error, "spark.executor.memroy")
}

func TestAMisspeltKeyCanBeUnset(t *testing.T) {
	assertNoProblems(t, checkAll(buildConf("spark.executor.memroy=", sharedSecret+"= ", SharedContextMaxJobs+"="), buildGroup("3.0.0")))
}

func TestDiagnosticsNeverQuoteWhatCouldBeASecret(t *testing.T) {
	const marker = "hunter2Xyz"
	for _, value := range []string{marker, "7" + marker, "-Xms" + marker + " -Xmx1g -Dspark.x=" + marker, "$(" + marker + ")", "-XX:+" + marker + " -Xss" + marker + " --" + marker, `"` + marker + `" # a`, "spark://" + marker, "jdbc:db2://h/d:password=" + marker + ";"} {
		conf := buildConf()
		for _, key := range append(listKnownKeys(), "spark.x="+marker, "spark.x "+marker, taskResource+"gpu.amount") {
			conf.Settings[key] = value
		}
		for _, version := range []string{"1.5.2", "4.1.2"} {
			for _, problem := range checkAll(conf, buildGroup(version)) {
				if strings.Contains(problem.Summary+problem.Detail, marker) {
					t.Fatalf("%+v", problem)
				}
			}
		}
	}
}

// buildBenchmarkConf returns size valid settings. With halfUnknown, every second key is not in the catalogue.
func buildBenchmarkConf(size int, halfUnknown bool) Conf {
	const javaOptions = "-XX:+UseG1GC -XX:MaxGCPauseMillis=200 -Xms1g -Xss4m -Dlog.dir=/var/log -XX:OnOutOfMemoryError='kill -9 %p'"
	conf := buildConf(executorOptions+"="+javaOptions, driverOptions+"="+javaOptions, "spark.master=spark://head.example.com:7077",
		"spark.sql.session.timeZone=Europe/Berlin", "spark.jars.packages=org.example:a:1.0,org.example:b:2.0")
	for _, key := range listKnownKeys() {
		if s := getCatalogue().settings[key]; len(s.defaults) > 0 && len(conf.Settings) < size {
			if i := len(conf.Settings); halfUnknown && i%2 == 1 {
				// Typos and custom keys both keep a known key's prefix, which is the worst case of the search.
				key = []string{key[:len(key)-2] + key[len(key)-1:], fmt.Sprintf("%s.site%d", key, i)}[i/2%2]
			}
			conf.Settings[key] = s.defaults[0]
		}
	}
	return conf
}

func BenchmarkCheck(b *testing.B) {
	runBenchmark := func(name string, size int, halfUnknown, cold bool) {
		conf, group := buildBenchmarkConf(size, halfUnknown), buildGroup("4.1.2")
		if len(conf.Settings) != size {
			b.Fatalf("only %d keys", len(conf.Settings))
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if cold {
					resetCatalogue()
				}
				checkAll(conf, group)
			}
		})
	}
	runBenchmark("1000 keys, half unknown, cold", 1000, true, true)
	runBenchmark("1000 keys, half unknown, again", 1000, true, false)
	runBenchmark("1000 known keys", 1000, false, false)
	runBenchmark("200 known keys", 200, false, false)
}
