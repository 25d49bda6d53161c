package tfcli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestParseVersion(t *testing.T) {
	for output, expected := range map[string]string{
		"Terraform v1.15.5\non linux_amd64\n":         "Terraform 1.15.5",
		"OpenTofu v1.11.5\r\non windows_amd64\r\n":    "OpenTofu 1.11.5",
		"A wrapper's notice\nTerraform v1.14.0-rc1\n": "Terraform 1.14.0-rc1",
	} {
		if cli, err := parseVersion("cli", output); err != nil || cli.String() != expected {
			t.Errorf("parseVersion(%q) = %v, %v; expected %s", output, cli, err, expected)
		}
	}
	for _, output := range []string{"", "git version 2.39.5", "Terraform vNext"} {
		if _, err := parseVersion("cli", output); err == nil {
			t.Errorf("parseVersion(%q) returned no error", output)
		}
	}
}

func TestIsAtLeast(t *testing.T) {
	for number, expected := range map[string]bool{"0.15.5": false, "1.9.8": false, "1.14.0-rc1": true, "1.15.5": true, "2.0.0": true} {
		cli, err := parseVersion("cli", "Terraform v"+number)
		if err != nil {
			t.Fatal(err)
		}
		if actual := cli.IsAtLeast(1, 14); actual != expected {
			t.Errorf("%s: IsAtLeast(1, 14) = %t, expected %t", number, actual, expected)
		}
	}
}

func TestFindCLIReportsAnInvalidPathVariable(t *testing.T) {
	t.Setenv(PathVariable, filepath.Join(t.TempDir(), "missing"))
	if _, err := FindCLI(t.Context()); err == nil || !strings.Contains(err.Error(), PathVariable) {
		t.Errorf("FindCLI returned %v, expected an error that names %s", err, PathVariable)
	}
}

func TestCommandInheritsNoSettings(t *testing.T) {
	for _, name := range []string{"TF_CLI_ARGS", "TF_CLI_CONFIG_FILE", "TOFU_CPU_PROFILE", "SPECTRUMCONDUCTOR_PASSWORD"} {
		t.Setenv(name, "inherited")
	}
	t.Setenv("TFTP_ROOT", "kept")
	w, err := NewWorkspace(CLI{Path: "cli"}, t.TempDir(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w.Env = append(w.Env, "SPECTRUMCONDUCTOR_USERNAME=added")

	env := w.BuildCommand(t.Context()).Environ()
	for _, entry := range env {
		if strings.HasSuffix(entry, "=inherited") {
			t.Errorf("the environment contains %s", entry)
		}
	}
	for _, expected := range []string{"TFTP_ROOT=kept", "SPECTRUMCONDUCTOR_USERNAME=added", "CHECKPOINT_DISABLE=1"} {
		if !slices.Contains(env, expected) {
			t.Errorf("the environment lacks %s", expected)
		}
	}
}

func TestAccWorkspace(t *testing.T) {
	ctx := t.Context()
	mirror := t.TempDir()
	cli, err := FindCLI(ctx)
	if err != nil {
		t.Fatal(err)
	}
	if err := BuildProvider(ctx, mirror); err != nil {
		t.Fatal(err)
	}
	w, err := NewWorkspace(cli, mirror, filepath.Join(t.TempDir(), "with space"))
	if err != nil {
		t.Fatal(err)
	}
	if err := w.WriteFile("main.tf", RequiredProviders+`output "n" { value = 1 }`); err != nil {
		t.Fatal(err)
	}

	if _, err := w.RunChecked(ctx, "plan"); err == nil || !strings.Contains(err.Error(), "exit code 1") {
		t.Errorf("a plan before init returned %v, expected exit code 1", err)
	}
	if _, err := w.RunChecked(ctx, "init"); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Readlink(GetPackageDir(filepath.Join(w.Dir, ".terraform", "providers"), Address, mirrorVersion)); err != nil {
		t.Errorf("init did not link to the mirror: %v", err)
	}
	if schema, err := w.RunChecked(ctx, "providers", "schema", "-json"); err != nil || !strings.Contains(schema, Address) {
		t.Errorf("the provider returned no schema: %v\n%s", err, schema)
	}
	if result, err := w.RunCommand(ctx, "plan", "-detailed-exitcode"); err != nil || result.ExitCode != 2 {
		t.Errorf("a plan with changes returned %+v, %v; expected exit code 2 and no error", result, err)
	}

	canceledCtx, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := w.RunCommand(canceledCtx, "plan"); !errors.Is(err, context.Canceled) {
		t.Errorf("a canceled plan returned %v", err)
	}
}
