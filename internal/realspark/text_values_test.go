//go:build realspark

package realspark

import (
	"encoding/base64"
	"encoding/json/v2"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/spark"
)

const textValuesPath = "../spark/testdata/text_values.tsv"

var updatesTextValues = flag.Bool("update-text-values", false, "record real Spark's results in "+textValuesPath)

type probeInput struct{ key, value string }

// evaluateTextValues returns the output line of TextValues.java for each input.
func evaluateTextValues(t *testing.T, version string, inputs []probeInput) []string {
	t.Helper()
	var text strings.Builder
	for _, input := range inputs {
		fmt.Fprintf(&text, "%s\t%s\n", input.key, base64.StdEncoding.EncodeToString([]byte(input.value)))
	}
	results := runJavaProbe(t, version, "TextValues", text.String())
	if len(results) != len(inputs) {
		t.Fatalf("%d results for %d inputs", len(results), len(inputs))
	}
	return results
}

// The tests of package spark compare the provider with the table that this test verifies.
func TestRecordedTextValuesMatchRealSpark(t *testing.T) {
	const keyColumn, valueColumn, resultsColumn = 0, 1, 2
	content, err := os.ReadFile(textValuesPath)
	if err != nil {
		t.Fatal(err)
	}
	header, body, _ := strings.Cut(string(content), "\n")
	var rows [][]string
	var inputs []probeInput
	for line := range strings.Lines(body) {
		row := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		input := probeInput{key: row[keyColumn]}
		if err := json.Unmarshal([]byte(row[valueColumn]), &input.value); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
		inputs = append(inputs, input)
	}
	actualResults := make([]string, len(rows))
	for _, version := range Versions {
		for i, result := range evaluateTextValues(t, version, inputs) {
			actualResults[i] += map[string]string{"accepted": "y", "rejected": "n", "unread": "-"}[result]
		}
	}
	updatedLines := []string{header}
	for i, row := range rows {
		if row[resultsColumn] != actualResults[i] && !*updatesTextValues {
			t.Errorf("%s = %s: recorded %s, measured %s", row[keyColumn], row[valueColumn], row[resultsColumn], actualResults[i])
		}
		row[resultsColumn] = actualResults[i]
		updatedLines = append(updatedLines, strings.Join(row, "\t"))
	}
	if *updatesTextValues {
		if err := os.WriteFile(textValuesPath, []byte(strings.Join(updatedLines, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// generateTexts returns count concatenations of up to maxTokenCount tokens.
func generateTexts(key string, count, maxTokenCount int, tokens ...string) []probeInput {
	random := rand.New(rand.NewPCG(1, uint64(len(key))))
	inputs := make([]probeInput, count)
	for i := range inputs {
		inputs[i].key = key
		for range 1 + random.IntN(maxTokenCount) {
			inputs[i].value += tokens[random.IntN(len(tokens))]
		}
	}
	return inputs
}

func generateTimeZones(count int) []probeInput {
	generator := valueGenerator{rand.New(rand.NewPCG(1, 2))}
	inputs := make([]probeInput, count)
	for i := range inputs {
		inputs[i] = probeInput{"spark.sql.session.timeZone", generator.selectRandomChoice("|GMT|GMT|UTC|UT|gmt|Etc/GMT|CET") + generator.selectRandomChoice("+|-") +
			generator.selectRandomChoice("1|8|08|12|14|17|18|19|23|24|008") + generator.selectRandomChoice("|||:00|:30|30|00|:3|:60|:30:15|3015|:|.5")}
	}
	return inputs
}

func TestGeneratedTextsAreParsedAsRealSparkParsesThem(t *testing.T) {
	const count = 2000
	inputs := slices.Concat(
		generateTexts("launcher", count, 9, "-Da", "=", "b", " ", " ", "\t", "\n", `"`, `'`, `\`, "\u00a0", "\u2003", "é"),
		generateTexts("spark.redaction.regex", count, 6, strings.Fields(`a a b z 9 . * + ? | ( ) ( ) [ ] [ ] ^ $ - { } {2} {1,3} \ \d \. \y \Q \E (?i) (?: (?= (?<! (?<n> (?P \p{L} \1 &&`)...),
		generateTexts("spark.jars.packages", count, 4, "org.a:b:1.0", "org.a:b:1.0", "org.a", ":b", ":1", "/c", ",", ":"),
		generateTimeZones(count),
	)
	for _, version := range Versions {
		t.Run(version, func(t *testing.T) {
			// Spark gets what the provider would send.
			sentInputs := slices.Clone(inputs)
			for i, input := range inputs {
				if input.key != "launcher" {
					sentInputs[i].value = spark.NormalizeValue(input.key, input.value)
				}
			}
			undetectedRegexCount, invalidRegexCount := 0, 0
			for i, result := range evaluateTextValues(t, version, sentInputs) {
				input := inputs[i]
				if input.key == "launcher" {
					if actual := encodeSplitResult(input.value); actual != result {
						t.Errorf("SplitJavaOptions(%q): got %q, expected %q", input.value, actual, result)
					}
					continue
				}
				problems := listErrors(t, version, map[string]string{input.key: input.value})
				// Only the certain errors of a regular expression are detected.
				if input.key == "spark.redaction.regex" && result == "rejected" {
					invalidRegexCount++
					if len(problems) == 0 {
						undetectedRegexCount++
					}
				} else if (result == "accepted") != (len(problems) == 0) {
					t.Errorf("%s = %q: Spark: %s; provider: %v", input.key, input.value, result, problems)
				}
			}
			t.Logf("%d values; %d of %d invalid regular expressions are not detected", len(inputs), undetectedRegexCount, invalidRegexCount)
			if undetectedRegexCount*20 > invalidRegexCount {
				t.Error("more than 5% of the invalid regular expressions are not detected")
			}
		})
	}
}

// encodeSplitResult formats the result of SplitJavaOptions as TextValues.java does.
func encodeSplitResult(options string) string {
	arguments, err := spark.SplitJavaOptions(options)
	if err != nil {
		return "rejected"
	}
	cells := []string{"accepted"}
	for _, argument := range arguments {
		cells = append(cells, base64.StdEncoding.EncodeToString([]byte(argument)))
	}
	return strings.Join(cells, "\t")
}
