package group_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"terraform-provider-spectrumconductor/internal/provider/acctest"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func clearFaults(f *fixture, _ string) { f.InjectFaults(nil) }

var rollbackWrites = []simulator.Op{simulator.OpStop, simulator.OpSave, simulator.OpDeploy, simulator.OpSave, simulator.OpDeploy, simulator.OpStart}

func TestAccFailedDeployIsRolledBackAndPlannedAgain(t *testing.T) {
	f := newFixture(t)
	f.InjectStepFailure(simulator.OpDeploy, memoryKey, "3g")
	failure := scenarioStep{
		hcl: buildSparkConfigHCL(memory3gHCL, oneKeyHCL), plannedChange: expectUpdate("restart"), writes: rollbackWrites, groupSettings: []string{memoryKey, "2g", networkTimeoutKey, ""},
		errorMessage:     `Rollout of instance group "$group" failed at step "deploy" … DEPLOY_ERROR … STARTED on its old settings`,
		storedAttributes: []string{"executor_memory", `"2g"`, "pending_rollout", "null", "owned_keys", `["` + memoryKey + `"]`},
	}
	f.runScenarios(scenario{groupName: "update", steps: []scenarioStep{createSparkConfigStep(memory2gHCL), failure, failure}})
}

func TestAccInvalidValueStopsOneGroupOfAFleet(t *testing.T) {
	f := newFixture(t)
	f.InjectStepFailure(simulator.OpDeploy, memoryKey, "3g")
	config := f.buildFleetConfig(12, memory3gHCL)
	f.runSteps(resource.TestStep{Config: config, ExpectError: acctest.MatchPhrases("Restart skipped"), Check: combineChecks(f.checkWrites(rollbackWrites...), f.checkStoredAttributes(sparkConfigAddress, "id", absentResource))})
}

// buildFleetConfig adds groups, and returns a configuration with a spark_config on each.
func (f *fixture) buildFleetConfig(size int, arguments ...string) string {
	for i := range size {
		f.AddGroup(simulator.Group{Name: fmt.Sprint("group-", i)})
	}
	return f.buildConfig(formatSparkConfig("this", append(arguments, fmt.Sprint("count = ", size), `instance_group = "group-${count.index}"`)...))
}

// rejectWritesAfter forbids each write of an apply once it has made that many.
func rejectWritesAfter(writes int) func(*fixture, string) {
	return func(f *fixture, _ string) {
		f.InjectFaults(func(call simulator.Call) simulator.Fault {
			if call.Op.IsWrite() && len(f.ListWrites("")) >= writes {
				return simulator.Forbid
			}
			return simulator.NoFault
		})
	}
}

func TestAccFailedRollbackIsFinishedByTheNextApply(t *testing.T) {
	t.Parallel()
	// The deploy is rejected, and so are the rollback's save and deploy: a refresh then finds the expected value.
	failure := scenarioStep{
		beforeApply: rejectWritesAfter(2), hcl: buildSparkConfigHCL(memory3gHCL, unchangedHCL), groupState: simulator.StateReady, storedAttributes: []string{"pending_rollout", `"restart"`},
		writes: rollbackWrites, errorMessage: `failed at step "deploy" … permission … The rollback failed too … the next plan shows the remaining steps`,
	}
	finished := []string{"pending_rollout", "null", "owned_keys", `["` + memoryKey + `"]`}
	for name, steps := range map[string][]scenarioStep{
		"after-an-update": {createSparkConfigStep(memory2gHCL, unchangedHCL), failure, {
			beforeApply: clearFaults, plannedChange: expectUpdate("start"), writes: startWrites, warning: `Start of instance group "$group" … steps that an earlier apply did not complete`,
			groupSettings: []string{memoryKey, "3g"}, storedAttributes: finished,
		}},
		"after-a-creation": {failure, {
			beforeApply: clearFaults, plannedChange: expectReplace("restart"), writes: startWrites, warning: `Possible restart of instance group "$group"`,
			groupSettings: []string{memoryKey, "3g"}, storedAttributes: finished,
		}},
	} {
		t.Run(name, func(t *testing.T) { newFixture(t).runScenarios(scenario{groupName: name, steps: steps}) })
	}
}

