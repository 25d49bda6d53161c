package spark

import "testing"

func TestTypicalGroupsGetNoWarning(t *testing.T) {
	conf := buildConf(
		"JAVA_HOME=/usr/lib/jvm/jre-1.8.0", "SPARK_LOCAL_DIRS=/scratch/a,/scratch/b", "PYSPARK_PYTHON=/opt/conda/bin/python",
		"additionalEnv_LD_LIBRARY_PATH=$LD_LIBRARY_PATH:/usr/local/cuda/lib64", "additionalEnv_TOKENIZERS_PARALLELISM=false",
		"spark.ego.executor.container.type=docker", "spark.executor.memory=8g", "spark.driver.memory=4g", "spark.eventLog.enabled=true",
		"spark.local.dir=/scratch", "spark.shuffle.service.enabled=true", "spark.serializer="+kryoSerializer, "spark.history.fs.cleaner.enabled=true",
		"spark.executor.extraJavaOptions=-XX:+UseG1GC -Xms2g -Dlog4j.configuration=file:/etc/log4j.properties", "spark.network.timeout=300s",
		"spark.sql.shuffle.partitions=64", "spark.port.maxRetries=100", "spark.deploy.recoveryMode=FILESYSTEM", "spark.ssl.enabled=true",
		"SPARK_MASTER_PORT=7077", "SPARK_MASTER_WEBUI_PORT=8780", "spark.master.rest.port=6066", "spark.shuffle.service.port=7337",
		"spark.history.ui.port=18080", "spark.python.worker.memory=1g",
	)
	for key, value := range parseSettings(
		"LOGSERVICE_PORT=28082", "EXECUTOR_IDLE_TIMEOUT=6000", "FREE_SLOTS_IDLE_TIMEOUT=6000", "SLOTS_REQUIRED_TIMEOUT=2147483647", "CLIENT_TTL=900",
		"CLIENT_TIMEOUT=900", "EXECUTOR_SLOTS_MAX=1", "EXECUTOR_SLOTS_RESERVE=1", "GPU_EXECUTOR_SLOTS_MAX=1", "GPU_EXECUTOR_SLOTS_RESERVE=1",
		"SLOTS_MAX=4", "GPU_SLOTS_MAX=4", "SLOTS_REQUIRED=0", "SLOTS_PER_TASK=1", "PRIORITY=5000", "EXECUTOR_BLOCKHOST_DURATION=60",
		"EXECUTOR_BLOCKHOST_MAX_FAILURE_TIMES=3", "SUBMIT_FILE_REPLICATION=3", "APP_MAX_IN_CACHE=5000", "APPS_MAX_SEARCH_NUM=100000",
		"APPS_MAX_RESULTS_NUM=200", "ENABLE_PREEMPTION=false", "ENABLE_BLOCKHOST=true", "IMPERSONATION=true", "DISTRIBUTE_FILES=false",
		"GPU_ADAPTIVE_ENABLE=true", "AUTOSCALE_GPU_SLOTS_PER_TASK=1,2,4", "APP_SCHEDULE_POLICY=some-new-policy", "AUTH_MODE=EGO_TRUST",
		"CONF_DIR_EXTRA=/opt/dli/conf", "DISTRIBUTED_WORKLOAD_CONFIG_PATH=/opt/dli/dw.json", "STAGING_DIR=/tmp", "ACL_PERMISSION=750",
		"AUTH_BY_EGO=true", "ACCESS_NAMENODES=hdfs://nn:8020", "EXECUTOR_RESREQ=select('X86_64' && ncpus > 2)", "DRIVER_RESREQ=select(mg)",
		`EXECUTOR_BLOCKHOST_CONF="a;b"`, "DRIVER_BLOCKHOST_DURATION=60", "CACHED_EXECUTOR_IDLE_TIMEOUT=2147483647",
		"SHARED_CONTEXT_POOL_SIZE=10", "SHARED_CONTEXT_MAX_JOBS=200", "SHARED_RDD_WAIT_TIMEOUT=120000",
	) {
		conf.Settings["SPARK_EGO_"+key] = value
	}
	for _, version := range []string{"", "1.6.1", "2.1.0", "2.3.3", "2.4.3"} {
		assertNoProblems(t, checkAll(conf, buildGroup(version)))
		assertNoProblems(t, CheckConfOnGroup(conf, Group{Version: parseCatalogueVersion(version)}))
	}
}

