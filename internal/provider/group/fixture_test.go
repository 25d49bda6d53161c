package group_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/tfversion"

	"terraform-provider-spectrumconductor/internal/provider/acctest"
	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	sparkConfigAddress   = "spectrumconductor_spark_config.this"
	instanceGroupAddress = "spectrumconductor_instance_group.this"
	// secretMarker is in every secret of these tests.
	secretMarker = "hunter2"
)

// The writes of each kind of rollout.
var (
	restartWrites            = []simulator.Op{simulator.OpStop, simulator.OpSave, simulator.OpDeploy, simulator.OpStart}
	restartWithoutSaveWrites = []simulator.Op{simulator.OpStop, simulator.OpDeploy, simulator.OpStart}
	startWrites              = []simulator.Op{simulator.OpDeploy, simulator.OpStart}
	saveStoppedWrites        = []simulator.Op{simulator.OpSave, simulator.OpDeploy}
	creationWrites           = []simulator.Op{simulator.OpRegister, simulator.OpDeploy, simulator.OpStart}
	removalWrites            = []simulator.Op{simulator.OpStop, simulator.OpRemove}
)

var resourceLabelPattern = regexp.MustCompile(`resource "[^"]+" "[^"]+"`)

// fixture is a simulated cluster on loopback, and the provider's diagnostics.
type fixture struct {
	*simulator.Simulator
	t             *testing.T
	url           string
	versionChecks []tfversion.TerraformVersionCheck
	// providerArguments are added to the provider block.
	providerArguments string

	markParallel func()
	// subtests are the running scenarios, which end when stepsFinished is closed.
	subtests      sync.WaitGroup
	stepsFinished chan struct{}

	// resourceLabels contains the header of every resource block of the steps, so that a wrong address fails its check.
	resourceLabels map[string]bool

	directory  string
	transcript acctest.Transcript
}

// newFixture makes transitions long enough to be observed, so that the provider skips the settling period.
// The stale state lasts far longer than the poll interval, so a provider that ignores it sends writes that are rejected.
func newFixture(t *testing.T, dialect ...simulator.Variant) *fixture {
	const delay = 100 * time.Millisecond
	f := &fixture{t: t, Simulator: simulator.New(simulator.Options{
		Dialect: dialect, Delays: simulator.Delays{Stop: delay, Save: delay, Deploy: 3 * delay, Start: delay, Remove: delay, Stale: time.Second},
	})}
	f.markParallel = sync.OnceFunc(t.Parallel)
	f.stepsFinished = make(chan struct{})
	server := httptest.NewServer(f.Simulator)
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

// addAnalyticsGroup adds the started group "analytics", with one setting from the console.
func (f *fixture) addAnalyticsGroup() *fixture {
	f.AddGroup(simulator.Group{Name: "analytics", Saved: map[string]string{"JAVA_HOME": "/opt/java"}})
	return f
}

func (f *fixture) buildConfig(blocks ...string) string {
	return fmt.Sprintf("provider \"spectrumconductor\" {\n endpoint = %q\n username = %q\n password = %q\n%s\n}\n%s",
		f.url, simulator.Username, simulator.Password, f.providerArguments, strings.Join(blocks, "\n"))
}

// buildSparkConfigModule is a configuration with one spark_config on "analytics".
func (f *fixture) buildSparkConfigModule(arguments ...string) string {
	return f.buildConfig(formatSparkConfig("this", append(arguments, `instance_group = "analytics"`)...))
}

func formatSparkConfig(name string, arguments ...string) string {
	return fmt.Sprintf("resource \"spectrumconductor_spark_config\" %q {\n%s\n}\n", name, strings.Join(arguments, "\n"))
}

// runSteps runs the steps in parallel with other tests. Each step starts with an empty log of calls and diagnostics,
// and ends with a search for secrets. Unlike the library, it also runs the Check of a step that fails as expected.
func (f *fixture) runSteps(steps ...resource.TestStep) {
	f.t.Helper()
	f.markParallel()
	defer f.subtests.Wait()
	defer close(f.stepsFinished)
	f.directory = f.t.TempDir()
	// This step only triggers the checks of the previous one. Without a state file, the library skips its final destroy.
	steps = append(steps, resource.TestStep{
		Config:    "# skipped",
		PreConfig: func() { _ = os.Remove(f.findStateFile()) },
		SkipFunc:  func() (bool, error) { return true, nil },
	})
	f.resourceLabels = map[string]bool{}
	var previous resource.TestStep
	for i, step := range steps {
		for _, label := range resourceLabelPattern.FindAllString(step.Config, -1) {
			f.resourceLabels[label] = true
		}
		if step.ExpectError != nil {
			steps[i].Check = nil
		}
		steps[i].PreConfig = func() {
			if previous.ExpectError != nil && previous.Check != nil {
				f.assertChecks(previous.Check)
			}
			if i > 0 {
				f.assertNoSecretLeaked(previous)
			}
			previous = step
			if step.PreConfig != nil {
				step.PreConfig()
			}
			f.ClearCalls()
			f.transcript.Reset()
		}
	}
	resource.Test(f.t, resource.TestCase{
		Steps:                    steps,
		WorkingDir:               f.directory,
		TerraformVersionChecks:   f.versionChecks,
		ProtoV6ProviderFactories: acctest.NewFactories(&f.transcript),
	})
}

// findStateFile returns the path of the state file in the working directory that the library created.
func (f *fixture) findStateFile() string {
	directories := mustSucceed(filepath.Glob(filepath.Join(f.directory, "work*")))
	if len(directories) != 1 {
		f.t.Fatalf("found the working directories %q, expected exactly one", directories)
	}
	return filepath.Join(directories[0], "terraform.tfstate")
}

func (f *fixture) assertNoSecretLeaked(step resource.TestStep) {
	state, err := os.ReadFile(f.findStateFile())
	failedBeforeFirstApply := step.ExpectError != nil && errors.Is(err, fs.ErrNotExist)
	if err != nil && !failedBeforeFirstApply {
		f.t.Error(err)
	}
	texts := slices.Concat(
		f.transcript.ListMessages(tfprotov6.DiagnosticSeverityError),
		f.transcript.ListMessages(tfprotov6.DiagnosticSeverityWarning),
		[]string{string(state)},
	)
	for _, text := range texts {
		if strings.Contains(text, secretMarker) || strings.Contains(text, simulator.Password) {
			f.t.Errorf("a secret appears in %s", text)
		}
	}
}