func TestAccFailedApplyOwnsOnlyWhatItLeftOnTheGroup(t *testing.T) {
	t.Parallel()
	ownsMemory := []string{"owned_keys", `["` + memoryKey + `"]`}
	buildAddKeyStep := func(beforeApply func(*fixture, string), writes []simulator.Op, state, errorMessage string, storedAttributes ...string) scenarioStep {
		return scenarioStep{beforeApply: beforeApply, hcl: buildSparkConfigHCL(memory2gHCL, oneKeyHCL), writes: writes, groupState: state, errorMessage: errorMessage, storedAttributes: storedAttributes}
	}
	buildRevertStep := func(writes []simulator.Op, value string) scenarioStep {
		return scenarioStep{
			beforeApply: clearFaults, hcl: buildSparkConfigHCL(memory2gHCL), plannedChange: expectUpdate("start"), writes: writes, warning: `Start of instance group "$group"`,
			groupSettings: []string{networkTimeoutKey, value}, storedAttributes: ownsMemory,
		}
	}
	failDeployAndRollback := func(f *fixture, group string) {
		f.InjectStepFailure(simulator.OpDeploy, networkTimeoutKey, "300s")
		rejectWritesAfter(4)(f, group)
	}
	for name, steps := range map[string][]scenarioStep{
		"the-old-value-was-restored": {
			buildAddKeyStep(failDeployAndRollback, rollbackWrites, simulator.StateDeployError, "The rollback failed too … its old settings are saved", ownsMemory...),
			buildAddKeyStep(rejectWritesAfter(0), []simulator.Op{simulator.OpSave}, simulator.StateDeployError, "The instance group was not changed", ownsMemory...),
			buildRevertStep(startWrites, "200s"),
		},
		"the-new-value-stayed": {
			buildAddKeyStep(rejectWritesAfter(2), rollbackWrites, simulator.StateReady, "The rollback failed too … it may contain the new settings",
				"owned_keys", `["`+memoryKey+`","`+networkTimeoutKey+`"]`),
			buildRevertStep(restartWrites[1:], "200s"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			newFixture(t).runScenarios(scenario{groupName: name, seed: newSeedGroup(networkTimeoutKey, "200s"), steps: append([]scenarioStep{createSparkConfigStep(memory2gHCL)}, steps...)})
		})
	}
}

func TestAccTimeoutRollsBackAndLeavesANonEmptyPlan(t *testing.T) {
	const limited = `timeouts = { update = "2s" }`
	f := newFixture(t).addAnalyticsGroup()
	f.runSteps(
		resource.TestStep{Config: f.buildSparkConfigModule(memory2gHCL)},
		resource.TestStep{
			PreConfig: func() {
				f.InjectFaults(func(call simulator.Call) simulator.Fault {
					if call.Op == simulator.OpDeploy && f.GetGroup("analytics").Saved[memoryKey] == "3g" {
						return simulator.Hang
					}
					return simulator.NoFault
				})
			},
			Config: f.buildSparkConfigModule(memory3gHCL, limited), ExpectError: acctest.MatchPhrases("Timed out", "Increase timeouts"),
			Check: f.checkGroupSettings("analytics", simulator.StateStarted, memoryKey, "2g"),
		},
		resource.TestStep{
			PreConfig: func() { f.InjectFaults(nil) },
			Config:    f.buildSparkConfigModule(memory3gHCL), ConfigPlanChecks: expectPlannedAction(sparkConfigAddress, plancheck.ResourceActionUpdate, "restart"),
			Check: combineChecks(f.checkWrites(restartWrites...), f.checkGroupSettings("analytics", simulator.StateStarted, memoryKey, "3g")),
		},
	)
}

func TestAccIgnoredSaveFailsTheApply(t *testing.T) {
	newFixture(t, simulator.UnsettableIgnored).runScenarios(scenario{groupName: "read-back", steps: []scenarioStep{{
		hcl:    buildSparkConfigHCL(memory2gHCL, `spark_conf = { "`+simulator.UnsettableKey+`" = "false" }`),
		writes: []simulator.Op{simulator.OpStop, simulator.OpSave, simulator.OpSave, simulator.OpDeploy, simulator.OpStart}, groupSettings: []string{memoryKey, ""},
		errorMessage: `"$group" failed at step "read back" … did not store ` + simulator.UnsettableKey + " … old settings", storedAttributes: []string{"id", absentResource},
	}}})
}

// afterPlanHook steps between the plan and the apply.
type afterPlanHook func()

func (hook afterPlanHook) CheckPlan(context.Context, plancheck.CheckPlanRequest, *plancheck.CheckPlanResponse) {
	hook()
}

func TestAccApplyThatExceedsThePlannedActionWritesNothing(t *testing.T) {
	const outdatedPlanError = `"$group" failed at step "check" … has changed since the plan … The instance group was not changed.`
	f := newFixture(t)
	steps := f.buildTestSteps(
		scenario{groupName: "started-meanwhile", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL, unchangedHCL),
			{beforeApply: setStateInConsole(simulator.StateReady), hcl: buildSparkConfigHCL(memory3gHCL, unchangedHCL), plannedChange: expectUpdate("deploy"), errorMessage: outdatedPlanError},
		}},
		scenario{groupName: "edited-meanwhile", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL),
			{hcl: buildSparkConfigHCL(memory2gHCL, `when_busy = "fail"`), plannedChange: expectUpdate("none"), errorMessage: outdatedPlanError},
		}},
	)
	steps[1].ConfigPlanChecks.PreApply = append(steps[1].ConfigPlanChecks.PreApply, afterPlanHook(func() {
		f.SetState("started-meanwhile", simulator.StateStarted)
		f.SetSetting("edited-meanwhile", memoryKey, "1g")
	}))
	f.runSteps(steps...)
}
