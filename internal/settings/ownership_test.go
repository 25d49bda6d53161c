package settings_test

import (
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"terraform-provider-spectrumconductor/internal/settings"
)

// fakeResource runs refresh, plan and apply against a map, as a resource does against a server.
type fakeResource struct {
	policy settings.Policy
	record settings.Record
	server values
	// maskSecret, if set, returns what the server shows for the value of secretKey.
	maskSecret func(value string) string
	// output contains every record and plan line so far.
	output strings.Builder
}

func (r *fakeResource) readSettings() values {
	live := maps.Clone(r.server)
	if value, isSet := live[secretKey]; isSet && r.maskSecret != nil {
		live[secretKey] = r.maskSecret(value)
	}
	return live
}

func (r *fakeResource) storeRecord(t rapid.TB, record settings.Record) {
	encoded, err := json.Marshal(record)
	if err != nil {
		t.Fatal(err)
	}
	r.output.Write(encoded)
	r.record = settings.Record{}
	if err := json.Unmarshal(encoded, &r.record); err != nil {
		t.Fatal(err)
	}
}

func (r *fakeResource) planConfig(t rapid.TB, config settings.Config) (planned change, retainedKeys []string) {
	r.storeRecord(t, r.policy.Refresh(r.record, r.readSettings()))
	planned, retainedKeys = r.policy.PlanChange(config, r.record, false)
	fmt.Fprintln(&r.output, r.policy.DescribeChange(planned, r.readSettings()))
	fmt.Fprintln(&r.output, r.policy.DescribeChange(planned, nil))
	return planned, retainedKeys
}

// applyConfig fails the test unless the plan predicted the result, and the next plan is empty.
func (r *fakeResource) applyConfig(t rapid.TB, config settings.Config) (retainedKeys []string) {
	planned, retainedKeys := r.planConfig(t, config)
	predicted, _ := r.policy.PredictSettings(r.record, planned)
	before := r.readSettings()
	if len(planned.ListChangedKeys(before)) > 0 {
		planned = planned.PreserveAppliedSecrets(before)
		r.server = planned.BuildPayload(before, false)
		maps.DeleteFunc(r.server, func(_, value string) bool { return value == "" })
		if mismatch := planned.VerifyReadBack(before, r.readSettings(), false); mismatch != nil {
			t.Fatal(mismatch)
		}
	}
	r.storeRecord(t, r.policy.Commit(config, r.record, before, r.readSettings()))
	for key, value := range predicted {
		if !settings.EqualValues(key, value, r.server[key]) {
			t.Fatalf("the plan predicted %s = %q, actual %q", key, value, r.server[key])
		}
	}
	config.RotateSecrets = false
	if next, _ := r.planConfig(t, config); next.ListChangedKeys(nil) != nil {
		t.Fatalf("the next plan changes %v", next.ListChangedKeys(nil))
	}
	return retainedKeys
}

func newSecretConfig(value string) settings.Config {
	return settings.Config{Secrets: values{secretKey: value}}
}

func TestDroppingEveryKeyRestoresTheOriginalSettings(t *testing.T) {
	plainKeys := allKeys[:4]
	mapGenerator := rapid.MapOf(rapid.SampledFrom(plainKeys), valueGenerator)
	rapid.Check(t, func(t *rapid.T) {
		original := mapGenerator.Draw(t, "original")
		r := fakeResource{server: maps.Clone(original)}
		for _, configured := range rapid.SliceOfN(mapGenerator, 1, 4).Draw(t, "configurations") {
			r.applyConfig(t, settings.Config{Values: configured})
		}
		r.applyConfig(t, settings.Config{})
		for _, key := range plainKeys {
			if !settings.EqualValues(key, original[key], r.server[key]) {
				t.Fatalf("%s is %q, expected %q", key, r.server[key], original[key])
			}
		}
	})
}

