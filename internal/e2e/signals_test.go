//go:build unix

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

// runAfterEachWrite runs the test for SIGINT and for SIGKILL, after each of the writes.
func runAfterEachWrite(t *testing.T, writes []simulator.Op, test func(*fixture, syscall.Signal, simulator.Op)) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"SIGINT": syscall.SIGINT, "SIGKILL": syscall.SIGKILL} {
		for _, write := range writes {
			t.Run(name+" after "+string(write), func(t *testing.T) { test(newFixture(t), signal, write) })
		}
	}
}

// signalApply signals the CLI and the provider together, as a terminal or a CI runner does. The first request after
// isDue returns true gets no response, so the provider is still at that step when the signal arrives.
func (f *fixture) signalApply(signal syscall.Signal, isDue func() bool) (output string) {
	f.t.Helper()
	apply := f.newApplyProcess()
	apply.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var isSignaled atomic.Bool
	pid := make(chan int, 1)
	f.InjectFaults(func(simulator.Call) simulator.Fault {
		if !isDue() || isSignaled.Swap(true) {
			return simulator.NoFault
		}
		processGroupID := <-pid
		if err := syscall.Kill(-processGroupID, signal); err != nil {
			f.t.Error(err)
		}
		return simulator.Hang
	})
	defer f.InjectFaults(nil)
	requireNoError(f.t, apply.Start())
	pid <- apply.Process.Pid
	err := apply.Wait()
	if err == nil || !isSignaled.Load() {
		f.t.Fatalf("the apply was not interrupted by the signal (%v):\n%s", err, apply.getOutput())
	}
	return apply.getOutput()
}

func (f *fixture) buildCallCountCondition(write simulator.Op, count int) func() bool {
	return func() bool { return f.CountCalls(write) >= count }
}

// assertWritesEndAt checks that the provider sent no write after it was killed.
func (f *fixture) assertWritesEndAt(writes []simulator.Op, last simulator.Op) {
	f.t.Helper()
	f.assertWrites(writes[:slices.Index(writes, last)+1]...)
}

func (f *fixture) interruptRestart(signal syscall.Signal, write simulator.Op) {
	f.t.Helper()
	f.writeConfig(sparkConfig.formatResource(formatMemory("4g")))
	output := f.signalApply(signal, f.buildCallCountCondition(write, 1))
	if signal != syscall.SIGKILL {
		f.assertContains(output, "canceled", "group is STARTED on its old settings")
		f.assertRunning(groupName, consoleSettings)
	} else {
		f.assertWritesEndAt(restartWrites, write)
	}
	f.assertApplyConverges(tunedSettings)
}

func TestAccSignalDuringAnUpdate(t *testing.T) {
	runAfterEachWrite(t, restartWrites, func(f *fixture, signal syscall.Signal, write simulator.Op) {
		f.addGroup(groupName)
		f.writeConfig(sparkConfig.formatResource(formatMemory(consoleSettings[memoryKey])))
		f.runApply()
		f.interruptRestart(signal, write)
	})
}

func TestAccSignalDuringTheFirstApplyOfASparkConfig(t *testing.T) {
	runAfterEachWrite(t, restartWrites, func(f *fixture, signal syscall.Signal, write simulator.Op) {
		f.addGroup(groupName)
		f.interruptRestart(signal, write)
	})
}

// A CI runner cancels a job with SIGTERM, which reaches the provider as well as the CLI.
func TestAccSIGTERMRollsBackLikeCtrlC(t *testing.T) {
	newManagedFixture(t, sparkConfig).interruptRestart(syscall.SIGTERM, simulator.OpSave)
}

