package tfcli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// interruptTimeout is how long a canceled CLI has to stop its provider before it is killed.
const interruptTimeout = 10 * time.Second

const cliConfigFormat = `provider_installation {
  filesystem_mirror {
    path = %q
  }
}
`

// Workspace is a working directory whose CLI installs providers from one mirror and never from the network. It inherits
// neither the user's CLI configuration nor their TF_*, TOFU_* and SPECTRUMCONDUCTOR_* variables.
type Workspace struct {
	CLI CLI
	Dir string
	// Env contains NAME=value entries for every command. Append to it: a later entry overrides an earlier one.
	Env []string
}

// Result is what a finished command printed, standard error included, and its exit code.
type Result struct {
	Output   string
	ExitCode int
}

// NewWorkspace prepares dir, creating it if needed. Write a configuration with RequiredProviders in it, then run
// init, which links to the mirror's binary.
func NewWorkspace(cli CLI, mirrorDir, dir string) (*Workspace, error) {
	mirrorDir, err := filepath.Abs(mirrorDir)
	if err != nil {
		return nil, err
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	const configName = "mirror.tfrc"
	w := &Workspace{CLI: cli, Dir: dir, Env: []string{
		"TF_CLI_CONFIG_FILE=" + filepath.Join(dir, configName),
		"TF_IN_AUTOMATION=1",
		"TF_INPUT=0",
	}}
	if err := w.WriteFile(configName, fmt.Sprintf(cliConfigFormat, mirrorDir)); err != nil {
		return nil, err
	}
	return w, nil
}

// WriteFile creates or replaces a file in the workspace, and its parent directories.
func (w *Workspace) WriteFile(name, text string) error {
	path := filepath.Join(w.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// ListEnvVars returns the whole environment of a command, as NAME=value entries.
func (w *Workspace) ListEnvVars() []string {
	return append(listInheritedEnvVars(), w.Env...)
}

// BuildCommand returns an unstarted command, for callers that stream its output or send it signals. Canceling ctx
// interrupts it as Ctrl-C would.
func (w *Workspace) BuildCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, w.CLI.Path, args...)
	cmd.Dir = w.Dir
	cmd.Env = w.ListEnvVars()
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = interruptTimeout
	return cmd
}

// RunCommand waits for a command to exit. A non-zero exit code is part of the result; the error is for a command that could
// not start or was canceled. Pass -no-color for plain output.
func (w *Workspace) RunCommand(ctx context.Context, args ...string) (Result, error) {
	cmd := w.BuildCommand(ctx, args...)
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = ctx.Err()
	}
	return Result{Output: string(output), ExitCode: cmd.ProcessState.ExitCode()}, err
}

// RunChecked is RunCommand for a command that must exit with 0: any other code is an error that contains the output.
func (w *Workspace) RunChecked(ctx context.Context, args ...string) (string, error) {
	result, err := w.RunCommand(ctx, args...)
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("%s %s: exit code %d\n%s", w.CLI, strings.Join(args, " "), result.ExitCode, result.Output)
	}
	return result.Output, err
}

// listInheritedEnvVars returns this process's environment without the variables that configure the CLI or the provider.
func listInheritedEnvVars() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		prefix, _, _ := strings.Cut(entry, "_")
		return prefix == "TF" || prefix == "TOFU" || prefix == "SPECTRUMCONDUCTOR"
	})
	return append(inherited, "CHECKPOINT_DISABLE=1")
}
