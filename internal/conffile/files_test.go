package conffile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func formatProblems(problems Problems) string {
	var text strings.Builder
	for _, p := range slices.Concat(problems.Inputs, problems.Settings, problems.Variables) {
		fmt.Fprintf(&text, "%s: %s: %s\n", p.Key, p.Summary, p.Detail)
	}
	return text.String()
}

func TestUnrequestedFileIsNil(t *testing.T) {
	if files, problems := RenderFiles(Request{}); files != (Files{}) || formatProblems(problems) != "" {
		t.Errorf("got %+v, %s", files, formatProblems(problems))
	}
}

func TestFileWithoutEditsIsUnchanged(t *testing.T) {
	text := "# note\n\nA=1"
	files, _ := RenderFiles(Request{ExistingSparkEnv: &text, ExistingSparkDefaults: &text, ExistingLog4j: &text})
	if *files.SparkEnv != text || *files.SparkDefaults != text || *files.Log4j != text {
		t.Errorf("got %q, %q, %q", *files.SparkEnv, *files.SparkDefaults, *files.Log4j)
	}
}

func TestProblemsNameTheirInputAndTheFix(t *testing.T) {
	twoCores, oversized := new(int64(2)), strings.Repeat("#", MaxSize+1)
	fourCores := "spark.executor.cores 4\n"
	for _, test := range []struct {
		request  Request
		isError  bool
		expected string
	}{
		{Request{DefaultCores: new(int64(0))}, true, "Invalid default_cores: Use a whole number"},
		{Request{LogLevel: new("loud")}, true, "Invalid log_level: Use one of"},
		{Request{LogLevel: new("debug")}, false, "log_level: Logging at DEBUG"},
		{Request{SparkVersion: new("new")}, true, "Invalid spark_version"},
		{Request{SparkConf: map[string]string{"spark.executor.memory": "5.55g"}}, true, "5684m"},
		{Request{SparkConf: map[string]string{"spark.app.name": oversized}}, true, "Invalid spark_conf: The keys and values of spark_conf together are larger"},
		{Request{ExistingSparkEnv: &oversized}, true, "existing_spark_env: Cannot edit spark-env.sh: The file is larger"},
		{Request{ExistingSparkDefaults: &oversized}, true, "existing_spark_defaults: Cannot edit spark-defaults.conf: The file is larger"},
		{Request{ExistingLog4j: &oversized}, true, "existing_log4j: Cannot edit the Log4j file: The file is larger"},
		{Request{ExistingSparkDefaults: new("s\x00p\x00")}, true, "UTF-16"},
		{Request{ExistingSparkEnv: new("# a\u0085A=1\u0085")}, true, "EBCDIC"},
		{Request{ExistingSparkEnv: new(strings.Repeat("$(", MaxSize/2))}, true, "nesting limit of about 1,000"},
		{Request{ExistingSparkEnv: new(strings.Repeat("a|", 5000) + "b")}, true, "nesting limit of about 1,000"},
		{Request{ExistingSparkEnv: new("\nexport\u00a0A=1")}, true, "Line 2 has the invisible character U+00A0"},
		{Request{ExistingSparkDefaults: new("spark.executor.memory\u00a02g")}, true, "Line 1 has the invisible character U+00A0"},
		{Request{ExistingSparkDefaults: new("\x1b[32m# note\x1b[0m")}, true, "Line 1 has the invisible character U+001B"},
		{Request{ExistingSparkDefaults: new("spark.a 1\n\ufeffspark.b 2")}, true, "Line 2 has the invisible character U+FEFF"},
		{Request{ExistingSparkEnv: new("\u200bA=1")}, true, "Line 1 has the invisible character U+200B"},
		{Request{ExistingSparkEnv: new("\"$BIN/x\" '\x1b[0m'")}, false, ""},
		{Request{ExistingLog4j: new("log4j.rootLogger=INFO,\u00a0a"), LogLevel: new("WARN")}, true, "Line 1 has the invisible character U+00A0"},
		{Request{ExistingLog4j: new("log4j.rootLogger=INFO"), LogLevel: new("WARN")}, false, "has no appender"},
		{Request{ExistingSparkDefaults: new("spark.a \"0.6\"\nspark.b -Dx=\"y\" a#b\nspark.c 1 # note")}, false, ": spark.a (line 1), spark.c (line 3)."},
		{Request{ExistingSparkDefaults: new("spark.a '1'\nspark.b '2'"), SparkConf: map[string]string{"spark.a": ""}, UncheckedKeys: []string{"spark.b"}}, false, ""},
		{Request{ExistingLog4j: new(`log4j.rootLogger="INFO, a"`), LogLevel: new("WARN")}, true, "without quotes"},
		{Request{ExistingLog4j: new("<?xml version='1.0'?>")}, true, "is XML"},
		{Request{ExistingLog4j: new("log4j.rootLogger=${r}"), LogLevel: new("WARN")}, true, "appenders cannot be determined"},
		{Request{DefaultCores: twoCores, ExistingSparkDefaults: &fourCores}, true, "Raise default_cores to 4"},
		{Request{DefaultCores: twoCores, ExistingSparkDefaults: &fourCores, Incomplete: true}, false, ""},
		{Request{DefaultCores: twoCores, ExistingSparkDefaults: &fourCores, UncheckedKeys: []string{"spark.executor.cores"}}, false, ""},
		{Request{DefaultCores: twoCores, ExistingSparkDefaults: &fourCores, SparkConf: map[string]string{"spark.executor.cores": "2"}}, false, ""},
		{Request{DefaultCores: twoCores, ExistingSparkDefaults: new(fourCores + "spark.cores.max 8")}, false, "default_cores has no effect"},
		{Request{DefaultCores: twoCores, SparkConf: map[string]string{defaultCoresKey: "4"}}, true, "Remove one of the two"},
	} {
		t.Run(test.expected, func(t *testing.T) {
			_, problems := RenderFiles(test.request)
			assertProblems(t, problems, test.isError, test.expected)
		})
	}
}

