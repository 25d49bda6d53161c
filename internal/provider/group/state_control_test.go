package group_test

import (
	"slices"
	"sync/atomic"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	stoppedHCL   = `desired_state = "stopped"`
	unchangedHCL = `desired_state = "unchanged"`
)

var stoppedSeed = simulator.Group{State: simulator.StateReady}

func TestAccGroupStartsAndStopsOnlyAsConfigured(t *testing.T) {
	const deployOnlyWarning = `Possible … of instance group "$group" … only saves and deploys`
	stop := []simulator.Op{simulator.OpStop}
	newFixture(t).runScenarios(
		scenario{groupName: "stopped-never-starts-a-group", seed: stoppedSeed, steps: []scenarioStep{
			{hcl: buildSparkConfigHCL(memory2gHCL, stoppedHCL), plannedChange: expectCreate("stop"), writes: saveStoppedWrites, groupState: simulator.StateReady, warning: deployOnlyWarning},
			{hcl: buildSparkConfigHCL(memory3gHCL, stoppedHCL), plannedChange: expectUpdate("deploy"), writes: saveStoppedWrites, groupState: simulator.StateReady, groupSettings: []string{memoryKey, "3g"}},
			{
				beforeApply: setStateInConsole(simulator.StateStarted), plannedChange: expectUpdate("stop"), writes: stop, groupState: simulator.StateReady,
				warning: `Stop of instance group "$group" … cached RDDs … is STARTED and desired_state is "stopped"`,
			},
		}},
		scenario{groupName: "unchanged-leaves-a-group-as-found", seed: stoppedSeed, steps: []scenarioStep{
			{hcl: buildSparkConfigHCL(memory2gHCL, unchangedHCL), plannedChange: expectCreate("restart"), writes: saveStoppedWrites, groupState: simulator.StateReady, warning: deployOnlyWarning},
			{beforeApply: setStateInConsole(simulator.StateStarted), storedAttributes: []string{"state", `"STARTED"`}},
			{hcl: buildSparkConfigHCL(memory3gHCL, unchangedHCL), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning},
		}},
		scenario{groupName: "a-group-in-error-is-restarted", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL),
			{beforeApply: setStateInConsole(simulator.StateError), plannedChange: expectUpdate("restart"), writes: restartWithoutSaveWrites, warning: restartWarning + " … is ERROR"},
		}},
		scenario{groupName: "a-group-in-error-is-restarted-by-a-resource-without-settings", seed: simulator.Group{State: simulator.StateError}, steps: []scenarioStep{
			{hcl: buildSparkConfigHCL(), plannedChange: expectCreate("restart"), writes: restartWithoutSaveWrites, warning: restartWarning + " … is ERROR"},
		}},
		scenario{groupName: "a-changed-trigger-restarts-without-a-save", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL, `restart_triggers = { jar = 1 }`),
			{hcl: buildSparkConfigHCL(memory2gHCL, `restart_triggers = { jar = 2 }`), plannedChange: expectUpdate("restart"), writes: restartWithoutSaveWrites, warning: restartWarning + " … a change to restart_triggers"},
			{hcl: buildSparkConfigHCL(memory2gHCL, `restart_triggers = { jar = "2", other = null }`), plannedChange: expectUpdate("none")},
		}},
		scenario{groupName: "a-trigger-starts-no-stopped-group", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL, unchangedHCL, `restart_triggers = { jar = 1 }`),
			{beforeApply: setStateInConsole(simulator.StateReady), hcl: buildSparkConfigHCL(memory2gHCL, unchangedHCL, `restart_triggers = { jar = 2 }`), plannedChange: expectUpdate("none"), groupState: simulator.StateReady},
		}},
		scenario{groupName: "a-deleted-group-leaves-the-state", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL, unsetOnDestroyHCL),
			{
				beforeApply: deleteInConsole, hcl: noResourceHCL, groupState: stateDeleted, storedAttributes: []string{"id", absentResource},
				warning: "was not found … removed, or this account may no longer view it",
			},
		}},
	)
}

// Terraform 1.11 plans the destroy of a removed block from the state as it was before the refresh.
func TestAccDestroyIsPlannedFromTheLiveGroup(t *testing.T) {
	newFixture(t).runScenarios(
		scenario{groupName: "unsetting-on-a-group-started-since-warns-of-the-restart", seed: stoppedSeed, steps: []scenarioStep{
			{hcl: buildSparkConfigHCL(oneKeyHCL, unsetOnDestroyHCL, unchangedHCL), plannedChange: expectCreate("restart"), writes: saveStoppedWrites, warning: "Possible restart … $group", groupState: simulator.StateReady},
			{beforeApply: setStateInConsole(simulator.StateStarted), hcl: noResourceHCL, plannedChange: expectedDestroy, writes: restartWrites, warning: restartWarning, groupSettings: []string{networkTimeoutKey, ""}},
		}},
		scenario{groupName: "a-group-started-since-is-stopped-and-removed", startsWithoutGroup: true, steps: []scenarioStep{
			{hcl: buildInstanceGroupHCL(unprotectedHCL, stoppedHCL), plannedChange: expectCreate("deploy"), writes: creationWrites[:2], groupState: simulator.StateReady},
			{beforeApply: setStateInConsole(simulator.StateStarted), hcl: noResourceHCL, plannedChange: expectedDestroy, writes: removalWrites, warning: removalWarning, groupState: stateDeleted},
		}},
		scenario{groupName: "a-deleted-group-needs-no-protection", startsWithoutGroup: true, steps: []scenarioStep{
			createInstanceGroupStep(),
			{beforeApply: deleteInConsole, hcl: noResourceHCL, warning: "was not found", groupState: stateDeleted, storedAttributes: []string{"id", absentResource}},
		}},
	)
}

