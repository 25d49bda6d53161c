package group_test

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const resumeWarning = `Resumed creation of instance group "$group" … finishes the same group`

func buildFailedDeployStep(arguments ...string) scenarioStep {
	return scenarioStep{
		beforeApply:      func(f *fixture, _ string) { f.InjectStepFailure(simulator.OpDeploy, memoryKey, "3g") },
		hcl:              buildInstanceGroupHCL(append(arguments, memory3gHCL)...),
		writes:           creationWrites[:2],
		groupState:       simulator.StateDeployError,
		errorMessage:     `"$group" failed at step "deploy" … DEPLOY_ERROR`,
		storedAttributes: []string{"id", `"$id"`, "pending_rollout", `"create"`, "deletion_protection", fmt.Sprint(!slices.Contains(arguments, unprotectedHCL))},
	}
}

func TestAccFailedCreationIsFinishedOrRemoved(t *testing.T) {
	const (
		slow   = "an-expired-wait-keeps-the-id"
		shared = "removal-keeps-a-directory-that-another-group-uses"
		exists = `Instance group "$group" exists … If this plan replaces it`
	)
	f := newFixture(t)
	f.InjectFaults(func(call simulator.Call) simulator.Fault {
		if call.Op == simulator.OpStart && call.Group == slow {
			return simulator.Hang
		}
		return simulator.NoFault
	})
	finishedAttributes := []string{"id", `"$id"`, "pending_rollout", "null"}
	buildRetryScenario := func(name string, failedStep, retryStep scenarioStep) scenario {
		retryStep.warning = cmp.Or(retryStep.warning, resumeWarning)
		retryStep.storedAttributes = finishedAttributes
		return scenario{groupName: name, startsWithoutGroup: true, steps: []scenarioStep{failedStep, retryStep}}
	}
	f.runScenarios(
		buildRetryScenario("a-protected-group-is-finished", buildFailedDeployStep(oneKeyHCL), scenarioStep{
			hcl: buildInstanceGroupHCL(memory2gHCL), plannedChange: expectReplace("start"), writes: restartWrites[1:],
			groupSettings: []string{memoryKey, "2g", networkTimeoutKey, ""},
		}),
		buildRetryScenario("an-unprotected-group-is-finished", buildFailedDeployStep(unprotectedHCL), scenarioStep{
			hcl: buildInstanceGroupHCL(unprotectedHCL, memory2gHCL), plannedChange: expectReplace("start"), writes: restartWrites[1:],
		}),
		buildRetryScenario("a-group-started-meanwhile-is-not-restarted", buildFailedDeployStep(), scenarioStep{
			beforeApply: setStateInConsole(simulator.StateStarted), plannedChange: expectReplace("restart"),
		}),
		buildRetryScenario("a-changed-registration-is-sent-once-unprotected", buildFailedDeployStep(), scenarioStep{
			hcl: buildInstanceGroupHCL(unprotectedHCL, jupyterHCL), plannedChange: expectReplace("start"),
			writes: slices.Concat(removalWrites[1:], creationWrites), warning: removalWarning + " … changing notebooks",
		}),
		buildRetryScenario(slow,
			scenarioStep{
				hcl: buildInstanceGroupHCL(`timeouts = { create = "8s" }`), writes: creationWrites, groupState: simulator.StateReady,
				errorMessage: `"$group" failed at step "start" … Timed out`, storedAttributes: []string{"id", `"$id"`},
			},
			scenarioStep{beforeApply: clearFaults, hcl: buildInstanceGroupHCL(), plannedChange: expectReplace("start"), writes: startWrites},
		),
		scenario{groupName: "a-renamed-group-removes-the-failed-one", startsWithoutGroup: true, steps: []scenarioStep{buildFailedDeployStep(unprotectedHCL), {
			hcl:           strings.Replace(buildInstanceGroupHCL(unprotectedHCL), `name           = "$group"`, `name = "renamed"`, 1),
			plannedChange: expectReplace("start"), writes: removalWrites[1:], warning: removalWarning + " … changing name", groupState: stateDeleted,
			storedAttributes: []string{"name", `"renamed"`},
		}}},
		scenario{groupName: "an-unprotected-group-can-be-destroyed", startsWithoutGroup: true, steps: []scenarioStep{buildFailedDeployStep(unprotectedHCL), {
			hcl: noResourceHCL, plannedChange: expectedDestroy, writes: removalWrites[1:], warning: removalWarning, groupState: stateDeleted, extraCheck: expectDirectoryErased(true),
		}}},
		scenario{groupName: shared, startsWithoutGroup: true, steps: []scenarioStep{buildFailedDeployStep(unprotectedHCL), {
			beforeApply: func(f *fixture, _ string) {
				f.AddGroup(simulator.Group{Name: "owner", Parameters: map[string]string{"deploy_home": "/opt/spark/" + shared}})
			},
			hcl: noResourceHCL, plannedChange: expectedDestroy, writes: removalWrites[1:], groupState: stateDeleted, extraCheck: expectDirectoryErased(false),
			warning: `The files of instance group "$group" stay … "owner"`,
		}}},
		scenario{groupName: "a-duplicate-name-prints-the-import-block", seed: newSeedGroup(memoryKey, "1g"), steps: []scenarioStep{
			{
				hcl: buildInstanceGroupHCL(memory2gHCL), warning: exists, groupSettings: []string{memoryKey, "1g"}, storedAttributes: []string{"id", absentResource},
				errorMessage: `Instance group "$group" exists already … import { … to = ` + instanceGroupType + `. … id = "$group"`,
			},
			{hcl: noResourceHCL},
		}},
	)
}

func TestAccLostResponseToTheRegistrationMakesOneGroup(t *testing.T) {
	f := newFixture(t)
	f.InjectFaults(func(call simulator.Call) simulator.Fault {
		if call.Op == simulator.OpRegister {
			return simulator.DropResponse
		}
		return simulator.NoFault
	})
	f.runScenarios(scenario{groupName: "found-by-name", startsWithoutGroup: true, steps: []scenarioStep{{hcl: buildInstanceGroupHCL(), plannedChange: expectCreate("start"), writes: creationWrites, storedAttributes: []string{"id", `"$id"`}}}})
}

// untaintResources simulates `terraform untaint`, which the testing library lacks.
func untaintResources(f *fixture, _ string) {
	if err := os.WriteFile(f.findStateFile(), regexp.MustCompile(`"status": ?"tainted",`).ReplaceAll(mustSucceed(os.ReadFile(f.findStateFile())), nil), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

func TestAccFailedCreationStaysProtected(t *testing.T) {
	newFixture(t).runScenarios(scenario{groupName: "repaired-in-the-console", startsWithoutGroup: true, steps: []scenarioStep{
		buildFailedDeployStep(),
		{hcl: noResourceHCL, errorMessage: protectionError + "being destroyed", groupState: simulator.StateDeployError},
		{
			beforeApply: setStateInConsole(simulator.StateStarted), hcl: buildInstanceGroupHCL(memory2gHCL, jupyterHCL),
			errorMessage: protectionError + "changing notebooks … deletion_protection = false",
		},
		{
			beforeApply: untaintResources, hcl: buildInstanceGroupHCL(memory2gHCL), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning,
			groupSettings: []string{memoryKey, "2g"}, storedAttributes: []string{"deletion_protection", "true", "pending_rollout", "null"},
		},
	}})
}
