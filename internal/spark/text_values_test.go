package spark

import (
	"encoding/json/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// measuredReleases are the releases of the result columns in testdata/text_values.tsv. Each has one letter there:
// "y" if it accepts the value, "n" if it rejects the value, and "-" if it does not read the key.
var measuredReleases = []Version{{2, 4, 6}, {3, 0, 3}, {3, 5, 5}, {4, 1, 2}}

func checkStandaloneSetting(key, value string, version Version) []Problem {
	conf := Conf{Settings: map[string]string{key: value}, Standalone: true}
	group := Group{Version: version, Settings: map[string]string{}}
	if !isProperty(key) {
		return CheckVariables(conf, group)
	}
	return checkAll(conf, group)
}

func containsError(problems []Problem) bool {
	return slices.ContainsFunc(problems, func(p Problem) bool { return p.Severity == Error })
}

// A row has the columns provider_accepts and reason only if the provider differs from Spark on purpose.
func TestTextValuesAreRejectedExactlyWhenSparkRejectsThem(t *testing.T) {
	const valueColumn, sparkColumn, providerColumn, reasonColumn = 1, 2, 3, 4
	content, err := os.ReadFile("testdata/text_values.tsv")
	if err != nil {
		t.Fatal(err)
	}
	_, body, _ := strings.Cut(string(content), "\n")
	for row := range parseRows(body) {
		key := row[keyColumn]
		var value string
		if err := json.Unmarshal([]byte(row[valueColumn]), &value); err != nil {
			t.Fatal(err)
		}
		t.Run(key+"="+value, func(t *testing.T) {
			expectedResults := row[sparkColumn]
			if row[providerColumn] != "" {
				if row[providerColumn] == expectedResults || row[reasonColumn] == "" {
					t.Fatal("an exception must differ from Spark's results and have a reason")
				}
				expectedResults = row[providerColumn]
			}
			for i, version := range measuredReleases {
				problems := checkStandaloneSetting(key, value, version)
				if expectedResults[i] != '-' && containsError(problems) != (expectedResults[i] == 'n') {
					t.Errorf("Spark %s: expected %c of %s, got %+v", version, expectedResults[i], expectedResults, problems)
				}
			}
		})
	}
}
