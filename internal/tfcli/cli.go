// Package tfcli runs the real Terraform or OpenTofu CLI against a real provider binary, for the demo, the benchmark
// and the end-to-end tests.
package tfcli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/hashicorp/go-version"
	install "github.com/hashicorp/hc-install"
	"github.com/hashicorp/hc-install/fs"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"
	"github.com/hashicorp/hc-install/src"
)

// PathVariable names the environment variable that chooses the CLI, here and in terraform-plugin-testing.
const PathVariable = "TF_ACC_TERRAFORM_PATH"

// downloadVersion has every feature that the provider uses.
const downloadVersion = "1.15.5"

var versionPattern = regexp.MustCompile(`(?m)^(Terraform|OpenTofu) v(\S+)`)

// CLI is one Terraform or OpenTofu executable.
type CLI struct {
	Path    string
	IsTofu  bool
	Version *version.Version
}

// FindCLI returns the CLI that TF_ACC_TERRAFORM_PATH names, else terraform or tofu from PATH, else a Terraform that it
// downloads once into the user's cache directory.
func FindCLI(ctx context.Context) (CLI, error) {
	if path := os.Getenv(PathVariable); path != "" {
		cli, err := LoadCLI(ctx, path)
		if err != nil {
			return CLI{}, fmt.Errorf("%s must name terraform or tofu, or be unset: %w", PathVariable, err)
		}
		return cli, nil
	}
	for _, name := range []string{"terraform", "tofu"} {
		if path, err := exec.LookPath(name); err == nil {
			return LoadCLI(ctx, path)
		}
	}
	path, err := downloadTerraform(ctx)
	if err != nil {
		return CLI{}, fmt.Errorf("downloading Terraform failed; put terraform or tofu on PATH instead: %w", err)
	}
	return LoadCLI(ctx, path)
}

// LoadCLI returns the CLI with the given path, or with the given name on PATH.
func LoadCLI(ctx context.Context, name string) (CLI, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return CLI{}, err
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return CLI{}, err
	}
	cmd := exec.CommandContext(ctx, path, "version")
	cmd.Env = listInheritedEnvVars()
	output, err := cmd.CombinedOutput()
	if err != nil {
		return CLI{}, fmt.Errorf("%s version: %w\n%s", path, err, output)
	}
	return parseVersion(path, string(output))
}

func parseVersion(path, output string) (CLI, error) {
	match := versionPattern.FindStringSubmatch(output)
	if match == nil {
		return CLI{}, fmt.Errorf("%s is neither Terraform nor OpenTofu: its version command printed %q", path, output)
	}
	parsed, err := version.NewVersion(match[2])
	if err != nil {
		return CLI{}, fmt.Errorf("%s: %w", path, err)
	}
	return CLI{Path: path, IsTofu: match[1] == "OpenTofu", Version: parsed}, nil
}

func downloadTerraform(ctx context.Context) (string, error) {
	cacheDir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cacheDir, binaryName, "terraform-"+downloadVersion)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	pinnedVersion := version.Must(version.NewVersion(downloadVersion))
	return install.NewInstaller().Ensure(ctx, []src.Source{
		&fs.ExactVersion{Product: product.Terraform, Version: pinnedVersion, ExtraPaths: []string{dir}},
		&releases.ExactVersion{Product: product.Terraform, Version: pinnedVersion, InstallDir: dir},
	})
}

// IsAtLeast reports whether the CLI's own version is major.minor or later. Terraform and OpenTofu number their
// features differently, so check IsTofu too.
func (c CLI) IsAtLeast(major, minor int) bool {
	segments := c.Version.Segments()
	return slices.Compare(segments[:2], []int{major, minor}) >= 0
}

// String returns the product and its version, such as "OpenTofu 1.11.5".
func (c CLI) String() string {
	if c.IsTofu {
		return "OpenTofu " + c.Version.String()
	}
	return "Terraform " + c.Version.String()
}
