package spark

import (
	"strings"
	"testing"
)

func TestMisspeltKeysAreErrorsWithASuggestion(t *testing.T) {
	for key, expectedKey := range map[string]string{
		"spark.executor.memroy":            ExecutorMemory,
		"spark.exector.memory":             ExecutorMemory,
		"spark.executors.memory":           ExecutorMemory,
		"sprak.executor.memory":            ExecutorMemory,
		"Spark.Executor.Memory":            ExecutorMemory,
		"SPARK.EXECUTOR.MEMORY":            ExecutorMemory,
		"spark..executor.memory":           ExecutorMemory,
		"spark.executor.memory.":           ExecutorMemory,
		"executor.memory":                  ExecutorMemory,
		"-Dspark.executor.memory":          ExecutorMemory,
		"spark.ex\u0435cutor.memory":       ExecutorMemory,
		"spark.executor.core":              executorCores,
		"spark.executor.memory_overhead":   "spark.executor.memoryOverhead",
		"spark.executor.memoryoverhed":     "spark.executor.memoryOverhead",
		"spark.dynamicAllocation.enable":   dynamicAllocation,
		"spark.sql.shuffle.partition":      "spark.sql.shuffle.partitions",
		"spark.slq.shuffle.partitions":     "spark.sql.shuffle.partitions",
		"spark.network.timout":             networkTimeout,
		"spark.blockmanager.port":          "spark.blockManager.port",
		"spark.executorenv.PATH":           "spark.executorEnv.PATH",
		"additionalenv_X":                  "additionalEnv_X",
		"java_home":                        "JAVA_HOME",
		"SPARK_LOCAL_DIR":                  "SPARK_LOCAL_DIRS",
		"spark_ego_slots_max":              "SPARK_EGO_SLOTS_MAX",
		"SPARK_EGO_SHARED_CONTEXT_POOLSZE": SharedContextPoolSize,
		"SPARK_EGO_SHARED_CONTEXT_MAX_JOB": SharedContextMaxJobs,
	} {
		assertOneProblem(t, CheckConf(buildConf(key+"=1")), Error, key, "Did you mean "+expectedKey+"?", "unchecked_keys")
	}
}

func TestOtherUnknownKeysAreWarnings(t *testing.T) {
	for _, key := range []string{
		"spark.myapp.input", "spark.dl.enabled", "spark.nlp.enabled", "spark.driver.gpus", "spark.sql.nothingLikeIt", "spark.executor.memory2",
		"spark.executor.memory.mb", "spark.reducer.minSizeInFlight", "SPARK_EGO_CPU_SLOTS_MAX", "SPARK_EGO_SLOTS_MIN", "SPARK_NETWORK_TIMEOUT",
		"SPARK_EGO_CACHED_DRIVER_IDLE_TIMEOUT", "MY_VARIABLE", "x", "spark.hadoop.", strings.Repeat("k", 100_000),
	} {
		assertOneProblem(t, CheckConf(buildConf(key+"=1")), Warning, key, "Unknown setting", "unchecked_keys")
	}
	assertOneProblem(t, CheckConf(buildConf("spark.shuffle.partitions=1")), Warning, "spark.shuffle.partitions", "Did you mean spark.sql.shuffle.partitions?")
}

func TestOpenPrefixesAcceptAnyKey(t *testing.T) {
	assertNoProblems(t, checkAll(buildConf("spark.hadoop.dfs.namenode.rpc-address.name_service-1.nn1=h:1", "spark.executorEnv.lower_case=1",
		"spark.sql.catalog.my-lake=org.Lake", "spark.metrics.conf.*.sink.jmx.class=org.Sink", "spark.ssl.ui.port=1"), buildGroup("2.4.3")))
}

func TestMalformedKeyErrorsNameTheCause(t *testing.T) {
	for key, phrase := range map[string]string{
		"":                           "Empty key",
		" \t":                        "Empty key",
		" spark.executor.memory":     "before or after",
		"spark.executor.memory\r\n":  "before or after",
		"\ufeffspark.master":         "before or after",
		"spark.hadoop.x\u00a0":       "before or after",
		"spark.hadoop.a\nspark.b":    "line break",
		"--conf spark.master":        "a space",
		"spark.executor.memory=2g":   `"="`,
		"additionalEnv_":             "names a variable",
		"additionalEnv_A;B":          "names a variable",
		"spark.executor.\u200bcores": "invisible",
	} {
		assertOneProblem(t, CheckConf(Conf{Settings: map[string]string{key: "1"}}), Error, key, phrase)
	}
}

func TestVariablesHaveNoEffectInSparkDefaults(t *testing.T) {
	conf := buildConf("JAVA_HOME=/opt/java", executorInstances+"=2")
	conf.Standalone = true
	assertOneProblem(t, CheckConf(conf), Warning, "JAVA_HOME", "spark-env.sh")
}

func TestKeysOfOtherComponentsGetAHint(t *testing.T) {
	for key, phrase := range map[string]string{
		"fs.s3a.endpoint":                "Did you mean spark.hadoop.fs.s3a.endpoint?",
		"spark.fs.s3a.endpoint":          "Did you mean spark.hadoop.fs.s3a.endpoint?",
		"hadoop.fs.s3a.endpoint":         "Did you mean spark.hadoop.fs.s3a.endpoint?",
		"hive.metastore.uris":            "Did you mean spark.hadoop.hive.metastore.uris?",
		"javax.jdo.option.ConnectionURL": "Did you mean spark.hadoop.javax.jdo.option.ConnectionURL?",
		"sql.catalog.lake":               "Did you mean spark.sql.catalog.lake?",
		"log4j.rootCategory":             "Log4j file",
		"java.io.tmpdir":                 "-D option",
		"site.queue":                     `does not start with "spark."`,
		"SITE_QUEUE":                     "additionalEnv_SITE_QUEUE",
	} {
		t.Run(key, func(t *testing.T) { assertOneProblem(t, CheckConf(buildConf(key+"=1")), Warning, key, phrase) })
	}
	assertOneProblem(t, CheckConf(Conf{Settings: parseSettings("SITE_QUEUE=1"), Standalone: true}), Warning, "SITE_QUEUE", "spark-env.sh")
}
