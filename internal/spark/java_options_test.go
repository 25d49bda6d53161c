package spark

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestJavaOptionErrorsNameTheCauseAndTheFix(t *testing.T) {
	for options, phrase := range map[string]string{
		`"-XX:+UseG1GC -Da=1"`:            "quotation marks that enclose more than one",
		`-Dname=it's`:                     "unclosed quotation mark",
		`-Da=1 Db=2`:                      "Argument 2 does not start with a hyphen",
		"\u2013Da=1":                      "typographic dash",
		"\u201c-Da=1\u201d":               "typographic quotation marks",
		`-Da=1 # note`:                    "Remove the comment",
		`-Dmode=Xmx`:                      `rejects the text "Xmx"`,
		`-XX:+UseG1GC -XX:+UseParallelGC`: "-XX:+UseG1GC and -XX:+UseParallelGC select different",
		`-Xms512MB`:                       "Use -Xms512m.",
		`-Xms=0.5g`:                       "Use -Xms512m.",
		`-Xms512`:                         "in bytes",
		`-XX:MaxMetaspaceSize=1Gi`:        "Use -XX:MaxMetaspaceSize=1g.",
		`-XX:ThreadStackSize=4mb`:         "whole number of KiB",
		`-Xmn1.024m`:                      "Write a whole number",
		`-XX:StartFlightRecordings`:       "Did you mean StartFlightRecording?",
		`-XX:MaxGCPauseMilis=200`:         "Did you mean MaxGCPauseMillis?",
		`-XX:UseG1GC=true`:                "Write -XX:+UseG1GC or",
		`-XX:G1NewSizePercent=10`:         "Add -XX:+UnlockExperimentalVMOptions before it.",
		`--add-opens=a/b=ALL-UNNAMED`:     "requires Java 9",
		`-Da=1 -cp`:                       "has no value",
	} {
		t.Run(options, func(t *testing.T) {
			assertOneProblem(t, checkAll(buildConf(driverOptions+"="+options), buildGroup("2.4.3")), Error, driverOptions, phrase)
		})
	}
}

func TestJavaOptionsThatStartButAreMisreadAreWarnings(t *testing.T) {
	for _, testCase := range []struct{ key, options, version, phrase string }{
		{driverOptions, `"-Da=1 -Db=2"`, "2.4.3", "contains several options"},
		{driverOptions, `-Da=1,-Db=2`, "2.4.3", "contains several options"},
		{driverOptions, `-XX:+UseG1Gc`, "3.5.5", "Did you mean UseG1GC?"},
		{driverOptions, `-XX:+UseG1Gc`, "", "Did you mean UseG1GC?"},
		{driverOptions, `-Dmode=Xmx`, "", "Spark 4 accepts it"},
		{driverOptions, `-XX:+UseConcMarkSweepGC`, "4.1.2", "does not exist in Java 17"},
		{driverOptions, `-XX:MaxHeapSize=8g`, "3.0.1", "set " + driverMemory},
		{driverOptions, `-XX:MaxRAMPercentage=75`, "2.4.3", "Write -XX:MaxRAMPercentage=75.0."},
		{executorOptions, `-Dname=it's -Db=2`, "3.0.1", "is not closed"},
	} {
		t.Run(testCase.options+" on "+testCase.version, func(t *testing.T) {
			problems := checkAll(buildConf(testCase.key+"="+testCase.options), buildGroup(testCase.version))
			if !slices.ContainsFunc(problems, func(p Problem) bool { return strings.Contains(p.Detail, testCase.phrase) }) || containsError(problems) {
				t.Errorf("expected only warnings, one with %q, got %+v", testCase.phrase, problems)
			}
		})
	}
}

