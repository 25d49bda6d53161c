package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const runMainVariable = "RUN_AS_DEMO"

// TestMain lets a test run this binary as the command itself, with its signals and its exit code.
func TestMain(m *testing.M) {
	if os.Getenv(runMainVariable) == "" {
		m.Run()
		return
	}
	main()
}

// runDemoProcess runs the demo and checks that it removes its files. If interruptAt is not empty, it sends SIGINT at the first
// line of output that contains interruptAt.
func runDemoProcess(t *testing.T, interruptAt string) (output string, err error) {
	t.Parallel()
	// Not t.TempDir, whose name would make the path of the provider's socket too long.
	tempDir, err := os.MkdirTemp("", "")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(tempDir)
	var stdoutText, stderrText strings.Builder
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), runMainVariable+"=1", "TMPDIR="+tempDir)
	cmd.Stderr = &stderrText
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(io.TeeReader(stdout, &stdoutText))
	for lines.Scan() {
		if interruptAt != "" && strings.Contains(lines.Text(), interruptAt) {
			if err := cmd.Process.Signal(os.Interrupt); err != nil {
				t.Error(err)
			}
			interruptAt = ""
		}
	}
	err = cmd.Wait()
	if entries, err := os.ReadDir(tempDir); err != nil || len(entries) > 0 {
		t.Errorf("TMPDIR contains %v (error: %v), expected it to be empty", entries, err)
	}
	return stdoutText.String() + stderrText.String(), err
}

func TestAccDemoShowsEveryStep(t *testing.T) {
	output, err := runDemoProcess(t, "")
	if err != nil || strings.Count(output, "Apply complete!") != 2 || !strings.Contains(output, "Error: Invalid size") {
		t.Errorf("the demo returned %v after printing:\n%s", err, output)
	}
}

func TestAccDemoCleansUpAfterCtrlC(t *testing.T) {
	output, err := runDemoProcess(t, "Creating...")
	if err == nil || !strings.Contains(output, "interrupted by a signal") {
		t.Errorf("the demo returned %v after printing:\n%s", err, output)
	}
}
