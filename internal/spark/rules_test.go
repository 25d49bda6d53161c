package spark

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestInitialHeapAboveExecutorMemoryIsRejected(t *testing.T) {
	options := executorOptions + "=-XX:+UseG1GC -Xms2G"
	assertOneProblem(t, CheckConf(buildConf(options, ExecutorMemory+"=1g")), Error, executorOptions, "-Xms2G", "(1g)")
	assertOneProblem(t, checkAll(buildConf(ExecutorMemory+"=1g"), buildGroup("2.4.3", options)), Error, ExecutorMemory)
	assertNoProblems(t, checkAll(buildConf(options), buildGroup("2.4.3", ExecutorMemory+"=2048m")))
}

func TestHeapOrSettingsInJavaOptionsNameTheProperKey(t *testing.T) {
	assertOneProblem(t, CheckConf(buildConf(executorOptions+"=-Xmx2g")), Error, executorOptions, "set "+ExecutorMemory)
	assertOneProblem(t, CheckConf(buildConf(driverOptions+"=-Xmx2g")), Error, driverOptions, "set "+driverMemory)
	assertOneProblem(t, CheckConf(buildConf(executorOptions+"=-Dspark.local.dir=/x")), Error, executorOptions, "set spark.local.dir in spark_conf")
	assertNoProblems(t, CheckConf(buildConf(driverOptions+"=-Dspark.local.dir=/x")))
}

func TestAnAbsentKeyIsAWarningUntilTheGroupConfirmsIt(t *testing.T) {
	conf := buildConf(offHeapEnabled + "=true")
	assertNoProblems(t, CheckConf(conf))
	assertOneProblem(t, CheckConfOnGroup(conf, Group{}), Warning, offHeapEnabled, "nothing else sets "+offHeapSize)
	assertOneProblem(t, CheckConfOnGroup(conf, buildGroup("2.4.3")), Error, offHeapEnabled)
	assertNoProblems(t, CheckConfOnGroup(conf, buildGroup("2.4.3", offHeapSize+"=1g")))
}

func TestUnsettingAKeyThatTheGroupNeedsIsRejected(t *testing.T) {
	assertOneProblem(t, checkAll(buildConf(offHeapSize+"="), buildGroup("2.4.3", offHeapEnabled+"=true", offHeapSize+"=1g")), Error, offHeapSize)
}

func TestViolationsAmongUnnamedSettingsAreNotReported(t *testing.T) {
	assertNoProblems(t, checkAll(buildConf("spark.app.name=x", executorOptions+"=-Da=1"), buildGroup("3.0.1", offHeapEnabled+"=true", ExecutorMemory+"=15m")))
}

func TestRulesSkipUnparsableGroupSettings(t *testing.T) {
	assertNoProblems(t, checkAll(buildConf(heartbeatInterval+"=10min"), buildGroup("2.4.3", networkTimeout+"=********")))
}

func TestFewerCoresThanAnExecutorIsOnlyAWarningOnConductor(t *testing.T) {
	assertOneProblem(t, checkAll(buildConf(maxCores+"=1", executorCores+"=2"), buildGroup("2.4.3")), Warning, maxCores)
}

func TestRulesReportOnlyNamedKeysWithoutDuplicates(t *testing.T) {
	keys := []string{taskResource + "gpu.amount", executorResource + "gpu.amount"}
	for _, rule := range slices.Concat(groupRules, standaloneRules) {
		keys = append(keys, rule.keys...)
	}
	values := rapid.SampledFrom([]string{"", "true", "true", "false", "0", "-1", "1", "2", "500", "0.5", "1g", "30s", "-Xms2g", "NaN"})
	settings := rapid.MapOfN(rapid.SampledFrom(keys), values, 10, 30)
	rapid.Check(t, func(t *rapid.T) {
		conf := Conf{Settings: settings.Draw(t, "named"), Standalone: rapid.Bool().Draw(t, "standalone")}
		version := rapid.SampledFrom([]string{"", "1.5.2", "2.4.3", "3.0.0", "3.2.1", "4.1.2", "5.0"}).Draw(t, "version")
		seen := map[Problem]bool{}
		for _, problem := range checkAll(conf, Group{Version: parseCatalogueVersion(version), Settings: settings.Draw(t, "live")}) {
			if _, named := conf.Settings[problem.Key]; !named || seen[problem] {
				t.Fatalf("%+v", problem)
			}
			seen[problem] = true
		}
	})
}

