package heap

import (
	"math"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/spark"
)

func TestParseMiBAcceptsEquivalentNotations(t *testing.T) {
	for _, text := range []string{
		"1.5GB", "1.5 GiB", "1536m", "1.5g", "1.5Gi", " 1.50 gb\r\n", "\ufeff1.5GB", "1.5\u00a0GB", "+1.5G", "1536.MB",
		"1572864K", "1610612736 bytes", "1.5 Gigabytes", ".00146484375TB",
		"1536 Mbytes", "1536 MByte", "1536 M bytes", "1536 MiBytes", "1.5 giga-bytes", "1.5 gigs", "1536 megs", "1.5 GBs", "1.5-GB",
		"1,5GB", "1,50 GB", "1.5000GB", "1 536 MB", "1\u202f536 MB", "1'536 MB", "1_536m", "1,572,864 KB", "1.572.864 KB",
		"1,536.0 MB", "1.536,00 MB", "1 536,0 MB", "1.536e3 MB", "1.610612736E+09 bytes", "１．５ＧＢ", "1.5GB\u200b",
	} {
		if actual, err := ParseMiB(text); err != nil || actual != 1536 {
			t.Errorf("ParseMiB(%q) = %v, %v", text, actual, err)
		}
	}
}

func TestParseMiBAcceptsThreeDecimalsThatCannotBeThousands(t *testing.T) {
	for text, expected := range map[string]float64{"0.125GB": 128, "0,125GB": 128, ".125g": 128, "1024.125m": 1024.125} {
		if actual, err := ParseMiB(text); err != nil || actual != expected {
			t.Errorf("ParseMiB(%q) = %v, %v", text, actual, err)
		}
	}
}

func TestParseMiBErrorNamesTheCause(t *testing.T) {
	for text, expected := range map[string]string{
		"1536": `"1536MB"`, "1.5": `"1.5GB"`, "1,500GB": "comma", "1.536 MB": "as 1536 or as 1.5360", "-1g": "negative",
		"": "a number and a unit", "GB": "a number and a unit", "1 50GB": "a number and a unit", "1,50,0g": "a number and a unit",
		"1,500.000,5g": "a number and a unit", ". GB": "a number and a unit", "1-2 GB": "a number and a unit", "1e3": `"1e3MB"`,
		"1.5 gbit": "a number and a unit", "1.2.3g": "a number and a unit", strings.Repeat("9", 400) + "g": "a number and a unit",
	} {
		if _, err := ParseMiB(text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("ParseMiB(%q): got %v, expected %q", text, err, expected)
		}
	}
}

func FuzzParseMiBAgreesWithSpark(f *testing.F) {
	for _, seed := range []string{"1.5GB", "2g", "1,5g", "512 MiB", "7b", "3pb"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		mib, err := ParseMiB(text)
		if err != nil {
			return
		}
		if mib < 0 || math.IsInf(mib, 0) || math.IsNaN(mib) {
			t.Fatalf("ParseMiB(%q) = %v", text, mib)
		}
		if bytes, err := spark.ParseSize(text, 1); err == nil && convertToMiB(bytes) != mib {
			t.Fatalf("ParseMiB(%q) = %v, but Spark reads %d bytes", text, mib, bytes)
		}
	})
}
