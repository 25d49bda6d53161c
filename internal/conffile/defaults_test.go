package conffile

import (
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"terraform-provider-spectrumconductor/internal/spark"
)

func mustParse(t rapid.TB, text string) map[string]string {
	t.Helper()
	settings, err := ParseDefaults(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return settings
}

func editDefaults(t rapid.TB, text string, settings map[string]string) string {
	t.Helper()
	file, err := parseProperties(text, modeStored, isSecretSetting)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return file.applySettings(settings, nil)
}

func TestParseDefaultsReadsWhatRealSparkReads(t *testing.T) {
	table, err := os.ReadFile("testdata/properties.tsv")
	if err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
	if len(rows) != 23 {
		t.Fatalf("%d rows", len(rows))
	}
	for _, row := range rows {
		cells := strings.Split(row, "\t")
		var text string
		if err := json.Unmarshal([]byte(cells[0]), &text); err != nil {
			t.Fatal(err)
		}
		if cells[1] == "error" {
			if _, err := ParseDefaults(text); err == nil || !strings.Contains(err.Error(), "line 1") {
				t.Errorf("%q: got %v", text, err)
			}
			continue
		}
		var expected map[string]string
		if err := json.Unmarshal([]byte(cells[2]), &expected); err != nil {
			t.Fatal(err)
		}
		for _, saved := range []string{text, byteOrderMark + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r")} {
			if got := mustParse(t, saved); !maps.Equal(got, expected) {
				t.Errorf("%q: got %q, expected %q", saved, got, expected)
			}
		}
	}
}

func TestSettingsAreSplicedIntoTheText(t *testing.T) {
	for name, test := range map[string]struct{ text, key, value, expected string }{
		"new file":            {"", "spark.a", " 1 ", "spark.a 1\n"},
		"alignment stays":     {"# c\n  spark.a   =  0\nspark.b 2", "spark.a", "1", "# c\n  spark.a   =  1\nspark.b 2"},
		"last entry wins":     {"spark.a 7\nspark.a 8\n", "spark.a", "1", "spark.a 7\nspark.a 1\n"},
		"commented out":       {"# spark.a 0\n", "spark.a", "1", "# spark.a 0\nspark.a 1\n"},
		"CRLF":                {"spark.b 2\r\nspark.c 3", "spark.a", "1", "spark.b 2\r\nspark.c 3\r\nspark.a 1\r\n"},
		"continued":           {"spark.a x \\\r\n  y\r\nspark.b 2\r\n", "spark.a", "1", "spark.a 1\r\nspark.b 2\r\n"},
		"trailing backslash":  {`spark.b x\`, "spark.a", "1", "spark.b x\\\n\nspark.a 1\n"},
		"no separator":        {"spark.a\n", "spark.a", "1", "spark.a 1\n"},
		"removed":             {"spark.a 1\n# spark.a 2\nspark.a 3\\\n 4\nspark.b 2\n", "spark.a", "", "# spark.a 2\nspark.b 2\n"},
		"same meaning":        {"spark.executor.memory 2048m \n", "spark.executor.memory", "2g", "spark.executor.memory 2048m \n"},
		"spelling that fails": {"spark.driver.memory 2gb\n", "spark.driver.memory", "2g", "spark.driver.memory 2g\n"},
		"line feed":           {"spark.hadoop.a \\n\n", "spark.hadoop.a", "\n", "spark.hadoop.a \\n\n"},
		"CRLF value":          {"", "spark.hadoop.delimiter", "|\r\n", "spark.hadoop.delimiter |\\r\\n\n"},
		"text stays text":     {"", "spark.a b", "=C:\\u\nspark.b é😀", `spark.a\ b \=C:\\u\nspark.b \u00e9\ud83d\ude00` + "\n"},
	} {
		if got := editDefaults(t, test.text, map[string]string{test.key: test.value}); got != test.expected {
			t.Errorf("%s: got %q, expected %q", name, got, test.expected)
		}
	}
}

// assertEdit checks that only the named keys change, and that a second pass changes nothing.
func assertEdit(t rapid.TB, text string, settings map[string]string) {
	t.Helper()
	expected := mustParse(t, text)
	for key, value := range settings {
		if current, exists := expected[key]; exists && current == value && value != "" {
			continue
		}
		expected[key] = spark.NormalizeValue(key, value)
		if expected[key] == "" {
			delete(expected, key)
		}
	}
	edited := editDefaults(t, text, settings)
	if got := mustParse(t, edited); !maps.Equal(got, expected) {
		t.Fatalf("%q became %q: got %q, expected %q", text, edited, got, expected)
	}
	if again := editDefaults(t, edited, settings); again != edited {
		t.Fatalf("a second pass made %q of %q", again, edited)
	}
}

func TestAnEditChangesOnlyTheNamedKeys(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"spark.a", "spark.b", "\nspark.a ", "\nspark.b=", " ", "\t", "=", ":", "#", "!", `\`, "\n", "\r\n", "\r", "x", "é", `\n`, "😀",
	})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 12), func(p []string) string { return strings.Join(p, "") })
	keys := rapid.SampledFrom([]string{"spark.a", "spark.b", "spark.c: é"})
	rapid.Check(t, func(t *rapid.T) {
		assertEdit(t, text.Draw(t, "text"), rapid.MapOfN(keys, text, 0, 3).Draw(t, "settings"))
	})
}

func FuzzDefaults(f *testing.F) {
	for _, seed := range []string{"spark.a 1\n", "spark.a\\\r\n  :x\\", "\ufeff# c\nspark.b=\\u00e9", "spark.b \\u12"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := ParseDefaults(text); err == nil {
			assertEdit(t, text, map[string]string{"spark.a": `:x\`, "spark.b": ""})
		}
	})
}

func TestParsedSettingsRoundTripThroughSparkConf(t *testing.T) {
	const key = "spark.hadoop.textinputformat.record.delimiter"
	for _, value := range []string{`\n`, `\r\n`, `\n\n`, `END\n`, `\n x \n`, `a\tb`} {
		t.Run(value, func(t *testing.T) {
			text := key + " " + value + "\n"
			for _, existing := range []*string{&text, nil} {
				files, problems := RenderFiles(Request{SparkConf: mustParse(t, text), ExistingSparkDefaults: existing})
				assertProblems(t, problems, false, "")
				if files.SparkDefaults == nil || *files.SparkDefaults != text {
					t.Errorf("got %+v, expected %q", files, text)
				}
			}
		})
	}
}

func TestDelimiterThatSparkWouldTrimIsRejected(t *testing.T) {
	for _, value := range []string{"\t", " ", ", ", "\x01"} {
		_, problems := RenderFiles(Request{SparkConf: map[string]string{"spark.hadoop.mapreduce.output.textoutputformat.separator": value}})
		assertProblems(t, problems, true, "Spark would trim the delimiter")
	}
}

func TestSettingsAreRestored(t *testing.T) {
	files := mustRenderOnHost(t, Request{
		ExistingSparkDefaults: new("spark.a 1\nspark.b = 2\nspark.c 3\n"),
		Restore:               Snapshot{SparkConf: map[string]Value{"spark.a": {State: Unset}, "spark.b": {Known, "'x'"}, "spark.d": {Known, "4"}}},
	})
	if expected := "spark.b = 'x'\nspark.c 3\nspark.d 4\n"; *files.SparkDefaults != expected {
		t.Errorf("got %q, expected %q", *files.SparkDefaults, expected)
	}
}
