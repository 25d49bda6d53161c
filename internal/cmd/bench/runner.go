//go:build unix

package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"terraform-provider-spectrumconductor/internal/tfcli"
)

const modulePath = "terraform-provider-spectrumconductor"

// The filesystem mirrors, each of which has a different binary under this provider's address.
const (
	// defaultMirror has the build of the working tree, and the other providers.
	defaultMirror = "default"
	// baselineMirror has the binary that -baseline names.
	baselineMirror = "baseline"
	// meteredMirror has this program, which runs the build of the working tree and logs its resource usage.
	meteredMirror = "metered"
)

// runner contains the CLI, the providers and the flags of one run.
type runner struct {
	ctx            context.Context
	dir            string
	cli            tfcli.CLI
	runCount       int
	sizeDivisor    int
	baselineBinary string
}

// scaleSize applies -shrink to the size of an input.
func (r *runner) scaleSize(size int) int {
	return max(1, size/r.sizeDivisor)
}

func formatSourceAddress(providerName string) string {
	return "terraform.local/local/" + providerName
}

func (r *runner) getBinaryPath(providerName string) string {
	return tfcli.GetBinaryPath(filepath.Join(r.dir, defaultMirror), formatSourceAddress(providerName))
}

// buildProvider uses the flags of a release build.
func (r *runner) buildProvider(providerName, packagePath string) {
	command := exec.CommandContext(r.ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", r.getBinaryPath(providerName), packagePath)
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	command.Stderr = os.Stderr
	abortOnError(command.Run())
}

func (r *runner) installBinary(binaryPath, mirror, providerName string) {
	abortOnError(tfcli.InstallProvider(binaryPath, filepath.Join(r.dir, mirror), formatSourceAddress(providerName)))
}

func (r *runner) installProviders() {
	r.dir = requireValue(filepath.Abs(r.dir))
	r.cli = requireValue(tfcli.FindCLI(r.ctx))
	if r.baselineBinary != "" {
		r.installBinary(r.baselineBinary, baselineMirror, providerName)
	}
	if restAPIBinary := os.Getenv(restAPIVariable); restAPIBinary != "" {
		r.installBinary(restAPIBinary, defaultMirror, restAPI.providerName)
	}
	r.installBinary(requireValue(os.Executable()), meteredMirror, providerName)
	r.buildProvider(providerName, modulePath)
	r.buildProvider(noop.providerName, modulePath+"/internal/cmd/bench/noop")
}

// newWorkspace writes config to main.tf in a new directory, and runs init against the mirror.
func (r *runner) newWorkspace(mirror, config string) *tfcli.Workspace {
	dir := requireValue(os.MkdirTemp(r.dir, "workspace"))
	workspace := requireValue(tfcli.NewWorkspace(r.cli, filepath.Join(r.dir, mirror), dir))
	if mirror == meteredMirror {
		workspace.Env = append(workspace.Env, meteredProviderVariable+"="+r.getBinaryPath(providerName))
	}
	abortOnError(workspace.WriteFile("main.tf", config))
	r.timeCommand(workspace, "init")
	return workspace
}

// timeCommand returns the wall time of a CLI command that must exit with code 0.
func (r *runner) timeCommand(workspace *tfcli.Workspace, args ...string) time.Duration {
	startTime := time.Now()
	requireValue(workspace.RunChecked(r.ctx, args...))
	return time.Since(startTime)
}

// measureMedians runs the tasks round-robin, so that a change in the machine's load affects all of them equally.
func (r *runner) measureMedians(tasks ...func() time.Duration) []time.Duration {
	samples := make([][]time.Duration, len(tasks))
	for range r.runCount {
		for i, task := range tasks {
			samples[i] = append(samples[i], task())
		}
	}
	medians := make([]time.Duration, len(tasks))
	for i := range tasks {
		slices.Sort(samples[i])
		medians[i] = samples[i][r.runCount/2]
	}
	return medians
}