func TestDroppedKey(t *testing.T) {
	const portKey = "SPARK_MASTER_PORT"
	for name, test := range map[string]struct {
		record           settings.Record
		config           settings.Config
		server, expected values
		retainedKeys     []string
	}{
		"released state removes it": {
			record: settings.Record{Values: values{memoryKey: "8g"}, OwnedKeys: []string{memoryKey}},
			config: settings.Config{Values: values{memoryKey: "9g"}}, server: values{memoryKey: "8g"}, expected: values{},
		},
		"a new secret is removed": {config: newSecretConfig("new"), server: values{}, expected: values{}},
		"a secret with an earlier value is retained": {
			config: newSecretConfig("new"), server: values{secretKey: "old"}, expected: values{secretKey: "new"}, retainedKeys: []string{secretKey},
		},
		"a required key is retained": {
			config: settings.Config{Values: values{portKey: "7100"}}, server: values{}, expected: values{portKey: "7100"}, retainedKeys: []string{portKey},
		},
		"a required key is restored": {
			config: settings.Config{Values: values{portKey: "7100"}}, server: values{portKey: "7077"}, expected: values{portKey: "7077"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := fakeResource{record: test.record, server: test.server}
			r.policy.IsRequiredKey = func(key string) bool { return key == portKey }
			r.applyConfig(t, test.config)
			retainedKeys := r.applyConfig(t, settings.Config{})
			if !maps.Equal(r.server, test.expected) || !slices.Equal(retainedKeys, test.retainedKeys) {
				t.Errorf("settings %v, retained keys %v", r.server, retainedKeys)
			}
		})
	}
}

func TestUnsettingAKeyStoresNoHiddenValue(t *testing.T) {
	const key = "additionalEnv_DB2_PW"
	config := settings.Config{Values: values{key: ""}}
	r := fakeResource{server: values{key: "planted"}}
	r.applyConfig(t, config)
	r.server[key] = "planted"
	r.planConfig(t, config)
	r.applyConfig(t, config)
	r.applyConfig(t, settings.Config{})
	if strings.Contains(r.output.String(), "planted") || len(r.server) > 0 {
		t.Errorf("settings %v, output %s", r.server, &r.output)
	}
}

func TestPartialCommitKeepsTheOriginalValue(t *testing.T) {
	r := fakeResource{server: values{memoryKey: "8g"}}
	r.record = r.policy.CommitPartial(settings.Config{Values: r.server}, r.record, values{memoryKey: "2g"})
	r.applyConfig(t, settings.Config{})
	if r.server[memoryKey] != "2g" {
		t.Errorf("settings: %v", r.server)
	}
}

func TestSecretDriftIsDistinguishedFromANewValue(t *testing.T) {
	r := fakeResource{server: values{}}
	r.applyConfig(t, newSecretConfig("first"))
	r.applyConfig(t, newSecretConfig("second"))
	if r.server[secretKey] != "first" {
		t.Errorf("a new value without a new version was saved: %v", r.server)
	}
	r.server[secretKey] = "edited"
	r.applyConfig(t, newSecretConfig("second"))
	if r.server[secretKey] != "second" {
		t.Errorf("a console edit was not repaired: %v", r.server)
	}
}

func TestStateWithoutAHashDetectsLaterDrift(t *testing.T) {
	r := fakeResource{server: values{secretKey: "first"}, record: settings.Record{OwnedKeys: []string{secretKey}}}
	planned, _ := r.planConfig(t, newSecretConfig("second"))
	if planned.ListChangedKeys(nil) != nil || r.record.ListUnverifiedSecretKeys(newSecretConfig("first")) != nil {
		t.Error("the first refresh reports a difference")
	}
	if r.record.ListUnverifiedSecretKeys(newSecretConfig("second")) == nil {
		t.Error("a differing secret is not reported as unverified")
	}
	r.server[secretKey] = "edited"
	r.applyConfig(t, newSecretConfig("first"))
	if r.server[secretKey] != "first" {
		t.Errorf("settings: %v", r.server)
	}
}

