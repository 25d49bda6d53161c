//go:build realspark

package realspark

import (
	"os"
	"slices"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/spark"
)

func readCommittedCatalogue(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../spark/catalogue/spark.tsv")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// runJavaProbe runs one of the programs in the java directory, and returns the lines that it prints.
func runJavaProbe(t *testing.T, version, class, input string, args ...string) []string {
	t.Helper()
	release, err := InstallSpark(version)
	if err != nil {
		t.Fatal(err)
	}
	probe, err := release.compileProbe(t.Context(), t.TempDir(), class)
	if err != nil {
		t.Fatal(err)
	}
	command := probe.BuildCommand(t.Context(), []string{"-Xmx1g", "-XX:TieredStopAtLevel=1"}, args...)
	command.Stdin = strings.NewReader(input)
	output, err := CaptureOutput(command)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(output, "\n"), "\n")
}

// listErrors returns the provider's errors for standalone Spark with only these settings.
func listErrors(t *testing.T, version string, settings map[string]string) []spark.Problem {
	t.Helper()
	release, err := spark.ParseVersion(version)
	if err != nil {
		t.Fatal(err)
	}
	conf := spark.Conf{Settings: settings, Standalone: true}
	problems := append(spark.CheckConf(conf), spark.CheckConfOnGroup(conf, spark.Group{Version: release, Settings: map[string]string{}})...)
	return slices.DeleteFunc(problems, func(p spark.Problem) bool { return p.Severity != spark.Error })
}

func TestCommittedCatalogueMatchesTheJars(t *testing.T) {
	generated, err := BuildCatalogue(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if generated != readCommittedCatalogue(t) {
		t.Error("the catalogue is stale: run make catalogue")
	}
}