func TestOptionsOfOtherJVMsAndReferencesAreAccepted(t *testing.T) {
	for _, entry := range []string{
		executorOptions + "=-Xgcpolicy:gencon -Xmso512k -Xmns256m -Xcompressedrefs -Xshareclasses:name=spark -XX:+IdleTuningGcOnIdle",
		executorOptions + "=-XX:+ZGenerational -XX:MaxPermSize=256m -XX:PermSize=64m -Xlog:gc*:file=gc.log -Xloggc:/tmp/{{APP_ID}}.log",
		executorOptions + "=${env:EXTRA_OPTIONS} -javaagent:/opt/agent.jar=8090:/etc/agent.yaml @/etc/jvm.options",
		executorOptions + "=-Da=1\t-Db=2 -XX:CompileCommand=exclude,org/example/A.run -XX:ErrorFile=/tmp/hs_err_%p.log\n",
		`SPARK_MASTER_OPTS="-XX:+UseG1GC -Dspark.deploy.defaultCores=2"`,
		`SPARK_MASTER_OPTS=$SPARK_MASTER_OPTS -Da=1`,
		`SPARK_MASTER_OPTS=-Dhost=$(hostname -f)`,
		"SPARK_SUBMIT_OPTS=-Xmx2g",
		executorOptions + "=-XX:StartFlightRecording -XX:FlightRecorderOptions:stackdepth=256 -XX:MaxRAMPercentage=75",
		executorOptions + "=-XX:StartFlightRecording:filename=/tmp/a.jfr,dumponexit=true",
	} {
		t.Run(entry, func(t *testing.T) {
			problems := checkAll(buildConf(entry), buildGroup("3.0.1"))
			assertNoProblems(t, slices.DeleteFunc(problems, func(p Problem) bool { return strings.HasPrefix(p.Summary, "Shell syntax") }))
		})
	}
}

func TestPrecedingOptionsAreTakenIntoAccount(t *testing.T) {
	g1Options := buildConf(executorOptions + "=-XX:+UseG1GC")
	parallelDefault := buildGroup("3.0.1", executorDefaultOptions+"=-XX:+UseParallelGC")
	assertOneProblem(t, checkAll(g1Options, parallelDefault), Error, executorOptions, "different garbage collectors")
	assertNoProblems(t, checkAll(buildConf(executorOptions+"=-XX:-UseParallelGC -XX:+UseG1GC"), parallelDefault))
	assertNoProblems(t, checkAll(g1Options, buildGroup("2.4.3", executorDefaultOptions+"=-XX:+UseParallelGC")))
	unlockingDefault := buildGroup("3.0.1", executorDefaultOptions+"=-XX:+UnlockExperimentalVMOptions")
	assertNoProblems(t, checkAll(buildConf(executorOptions+"=-XX:G1NewSizePercent=10"), unlockingDefault))
}

func TestVariablesAreCheckedTogetherWithTheRestOfTheFile(t *testing.T) {
	const masterOptions = "SPARK_MASTER_OPTS"
	variables := buildConf(masterOptions+"=-Xms2g", "SITE_NAME=a # b")
	assertOneProblem(t, CheckVariables(variables, buildGroup("2.4.3")), Error, masterOptions, "SPARK_DAEMON_MEMORY (1g by default)")
	assertNoProblems(t, CheckVariables(variables, buildGroup("2.4.3", daemonMemory+"=4g")))
	unknownMemory := buildGroup("2.4.3")
	unknownMemory.Fallbacks = map[string]Fallback{daemonMemory: {Unknown: true}}
	assertNoProblems(t, CheckVariables(variables, unknownMemory))
	for entry, phrase := range map[string]string{
		"SPARK_WORKER_MEMORY=8192":    `Use "8192m"`,
		"SPARK_WORKER_MEMORY=1.5g":    `Use "1536m"`,
		"SPARK_EXECUTOR_MEMORY=100m":  "450m",
		"SPARK_DAEMON_MEMORY=2GB":     `Use "2g"`,
		"SPARK_WORKER_CORES=0":        "at least 1",
		"SPARK_MASTER_HOST=head:7077": "without a scheme, a port",
		"DB_PASSWORD=hunter2":         "Secret in DB_PASSWORD",
	} {
		name, _, _ := strings.Cut(entry, "=")
		assertOneProblem(t, CheckVariables(buildConf(entry), buildGroup("2.4.3")), Error, name, phrase)
	}
}

func TestSplitJavaOptionsInvertsQuoting(t *testing.T) {
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	rapid.Check(t, func(t *rapid.T) {
		expected := rapid.SliceOfN(rapid.StringOf(rapid.SampledFrom([]rune("a -=\t\n'\"\\é"))), 1, 5).Draw(t, "arguments")
		var quoted []string
		for _, argument := range expected {
			quoted = append(quoted, `"`+escaper.Replace(argument)+`"`)
		}
		actual, err := SplitJavaOptions(strings.Join(quoted, " "))
		if err != nil || !slices.Equal(actual, expected) {
			t.Fatalf("got %q, %v", actual, err)
		}
	})
}
