package settings_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"terraform-provider-spectrumconductor/internal/settings"
)

const (
	memoryKey = "spark.executor.memory"
	secretKey = "spark.authenticate.secret"
	mask      = "********"
)

type (
	values = settings.Map
	change = settings.Change
)

func TestListChangedKeys(t *testing.T) {
	secrets, applied := values{secretKey: "s"}, []string{secretKey}
	for name, test := range map[string]struct {
		change    change
		live      values
		isChanged bool
	}{
		"another value":                      {change{Values: values{memoryKey: "2g"}}, values{memoryKey: "1g"}, true},
		"another spelling":                   {change{Values: values{memoryKey: "2g"}}, values{memoryKey: "2048m", "other": "x"}, false},
		"unset as desired":                   {change{Values: values{"a": ""}, RemovedKeys: []string{"b"}}, values{"b": " "}, false},
		"still set":                          {change{RemovedKeys: []string{"a"}}, values{"a": "x"}, true},
		"live overrides last known":          {change{Values: values{"a": "x"}, LastKnownValues: values{"a": "x"}}, values{}, true},
		"unreadable, last known is equal":    {change{Values: values{"a": "x"}, LastKnownValues: values{"a": "x"}}, nil, false},
		"unreadable and unknown":             {change{Values: values{"a": ""}}, nil, true},
		"a mask is no drift":                 {change{Values: values{"a": "x"}, LastKnownValues: values{"a": "x"}}, values{"a": mask}, false},
		"a mask is set":                      {change{RemovedKeys: []string{"a"}, LastKnownValues: values{"a": ""}}, values{"a": mask}, true},
		"a new secret":                       {change{Secrets: secrets}, values{secretKey: mask}, true},
		"a new secret that is there":         {change{Secrets: secrets}, secrets, false},
		"an applied secret":                  {change{Secrets: secrets, AppliedSecretKeys: applied}, values{secretKey: mask}, false},
		"an applied secret, at plan":         {change{Secrets: secrets, AppliedSecretKeys: applied}, nil, false},
		"an applied secret that was removed": {change{Secrets: secrets, AppliedSecretKeys: applied}, values{}, true},
		"a rotation":                         {change{Secrets: secrets, AppliedSecretKeys: applied, RotateSecrets: true}, secrets, true},
	} {
		if actual := test.change.ListChangedKeys(test.live); (len(actual) > 0) != test.isChanged {
			t.Errorf("%s: actual %v", name, actual)
		}
	}
}

func TestBuildPayload(t *testing.T) {
	c := change{Values: values{"a": " new ", "never-set": ""}, RemovedKeys: []string{"b"}, Secrets: values{secretKey: " s "}, FallbackValues: values{"port": "1", "c": "stale"}}
	live := values{"a": "old", "b": "old", "c": "theirs", secretKey: mask, "their.password": mask}
	expected := values{"a": "new", "c": "theirs", secretKey: " s ", "port": "1"}
	if actual := c.BuildPayload(live, false); !maps.Equal(actual, expected) {
		t.Errorf("actual %v", actual)
	}
	expected["b"] = ""
	if actual := c.BuildPayload(live, true); !maps.Equal(actual, expected) {
		t.Errorf("with blanks: actual %v", actual)
	}
	if actual := c.ListUnsuppliedMaskedKeys(live); !slices.Equal(actual, []string{"their.password"}) {
		t.Errorf("at risk: %v", actual)
	}
}

func TestVerifyReadBack(t *testing.T) {
	before, removedKeys := values{"a": "old", "theirs": "x"}, []string{"a"}
	for name, test := range map[string]struct {
		change   change
		after    values
		expected string
	}{
		"respelled":                {change{Values: values{memoryKey: "2g"}}, values{memoryKey: "2048m", "a": "old", "theirs": "x"}, ""},
		"masked":                   {change{Secrets: values{"a": "s"}}, values{"a": mask, "theirs": "x"}, ""},
		"unreadable":               {change{Values: values{"a": "new"}}, nil, ""},
		"ignored":                  {change{Values: values{"a": "new"}}, before, "did not store a"},
		"not removed":              {change{RemovedKeys: removedKeys}, before, "did not remove a"},
		"released to a default":    {change{RemovedKeys: removedKeys}, values{"a": "default", "theirs": "x"}, ""},
		"a default, desired unset": {change{Values: values{"a": ""}}, values{"a": "default", "theirs": "x"}, "did not remove a"},
		"unowned key is dropped":   {change{Values: values{"a": "new"}}, values{"a": "new"}, "dropped theirs"},
	} {
		actual := test.change.VerifyReadBack(before, test.after, true)
		if (actual == nil) != (test.expected == "") || (actual != nil && !strings.Contains(actual.Error(), test.expected)) {
			t.Errorf("%s: actual %v", name, actual)
		}
	}
	atDefault, c := values{memoryKey: "1g"}, change{RemovedKeys: []string{memoryKey}}
	if c.VerifyReadBack(atDefault, atDefault, false) == nil || c.VerifyReadBack(atDefault, atDefault, true) != nil {
		t.Error("a documented default should count as removed once a blank was sent, and no sooner")
	}
}

