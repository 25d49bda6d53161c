package rollout

import "testing"

func TestGlobMatchesWholeNames(t *testing.T) {
	for _, test := range []struct {
		pattern, name string
		matches       bool
	}{
		{"shared-*", "shared-", true}, {"shared-*", "my-shared-x", false}, {" etl ", "etl", true}, {"*", "a/b\nc", true},
		{"job-?", "job-é", true}, {"job-[0-9]", "job-x", false}, {"a.b", "axb", false}, {`a\*`, "a*", true},
		{"job (1)", "job (1)", true}, {"ETL", "etl", false}, {"", "etl", false}, {"etl", "etl-nightly", false},
		{"a|b", "a", false}, {"*", ".hidden", true}, {"cafe\u0301", "caf\u00e9", true}, {"caf?", "cafe\u0301", true},
	} {
		glob, err := ParseGlob(test.pattern)
		if err != nil || glob.MatchName(test.name) != test.matches {
			t.Errorf("%q on %q: expected %t (error: %v)", test.pattern, test.name, test.matches, err)
		}
	}
}

func TestParseGlobRejectsAReversedRange(t *testing.T) {
	if _, err := ParseGlob("job-[9-0]"); err == nil {
		t.Error("expected an error")
	}
}