func TestRulesUseTheRestoredValuesOfDroppedKeys(t *testing.T) {
	group := buildGroup("2.4.3", networkTimeout+"=600s", heartbeatInterval+"=300s")
	for _, restoredValue := range []string{"", "200s"} {
		conf := Conf{RestoredValues: map[string]string{networkTimeout: restoredValue}}
		assertOneProblem(t, checkAll(conf, group), Error, networkTimeout, "removes "+networkTimeout+" from the configuration")
	}
	assertNoProblems(t, checkAll(Conf{RestoredValues: parseSettings(networkTimeout+"=400s", "spark.executor.memroy=1")}, group))
	conf := buildConf(heartbeatInterval + "=300s")
	conf.RestoredValues = parseSettings(networkTimeout + "=")
	assertOneProblem(t, checkAll(conf, group), Error, heartbeatInterval, "120s by default")
}

func TestRulesReadFallbacksOnlyForUnsetKeys(t *testing.T) {
	group := buildGroup("3.0.1")
	group.Fallbacks = map[string]Fallback{executorCores: {Value: "4", Origin: "SPARK_EXECUTOR_CORES in spark-env.sh"}}
	conf := Conf{Settings: parseSettings(maxCores + "=2"), Standalone: true}
	assertOneProblem(t, checkAll(conf, group), Error, maxCores, "(4, from SPARK_EXECUTOR_CORES in spark-env.sh)")
	group.Settings[executorCores] = "2"
	assertNoProblems(t, checkAll(conf, group))
	conf.Settings[executorCores] = ""
	assertOneProblem(t, checkAll(conf, group), Error, maxCores)
	group.Fallbacks[executorCores] = Fallback{Unknown: true}
	assertNoProblems(t, checkAll(conf, group))
}

func TestRulesReadTheVariablesOfAGroup(t *testing.T) {
	const memoryVariable = "SPARK_EXECUTOR_MEMORY"
	initialHeap := executorOptions + "=-Xms2g"
	assertNoProblems(t, checkAll(buildConf(initialHeap), buildGroup("2.4.3", memoryVariable+"=4g")))
	assertOneProblem(t, checkAll(buildConf(memoryVariable+"=1g"), buildGroup("2.4.3", initialHeap)), Error, memoryVariable, "from "+memoryVariable)
	assertNoProblems(t, checkAll(buildConf(memoryVariable+"=1g"), buildGroup("2.4.3", initialHeap, ExecutorMemory+"=4g")))
	assertOneProblem(t, checkAll(buildConf(memoryVariable+"=4"), buildGroup("2.4.3")), Error, memoryVariable, `Use "4g"`)
}

func TestErrorsInExistingSettingsAreWarningsThatQuoteNoText(t *testing.T) {
	group := buildGroup("2.4.3", "additionalEnv_DB2_PW=hunter2", "SPARK_EGO_PASSWD=hunter2", networkTimeout+"=********", "spark.site.queue=a")
	assertNoProblems(t, CheckExistingSettings(group))
	group.Settings[ExecutorMemory] = "5.55g"
	assertOneProblem(t, CheckExistingSettings(group), Warning, ExecutorMemory, `"5.55g"`)
	assertOneProblem(t, CheckExistingSettings(buildGroup("2.4.3", "spark.executor.memroy=2g")), Warning, "spark.executor.memroy", "Did you mean")
	assertOneProblem(t, CheckExistingSettings(buildGroup("2.4.3", executorOptions+"=-Dspark.hunter2")), Warning, executorOptions, "set the property")
}
