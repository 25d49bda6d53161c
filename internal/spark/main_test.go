package spark

import (
	"flag"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	// The same cases on every run. -rapid.seed on the command line still overrides it.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

const kryoSerializer = "org.apache.spark.serializer.KryoSerializer"

func checkAll(conf Conf, group Group) []Problem {
	return append(CheckConf(conf), CheckConfOnGroup(conf, group)...)
}

// parseSettings reads entries written as key=value.
func parseSettings(entries ...string) map[string]string {
	settings := map[string]string{}
	for _, entry := range entries {
		key, value, _ := strings.Cut(entry, "=")
		settings[key] = value
	}
	return settings
}

func buildConf(entries ...string) Conf { return Conf{Settings: parseSettings(entries...)} }

func buildGroup(version string, entries ...string) Group {
	return Group{Version: parseCatalogueVersion(version), Settings: parseSettings(entries...)}
}

// assertOneProblem asserts that the only problem is on key, and that its text contains each phrase.
func assertOneProblem(t *testing.T, problems []Problem, severity Severity, key string, phrases ...string) {
	t.Helper()
	if len(problems) != 1 || problems[0].Severity != severity || problems[0].Key != key {
		t.Errorf("expected one problem of severity %d on %q, got %+v", severity, key, problems)
		return
	}
	for _, phrase := range phrases {
		if text := problems[0].Summary + "\n" + problems[0].Detail; !strings.Contains(text, phrase) {
			t.Errorf("expected %q in:\n%s", phrase, text)
		}
	}
}

func assertNoProblems(t *testing.T, problems []Problem) {
	t.Helper()
	if len(problems) > 0 {
		t.Errorf("expected no problem, got %+v", problems)
	}
}