func TestAccTransitionsAreAwaitedBeforeAndAfterEachCall(t *testing.T) {
	f := newFixture(t, simulator.SaveBusy, simulator.StateStale)
	// The log of writes also contains those that the server rejects as too early.
	steps := f.buildTestSteps(scenario{groupName: "starting", seed: simulator.Group{State: "STARTING"}, steps: []scenarioStep{
		{hcl: buildSparkConfigHCL(memory2gHCL), plannedChange: expectCreate("restart"), writes: restartWrites, warning: restartWarning, groupSettings: []string{memoryKey, "2g"}},
	}})
	var requests atomic.Int32
	f.InjectFaults(func(simulator.Call) simulator.Fault {
		if requests.Add(1) == 12 {
			f.assertChecks(f.checkWrites())
			f.SetState("starting", simulator.StateStarted)
		}
		return simulator.NoFault
	})
	f.runSteps(steps...)
}

func newBusySeed(applications ...string) simulator.Group {
	var group simulator.Group
	for _, name := range applications {
		group.Applications = append(group.Applications, simulator.Application{Name: name})
	}
	return group
}

func expectInterrupted(expected ...string) func(*testing.T, *fixture, simulator.Group) {
	return func(t *testing.T, _ *fixture, group simulator.Group) {
		if !slices.Equal(group.Interrupted, expected) {
			t.Errorf("the stop ended %q, expected %q", group.Interrupted, expected)
		}
	}
}

func TestAccBusyGroupIsStoppedOnlyWhenPermitted(t *testing.T) {
	const (
		waitingGroup = "wait-stops-once-the-application-has-finished"
		busy         = `Rollout of instance group "$group" failed at step "wait until idle" … `
		advice       = " … Apply after the jobs have finished … The instance group was not changed."
	)
	f := newFixture(t)
	// The plan, its repetition at apply and the apply's first check all list the application, in up to three requests each.
	var listCount atomic.Int32
	f.InjectFaults(func(call simulator.Call) simulator.Fault {
		if call.Op == simulator.OpApplications && call.Group == waitingGroup && listCount.Add(1) == 10 {
			f.EditGroup(waitingGroup, func(g *simulator.Group) { g.Applications = nil })
		}
		return simulator.NoFault
	})
	f.runScenarios(
		scenario{groupName: waitingGroup, seed: newBusySeed("etl"), steps: []scenarioStep{{
			hcl: buildSparkConfigHCL(memory2gHCL), plannedChange: expectCreate("restart"), writes: restartWrites, warning: busyRestartWarning + ` … Running now: "etl" … waits up to 10m`, extraCheck: expectInterrupted(),
		}}},
		scenario{groupName: "wait-times-out-after-idle-timeout", seed: newBusySeed("etl"), steps: []scenarioStep{{
			hcl: buildSparkConfigHCL(memory2gHCL, `idle_timeout = "1s"`), errorMessage: busy + `idle_timeout (1s) … "etl"` + advice, storedAttributes: []string{"id", absentResource},
		}}},
		scenario{groupName: "wait-ends-with-the-operations-timeout", seed: newBusySeed("etl"), steps: []scenarioStep{{
			hcl: buildSparkConfigHCL(memory2gHCL, `timeouts = { create = "3s" }`), errorMessage: `"$group" failed … Timed out … Increase timeouts … The instance group was not changed.`,
		}}},
		scenario{groupName: "fail-does-not-wait", seed: newBusySeed("etl"), steps: []scenarioStep{{
			hcl: buildSparkConfigHCL(memory2gHCL, `when_busy = "fail"`), warning: busyRestartWarning + " … The apply fails", errorMessage: busy + `when_busy is "fail" … "etl"` + advice,
		}}},
		scenario{groupName: "interrupt-ends-every-application", seed: newBusySeed("etl"), steps: []scenarioStep{{
			hcl: buildSparkConfigHCL(memory2gHCL, `when_busy = " Interrupt "`), plannedChange: expectCreate("restart"), writes: restartWrites, warning: busyRestartWarning + " … terminates all", extraCheck: expectInterrupted("etl"),
		}}},
		scenario{groupName: "a-glob-matches-whole-names-only", seed: newBusySeed("shared-1", "not-shared-1"), steps: []scenarioStep{{
			hcl: buildSparkConfigHCL(memory2gHCL, `when_busy = "fail"`, `interruptible_applications = ["shared-*"]`), errorMessage: busy + `"fail" … applications: "not-shared-1".`,
		}}},
	)
}
