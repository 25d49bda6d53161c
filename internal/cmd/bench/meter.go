//go:build unix

package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"terraform-provider-spectrumconductor/internal/tfcli"
)

const (
	// meteredProviderVariable is the path of the real provider when the CLI has started this program as its provider.
	meteredProviderVariable = "BENCH_METERED_PROVIDER"
	usageFile               = "usage.log"
)

// resourceUsage describes one CLI command. cpuTime and peakBytes cover the provider processes only.
type resourceUsage struct {
	wallTime  time.Duration
	cpuTime   time.Duration
	peakBytes int64
}

// runMeteredProvider runs the provider, and appends its CPU time and peak resident set size to usageFile.
func runMeteredProvider(provider string) {
	command := exec.Command(provider)
	command.Stdin = os.Stdin
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	if err := command.Run(); err != nil {
		log.Fatal(err)
	}
	file, err := os.OpenFile(usageFile, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	state := command.ProcessState
	fmt.Fprintln(file, int64(state.UserTime()+state.SystemTime()), getPeakBytes(state))
}

// getPeakBytes returns the peak resident set size of a process that has exited.
func getPeakBytes(state *os.ProcessState) int64 {
	maxRSS := state.SysUsage().(*syscall.Rusage).Maxrss
	// Maxrss is in bytes on macOS and in KiB elsewhere.
	if runtime.GOOS == "darwin" {
		return maxRSS
	}
	return maxRSS << 10
}

// measureUsage runs a CLI command in a workspace of meteredMirror. The CLI starts several provider processes, so the result
// has the sum of their CPU times and the maximum of their peak sizes.
func (r *runner) measureUsage(workspace *tfcli.Workspace, args ...string) resourceUsage {
	abortOnError(workspace.WriteFile(usageFile, ""))
	total := resourceUsage{wallTime: r.timeCommand(workspace, args...)}
	usageLog := requireValue(os.ReadFile(filepath.Join(workspace.Dir, usageFile)))
	for line := range strings.Lines(string(usageLog)) {
		var process resourceUsage
		requireValue(fmt.Sscan(line, &process.cpuTime, &process.peakBytes))
		total.cpuTime += process.cpuTime
		total.peakBytes = max(total.peakBytes, process.peakBytes)
	}
	return total
}
