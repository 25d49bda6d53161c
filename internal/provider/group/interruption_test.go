package group_test

import (
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

// saveWithoutDeploy leaves a group as an apply does that is killed after its save.
func saveWithoutDeploy(key, value string) func(*fixture, string) {
	return func(f *fixture, groupName string) {
		f.EditGroup(groupName, func(group *simulator.Group) {
			group.State = simulator.StateReady
			group.Saved[key] = value
		})
	}
}

func TestAccApplyKilledAfterItsSaveIsFinished(t *testing.T) {
	const startWarning = `Start of instance group "$group" … did not complete`
	newFixture(t).runScenarios(
		scenario{groupName: "unchanged-deploys-and-starts", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL, unchangedHCL),
			{
				beforeApply: saveWithoutDeploy(memoryKey, "3g"), hcl: buildSparkConfigHCL(memory3gHCL, unchangedHCL),
				plannedChange: expectUpdate("start"), writes: startWrites, warning: startWarning, groupSettings: []string{memoryKey, "3g"},
			},
		}},
		scenario{groupName: "stopped-deploys", startsWithoutGroup: true, steps: []scenarioStep{
			{hcl: buildInstanceGroupHCL(memory2gHCL, stoppedHCL), plannedChange: expectCreate("deploy"), writes: creationWrites[:2], groupState: simulator.StateReady},
			{
				beforeApply: saveWithoutDeploy(memoryKey, "3g"), hcl: buildInstanceGroupHCL(memory3gHCL, stoppedHCL),
				plannedChange: expectUpdate("deploy"), writes: startWrites[:1], groupState: simulator.StateReady, groupSettings: []string{memoryKey, "3g"},
			},
		}},
		scenario{groupName: "a-new-key-keeps-its-original-value", seed: newSeedGroup(networkTimeoutKey, "200s"), steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL, unchangedHCL),
			{
				beforeApply: saveWithoutDeploy(networkTimeoutKey, "300s"), hcl: buildSparkConfigHCL(memory2gHCL, oneKeyHCL, unchangedHCL),
				plannedChange: expectUpdate("start"), writes: startWrites, warning: startWarning,
				storedAttributes: []string{"original_spark_conf." + networkTimeoutKey, `"200s"`},
			},
		}},
		scenario{groupName: "a-console-edit-starts-nothing", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL, unchangedHCL),
			{beforeApply: saveWithoutDeploy(memoryKey, "3g"), plannedChange: expectUpdate("deploy"), writes: saveStoppedWrites, groupState: simulator.StateReady},
		}},
	)
}
