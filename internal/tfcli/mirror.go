package tfcli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
)

const (
	// Address is the provider's source address.
	Address = "terraform.local/local/spectrumconductor"

	// RequiredProviders is the block that a configuration needs in order to find the provider.
	RequiredProviders = `terraform {
  required_providers {
    spectrumconductor = {
      source = "` + Address + `"
    }
  }
}
`

	// binaryName is also the import path of the provider's main package.
	binaryName = "terraform-provider-spectrumconductor"

	// mirrorVersion has no prerelease part, since init selects such a version only when a constraint names it.
	mirrorVersion = "0.0.1"
)

// GetPackageDir returns the directory of this platform's unpacked build of a provider in a filesystem mirror.
func GetPackageDir(mirrorDir, address, version string) string {
	return filepath.Join(mirrorDir, filepath.FromSlash(address), version, runtime.GOOS+"_"+runtime.GOARCH)
}

// InstallProvider copies an existing provider binary into a filesystem mirror, under the source address.
func InstallProvider(binaryPath, mirrorDir, address string) error {
	binary, err := os.ReadFile(binaryPath)
	if err != nil {
		return err
	}
	destination := GetBinaryPath(mirrorDir, address)
	if err := os.MkdirAll(filepath.Dir(destination), 0o755); err != nil {
		return err
	}
	return os.WriteFile(destination, binary, 0o755)
}

// GetBinaryPath returns the path to which InstallProvider copies the provider with the source address.
func GetBinaryPath(mirrorDir, address string) string {
	return filepath.Join(GetPackageDir(mirrorDir, address, mirrorVersion), "terraform-provider-"+path.Base(address))
}

// BuildProvider compiles the provider into a filesystem mirror, which any number of workspaces may share.
// The working directory must be inside this module.
func BuildProvider(ctx context.Context, mirrorDir string) error {
	// The final separator makes go build create the directory and name the file, with .exe where needed.
	dir := GetPackageDir(mirrorDir, Address, mirrorVersion) + string(os.PathSeparator)
	// The CLI hashes the binary on every command, and a stripped one is a third smaller.
	output, err := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", dir, binaryName).CombinedOutput()
	if err != nil {
		return fmt.Errorf("building the provider: %w\n%s", err, output)
	}
	return nil
}
