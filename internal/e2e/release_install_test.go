//go:build release

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/tfcli"
)

// guideMirror is the path of the shared directory in the installation guide, whose code blocks these tests run.
const guideMirror = "/srv/terraform/mirror"

const offlineConfig = tfcli.RequiredProviders + `
data "spectrumconductor_executor_heap" "training" {
  data_size = "1.5GB"
}

output "memory" {
  value = data.spectrumconductor_executor_heap.training.ibm_rule_memory
}
`

func TestReleaseInstallFromAZip(t *testing.T) {
	runOnBothCLIs(t, func(t *testing.T, cli tfcli.CLI) {
		home := t.TempDir()
		runShell(t, distDir, findInstallationCodeBlock(t, "sha256sum"), "HOME="+home)
		requireProviderIn(t, getPluginsDir(home))
		initAndApply(t, newUserWorkspace(t, cli, home), readDistVersion(t))
	})
}

func TestReleaseInstallFromASharedMirrorAndLockSeveralPlatforms(t *testing.T) {
	administratorHome := t.TempDir()
	runShell(t, distDir, findInstallationCodeBlock(t, "sha256sum"), "HOME="+administratorHome)
	mirror := getPluginsDir(administratorHome)

	runOnBothCLIs(t, func(t *testing.T, cli tfcli.CLI) {
		home := t.TempDir()
		cliConfig := strings.ReplaceAll(findInstallationCodeBlock(t, "provider_installation {"), guideMirror, mirror)
		requireNoError(t, os.WriteFile(filepath.Join(home, ".terraformrc"), []byte(cliConfig), 0o600))
		w := newUserWorkspace(t, cli, home)
		initAndApply(t, w, readDistVersion(t))

		lockCommand := strings.NewReplacer(guideMirror, mirror, "\\\n", "").Replace(findInstallationCodeBlock(t, "providers lock"))
		_, err := w.RunChecked(t.Context(), strings.Fields(lockCommand)[1:]...)
		requireNoError(t, err)
		lockFile := readFile(t, filepath.Join(w.Dir, ".terraform.lock.hcl"))
		if expected := strings.Count(lockCommand, "-platform="); strings.Count(lockFile, `"h1:`) < expected {
			t.Errorf("expected a checksum for each of %d platforms:\n%s", expected, lockFile)
		}
	})
}

func TestReleaseInstallFromAClone(t *testing.T) {
	repository, err := filepath.Abs(repositoryDir)
	requireNoError(t, err)
	home := t.TempDir()
	clone := t.TempDir()
	runShell(t, clone, `git clone --quiet "$URL" .`, "URL=file://"+filepath.ToSlash(repository))
	// Go keeps its settings and caches, which would otherwise move with HOME.
	runShell(t, clone, `eval "$(go env)"; export GOENV GOCACHE GOMODCACHE GOPATH
		HOME=$NEW_HOME make install VERSION=1.2.3`, "NEW_HOME="+home)
	requireProviderIn(t, getPluginsDir(home))

	runOnBothCLIs(t, func(t *testing.T, cli tfcli.CLI) {
		initAndApply(t, newUserWorkspace(t, cli, home), "1.2.3")
	})
}

func runOnBothCLIs(t *testing.T, test func(*testing.T, tfcli.CLI)) {
	t.Helper()
	for _, name := range []string{"terraform", "tofu"} {
		t.Run(name, func(t *testing.T) {
			cli, err := tfcli.LoadCLI(t.Context(), name)
			requireNoError(t, err)
			test(t, cli)
		})
	}
}

// newUserWorkspace returns a directory that contains only offlineConfig. Its CLI reads its settings only from home.
func newUserWorkspace(t *testing.T, cli tfcli.CLI, home string) *tfcli.Workspace {
	t.Helper()
	w := &tfcli.Workspace{CLI: cli, Dir: t.TempDir(), Env: []string{"HOME=" + home, "XDG_CONFIG_HOME=", "XDG_DATA_HOME="}}
	requireNoError(t, w.WriteFile("main.tf", offlineConfig))
	return w
}

func initAndApply(t *testing.T, w *tfcli.Workspace, version string) {
	t.Helper()
	_, err := w.RunChecked(t.Context(), "init", "-no-color")
	requireNoError(t, err)
	output, err := w.RunChecked(t.Context(), "apply", "-auto-approve", "-no-color")
	requireNoError(t, err)
	if !strings.Contains(output, `memory = "5689m"`) {
		t.Errorf("apply did not print 5689m:\n%s", output)
	}

	packageDir := tfcli.GetPackageDir(filepath.Join(w.Dir, ".terraform", "providers"), tfcli.Address, version)
	actual := runShell(t, packageDir, "./"+projectName+"* -version")
	expected := tfcli.Address + " " + version + "\n"
	if actual != expected {
		t.Errorf("-version printed %q, expected %q", actual, expected)
	}
}

func getPluginsDir(home string) string {
	return filepath.Join(home, ".terraform.d", "plugins")
}

// requireProviderIn fails the test if mirror is empty, because init would then query the registry.
func requireProviderIn(t *testing.T, mirror string) {
	t.Helper()
	if entries, err := os.ReadDir(filepath.Join(mirror, tfcli.Address)); len(entries) == 0 {
		t.Fatalf("%s does not contain the provider: %v", mirror, err)
	}
}

// findInstallationCodeBlock returns the installation guide's first code block that contains text.
func findInstallationCodeBlock(t *testing.T, text string) string {
	t.Helper()
	parts := strings.Split(readFile(t, filepath.Join(repositoryDir, templatesDir, "guides/installation.md.tmpl")), "```")
	for i := 1; i < len(parts); i += 2 {
		_, code, _ := strings.Cut(parts[i], "\n")
		if strings.Contains(code, text) {
			return code
		}
	}
	t.Fatalf("the installation guide has no code block with %q", text)
	return ""
}

func runShell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v\n%s", script, err, output)
	}
	return string(output)
}