func TestRollbackListsUnrestorableKeys(t *testing.T) {
	c := change{Values: values{"known": "new", "unknown": "new", "withheld": "new"}, LastKnownValues: values{"known": "old", "withheld": settings.RedactedPlaceholder}}
	rollback, unrestorable := c.BuildRollbackChange(nil)
	expected := values{"known": "old", "unknown": "new", "withheld": "new"}
	if actual := rollback.BuildPayload(nil, true); !maps.Equal(actual, expected) || !slices.Equal(unrestorable, []string{"unknown", "withheld"}) {
		t.Errorf("saves %v and loses %v", actual, unrestorable)
	}
}

var (
	allKeys           = []string{"a", "b", "c", memoryKey, secretKey, "spark.ssl.keyPassword"}
	valueGenerator    = rapid.SampledFrom([]string{"1g", "1024m", "2g", "x y"})
	settingsGenerator = rapid.MapOf(rapid.SampledFrom(allKeys), valueGenerator)
)

func drawChange(t *rapid.T, keys []string) change {
	c := change{Values: values{}, Secrets: values{}}
	for _, key := range keys {
		switch rapid.SampledFrom([]string{"omit", "set", "unset", "drop"}).Draw(t, key) {
		case "set":
			if value := valueGenerator.Draw(t, "value"); settings.IsHidden(key, value) {
				c.Secrets[key] = value
			} else {
				c.Values[key] = value
			}
		case "unset":
			c.Values[key] = ""
		case "drop":
			c.RemovedKeys = append(c.RemovedKeys, key)
		}
	}
	return c
}

// simulateSave returns the settings of a server after the change, whether it keeps the keys that a save leaves out or drops them.
func simulateSave(c change, live values, keepsOmitted bool) values {
	after := values{}
	if keepsOmitted {
		maps.Copy(after, live)
	}
	maps.Copy(after, c.BuildPayload(live, keepsOmitted))
	maps.DeleteFunc(after, func(_, value string) bool { return value == "" })
	return after
}

func TestSaveChangesOnlyNamedKeysAndRollbackRestoresThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, c, keeps := settingsGenerator.Draw(t, "live"), drawChange(t, allKeys), rapid.Bool().Draw(t, "keeps")
		after := simulateSave(c, before, keeps)
		if changedKeys, mismatch := c.ListChangedKeys(after), c.VerifyReadBack(before, after, keeps); changedKeys != nil || mismatch != nil {
			t.Fatalf("after the save: %v, %v", changedKeys, mismatch)
		}
		for _, key := range allKeys {
			if _, named := c.GetDesiredValues()[key]; !named && after[key] != before[key] {
				t.Fatalf("%s changed", key)
			}
		}
		rollback, unrestorable := c.BuildRollbackChange(before)
		if back := simulateSave(rollback, after, keeps); unrestorable != nil || !maps.Equal(back, before) {
			t.Fatalf("the rollback gives %v and loses %v", back, unrestorable)
		}
		if c.ListChangedKeys(before) != nil && rollback.ListChangedKeys(after) == nil {
			t.Fatal("the rollback has no changed keys")
		}
	})
}

func TestMergedChangeEqualsSequentialChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shuffled := rapid.Permutation(allKeys).Draw(t, "keys")
		live, first, second := settingsGenerator.Draw(t, "live"), drawChange(t, shuffled[:3]), drawChange(t, shuffled[3:])
		if actual, expected := simulateSave(first.MergeChange(second), live, false), simulateSave(second, simulateSave(first, live, false), false); !maps.Equal(actual, expected) {
			t.Fatalf("actual %v, expected %v", actual, expected)
		}
	})
}

func TestKeyMovedBetweenResourcesIsRetained(t *testing.T) {
	drops, takes := change{RemovedKeys: []string{"a"}}, change{Values: values{"a": "x"}}
	for _, merged := range []change{drops.MergeChange(takes), takes.MergeChange(drops)} {
		if actual := merged.ListChangedKeys(values{"a": "x"}); actual != nil {
			t.Errorf("changed keys: %v", actual)
		}
	}
}

func TestAppliedSecretChangesOnlyWithItsVersion(t *testing.T) {
	const key = "SPARK_EGO_PASSWD"
	applied := settings.Change{Secrets: settings.Map{key: "new"}, AppliedSecretKeys: []string{key}}
	rotated, first := applied, applied
	rotated.RotateSecrets, first.AppliedSecretKeys = true, nil
	for name, c := range map[string]struct {
		change         settings.Change
		live, expected string
	}{
		"in clear": {applied, "old", "old"}, "masked": {applied, "********", "new"}, "gone": {applied, "", "new"},
		"a new version": {rotated, "old", "new"}, "never applied": {first, "old", "new"},
	} {
		live := settings.Map{key: c.live}
		if actual := c.change.PreserveAppliedSecrets(live).BuildPayload(live, false)[key]; actual != c.expected || c.change.Secrets[key] != "new" {
			t.Errorf("%s: saves %q, expected %q, with the change itself as it was", name, actual, c.expected)
		}
	}
}