func TestSharedBatchIsRejectedWhereIBMExcludesIt(t *testing.T) {
	cached := buildConf(CachedExecutorIdleTimeout + "=2147483647")
	for _, version := range []string{"1.5.2", "3.0.0"} {
		for _, key := range sharedContextKeys {
			assertOneProblem(t, checkAll(buildConf(key+"=5000"), buildGroup(version)), Error, key, "not supported on Spark "+version)
			assertOneProblem(t, checkAll(Conf{UnknownKeys: []string{key}}, buildGroup(version)), Error, key)
		}
		cached.SharedBatch = false
		assertNoProblems(t, checkAll(cached, buildGroup(version)))
		cached.SharedBatch = true
		assertOneProblem(t, checkAll(cached, buildGroup(version)), Error, CachedExecutorIdleTimeout)
	}
}

func TestSharedBatchOnLaterSparkWarnsOnce(t *testing.T) {
	assertOneProblem(t, checkAll(buildConf(SharedContextPoolSize+"=5", SharedContextMaxJobs+"=5"), buildGroup("3.0.1")), Warning, SharedContextPoolSize, "may not work")
}

func TestCachedIdleTimeoutBelowTheIdleTimeoutWarns(t *testing.T) {
	cachedTimeout, idleTimeout := CachedExecutorIdleTimeout+"=60", executorIdleTimeout+"=600"
	assertOneProblem(t, checkAll(buildConf(cachedTimeout, idleTimeout), buildGroup("2.4.3")), Warning, CachedExecutorIdleTimeout, "is below")
	assertOneProblem(t, checkAll(buildConf(cachedTimeout), buildGroup("2.4.3", idleTimeout)), Warning, CachedExecutorIdleTimeout, "(600, already set)")
	assertOneProblem(t, checkAll(buildConf(idleTimeout), buildGroup("2.4.3", cachedTimeout)), Warning, executorIdleTimeout)
	assertNoProblems(t, checkAll(buildConf(cachedTimeout), buildGroup("2.4.3", executorIdleTimeout+"=60")))
}

func TestCachedIdleTimeoutLoweredWithSharedBatchWarns(t *testing.T) {
	conf := buildConf(CachedExecutorIdleTimeout + "=3600")
	assertNoProblems(t, checkAll(conf, buildGroup("2.4.3")))
	conf.SharedBatch = true
	assertOneProblem(t, checkAll(conf, buildGroup("2.4.3")), Warning, CachedExecutorIdleTimeout, "2147483647")
}

func TestRDDWaitInSecondsWarns(t *testing.T) {
	assertOneProblem(t, checkAll(buildConf(SharedRDDWaitTimeout+"=120"), buildGroup("2.4.3")), Warning, SharedRDDWaitTimeout, "write 120000")
	assertNoProblems(t, CheckConf(buildConf(SharedRDDWaitTimeout+"=1000")))
}

func TestExecutorInstancesOnConductorWarns(t *testing.T) {
	assertOneProblem(t, checkAll(buildConf(executorInstances+"=4"), buildGroup("2.4.3")), Warning, executorInstances, "slots")
}

func TestSparkSubmitPropertyOnAGroupWarns(t *testing.T) {
	assertOneProblem(t, CheckConf(buildConf("spark.ego.slots.max=4")), Warning, "spark.ego.slots.max", "SPARK_EGO_SLOTS_MAX")
	assertNoProblems(t, CheckConf(buildConf("spark.ego.something.else=4")))
}

func TestOldestSparkHasItsOwnLimits(t *testing.T) {
	assertOneProblem(t, checkAll(buildConf(adaptiveGPU+"=true"), buildGroup("1.5.2")), Error, adaptiveGPU, "not supported")
	assertOneProblem(t, checkAll(buildConf(executorOptions+"=-Da=1 -Db=2"), buildGroup("1.5.2")), Warning, executorOptions, "first word")
}

func TestVariablesThatWouldRunCommandsAreReported(t *testing.T) {
	const key = "additionalEnv_X"
	for _, value := range []string{"a\nb", "a\rb"} {
		assertOneProblem(t, CheckConf(buildConf(key+"="+value)), Error, key, "Line break")
	}
	for _, value := range []string{"$(hostname)", "`hostname`", `"$(hostname)"`, "a;b", `"a";b`, `"it's $(date)"`} {
		assertOneProblem(t, CheckConf(buildConf(key+"="+value)), Warning, key, "Shell syntax")
	}
	for _, value := range []string{"a\n", "'$(hostname)'", `"a;b"`, `a\;b`, "${HOME}/x", "$((1+2))"} {
		assertNoProblems(t, CheckConf(buildConf(key+"="+value)))
	}
	assertNoProblems(t, CheckConf(buildConf("spark.app.name=a;$(b)")))
	assertOneProblem(t, CheckConf(buildConf("spark.app.name=a\nb")), Warning, "spark.app.name", "Line break")
}
