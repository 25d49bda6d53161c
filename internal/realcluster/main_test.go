package realcluster

import (
	"log"
	"os"
	"path/filepath"
	"testing"

	"terraform-provider-spectrumconductor/internal/provider"
	"terraform-provider-spectrumconductor/internal/tfcli"
)

// TestMain makes the test binary the provider when a CLI starts it, so that one file from go test -c is all that a
// host without Go or internet access needs.
func TestMain(m *testing.M) {
	if os.Getenv("TF_PLUGIN_MAGIC_COOKIE") == "" {
		m.Run()
		return
	}
	if err := provider.Serve(tfcli.Address, "testacc", false); err != nil {
		log.Fatal(err)
	}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newWorkspace returns a workspace whose provider is this binary.
func newWorkspace(t *testing.T) *tfcli.Workspace {
	t.Helper()
	cli, err := tfcli.FindCLI(t.Context())
	requireNoError(t, err)
	self, err := os.Executable()
	requireNoError(t, err)
	binary, err := os.ReadFile(self)
	requireNoError(t, err)
	mirror := t.TempDir()
	dir := tfcli.GetPackageDir(mirror, tfcli.Address, "0.0.1")
	requireNoError(t, os.MkdirAll(dir, 0o755))
	requireNoError(t, os.WriteFile(filepath.Join(dir, "terraform-provider-spectrumconductor.exe"), binary, 0o755)) // Windows needs the suffix
	workspace, err := tfcli.NewWorkspace(cli, mirror, t.TempDir())
	requireNoError(t, err)
	return workspace
}
