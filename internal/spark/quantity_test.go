package spark

import (
	"math/big"
	"regexp"
	"strings"
	"testing"
)

// FuzzParseSize compares the parser with Spark's grammar as a regular expression, and parses every size that an error suggests.
func FuzzParseSize(f *testing.F) {
	for _, seed := range []string{"2g", " 2GB\n", "5.55g", "2 GiB", "8192p", "8191p", "-1", "0.0001k", "9223372036854775807", "2\u212a", ""} {
		f.Add(seed)
	}
	grammar, suggestion := regexp.MustCompile(`^([0-9]+)(?:([kmgtp])b?|b)?$`), regexp.MustCompile(`; use "(.*)"$`)
	f.Fuzz(func(t *testing.T, text string) {
		var expected *big.Int
		if match := grammar.FindStringSubmatch(toLower(trimSpace(text))); match != nil {
			expected, _ = new(big.Int).SetString(match[1], 10)
			expected.Lsh(expected, 10*uint(strings.Index("bkmgtp", match[2])))
		}
		got, err := ParseSize(text, 1)
		if valid := expected != nil && expected.IsInt64(); valid != (err == nil) || valid && got != expected.Int64() {
			t.Fatalf("got %d, %v; expected %v", got, err, expected)
		}
		if err == nil {
			return
		}
		if fix := suggestion.FindStringSubmatch(err.Error()); fix != nil {
			if _, err := ParseSize(fix[1], 1); err != nil {
				t.Errorf("the suggestion %q fails too: %v", fix[1], err)
			}
		}
	})
}
