package spark

import "testing"

func TestParseVersionReadsVendorsForms(t *testing.T) {
	for text, expected := range map[string]string{
		"2.4.3": "2.4.3", " 3.0\n": "3.0.0", "3": "3.0.0", "v3.0.1": "3.0.1", "Spark 2.3.3": "2.3.3", "2.4.0-cdh6.3.2": "2.4.0",
		"2.3.2.3.1.0.0-78": "2.3.2", "2.4.x": "2.4.0", "4.0.0-preview1": "4.0.0", "2.1.0 (IBM)": "2.1.0",
		"": "unknown", "latest": "unknown", "0.9": "unknown", "2,4": "unknown", "243": "unknown", "2.4.": "unknown",
	} {
		got, err := ParseVersion(text)
		if got.String() != expected || got.IsKnown() != (err == nil) {
			t.Errorf("%q: got %v, %v; expected %s", text, got, err, expected)
		}
	}
}

func TestAtLeastIsFalseForAnUnknownVersion(t *testing.T) {
	if (Version{}).IsAtLeast(0, 0) || (Version{2, 10, 9}).IsAtLeast(3, 0) || !(Version{3, 0, 0}).IsAtLeast(3, 0) || !(Version{4, 0, 0}).IsAtLeast(3, 5) {
		t.Error("wrong order")
	}
}
