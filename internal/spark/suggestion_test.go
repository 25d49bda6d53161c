package spark

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var suggestedValuePattern = regexp.MustCompile(`(?:Use|such as|Use at least) "([^"]+)"|Use (-X\S+)\.$`)

func listSuggestedValues(problems []Problem) (values []string) {
	for _, problem := range problems {
		for _, match := range suggestedValuePattern.FindAllStringSubmatch(problem.Detail, -1) {
			values = append(values, match[1]+match[2])
		}
	}
	return values
}

// assertSuggestionsAreValid applies each value that the diagnostics for value suggest, and returns their number.
func assertSuggestionsAreValid(t rapid.TB, key, value string, group Group) int {
	suggestions := listSuggestedValues(checkAll(buildConf(key+"="+value), group))
	for _, suggestion := range suggestions {
		for _, problem := range checkAll(buildConf(key+"="+suggestion), group) {
			isAboutUnit := strings.HasPrefix(problem.Summary, "No unit") || strings.HasSuffix(problem.Summary, "rounded down to 0")
			isRemoved := strings.Contains(problem.Summary, "was removed") || strings.Contains(problem.Summary, "is not supported")
			if problem.Severity == Error && !isRemoved || isAboutUnit {
				t.Fatalf("%s = %q on Spark %s: the suggestion %q gets %+v", key, value, group.Version, suggestion, problem)
			}
		}
	}
	return len(suggestions)
}

func TestEverySuggestionPassesValidation(t *testing.T) {
	typedKeys := slices.DeleteFunc(listKnownKeys(), func(key string) bool {
		s := getCatalogue().settings[key]
		return s.getNewestDefinition().isFreeText() && s.format == nil
	})
	numbers := rapid.StringMatching(`[-+]?(0|[1-9][0-9]{0,3}|[0-9]{6,20})([.,][0-9]{1,3})? ?(|||%|k|m|g|p|Gi|MB|gigs|ms|s|secs|mins|h)`)
	words := rapid.SampledFrom([]string{"yes", "off", "none", "kryo", "Client", "zookeeper", "utc", "Paris", "lz4compressioncodec", "?"})
	versions := rapid.SampledFrom([]string{"", "2.4.3", "3.0.1", "3.5.5", "4.1.2"})
	suggestionCount := 0
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(numbers, numbers, numbers, words).Draw(t, "value")
		group := Group{Version: parseCatalogueVersion(versions.Draw(t, "version"))}
		const stride = 8
		for i := rapid.IntRange(0, stride-1).Draw(t, "first key"); i < len(typedKeys); i += stride {
			suggestionCount += assertSuggestionsAreValid(t, typedKeys[i], value, group)
		}
		for _, key := range []string{ExecutorMemory, driverMemory, "SPARK_WORKER_MEMORY", heartbeatInterval, "spark.executor.memoryOverhead"} {
			suggestionCount += assertSuggestionsAreValid(t, key, value, group)
		}
		for _, prefix := range []string{"-Xms", "-Xmn", "-Xss", "-XX:MaxMetaspaceSize="} {
			suggestionCount += assertSuggestionsAreValid(t, driverOptions, prefix+strings.ReplaceAll(value, " ", ""), group)
		}
	})
	if suggestionCount == 0 || (suggestionCount < 1000 && !testing.Short()) {
		t.Errorf("only %d suggestions were checked", suggestionCount)
	}
	t.Logf("%d suggestions", suggestionCount)
}

func TestSuggestionsKeepTheIntendedMeaning(t *testing.T) {
	for entry, expected := range map[string]string{
		"spark.executor.memoryOverhead=0.2":         `belongs in spark.executor.memoryOverheadFactor, which requires Spark 3.3. Write a whole number and one of the units b, k, m, g, t or p, such as "1g".`,
		"spark.executor.memoryOverhead=2.048m":      `such as "1g".`,
		"spark.executor.heartbeatInterval=30.000ms": `such as "10s".`,
		"spark.executor.memoryOverhead=10%":         "memoryOverheadFactor",
		"spark.executor.memoryOverhead=1.5":         `such as "1g".`,
		"spark.executor.memoryOverhead=384.0":       `Use "384m".`,
		"spark.executor.memoryOverhead=1.5m":        `Use "2m".`,
		"spark.executor.memory=0.1g":                `such as "4g".`,
		"spark.executor.memory=300":                 `such as "4g".`,
		"spark.executor.heartbeatInterval=0.5":      `such as "10s".`,
		"spark.network.timeout=1.5s":                `Use "2s".`,
		"spark.kryoserializer.buffer.max=2.5g":      `at most 2047m), such as "64m".`,
		"spark.sql.autoBroadcastJoinThreshold=1.5m": `Use "1572864".`,
		"spark.sql.shuffle.partitions=2.000":        "no unit or separator.",
		"spark.executor.cores=-0.5":                 "at least 1",
		"spark.memory.fraction=0,6":                 `Use "0.6".`,
		"spark.memory.fraction=150%":                "at most 1",
		"spark.rpc.message.maxSize=99999999999":     "at most 2047.",
	} {
		t.Run(entry, func(t *testing.T) {
			key, _, _ := strings.Cut(entry, "=")
			assertOneProblem(t, CheckConf(buildConf(entry)), Error, key, expected)
		})
	}
	const threshold = "spark.sql.autoBroadcastJoinThreshold"
	assertOneProblem(t, checkAll(buildConf(threshold+"=100m"), buildGroup("2.4.3")), Error, threshold, `Use "104857600".`)
}

func TestANumberInAnUnexpectedUnitIsAWarning(t *testing.T) {
	for entry, phrase := range map[string]string{
		"spark.executor.heartbeatInterval=30":      `reads "30" as 30ms. Use "30s"`,
		"spark.locality.wait=5":                    `Use "5s"`,
		"spark.network.timeout=600000":             `Use "600000ms"`,
		"spark.driver.maxResultSize=4096":          `Use "4096m"`,
		"spark.memory.offHeap.size=8":              `Use "8g"`,
		"spark.executor.memoryOverhead=2":          `Use "2g"`,
		"spark.executor.memoryOverhead=2147483648": `Use "2147483648b"`,
		"spark.shuffle.file.buffer=1048576":        `Use "1048576b"`,
		"spark.executor.memoryOverhead=205k":       "rounded down to 0",
		"spark.sql.broadcastTimeout=500ms":         "rounded down to 0",
	} {
		t.Run(entry, func(t *testing.T) {
			key, _, _ := strings.Cut(entry, "=")
			assertOneProblem(t, checkAll(buildConf(entry), buildGroup("3.5.5")), Warning, key, phrase)
		})
	}
}

func TestAPlausibleNumberWithoutAUnitIsAccepted(t *testing.T) {
	for _, entry := range []string{
		"spark.executor.heartbeatInterval=30000", "spark.executor.heartbeatInterval=30ms", "spark.locality.wait=0", "spark.locality.wait=500",
		"spark.network.timeout=800", "spark.sql.broadcastTimeout=36000", "spark.executor.memoryOverhead=512", "spark.driver.maxResultSize=0",
		"spark.sql.autoBroadcastJoinThreshold=-1", "spark.sql.files.maxPartitionBytes=16777216", "spark.kryoserializer.buffer.max=512",
		"spark.speculation.interval=100", "spark.shuffle.file.buffer=1024", "spark.history.fs.cleaner.maxAge=2592000",
	} {
		t.Run(entry, func(t *testing.T) { assertNoProblems(t, checkAll(buildConf(entry), buildGroup("3.5.5"))) })
	}
}
