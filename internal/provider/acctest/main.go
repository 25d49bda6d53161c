// Package acctest is the shared setup of the acceptance tests of every family.
package acctest

import (
	"context"
	"flag"
	"log"
	"os"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/tfcli"
)

// RunMain is the TestMain of a package with acceptance tests. It selects the CLI, so that plain go test runs them.
func RunMain(m *testing.M) {
	// The developer's own cluster must not become a failover host of the simulator.
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "SPECTRUMCONDUCTOR_") {
			exitOnError(os.Unsetenv(name))
		}
	}
	cli, err := tfcli.FindCLI(context.Background())
	exitOnError(err)
	variables := map[string]string{
		"TF_ACC":             "1",
		"CHECKPOINT_DISABLE": "1",
		tfcli.PathVariable:   cli.Path,
		// A test of the canary sets canary_period in its provider block.
		"SPECTRUMCONDUCTOR_CANARY_PERIOD": "0s",
	}
	if cli.IsTofu {
		// The address that OpenTofu gives to a provider with no source.
		variables["TF_ACC_PROVIDER_HOST"] = "registry.opentofu.org"
		variables["TF_ACC_PROVIDER_NAMESPACE"] = "hashicorp"
	}
	for name, value := range variables {
		exitOnError(os.Setenv(name, value))
	}
	// The tests mostly wait for simulated transitions. The command line, which is parsed later, overrides this.
	exitOnError(flag.Set("test.parallel", "6"))
	m.Run()
}

func exitOnError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