func TestAccCtrlCDuringTheRestartActionRestartsTheGroup(t *testing.T) {
	t.Parallel()
	for _, write := range []simulator.Op{simulator.OpStop, simulator.OpDeploy} {
		t.Run("after "+string(write), func(t *testing.T) {
			f := newFixture(t)
			f.requireFeature(actions)
			f.addGroup(groupName)
			f.writeConfig(`action "spectrumconductor_restart" "this" {
				config { instance_group = "` + groupName + `" }
			}`)
			f.setEnv("TF_CLI_ARGS_apply=-invoke=action.spectrumconductor_restart.this")
			output := f.signalApply(syscall.SIGINT, f.buildCallCountCondition(write, 1))
			f.assertRunning(groupName, consoleSettings)
			f.assertContains(output, `Restart of instance group "`+groupName+`" failed`, "group is STARTED on its old settings")
		})
	}
}

func TestAccSignalDuringACreationIsFinishedOnTheSameGroup(t *testing.T) {
	runAfterEachWrite(t, creationWrites, func(f *fixture, signal syscall.Signal, write simulator.Op) {
		resource := instanceGroup.formatResource(formatRegistration(groupName), formatMemory("4g"))
		f.writeConfig(resource)
		output := f.signalApply(signal, f.buildCallCountCondition(write, 1))
		id := f.requireGroup(groupName).ID

		if signal == syscall.SIGKILL {
			// Terraform has recorded nothing, so the group has to be imported.
			f.assertContains(f.runFailingApply(), "exists", `import { to = spectrumconductor_instance_group.`, `id = "`+groupName+`"`)
			f.assertWritesEndAt(creationWrites, write)
			f.writeConfig(resource, instanceGroup.formatImport("this", groupName))
		} else {
			f.assertContains(output, "canceled")
			f.assertContains(f.readFile(stateFile), id, `"tainted"`)
			f.assertStateIsProtected()
		}
		f.assertApplyConverges(settings{memoryKey: "4g"})
		f.assertOnlyGroup(id)
	})
}

// The only trace of the killed apply is that a stopped group has the configured value while the state has another.
func TestAccSIGKILLAfterTheSaveIsFinishedForEveryDesiredState(t *testing.T) {
	t.Parallel()
	tests := []struct{ name, desiredState, initialState string }{
		{name: "unchanged and started", desiredState: "unchanged", initialState: simulator.StateStarted},
		{name: "unchanged and stopped", desiredState: "unchanged", initialState: simulator.StateReady},
		{name: "stopped", desiredState: "stopped", initialState: simulator.StateReady},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			f.AddGroup(simulator.Group{Name: groupName, State: test.initialState, Saved: consoleSettings})
			desiredState := fmt.Sprintf("desired_state = %q", test.desiredState)
			f.writeConfig(sparkConfig.formatResource(formatMemory("2g"), desiredState))
			f.runApply()

			f.writeConfig(sparkConfig.formatResource(formatMemory("4g"), desiredState))
			f.signalApply(syscall.SIGKILL, f.buildCallCountCondition(simulator.OpSave, 1))
			f.runCLIWithExitCode(2, "plan", "-detailed-exitcode")
			f.runApply()
			group := f.requireGroup(groupName)
			if group.State != test.initialState || !maps.Equal(group.Deployed, tunedSettings) {
				t.Errorf("the group is %s with %v deployed, expected %s with %v", group.State, group.Deployed, test.initialState, tunedSettings)
			}
			f.assertEmptyPlan()
		})
	}
}

func TestAccCtrlCLeavesNoGroupOfAFleetStopped(t *testing.T) {
	const groupCount = 5
	f := newFixture(t)
	f.addFleet(groupCount)
	f.writeConfig(sparkConfig.formatFleet(groupCount, formatMemory("4g")))
	// The first restart runs alone, so at the third stop several groups are stopped concurrently.
	f.signalApply(syscall.SIGINT, f.buildCallCountCondition(simulator.OpStop, 3))
	for _, group := range f.ListGroups() {
		if !isRunningWith(group, consoleSettings) && !isRunningWith(group, tunedSettings) {
			t.Errorf("%s is %q with %v saved and %v deployed", group.Name, group.State, group.Saved, group.Deployed)
		}
	}
	f.assertFleetApplyConverges(groupCount)
}
