package spark

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"
)

// sample is one row of a table in testdata, which were measured on real Spark, for one of the releases that it lists.
type sample struct {
	cells    map[string]string
	accepted bool
	version  Version
}

func loadSamples(t *testing.T, table string) []sample {
	t.Helper()
	text, err := os.ReadFile("testdata/" + table + ".tsv")
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	var samples []sample
	for _, line := range lines[1:] {
		cells := map[string]string{}
		for i, name := range strings.Split(lines[0], "\t") {
			cells[name] = strings.Split(line, "\t")[i]
		}
		if quoted, present := cells["input_json"]; present {
			var input string
			if err := json.Unmarshal([]byte(quoted), &input); err != nil {
				t.Fatal(err)
			}
			cells["input"] = input
		}
		for release := range strings.SplitSeq(cells["spark"], ",") {
			samples = append(samples, sample{cells, cells["outcome"] == "ok", parseCatalogueVersion(release)})
		}
	}
	return samples
}

// isRejected reports whether standalone Spark with only these settings gets an error.
func isRejected(version Version, settings map[string]string) bool {
	return containsError(checkAll(Conf{Settings: settings, Standalone: true}, Group{Version: version, Settings: map[string]string{}}))
}

// knownDifferences contains the inputs on which the provider differs from the tables on purpose, by reason.
type knownDifferences map[string][]string

// buildComparator returns a function that compares a result with its sample. An unused exception fails the test.
func (e knownDifferences) buildComparator(t *testing.T) func(s sample, input string, rejected bool) {
	isUsed := map[string]bool{}
	for _, inputs := range e {
		for _, input := range inputs {
			isUsed[input] = false
		}
	}
	t.Cleanup(func() {
		for input, used := range isUsed {
			if !used {
				t.Errorf("%q is listed as an exception but is none", input)
			}
		}
	})
	return func(s sample, input string, rejected bool) {
		if rejected != s.accepted {
			return
		}
		if _, listed := isUsed[input]; !listed {
			t.Errorf("%q on %s %s: accepted by Spark = %v, rejected here = %v", input, s.version, s.cells["path"], s.accepted, rejected)
		}
		isUsed[input] = true
	}
}

func TestParsersAgreeWithMeasuredSpark(t *testing.T) {
	parsers := map[string]definition{
		"byteStringAsBytes": {kind: heapKind, unit: 1},
		"byteStringAsMb":    {kind: heapKind, unit: MiB},
		"timeStringAsMs":    {kind: timeKind, unit: millisecond},
		"timeStringAsSec":   {kind: timeKind, unit: second},
		"booleanConf":       {kind: booleanKind},
		"getBoolean":        {kind: booleanKind},
		"intConf":           {kind: intKind},
		"getInt":            {kind: intKind},
		"longConf":          {kind: longKind},
		"doubleConf":        {kind: doubleKind},
		"getDouble":         {kind: doubleKind},
	}
	assertMatchesSample := knownDifferences{
		"some readers do not trim, but values are sent trimmed": {" true ", "true ", "\ttrue", "true\n", " 5", "5 ", " 5 ", "5\n"},
		"only Spark 4 folds a long s, by accident":              {"fal\u017fe"},
	}.buildComparator(t)
	for _, table := range []string{"sizes", "times", "booleans", "numbers"} {
		for _, s := range loadSamples(t, table) {
			input, path := s.cells["input"], s.cells["path"]
			if strings.HasSuffix(path, "_at_start") {
				continue
			}
			got, err := parsers[path].parseValue(trimSpace(input))
			assertMatchesSample(s, input, err != nil)
			if err != nil || !s.accepted {
				continue
			}
			expected, err := strconv.ParseFloat(s.cells["value"], 64)
			if err != nil && got.text != s.cells["value"] || err == nil && got.number != expected && !(math.IsNaN(expected) && math.IsNaN(got.number)) {
				t.Errorf("%s(%q) = %+v, expected %s", path, input, got, s.cells["value"])
			}
		}
	}
}

func TestValuesThatStopAContextAreErrors(t *testing.T) {
	keys := map[string]string{
		"executor_memory_mib_at_start": ExecutorMemory,
		"network_timeout_at_start":     networkTimeout,
		"shuffle_compress_at_start":    "spark.shuffle.compress",
	}
	assertMatchesSample := knownDifferences{
		"a blank value unsets the key":                          {"", " "},
		"some readers do not trim, but values are sent trimmed": {" true ", "true ", "\ttrue", "true\n"},
		"only Spark 4 folds a long s, by accident":              {"fal\u017fe"},
		"the count of mebibytes overflows": {
			"2p", "3p", "4p", "2048t", "4096t", "8191p", "2097152g", "4194306g", "2147483648m", "4294967296m", "8589934591g", "9223372036854775807",
		},
	}.buildComparator(t)
	for _, table := range []string{"sizes", "times", "booleans"} {
		for _, s := range loadSamples(t, table) {
			if key := keys[s.cells["path"]]; key != "" {
				assertMatchesSample(s, s.cells["input"], isRejected(s.version, map[string]string{key: s.cells["input"]}))
			}
		}
	}
}

func TestCombinationsThatStopAContextAreErrors(t *testing.T) {
	assertMatchesSample := knownDifferences{
		"values are sent trimmed": {"spark.executor.cores= 2 "},
		"spark-submit rejects it before any context": {
			"spark.executor.cores=-1", "spark.executor.instances=-1", "spark.driver.extraJavaOptions=-Xmx2g",
		},
		"it started only because the driver's JVM was already running": {"spark.driver.memory=100m"},
		"it starts, but no task ever runs": {
			"spark.task.cpus=-1", "spark.cores.max=1;spark.executor.cores=2",
		},
		"it starts, but leaves no memory":          {"spark.memory.fraction=NaN"},
		"it starts, and fails when it is read":     {"spark.executor.memoryOverhead=1.5g", "spark.sql.shuffle.partitions=abc"},
		"it starts, and silently ignores the typo": {"spark.executor.memroy=2g"},
	}.buildComparator(t)
	for _, s := range loadSamples(t, "rules") {
		assertMatchesSample(s, s.cells["settings"], isRejected(s.version, parseSettings(strings.Split(s.cells["settings"], ";")...)))
	}
}

func TestLinesThatStopSparkSubmitAreErrors(t *testing.T) {
	assertMatchesSample := knownDifferences{
		`it is sent as "2g"`:                      {"spark.driver.memory 2gb"},
		"it is 2048 bytes, and no context starts": {"spark.executor.memory 2048"},
		"backslashes are escaped in the file":     {`spark.a C:\\users`},
	}.buildComparator(t)
	for _, s := range loadSamples(t, "submit") {
		line := s.cells["line"]
		if strings.HasPrefix(line, `\xef`) {
			continue // A byte-order mark belongs to the file, which package conffile parses.
		}
		key, value, _ := strings.Cut(line, " ")
		assertMatchesSample(s, line, isRejected(s.version, map[string]string{key: value}))
	}
}

func ExampleCheckConf() {
	for _, problem := range CheckConf(Conf{Settings: map[string]string{ExecutorMemory: "5.55g"}}) {
		fmt.Println(problem.Summary)
		fmt.Println(problem.Detail)
	}
	// Output:
	// Invalid size for spark.executor.memory
	// Spark accepts only whole numbers, so it rejects "5.55g". Use "5684m".
}
