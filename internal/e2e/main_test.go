// Package e2e tests the provider binary through the real CLI: signals, saved plans, logs, generated configuration, state
// files, the examples, the HCL in the docs and the release archives. The server is a simulator on loopback.
package e2e

import (
	"context"
	"flag"
	"log"
	"os"
	"sync"
	"testing"

	"terraform-provider-spectrumconductor/internal/tfcli"
)

const repositoryDir = "../.."

var providerBinary = flag.String("provider", "", "the path of a provider binary to test instead of a build of the working tree")

// mirrorDir is the filesystem mirror that all workspaces share.
var mirrorDir string

// prepareCLI finds the CLI and installs the provider in mirrorDir, on the first call.
var prepareCLI = sync.OnceValues(func() (tfcli.CLI, error) {
	cli, err := tfcli.FindCLI(context.Background())
	if err != nil {
		return cli, err
	}
	if *providerBinary != "" {
		return cli, tfcli.InstallProvider(*providerBinary, mirrorDir, tfcli.Address)
	}
	return cli, tfcli.BuildProvider(context.Background(), mirrorDir)
})

func TestMain(m *testing.M) {
	var err error
	mirrorDir, err = os.MkdirTemp("", "provider-mirror")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(mirrorDir)
	m.Run()
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	requireNoError(t, err)
	return string(content)
}
