package conffile

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func setWarnLevel(text string) (string, Problems) {
	files, problems := RenderFiles(Request{ExistingLog4j: &text, LogLevel: new(" warning ")})
	if files.Log4j == nil {
		return "", problems
	}
	return *files.Log4j, problems
}

func mustReadRootLevel(t rapid.TB, text string) Value {
	t.Helper()
	level, err := ReadRootLevel(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return level
}

func TestRootLevelChangesAndAppendersStay(t *testing.T) {
	const appenderRef = "\nrootLogger.appenderRef.x.ref = a"
	for _, test := range []struct{ text, expected, warning string }{
		{"# c\r\nlog4j.rootCategory = INFO, console,file\r\n", "# c\r\nlog4j.rootCategory = WARN, console,file\r\n", ""},
		{"log4j.rootLogger=warn , a", "log4j.rootLogger=warn , a", ""},
		{"log4j.rootLogger=, a", "log4j.rootLogger=WARN, a", ""},
		{"log4j.rootLogger=INFO, a,\\\n  é", "log4j.rootLogger=WARN, a,\\\n  é", ""},
		{"log4j.rootLogger=WARNING, a", "log4j.rootLogger=WARN, a", ""},
		{"log4j.rootLogger=ALL,a\nlog4j.rootCategory=OFF,b", "log4j.rootLogger=WARN,a\nlog4j.rootCategory=WARN,b", ""},
		{"r=INFO,a\nlog4j.rootLogger=${r}, b", "r=INFO,a\nlog4j.rootLogger=WARN,a, b", ""},
		{"log4j.rootLogger=${level}, b", "log4j.rootLogger=WARN, b", ""},
		{"#log4j.rootLogger=INFO\nlog4j.logger.a=ERROR, b", "#log4j.rootLogger=INFO\nlog4j.logger.a=ERROR, b\nlog4j.rootLogger=WARN\n", "no appender"},
		{"log4j.rootLogger=INFO, a # note", "log4j.rootLogger=WARN, a # note", "no comment on the same line"},
		{"log4j.rootLogger=INFO # note, a", "# note\nlog4j.rootLogger=WARN, a", ""},
		{"log4j.rootLogger=INFO, a\nlog4j.threshold=error", "log4j.rootLogger=WARN, a\nlog4j.threshold=error", "Line 2 of the Log4j file discards"},
		{"log4j.rootLogger=INFO, a\nlog4j.threshold=ALL", "log4j.rootLogger=WARN, a\nlog4j.threshold=ALL", ""},

		{"rootLogger.level = info\nappender.a.type = Console", "rootLogger.level = WARN\nappender.a.type = Console", "no appender"},
		{"rootLogger.level = info # was debug, once" + appenderRef, "# was debug, once\nrootLogger.level = WARN" + appenderRef, ""},
		{`rootLogger.level = "info"` + appenderRef, "rootLogger.level = WARN" + appenderRef, ""},
		{"rootLogger.level = ${sys:level:-info}" + appenderRef, "rootLogger.level = WARN" + appenderRef, ""},
		{appenderRef, appenderRef + "\nrootLogger.level = WARN\n", ""},
		{"property.root = INFO, out\nrootLogger = ${root}", "property.root = INFO, out\nrootLogger = WARN, out", ""},
		{"property.l=INFO\nproperty.r=${l}, a\nrootLogger=${r}, b", "property.l=INFO\nproperty.r=${l}, a\nrootLogger=WARN, a, b", ""},
		{"rootLogger = ${env:LEVEL:-INFO}, ${more}", "rootLogger = WARN, ${more}", ""},
		{"appender.a.type = Console\n", "appender.a.type = Console\n" + strings.Join(buildRootLogger("WARN", log4j2, addedAppender), "\n") + "\n", ""},
		{
			"rootLogger = INFO, a\nfilter.t.type = ThresholdFilter\nfilter.t.level = error",
			"rootLogger = WARN, a\nfilter.t.type = ThresholdFilter\nfilter.t.level = error", "Line 3 of the Log4j file discards",
		},
	} {
		t.Run(test.text, func(t *testing.T) {
			actual, problems := setWarnLevel(test.text)
			if actual != test.expected {
				t.Errorf("got %q, expected %q", actual, test.expected)
			}
			assertProblems(t, problems, false, test.warning)
		})
	}
}

func TestUnsafeLevelEditsAreRejected(t *testing.T) {
	for text, expected := range map[string]string{
		"rootLogger = ${sys:root:-INFO, out}":                   "appenders cannot be determined",
		"rootLogger = ${sys:root:-INFO, out}, file":             "appenders cannot be determined",
		"property.root = INFO, out\nrootLogger = ${sys:root}":   "Line 2 takes the root logger from a variable",
		"root = INFO, out\nrootLogger = ${root}":                "appenders cannot be determined",
		"r=${r}\nlog4j.rootLogger=${r}":                         "appenders cannot be determined",
		"rootLogger = INFO\nrootLogger.appenderRef.x.ref = a":   "Log4j 2 does not start with a level alone",
		`rootLogger = "${root}"`:                                "without quotes",
		"log4j.rootLogger=INFO a":                               "a comma before each appender",
		"log4j.rootLogger=a, b\nlog4j.appender.a=A":             "does not start the root logger with a level",
		"appenders = a\nappender.a.type = Console":              "would remove Log4j's default console appender",
		"Configuration:\n  Loggers:\n    Root:\n      level: x": "XML, JSON or YAML",
	} {
		t.Run(text, func(t *testing.T) {
			_, problems := setWarnLevel(text)
			assertProblems(t, problems, true, expected)
		})
	}
}

func TestVariableThatAJavaOptionOverridesIsNotInlined(t *testing.T) {
	_, problems := RenderFiles(Request{
		LogLevel:         new("WARN"),
		ExistingLog4j:    new("root.logger=INFO,console\nlog4j.rootLogger=${root.logger}\n"),
		ExistingSparkEnv: new(`SPARK_DAEMON_JAVA_OPTS="-Droot.logger=INFO,file"`),
	})
	assertProblems(t, problems, true, "appenders cannot be determined")
}

func TestRootLevelIsReadAndRestored(t *testing.T) {
	for text, expected := range map[string]Value{
		"":                                     {State: Unset},
		"# comment\r\n":                        {State: Unset},
		"log4j.logger.a=ERROR\n":               {State: Unset},
		"log4j.rootLogger=, a\n":               {State: Unset},
		"appender.a.type = Console\n":          {State: Unset},
		"rootLogger.appenderRef.x.ref = a\n":   {State: Unset},
		"log4j.rootCategory=INFO, a\n":         {Known, "INFO"},
		"rootLogger = DEBUG, a\n":              {Known, "DEBUG"},
		"log4j.rootLogger=${level}, a\n":       {Unresolved, "${level}"},
		"rootLogger.level = ${sys:l:-info}\n":  {Unresolved, "${sys:l:-info}"},
		"customLevel.X=350\nrootLogger=X, a\n": {Unresolved, "X"},
	} {
		t.Run(text, func(t *testing.T) {
			original := mustReadRootLevel(t, text)
			if original != expected {
				t.Errorf("got %q, expected %q", original, expected)
			}
			edited := mustRenderOnHost(t, Request{ExistingLog4j: &text, LogLevel: new("WARN")}).Log4j
			if level := mustReadRootLevel(t, *edited); level != (Value{Known, "WARN"}) {
				t.Errorf("got %q after the edit", level)
			}
			if restored := mustRenderOnHost(t, Request{ExistingLog4j: edited, Restore: Snapshot{LogLevel: &original}}).Log4j; *restored != text {
				t.Errorf("got %q after the restore", *restored)
			}
		})
	}
}

// The oracle is the list that the generator drew. The test with the build tag realspark checks such files against Log4j itself.
func TestEditedLog4jFilesKeepTheirAppenders(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key, variablePrefix := "log4j.rootLogger", ""
		if rapid.Bool().Draw(t, "isLog4j2") {
			key, variablePrefix = "rootLogger", "property."
		}
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		separators := rapid.SampledFrom([]string{",", ", ", " , ", ",\\" + ending + "  "})
		appenders := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "out.file", "${other}"}), 1, 4).Draw(t, "appenders")
		text, value := "", rapid.SampledFrom([]string{"INFO", "debug", "warn", "WARNING", "", "info # note"}).Draw(t, "level")
		for i, appender := range appenders {
			value += separators.Draw(t, "separator") + appender
			if rapid.Bool().Draw(t, "isVariable") {
				text += fmt.Sprintf("%sv%d = %s%s", variablePrefix, i, value, ending)
				value = fmt.Sprintf("${v%d}", i)
			}
		}
		edited, problems := setWarnLevel(text + key + "=" + value + ending)
		if problems.HasError() {
			t.Fatal(formatProblems(problems))
		}
		actual := strings.Split(strings.ToLower(strings.ReplaceAll(mustParse(t, edited)[key], " ", "")), ",")
		if expected := append([]string{"warn"}, appenders...); !slices.Equal(actual, expected) || !strings.HasPrefix(edited, text) {
			t.Fatalf("got %q, expected %q", edited, expected)
		}
	})
}