func TestMaskedSecretIsNeitherDriftNorSent(t *testing.T) {
	readCount := 0
	for name, maskSecret := range map[string]func(string) string{
		"placeholder":         func(string) string { return "<hidden>" },
		"unknown placeholder": func(string) string { return "n/a" },
		"empty":               func(string) string { return "" },
		"prefixed ciphertext": func(value string) string { return fmt.Sprintf("{aes}%x", value) },
		"bare ciphertext": func(value string) string {
			readCount++
			return fmt.Sprintf("%d%x", readCount, value)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := fakeResource{server: values{}, maskSecret: maskSecret}
			config := newSecretConfig("first")
			r.applyConfig(t, config)
			config.Values = values{memoryKey: "2g"}
			r.applyConfig(t, config)
			if r.server[secretKey] != "first" {
				t.Errorf("after another change: %v", r.server)
			}
			config.Secrets[secretKey], config.RotateSecrets = "second", true
			r.applyConfig(t, config)
			if r.server[secretKey] != "second" {
				t.Errorf("after a rotation: %v", r.server)
			}
			r.applyConfig(t, settings.Config{})
			if len(r.server) > 0 {
				t.Errorf("after dropping the keys: %v", r.server)
			}
		})
	}
}

func TestInjectedValuesReachNoRecordOrPlan(t *testing.T) {
	keyGenerator := rapid.StringMatching(`(additionalEnv_|spark\.executorEnv\.|spark\.hadoop\.|spark\.|SPARK_|)[A-Za-z][A-Za-z0-9_.]{2,12}`)
	// The owned secret has one value, because each distinct value costs a slow hash.
	const ownedSecret = "planted-owned"
	rapid.Check(t, func(t *rapid.T) {
		planted := rapid.MapOfN(keyGenerator, rapid.StringMatching(`planted[A-Za-z0-9/+]{6,16}`), 2, 8).Draw(t, "planted")
		ownedKey := rapid.SampledFrom(slices.Sorted(maps.Keys(planted))).Draw(t, "owned key")
		r := fakeResource{server: maps.Clone(planted)}
		if rapid.Bool().Draw(t, "is newly set under a public key") {
			delete(r.server, ownedKey)
			r.policy.IsPublicKey = func(key string) bool { return key == ownedKey }
		}
		r.applyConfig(t, settings.Config{Values: values{memoryKey: "2g"}, Secrets: values{ownedKey: ownedSecret}})
		r.applyConfig(t, settings.Config{Values: values{memoryKey: "3g"}})
		if output := r.output.String(); strings.Contains(output, "planted") || !strings.Contains(output, `"2g" -> "3g"`) {
			t.Fatalf("output: %s", output)
		}
	})
}

func TestWasSaved(t *testing.T) {
	stored := settings.Record{Values: values{memoryKey: "2g"}, PublicValues: values{memoryKey: "2g"}, OwnedKeys: []string{memoryKey}}
	for name, test := range map[string]struct {
		configured, live values
		expected         bool
	}{
		"a changed value":        {values{memoryKey: "3g"}, values{memoryKey: "3072m"}, true},
		"a dropped key":          {values{}, values{}, true},
		"a new hidden key":       {values{memoryKey: "2g", "a": "x"}, values{memoryKey: "2g", "a": "x"}, true},
		"a console edit":         {values{memoryKey: "2g"}, values{memoryKey: "3g"}, false},
		"an unnamed key":         {values{memoryKey: "2g"}, values{memoryKey: "2g", "a": "x"}, false},
		"a change not yet saved": {values{memoryKey: "3g"}, values{memoryKey: "2g"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			refreshed := settings.Policy{}.Refresh(stored, test.live)
			planned, _ := settings.Policy{}.PlanChange(settings.Config{Values: test.configured}, refreshed, false)
			if actual := planned.WasSaved(stored.GetReplacedValues(refreshed)); actual != test.expected {
				t.Errorf("WasSaved = %t", actual)
			}
		})
	}
}

func TestClaimsReportOnlyDifferentValuesOnOneTarget(t *testing.T) {
	var claims settings.Claims
	claims.ClaimChange("one", change{Values: values{memoryKey: "2g", "a": "x", "b": "x"}})
	second := change{Values: values{memoryKey: "2048m", "a": "y"}, RemovedKeys: []string{"b"}}
	if actual := claims.ClaimChange("one", second); !slices.Equal(actual, []string{"a", "b"}) {
		t.Errorf("conflicts on the same target: %v", actual)
	}
	if actual := claims.ClaimChange("two", second); actual != nil {
		t.Errorf("conflicts on another target: %v", actual)
	}
}
