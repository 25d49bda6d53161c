package spark

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func listKnownKeys() []string { return slices.Sorted(maps.Keys(getCatalogue().settings)) }

func TestCatalogueIsWellFormed(t *testing.T) {
	if got := len(listKnownKeys()); got < 1500 {
		t.Errorf("only %d keys", got)
	}
	for key, s := range getCatalogue().settings {
		if strings.ContainsAny(key, "{}*, ") {
			t.Errorf("%q is not a key", key)
		}
		if s.replacement != "" && getCatalogue().settings[s.replacement] == nil {
			t.Errorf("%s is replaced by the unknown %s", key, s.replacement)
		}
		for _, d := range s.definitions {
			if !containsWord(" boolean int long double size heap xmx time text list longs word exact class", string(d.kind)) || d.unit <= 0 {
				t.Errorf("%s: bad type or unit in %+v", key, d)
			}
			for bound := range strings.SplitSeq(strings.ReplaceAll(d.constraint, "..", "|"), "|") {
				if _, err := strconv.ParseFloat(bound, 64); err != nil && bound != "" && d.isNumeric() {
					t.Errorf("%s: %v", key, err)
				}
			}
		}
	}
}

func TestEveryDefaultIsAcceptedAndRecognised(t *testing.T) {
	for key, s := range getCatalogue().settings {
		for _, value := range s.defaults {
			if !IsDefault(key, " "+value) {
				t.Errorf("%s: %q is not recognised", key, value)
			}
			for _, problem := range CheckConf(buildConf(key + "=" + value)) {
				t.Errorf("the default %q: %+v", value, problem)
			}
		}
	}
}

func TestOnlyRealSecretsInTheCatalogueAreSecret(t *testing.T) {
	got := slices.DeleteFunc(listKnownKeys(), func(key string) bool { return !IsSecretKey(key) })
	expected := []string{
		"SPARK_EGO_PASSWD", "spark.authenticate.secret", "spark.connect.authenticate.token", "spark.ego.credential", "spark.ego.passwd",
		"spark.launcher.secret", "spark.mesos.driver.secret.values", "spark.mesos.executor.secret.values", "spark.mesos.secret",
		"spark.ssl.rpc.keyPassword",
		"spark.ssl.rpc.keyStorePassword", "spark.ssl.rpc.privateKeyPassword", "spark.ssl.rpc.trustStorePassword",
	}
	if !slices.Equal(got, expected) {
		t.Errorf("got %q", got)
	}
}

func TestRulesNameOnlyKnownKeys(t *testing.T) {
	for _, rule := range slices.Concat(groupRules, standaloneRules) {
		for _, key := range rule.keys {
			if getCatalogue().settings[key] == nil {
				t.Errorf("%s is not in the catalogue", key)
			}
		}
	}
}

// Cross-validation: each held-out key represents a valid key that the catalogue lacks.
func TestValidKeysAreRarelyClassifiedAsTypos(t *testing.T) {
	const foldCount = 10
	var falsePositives []string
	for fold := range foldCount {
		var heldOutKeys, indexedKeys []string
		for i, key := range listKnownKeys() {
			if i%foldCount == fold {
				heldOutKeys = append(heldOutKeys, key)
			} else {
				indexedKeys = append(indexedKeys, key)
			}
		}
		index := buildKeyIndex(indexedKeys)
		for _, key := range heldOutKeys {
			if suggestion := index.findNearestKey(key); suggestion.isTypo {
				falsePositives = append(falsePositives, key+" for "+suggestion.key)
			}
		}
	}
	t.Logf("%d of %d: %q", len(falsePositives), len(listKnownKeys()), falsePositives)
	if len(falsePositives)*100 > len(listKnownKeys()) {
		t.Errorf("more than 1%% are classified as typos")
	}
}

func BenchmarkLoadCatalogue(b *testing.B) {
	for b.Loop() {
		loadCatalogue()
	}
}

func resetCatalogue() {
	getCatalogue, getKeyIndex = sync.OnceValue(loadCatalogue), sync.OnceValue(loadKeyIndex)
	getJVMFlags = sync.OnceValue(loadJVMFlags)
}

func TestIdenticalValuesNeedNoCatalogue(t *testing.T) {
	t.Cleanup(resetCatalogue)
	getCatalogue = func() *catalogue {
		t.Fatal("the catalogue was loaded")
		return nil
	}
	if !EqualValues(ExecutorMemory, "2g", "2g") || IsSecret(ExecutorMemory, "2g") {
		t.Error("EqualValues or IsSecret returned the wrong result")
	}
}