func TestUnknownRootLevelIsReadAsLog4jsFallback(t *testing.T) {
	for text, expected := range map[string]string{
		"rootLogger.level = info # note": "ERROR", "rootLogger.level =\u00a0WARN": "ERROR", "log4j.rootLogger=WARNING, a": "DEBUG",
	} {
		if actual := mustReadRootLevel(t, text); actual != (Value{Known, expected}) {
			t.Errorf("%q: got %q, expected %s", text, actual, expected)
		}
	}
}

func TestTemplateLoggersCauseNoWarning(t *testing.T) {
	for _, text := range []string{
		"log4j.rootCategory=INFO, console\nlog4j.logger.org.sparkproject.jetty=WARN\n" +
			"log4j.logger.org.apache.spark.repl.SparkIMain$exprTyper=INFO\nlog4j.logger.org.apache.spark.repl.SparkILoop$SparkILoopInterpreter=INFO\n",
		"rootLogger.level = info\nrootLogger.appenderRef.stdout.ref = console\nlogger.a.name = org.apache.spark.repl.Main\nlogger.a.level = warn\n" +
			"logger.b.name = org.apache.spark.repl.SparkIMain$exprTyper\nlogger.b.level = info\n",
	} {
		for _, level := range []string{"WARN", "ERROR", "OFF"} {
			_, problems := RenderFiles(Request{ExistingLog4j: &text, LogLevel: &level})
			assertProblems(t, problems, false, "")
		}
	}
}

