package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

// applyConcurrently delays the stop request until the CLI has printed startMessage for every resource.
func (f *fixture) applyConcurrently(resourceCount int, startMessage string) {
	f.t.Helper()
	apply := f.newApplyProcess()
	f.InjectFaults(func(call simulator.Call) simulator.Fault {
		if call.Op == simulator.OpStop {
			f.waitUntil(func() bool { return strings.Count(apply.getOutput(), startMessage) >= resourceCount })
		}
		return simulator.NoFault
	})
	if err := apply.Run(); err != nil {
		f.t.Fatalf("%v\n%s", err, apply.getOutput())
	}
	if f.CountCalls(simulator.OpStop) != 1 || f.CountCalls(simulator.OpStart) != 1 {
		f.t.Errorf("the server received the writes %v, expected one stop and one start", f.ListWrites(""))
	}
}

func TestAccResourcesOnOneGroupShareARestart(t *testing.T) {
	t.Parallel()
	for _, resourceCount := range []int{2, 5} {
		t.Run(fmt.Sprint(resourceCount), func(t *testing.T) {
			f := newFixture(t)
			f.addGroup(groupName)
			for iteration, startMessage := range []string{": Creating...", ": Modifying..."} {
				f.writeConfig(sparkConfig.formatResource(fmt.Sprintf(`count = %d
					spark_conf = { "spark.executorEnv.PART_${count.index}" = %d }`, resourceCount, iteration)))
				f.applyConcurrently(resourceCount, startMessage)
				expected := settings{}
				for i := range resourceCount {
					expected[fmt.Sprint("spark.executorEnv.PART_", i)] = fmt.Sprint(iteration)
				}
				f.assertRunning(groupName, mergeSettings(consoleSettings, expected))
			}
			f.assertEmptyPlan()
		})
	}
}

func TestAccFailedDeployStopsOnlyOneGroup(t *testing.T) {
	const groupCount = 25
	f := newFixture(t)
	f.addFleet(groupCount)
	f.InjectStepFailure(simulator.OpDeploy, memoryKey, "64g")
	f.writeConfig(sparkConfig.formatFleet(groupCount, formatMemory("64g")))
	output := f.runFailingApply()

	f.assertWrites(simulator.OpStop, simulator.OpSave, simulator.OpDeploy, simulator.OpSave, simulator.OpDeploy, simulator.OpStart)
	f.assertContains(output, `failed at step "deploy"`, "group is STARTED on its old settings")
	if skippedCount := strings.Count(collapseWhitespace(output), "Restart skipped"); skippedCount != groupCount-1 {
		t.Errorf("%d groups are reported as skipped, expected %d:\n%s", skippedCount, groupCount-1, output)
	}
	for i := range groupCount {
		f.assertRunning(getFleetGroupName(i), consoleSettings)
	}

	f.writeConfig(sparkConfig.formatFleet(groupCount, formatMemory("4g")))
	f.assertFleetApplyConverges(groupCount)
}

func TestAccProgressIsLogged(t *testing.T) {
	f := newFixture(t)
	f.addGroup(groupName)
	f.SubmitApplication(groupName, "nightly-etl", 0)
	f.setEnv("TF_LOG_PROVIDER=INFO", "TF_LOG_PATH="+f.getPath(logFile))
	// The application ends once the log says that the rollout is waiting for it.
	f.InjectFaults(func(simulator.Call) simulator.Fault {
		logText, err := os.ReadFile(f.getPath(logFile))
		if err != nil {
			t.Error(err)
		}
		if strings.Contains(string(logText), "applications to finish") {
			f.EditGroup(groupName, func(group *simulator.Group) { group.Applications = nil })
		}
		return simulator.NoFault
	})
	f.writeConfig(sparkConfig.formatResource(formatMemory("4g"), `idle_timeout = "1m"`))
	f.runApply()

	const elapsed = ` \([0-9.]+m?s\)`
	lines := []string{
		"wait until idle" + elapsed + `, waiting for applications to finish: "nightly-etl"`,
		"stop" + elapsed, "save" + elapsed, "read back" + elapsed, "deploy" + elapsed, "start" + elapsed, "done" + elapsed,
	}
	pattern := regexp.MustCompile("(?s)" + groupName + ": " + strings.Join(lines, ".*"+groupName+": "))
	if logText := f.readFile(logFile); !pattern.MatchString(logText) {
		t.Errorf("the log lacks one of %q, in that order:\n%s", lines, logText)
	}
	if interrupted := f.GetGroup(groupName).Interrupted; len(interrupted) > 0 {
		t.Errorf("the stop interrupted %q", interrupted)
	}
}

func TestAccCrashAfterStartAffectsOnlyTheCanary(t *testing.T) {
	const groupCount = 5
	f := newFixture(t)
	// An empty variable selects the default canary_period.
	f.setEnv("SPECTRUMCONDUCTOR_CANARY_PERIOD=")
	f.addFleet(groupCount)
	f.InjectStepFailure(simulator.StepAfterStart, memoryKey, "64g")
	f.writeConfig(sparkConfig.formatFleet(groupCount, formatMemory("64g")))
	f.runFailingApply()

	var changedGroups []string
	for i := range groupCount {
		name := getFleetGroupName(i)
		f.assertRunning(name, consoleSettings)
		if len(f.ListWrites(name)) > 0 {
			changedGroups = append(changedGroups, name)
		}
	}
	if len(changedGroups) != 1 {
		t.Errorf("the groups %q received writes, expected exactly one", changedGroups)
	}
}

func TestAccOneRejectedLoginLeavesNoGroupStopped(t *testing.T) {
	const groupCount = 12
	f := newFixture(t)
	f.addFleet(groupCount)
	var isInjected atomic.Bool
	f.InjectFaults(func(simulator.Call) simulator.Fault {
		if f.CountCalls(simulator.OpStop) >= 5 && !isInjected.Swap(true) {
			return simulator.RejectCredentials
		}
		return simulator.NoFault
	})
	f.writeConfig(sparkConfig.formatFleet(groupCount, formatMemory("4g")))
	f.assertFleetApplyConverges(groupCount)
	if !isInjected.Load() {
		t.Error("no request was rejected")
	}
}
