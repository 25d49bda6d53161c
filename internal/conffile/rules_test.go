package conffile

import "testing"

func TestRulesReadAllFilesWithSparksPrecedence(t *testing.T) {
	type settings = map[string]string
	twoCores := new(int64(2))
	const noCores, noMemory = "Too few cores for an application to run: ", "Too little worker memory for an executor: "
	for name, test := range map[string]struct {
		env, defaults string
		request       Request
		isError       bool
		expected      string
	}{
		"executor cores from the variable": {
			"export SPARK_EXECUTOR_CORES=4", "", Request{DefaultCores: twoCores},
			true, "default_cores: " + noCores + "SPARK_EXECUTOR_CORES in spark-env.sh is 4, but default_cores is 2",
		},
		"variable through another variable": {"N=4\nSPARK_EXECUTOR_CORES=$N", "", Request{DefaultCores: twoCores}, true, noCores},
		"variable with a default":           {"SPARK_EXECUTOR_CORES=${SPARK_EXECUTOR_CORES:-4}", "", Request{DefaultCores: twoCores}, true, noCores},
		"option of spark-submit":            {"SPARK_SUBMIT_OPTS=-Dspark.executor.cores=4", "", Request{DefaultCores: twoCores}, true, noCores},
		"setting overrides the variable":    {"SPARK_EXECUTOR_CORES=4", "spark.executor.cores 2", Request{DefaultCores: twoCores}, false, ""},
		"variable fits":                     {"SPARK_EXECUTOR_CORES=2", "", Request{DefaultCores: twoCores}, false, ""},
		"conditional variable":              {"[ -d /x ] && SPARK_EXECUTOR_CORES=4", "", Request{DefaultCores: twoCores}, false, ""},
		"unset variable":                    {"SPARK_EXECUTOR_CORES=4\nunset SPARK_EXECUTOR_CORES", "", Request{DefaultCores: twoCores}, false, ""},
		"unchecked variable": {
			"SPARK_EXECUTOR_CORES=4", "", Request{DefaultCores: twoCores, UncheckedKeys: []string{"SPARK_EXECUTOR_CORES"}}, false, "",
		},
		"removed setting exposes the variable": {
			"SPARK_EXECUTOR_CORES=4\n@=CORES=2", "spark.executor.cores 2", Request{SparkConf: settings{executorCoresKey: ""}},
			true, "spark.executor.cores: " + noCores,
		},
		"removed maximum exposes the default": {
			"@=CORES=2", "spark.executor.cores 4\nspark.cores.max 8", Request{SparkConf: settings{maxCoresKey: ""}}, true, "spark.cores.max: " + noCores,
		},
		"default cores from the file": {"", "spark.deploy.defaultCores 2", Request{SparkConf: settings{executorCoresKey: "4"}}, true, noCores},
		"master's option overrides the daemons'": {
			"SPARK_DAEMON_JAVA_OPTS=CORES=2\n@=CORES=4", "spark.deploy.defaultCores 1", Request{SparkConf: settings{executorCoresKey: "4"}}, false, "",
		},
		"task larger than the default": {"", "spark.task.cpus 4", Request{DefaultCores: twoCores}, true, "spark.task.cpus is 4"},
		"task larger than the variable": {
			"SPARK_EXECUTOR_CORES=2", "", Request{SparkVersion: new("3.5.5"), SparkConf: settings{taskCPUsKey: "4"}}, true, "SPARK_EXECUTOR_CORES",
		},
		"configured variable above the maximum": {
			"", "spark.cores.max 2", Request{SparkEnv: settings{"SPARK_EXECUTOR_CORES": "4"}}, true, "SPARK_EXECUTOR_CORES: " + noCores,
		},
		"restored setting": {
			"@=CORES=2", "spark.executor.cores 2", Request{Restore: Snapshot{SparkConf: map[string]Value{executorCoresKey: {Known, "4"}}}, CheckRestored: true},
			true, "spark.executor.cores: " + noCores,
		},
		"restored setting without checks": {
			"@=CORES=2", "spark.executor.cores 2", Request{Restore: Snapshot{SparkConf: map[string]Value{executorCoresKey: {Known, "4"}}}}, false, "",
		},
		"nothing configured is involved": {"SPARK_EXECUTOR_CORES=4\n@=CORES=2", "", Request{SparkConf: settings{"spark.app.name": "a"}}, false, ""},

		"worker cores":       {"SPARK_WORKER_CORES=2", "", Request{SparkConf: settings{executorCoresKey: "4"}}, true, "add SPARK_WORKER_CORES to unchecked_keys"},
		"worker cores fit":   {"SPARK_WORKER_CORES=4", "", Request{SparkConf: settings{executorCoresKey: "4"}}, false, ""},
		"worker memory":      {"SPARK_WORKER_MEMORY=2g", "", Request{SparkConf: settings{"spark.executor.memory": "4g"}}, true, `to "4096m"`},
		"worker memory fits": {"SPARK_WORKER_MEMORY=4096m", "", Request{SparkConf: settings{"spark.executor.memory": "4g"}}, false, ""},
		"default heap":       {"", "", Request{SparkEnv: settings{"SPARK_WORKER_MEMORY": "512m"}}, true, "SPARK_WORKER_MEMORY: " + noMemory},
		"worker cores with another cluster manager": {
			"SPARK_WORKER_CORES=2", "spark.master yarn", Request{SparkConf: settings{executorCoresKey: "4"}}, false, "spark.master is not a standalone master",
		},
		"worker memory with a local master": {
			"SPARK_WORKER_MEMORY=2g", "spark.master local[*]", Request{SparkConf: settings{"spark.executor.memory": "4g"}}, false, "spark.master is not a standalone master",
		},
		"worker memory with a standalone master": {
			"SPARK_WORKER_MEMORY=2g", "spark.master spark://a:7077", Request{SparkConf: settings{"spark.executor.memory": "4g"}}, true, noMemory,
		},
		"heap from the variable": {
			"SPARK_EXECUTOR_MEMORY=512m", "", Request{SparkEnv: settings{"SPARK_WORKER_MEMORY": "512m"}}, false, "",
		},

		"initial heap fits the daemon":  {"SPARK_DAEMON_MEMORY=4g", "", Request{SparkEnv: settings{masterOpts: "-Xms2g"}}, false, ""},
		"daemon memory from an include": {". ./site.sh", "", Request{SparkEnv: settings{masterOpts: "-Xms2g"}}, false, ""},
		"initial heap above the daemon": {"SPARK_DAEMON_MEMORY=1g", "", Request{SparkEnv: settings{masterOpts: "-Xms2g"}}, true, "SPARK_DAEMON_MEMORY"},

		"option overrides a setting": {
			"@=-Dspark.worker.timeout=120", "", Request{SparkConf: settings{"spark.worker.timeout": "300"}},
			false, "-Dspark.worker.timeout in SPARK_MASTER_OPTS takes precedence",
		},
		"option of all daemons": {
			"SPARK_DAEMON_JAVA_OPTS='-Da -Dspark.worker.cleanup.enabled=false'", "", Request{SparkConf: settings{"spark.worker.cleanup.enabled": "true"}},
			false, "spark.worker.cleanup.enabled has no effect",
		},
		"option with the same value": {"@=-Dspark.worker.timeout=120", "", Request{SparkConf: settings{"spark.worker.timeout": "120"}}, false, ""},
		"option of another daemon":   {"SPARK_WORKER_OPTS=CORES=8", "", Request{SparkConf: settings{defaultCoresKey: "2"}}, false, ""},
		"local directories":          {"SPARK_LOCAL_DIRS=/a", "", Request{SparkConf: settings{"spark.local.dir": "/b"}}, false, "SPARK_LOCAL_DIRS in spark-env.sh takes"},
		"setting overrides a configured variable": {
			"", "spark.driver.memory 2g", Request{SparkEnv: settings{"SPARK_DRIVER_MEMORY": "4g"}}, false, "SPARK_DRIVER_MEMORY has no effect",
		},

		"invalid existing setting":   {"", "spark.executor.memory 5.55g", Request{}, false, "existing_spark_defaults: Invalid size for spark.executor.memory"},
		"corrected existing setting": {"", "spark.executor.memory 5.55g", Request{SparkConf: settings{"spark.executor.memory": "6g"}}, false, ""},
		"unchecked existing setting": {"", "spark.executor.memory 5.55g", Request{UncheckedKeys: []string{"spark.executor.memory"}}, false, ""},
		"existing keys of a vendor":  {"", "spark.zos.master.app.alwaysScheduleApps true\nspark.acme.mode x", Request{}, false, ""},

		"spark.log.level":            {"", "spark.log.level INFO", Request{LogLevel: new("WARN"), SparkVersion: new("3.5.5")}, false, "spark.log.level overrides"},
		"equal spark.log.level":      {"", "spark.log.level warn", Request{LogLevel: new("WARN"), SparkVersion: new("3.5.5")}, false, ""},
		"spark.log.level before 3.5": {"", "spark.log.level INFO", Request{LogLevel: new("WARN"), SparkVersion: new("3.0.3")}, false, ""},
	} {
		t.Run(name, func(t *testing.T) {
			test.request.ExistingSparkEnv, test.request.ExistingSparkDefaults = new(expandPlaceholders(test.env)), &test.defaults
			_, problems := RenderFiles(test.request)
			assertProblems(t, problems, test.isError, test.expected)
		})
	}
}