func TestANewLog4jFileHasAnAppender(t *testing.T) {
	text, _ := setWarnLevel("")
	got := mustParse(t, text)
	if got["log4j.rootLogger"] != "WARN, console" || got["log4j.appender.console"] != "org.apache.log4j.ConsoleAppender" {
		t.Errorf("got %q", text)
	}
}

func TestANewFileIsForLog4j2FromSpark33(t *testing.T) {
	files, _ := RenderFiles(Request{LogLevel: new("ERROR"), SparkVersion: new("3.3.0")})
	got := mustParse(t, *files.Log4j)
	if got["rootLogger.level"] != "ERROR" || got["appender.console.type"] != "Console" {
		t.Errorf("got %q", *files.Log4j)
	}
}

func TestMoreVerboseLoggersAreListed(t *testing.T) {
	_, problems := setWarnLevel(`log4j.rootLogger=INFO, a
log4j.logger.org.apache.hadoop.security.token=debug, a
log4j.category.quiet=ERROR
log4j.logger.lowered=TRACE
log4j.logger.lowered=WARN
#log4j.logger.old.password=ALL
logger.repl.level = info
log4j.logger.noted=ERROR # was INFO
log4j.logger.same=inherited, a
`)
	expected := "org.apache.hadoop.security.token at DEBUG (line 2), repl at INFO (line 7), noted at DEBUG, since Log4j does not know its level (line 8)."
	if messages := formatProblems(problems); problems.HasError() || !strings.Contains(messages, expected) {
		t.Errorf("messages %q", messages)
	}
}

func FuzzLog4j(f *testing.F) {
	for _, seed := range []string{"", "log4j.rootLogger=INFO, a\\\n,b", "r=${r},a\nlog4j.rootCategory:${r}", "rootLogger.level"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if edited, problems := setWarnLevel(text); !problems.HasError() {
			if again, _ := setWarnLevel(edited); again != edited || edited == "" {
				t.Fatalf("%q became %q, then %q", text, edited, again)
			}
		}
	})
}
