package spark

import "testing"

const recordDelimiter = "spark.hadoop.textinputformat.record.delimiter"

func TestLineBreaksThatAreContentAreKept(t *testing.T) {
	for _, testCase := range []struct{ key, value, expected string }{
		{recordDelimiter, "\n", "\n"},
		{recordDelimiter, "\r\n", "\r\n"},
		{recordDelimiter, "|\n", "|\n"},
		{"spark.site.lineSep", "\nEND\n", "\nEND\n"},
		{"spark.site.marker", " \n\n\t", "\n\n"},
		{"spark.site.marker", "heredoc\r\n", "heredoc"},
		{"spark.site.marker", " \t", ""},
	} {
		t.Run(testCase.key+"="+testCase.value, func(t *testing.T) {
			if actual := NormalizeValue(testCase.key, testCase.value); actual != testCase.expected {
				t.Errorf("got %q, expected %q", actual, testCase.expected)
			}
			if IsBlank(testCase.value) != (testCase.expected == "") {
				t.Error("IsBlank disagrees with NormalizeValue")
			}
		})
	}
	for _, other := range []string{"", "\n\n", "\r\n"} {
		if EqualValues(recordDelimiter, "\n", other) {
			t.Errorf("a line feed equals %q", other)
		}
	}
}

func TestALineBreakIsValidatedAsAValue(t *testing.T) {
	assertNoProblems(t, CheckConf(Conf{Settings: parseSettings(recordDelimiter + "=\n"), Standalone: true}))
	assertOneProblem(t, CheckConf(buildConf(recordDelimiter+"=\n\n")), Warning, recordDelimiter, "saved as given")
	assertOneProblem(t, CheckConf(Conf{Settings: parseSettings(ExecutorMemory + "=\n"), Standalone: true}), Error, ExecutorMemory)
}

func TestADelimiterThatSparkWouldTrimIsAnError(t *testing.T) {
	for _, delimiter := range []string{"\t", "\x01", "|\t"} {
		assertOneProblem(t, CheckConf(buildConf(recordDelimiter+"="+delimiter)), Error, recordDelimiter, "in the application")
	}
	assertNoProblems(t, CheckConf(buildConf(recordDelimiter+"=")))
}