// assertProblems requires a message that contains expected, or no message if expected is empty.
func assertProblems(t *testing.T, problems Problems, isError bool, expected string) {
	t.Helper()
	messages := formatProblems(problems)
	if problems.HasError() != isError || !strings.Contains(messages, expected) || (messages == "") != (expected == "") {
		t.Errorf("got %q (error: %t), expected %q (error: %t)", messages, problems.HasError(), expected, isError)
	}
}

func TestLineEndingsAndByteOrderMarkDoNotChangeTheResult(t *testing.T) {
	renderAll := func(convert func(string) string) []Value {
		files, problems := RenderFiles(Request{
			DefaultCores: new(int64(2)), LogLevel: new("WARN"), SparkConf: map[string]string{"spark.executor.memory": "2g"},
			ExistingSparkEnv:      new(convert("SPARK_MASTER_OPTS=-Da=1\nSPARK_WORKER_CORES=8\n")),
			ExistingSparkDefaults: new(convert("spark.executor.memory 1g\nspark.app.name a\n")),
			ExistingLog4j:         new(convert("log4j.rootLogger=INFO, a\nlog4j.appender.a=A\n")),
		})
		if problems.HasError() {
			t.Fatal(formatProblems(problems))
		}
		env, settings := mustReadEnv(t, *files.SparkEnv), mustParse(t, *files.SparkDefaults)
		return []Value{
			env.GetDefaultCores(), env.GetVariable("SPARK_WORKER_CORES"), mustReadRootLevel(t, *files.Log4j),
			{Known, settings["spark.executor.memory"]}, {Known, settings["spark.app.name"]},
		}
	}
	expected := []Value{{Known, "2"}, {Known, "8"}, {Known, "WARN"}, {Known, "2g"}, {Known, "a"}}
	for name, convert := range map[string]func(string) string{
		"LF":   strings.Clone,
		"CRLF": strings.NewReplacer("\n", "\r\n").Replace,
		"CR":   strings.NewReplacer("\n", "\r").Replace,
		"BOM":  func(text string) string { return byteOrderMark + text },
	} {
		if actual := renderAll(convert); !slices.Equal(actual, expected) {
			t.Errorf("%s: got %q, expected %q", name, actual, expected)
		}
	}
}
