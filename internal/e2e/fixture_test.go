package e2e

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
	"terraform-provider-spectrumconductor/internal/tfcli"
)

const (
	savedPlanFile = "saved.tfplan"
	stateFile     = "terraform.tfstate"
	generatedFile = "generated.tf"
	logFile       = "trace.log"
)

// commandTimeout fails only the test whose command hangs, before go test's own timeout ends every test.
const commandTimeout = 5 * time.Minute

// transitionDelay is long enough for the provider to observe each transition. If it misses one, it waits for its whole
// settling period.
const transitionDelay = 150 * time.Millisecond

var defaultDelays = simulator.Delays{
	Stop:   transitionDelay,
	Save:   transitionDelay,
	Deploy: transitionDelay,
	Start:  transitionDelay,
	Remove: transitionDelay,
}

// fixture is a simulated cluster and a working directory whose environment points at that cluster.
type fixture struct {
	*simulator.Simulator
	t         *testing.T
	server    *simulator.Server
	workspace *tfcli.Workspace
}

// newFixture marks the test as parallel, and returns an empty cluster and an initialized working directory.
func newFixture(t *testing.T, variants ...simulator.Variant) *fixture {
	t.Helper()
	f := newUninitializedFixture(t, "", variants...)
	f.writeFile("versions.tf", tfcli.RequiredProviders)
	f.runCLI("init")
	return f
}

// newUninitializedFixture leaves the working directory without a configuration. If caFileName is not empty, the server
// uses TLS and writes its certificate to that file in the working directory.
func newUninitializedFixture(t *testing.T, caFileName string, variants ...simulator.Variant) *fixture {
	t.Helper()
	t.Parallel()
	cli, err := prepareCLI()
	requireNoError(t, err)
	workspace, err := tfcli.NewWorkspace(cli, mirrorDir, t.TempDir())
	requireNoError(t, err)

	f := &fixture{t: t, workspace: workspace}
	f.Simulator = simulator.New(simulator.Options{Dialect: variants, Delays: defaultDelays})
	caFile := ""
	if caFileName != "" {
		caFile = f.getPath(caFileName)
	}
	f.server, err = simulator.StartServer(f.Simulator, 0, caFile)
	requireNoError(t, err)
	t.Cleanup(f.server.Close)
	f.setEnv(f.server.ListEnvVars()...)
	f.setEnv("TF_CLI_ARGS=-no-color", "SPECTRUMCONDUCTOR_CANARY_PERIOD=0s")
	return f
}

// setEnv adds NAME=value entries to the environment of every later command.
func (f *fixture) setEnv(entries ...string) {
	f.workspace.Env = append(f.workspace.Env, entries...)
}

// cliFeature names the first 1.x minor version of each CLI that has a feature. Zero means that no version has it.
type cliFeature struct {
	name           string
	terraformMinor int
	tofuMinor      int
}

var (
	importByIdentity = cliFeature{name: "import by identity", terraformMinor: 12, tofuMinor: 12}
	listResources    = cliFeature{name: "list resources", terraformMinor: 14}
	actions          = cliFeature{name: "actions", terraformMinor: 14}
)

func (f *fixture) hasFeature(feature cliFeature) bool {
	cli := f.workspace.CLI
	if cli.IsTofu {
		return feature.tofuMinor > 0 && cli.IsAtLeast(1, feature.tofuMinor)
	}
	return cli.IsAtLeast(1, feature.terraformMinor)
}

// requireFeature skips the test if the CLI does not have the feature.
func (f *fixture) requireFeature(feature cliFeature) {
	if !f.hasFeature(feature) {
		f.t.Skipf("%s does not support %s", f.workspace.CLI, feature.name)
	}
}

func (f *fixture) getPath(name string) string {
	return filepath.Join(f.workspace.Dir, name)
}

func (f *fixture) writeFile(name, text string) {
	f.t.Helper()
	requireNoError(f.t, f.workspace.WriteFile(name, text))
}

func (f *fixture) readFile(name string) string {
	f.t.Helper()
	return readFile(f.t, f.getPath(name))
}

// writeConfig replaces main.tf and clears the simulator's request log.
func (f *fixture) writeConfig(blocks ...string) {
	f.t.Helper()
	f.writeFile("main.tf", strings.Join(blocks, "\n"))
	f.ClearCalls()
}

// runCLI runs a command that must exit with code 0, and returns its standard output and standard error.
func (f *fixture) runCLI(args ...string) string {
	f.t.Helper()
	return f.runCLIWithExitCode(0, args...)
}

// runFailingCLI runs a command that must exit with code 1.
func (f *fixture) runFailingCLI(args ...string) string {
	f.t.Helper()
	return f.runCLIWithExitCode(1, args...)
}

func (f *fixture) runCLIWithExitCode(expectedCode int, args ...string) string {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), commandTimeout)
	defer cancel()
	result, err := f.workspace.RunCommand(ctx, args...)
	if err != nil {
		f.t.Fatalf("%q failed: %v\n%s", args, err, result.Output)
	}
	if result.ExitCode != expectedCode {
		f.t.Fatalf("%q exited with code %d, expected %d:\n%s", args, result.ExitCode, expectedCode, result.Output)
	}
	return result.Output
}

func (f *fixture) runApply(args ...string) string {
	f.t.Helper()
	return f.runCLI(append([]string{"apply", "-auto-approve"}, args...)...)
}

func (f *fixture) runFailingApply(args ...string) string {
	f.t.Helper()
	return f.runFailingCLI(append([]string{"apply", "-auto-approve"}, args...)...)
}

// runScript runs sh with args in the working directory. The command terraform on its PATH is the CLI under test.
func (f *fixture) runScript(expectedCode int, args ...string) string {
	f.t.Helper()
	binDir := f.t.TempDir()
	requireNoError(f.t, os.Symlink(f.workspace.CLI.Path, filepath.Join(binDir, "terraform")))
	searchPath := binDir + string(os.PathListSeparator) + os.Getenv("PATH")

	command := exec.CommandContext(f.t.Context(), "sh", args...)
	command.Dir = f.workspace.Dir
	command.Env = append(f.workspace.ListEnvVars(), "TERRAFORM=", "PATH="+searchPath)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != expectedCode {
		f.t.Fatalf("sh %q returned %v, expected exit code %d:\n%s", args, err, expectedCode, output)
	}
	return string(output)
}

// applyProcess is an apply whose output can be read, and which can be signaled, while it runs.
type applyProcess struct {
	*exec.Cmd

	mu     sync.Mutex
	output bytes.Buffer
}

// newApplyProcess does not start the process.
func (f *fixture) newApplyProcess() *applyProcess {
	process := &applyProcess{Cmd: f.workspace.BuildCommand(f.t.Context(), "apply", "-auto-approve")}
	process.Stdout = process
	process.Stderr = process
	return process
}

func (p *applyProcess) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

func (p *applyProcess) getOutput() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// waitUntil blocks until condition returns true or the test ends.
func (f *fixture) waitUntil(condition func() bool) {
	for !condition() && f.t.Context().Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
}
