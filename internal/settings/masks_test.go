package settings_test

import (
	"maps"
	"slices"
	"testing"

	"terraform-provider-spectrumconductor/internal/settings"
)

const jdbcPrefix = "jdbc:db2://db/x:user=me;password="

var maskCases = map[[2]string]bool{
	{secretKey, mask}: true, {secretKey, "*"}: true, {"a", "***"}: true, {"url", jdbcPrefix + "****;"}: true,
	{"spark.ui.view.acls", "*"}: false, {"spark.jars", "/opt/**/*.jar"}: false, {secretKey, "a*b"}: false, {secretKey, ""}: false,
	{secretKey, "<hidden>"}: true, {secretKey, "[REDACTED]"}: true, {secretKey, "<value not available>"}: true, {secretKey, "hidden"}: true,
	{secretKey, "XXXXXXXX"}: true, {secretKey, "••••••"}: true, {secretKey, "__MASKED__"}: true, {secretKey, "ab****"}: true,
	{secretKey, "{aes}AJ3k9x=="}: true, {secretKey, "{vault:v1}AJ3k9x"}: true, {secretKey, "ENC(AJ3k9x==)"}: true,
	{"JAVA_HOME", "*********(redacted)"}: true, {"additionalEnv_DB2_PW", "<hidden>"}: true, {"additionalEnv_DB2_PW", "{xor}Lz4s"}: true,
	{"url", jdbcPrefix + "<hidden>;"}: true, {"url", jdbcPrefix + "{aes}AJ3k9x;"}: true, {"a", "-Dx=*********(redacted)"}: true,
	{secretKey, "my_secret_1"}: false, {secretKey, "password"}: false, {secretKey, "k<9>z"}: false, {"additionalEnv_MODE", "hidden"}: false, {"a", "<none>"}: false,
	{"a", "{app}.log"}: false, {"SPARK_EGO_EXECUTOR_RESREQ", "select(!hidden)"}: false, {"a", "/srv/[hidden]/logs"}: false,
}

var allKeysPublic = settings.Policy{IsPublicKey: func(string) bool { return true }}

func TestIsMask(t *testing.T) {
	for entry, expected := range maskCases {
		if settings.IsMask(entry[0], entry[1]) != expected {
			t.Errorf("%q: expected %t", entry, expected)
		}
	}
}

func TestPublicAndSecretValuesAreDisjoint(t *testing.T) {
	all := values{"a": "x", "empty": "", secretKey: "s", "url": jdbcPrefix + "p;", "masked": mask}
	if actual, _ := allKeysPublic.SplitSettings(all); !maps.Equal(actual, values{"a": "x"}) {
		t.Errorf("public values: %v", actual)
	}
	if publicValues, hiddenKeys := allKeysPublic.SplitSettings(nil); publicValues != nil || hiddenKeys != nil {
		t.Error("unreadable settings must split into nil and nil")
	}
	all["additionalEnv_DB2_PW"], all["JAVA_HOME"] = "x7Kq2m", "/opt/java"
	if actual := slices.Sorted(slices.Values(settings.ListSecretValues(all))); !slices.Equal(actual, []string{jdbcPrefix + "p;", "s", "x7Kq2m"}) {
		t.Errorf("secret: %v", actual)
	}
}

func TestRefreshValue(t *testing.T) {
	for live, expected := range map[string]string{"2048m": "2g", mask: "2g", "3g": "3g", "": "", jdbcPrefix + "p;": settings.RedactedPlaceholder} {
		if actual := settings.RefreshValue(memoryKey, "2g", values{memoryKey: live}); actual != expected {
			t.Errorf("live %q: actual %q", live, actual)
		}
	}
	if actual := settings.RefreshValue(memoryKey, "2g", nil); actual != "2g" {
		t.Errorf("unreadable: actual %q", actual)
	}
}

func FuzzLiveValue(f *testing.F) {
	for entry := range maskCases {
		f.Add(entry[0], entry[1])
	}
	f.Add("a", "\x00\u00a0")
	f.Fuzz(func(t *testing.T, key, value string) {
		live := values{key: value}
		isMask := settings.IsMask(key, value)
		sent, isSent := change{}.BuildPayload(live, true)[key]
		isReported := change{}.ListUnsuppliedMaskedKeys(live) != nil
		if isReported != isMask || isSent == (isMask || value == "") || (isSent && sent != value) {
			t.Errorf("an unnamed value is neither sent back unchanged nor reported as masked: %q", sent)
		}
		publicValues, _ := allKeysPublic.SplitSettings(live)
		isStored := len(publicValues) > 0 || settings.RefreshValue(key, "", live) == value
		if settings.IsHidden(key, value) && isStored && value != settings.RedactedPlaceholder {
			t.Error("a hidden value would reach the state")
		}
		c := change{Values: live}
		payload := c.BuildPayload(values{}, false)
		if !settings.IsMask(key, payload[key]) && c.ListChangedKeys(payload) != nil {
			t.Error("a value differs from what was sent for it")
		}
	})
}

func TestEmptyLiveValuesAreOmittedFromThePayload(t *testing.T) {
	payload := change{Values: values{memoryKey: "2g"}}.BuildPayload(values{secretKey: "", "a": ""}, false)
	if !maps.Equal(payload, values{memoryKey: "2g"}) {
		t.Errorf("payload: %q", payload)
	}
}

func TestEmptySecretIsMaskedOnATargetThatReturnsSecretsEmpty(t *testing.T) {
	const otherKey = "spark.ssl.keyPassword"
	live := values{secretKey: "", otherKey: "", "a": ""}
	c := change{Secrets: values{secretKey: "s"}}
	if actual := c.ListUnsuppliedMaskedKeys(live); actual != nil {
		t.Errorf("without a known mask: %v", actual)
	}
	c.MaskedKeys = []string{secretKey}
	if actual := c.ListUnsuppliedMaskedKeys(live); !slices.Equal(actual, []string{otherKey}) {
		t.Errorf("with a known mask: %v", actual)
	}
}

func TestWhitespaceValueIsSavedAsGiven(t *testing.T) {
	const delimiterKey = "spark.hadoop.textinputformat.record.delimiter"
	c := change{Values: values{delimiterKey: "\n\n"}}
	if actual := c.BuildPayload(values{}, false)[delimiterKey]; actual != "\n\n" {
		t.Errorf("saved %q", actual)
	}
	for live, expected := range map[string]int{"": 1, "\n": 1, "\n\n": 0} {
		if actual := c.ListChangedKeys(values{delimiterKey: live}); len(actual) != expected {
			t.Errorf("live %q: changed keys %v", live, actual)
		}
	}
}

func TestValuesAreComparedInNFC(t *testing.T) {
	if !settings.EqualValues("spark.app.name", "caf\u00e9", "cafe\u0301") {
		t.Error("composed and decomposed forms differ")
	}
}
