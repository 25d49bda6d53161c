//go:build realspark

package realspark

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/spark"
)

const (
	valuesPerKey   = 25
	plainSizeCount = 2000
	plainSizeProbe = "bytes"
)

// externalLimitPattern matches the keys that have limits outside the registry, so their registry entries do not decide validity.
var externalLimitPattern = regexp.MustCompile(`\.port$|^spark\.(executor\.(memory|memoryOverhead|cores|instances|heartbeatInterval)|` +
	`driver\.(memory|memoryOverhead)|cores\.max|task\.(cpus|maxFailures)|default\.parallelism|deploy\.defaultCores|sql\.shuffle\.partitions|` +
	`memory\.(fraction|storageFraction|offHeap\.enabled)|network\.(timeout|timeoutInterval|crypto\.enabled)|rpc\.message\.maxSize|` +
	`kryoserializer\.buffer(\.max)?|storage\.(blockManagerHeartbeatTimeoutMs|blockManagerSlaveTimeoutMs|safetyFraction)|` +
	`scheduler\.mode|authenticate(\.enableSaslEncryption)?|dynamicAllocation\.enabled)$`)

type generatedValue struct{ key, kind, unit, text string }

// valueGenerator generates mostly valid values, and invalid ones on which parsers tend to differ.
type valueGenerator struct{ *rand.Rand }

func (g valueGenerator) selectRandomChoice(choices string) string {
	list := strings.Split(choices, "|")
	return list[g.IntN(len(list))]
}

func (g valueGenerator) generateInteger(limits string) string {
	bounds := regexp.MustCompile(`-?\d+`).FindAllString(limits, -1)
	switch g.IntN(6) {
	case 0:
		return g.selectRandomChoice("2147483647|2147483648|-2147483648|-2147483649|9223372036854775807|9223372036854775808|-9223372036854775808|8191|8192|007|-0")
	case 1:
		return strconv.FormatInt(g.Int64()>>g.IntN(63), 10)
	case 2, 3:
		if len(bounds) > 0 {
			bound, _ := strconv.ParseInt(bounds[g.IntN(len(bounds))], 10, 64)
			return strconv.FormatInt(bound+g.Int64N(3)-1, 10)
		}
	}
	return strconv.Itoa(g.IntN(300) - 20)
}

func (g valueGenerator) generateValue(kind, valid string) string {
	var text string
	switch kind {
	case "boolean":
		text = g.selectRandomChoice("true|false|true|false|yes|0|null")
	case "word", "exact":
		text = g.selectRandomChoice(valid + "|other")
	case "size":
		text = g.generateInteger(valid) + g.selectRandomChoice("|||b|k|kb|m|mb|g|gb|t|tb|p|pb|\u212a|gi|kib|e|bb")
	case "time":
		text = g.generateInteger(valid) + g.selectRandomChoice("|||us|ms|s|m|min|h|d|ns|sec|w|m\u0130n")
	case "double":
		text = g.selectRandomChoice("0|1|0.0|1.0|0.5|.25|5.|100|100.1|0.9999999999999999|0.99999999999999999|1e-400|1e400|0x1p-1|0x.8P1|0x1|NaN|Infinity|inf|"+g.generateInteger("")) +
			g.selectRandomChoice("|||||f|D|e-1|E+2|e")
	default:
		text = g.generateInteger(valid)
	}
	letters := []rune(text)
	switch g.IntN(8) {
	case 0:
		return strings.ToUpper(text)
	case 1:
		return strings.ToLower(text)
	case 2:
		return g.selectRandomChoice(" |\t|\u00a0|+|-|- |--|") + text + g.selectRandomChoice("| |\r\n|\x00|\u2003|L")
	case 3:
		return string(slices.Insert(letters, g.IntN(len(letters)+1), []rune(g.selectRandomChoice(" |.|,|_|0|e|-|\uff15|\u0667|\u00b2|\U0001d7d8|x"))...))
	}
	return text
}

// generateValues returns values for every key to which a release's registry gives a grammar.
func generateValues(t *testing.T, version string) (values []generatedValue) {
	registered := map[string]bool{}
	for _, row := range runJavaProbe(t, version, "Registry", "") {
		if cells := strings.Split(row, "\t"); cells[0] == "entry" {
			registered[cells[1]] = true
		}
	}
	generator := valueGenerator{rand.New(rand.NewPCG(1, uint64(version[0])<<8|uint64(version[2])))}
	for range plainSizeCount {
		values = append(values, generatedValue{plainSizeProbe, "size", "b", generator.generateValue("size", "")})
	}
	for row := range strings.Lines(readCommittedCatalogue(t)) {
		cells := strings.Split(row, "\t")
		if !registered[cells[0]] || !strings.Contains(cells[5], version[:3]) || externalLimitPattern.MatchString(cells[0]) ||
			slices.Contains([]string{"text", "list", "longs"}, cells[1]) {
			continue
		}
		for range valuesPerKey {
			values = append(values, generatedValue{cells[0], cells[1], cells[2], generator.generateValue(cells[1], cells[3])})
		}
	}
	return values
}

// isRounded reports whether Spark's result may be truncated to the key's unit or saturated at 64 bits.
func (v generatedValue) isRounded(result string) bool {
	if v.kind != "size" && v.kind != "time" {
		return false
	}
	smallerUnits := map[string]string{"k": "b", "m": "b k kb", "ms": "us", "s": "us ms", "min": "us ms s"}[v.unit]
	suffix := strings.TrimLeft(strings.ToLower(spark.NormalizeValue(v.key, v.text)), "- 0123456789")
	return slices.Contains(strings.Fields(smallerUnits), suffix) || strings.Contains(result, "922337203685477580")
}

func TestValuesAreParsedAsRealSparkParsesThem(t *testing.T) {
	for _, version := range Versions {
		t.Run(version, func(t *testing.T) {
			values := generateValues(t, version)
			var input strings.Builder
			for _, v := range values {
				// Spark gets what the provider would send.
				fmt.Fprintf(&input, "%s\t%s\n", v.key, base64.StdEncoding.EncodeToString([]byte(spark.NormalizeValue(v.key, v.text))))
			}
			results := runJavaProbe(t, version, "Values", input.String())
			if len(results) != len(values) || len(values) < 2*plainSizeCount {
				t.Fatalf("%d results for %d values", len(results), len(values))
			}
			accepted := 0
			for i, v := range values {
				result, isAccepted := strings.CutPrefix(results[i], "=")
				if isAccepted {
					accepted++
				}
				if v.key == plainSizeProbe {
					if size, err := spark.ParseSize(v.text, 1); isAccepted != (err == nil) || isAccepted && strconv.FormatInt(size, 10) != result {
						t.Errorf("ParseSize(%q) = %d, %v; Spark: %s", v.text, size, err, results[i])
					}
					continue
				}
				if problems := listErrors(t, version, map[string]string{v.key: v.text}); isAccepted != (len(problems) == 0) {
					t.Errorf("%s = %q: Spark: %s; provider: %v", v.key, v.text, results[i], problems)
				} else if isAccepted && result != "NaN" && !v.isRounded(result) && !spark.EqualValues(v.key, v.text, result) {
					t.Errorf("%s = %q: Spark reads %s, which the provider parses as another value", v.key, v.text, result)
				}
			}
			t.Logf("%d values, of which Spark accepts %d", len(values), accepted)
		})
	}
}