func TestRulesWaitForHostFilesThatWereNotRead(t *testing.T) {
	// spark.cores.max in the host's file would remove the limit.
	_, problems := RenderFiles(Request{OnHost: true, DefaultCores: new(int64(2)), SparkConf: map[string]string{executorCoresKey: "4"}})
	assertProblems(t, problems, false, "")
}

func TestLog4jFormatMustMatchItsReader(t *testing.T) {
	log4j1Text, log4j2Text := new("log4j.rootLogger=INFO, a\n"), new("rootLogger = INFO, a\n")
	for name, test := range map[string]struct {
		request  Request
		isError  bool
		expected string
	}{
		"Log4j 1 on 3.5": {Request{ExistingLog4j: log4j1Text, SparkVersion: new("3.5.5")}, false, "Spark 3.5.5 ignores a Log4j 1 file"},
		"Log4j 2 on 3.2": {Request{ExistingLog4j: log4j2Text, SparkVersion: new("3.2.4")}, false, "Spark 3.2.4 ignores a Log4j 2 file"},
		"Log4j 1 on 3.2": {Request{ExistingLog4j: log4j1Text, SparkVersion: new("3.2.4")}, false, ""},
		"Log4j 2 on 3.3": {Request{ExistingLog4j: log4j2Text, SparkVersion: new("3.3.0")}, false, ""},
		"both formats":   {Request{ExistingLog4j: new(*log4j1Text + *log4j2Text), SparkVersion: new("3.5.5")}, false, ""},
		"no version":     {Request{ExistingLog4j: log4j1Text}, false, ""},
		"Log4j 1 bridge": {
			Request{ExistingLog4j: log4j1Text, SparkVersion: new("3.5.5"), ExistingSparkEnv: new("SPARK_SUBMIT_OPTS=-Dlog4j1.compatibility=true")}, false, "",
		},
		"named for Log4j 1": {Request{ExistingLog4j: log4j2Text, Log4jFileName: "log4j.properties", SparkVersion: new("3.5.5")}, false, "reads only log4j2.properties"},
		"named for Log4j 2": {Request{ExistingLog4j: log4j1Text, Log4jFileName: "log4j2.properties"}, true, "has only Log4j 1 keys"},
		"new file by name":  {Request{Log4jFileName: "log4j2.properties"}, false, ""},
	} {
		t.Run(name, func(t *testing.T) {
			test.request.LogLevel = new("WARN")
			_, problems := RenderFiles(test.request)
			assertProblems(t, problems, test.isError, test.expected)
		})
	}
}
