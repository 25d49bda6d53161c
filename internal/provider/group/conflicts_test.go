package group_test

import (
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func TestAccResourcesOnOneGroupShareARestartAndMustAgree(t *testing.T) {
	buildSecondConfig := func(arguments ...string) string {
		return formatSparkConfig("$group-too", append(arguments, `instance_group = "$id"`)...)
	}
	both := scenarioStep{hcl: buildSparkConfigHCL(memory2gHCL) + buildSecondConfig(oneKeyHCL), plannedChange: expectCreate("restart"), warning: restartWarning, writes: restartWrites, groupSettings: []string{memoryKey, "2g", networkTimeoutKey, "300s"}}
	agreeing := scenarioStep{hcl: buildSparkConfigHCL(memory2gHCL) + buildSecondConfig(`executor_memory = "2048m"`), plannedChange: expectCreate("restart"), warning: `Possible restart of instance group "$group"`}
	f := newFixture(t)
	// However slow the machine, the stop lasts until Terraform has sent all seven resources that pass the plan.
	f.InjectFaults(func(call simulator.Call) simulator.Fault {
		for began := time.Now(); call.Op == simulator.OpStop && f.transcript.ApplyCount.Load() < 7 && time.Since(began) < 30*time.Second; {
			time.Sleep(10 * time.Millisecond)
		}
		return simulator.NoFault
	})
	f.runScenarios(
		scenario{groupName: "two-values-for-one-key", steps: []scenarioStep{both, {
			hcl: buildSparkConfigHCL(memory2gHCL) + buildSecondConfig(oneKeyHCL, memory3gHCL), errorMessage: "Two resources disagree about spark.executor.memory … $id",
		}}},
		scenario{groupName: "one-drops-what-the-other-names", steps: []scenarioStep{createSparkConfigStep(memory2gHCL), {
			hcl: buildSparkConfigHCL() + buildSecondConfig(memory2gHCL), errorMessage: "Two resources disagree about spark.executor.memory … $id … drops the key",
		}}},
		scenario{groupName: "a-new-group-is-compared-once-it-has-an-id", startsWithoutGroup: true, steps: []scenarioStep{
			{
				hcl:          buildInstanceGroupHCL(memory2gHCL) + formatSparkConfig("$group-too", memory3gHCL, "instance_group = "+instanceGroupType+".$group.id"),
				errorMessage: "Two resources disagree about spark.executor.memory … $id", writes: creationWrites, groupSettings: []string{memoryKey, "2g"},
			},
			{errorMessage: "Two resources disagree about spark.executor.memory … $id"},
		}},
		scenario{groupName: "two-states", seed: newSeedGroup(memoryKey, "2g"), steps: []scenarioStep{agreeing, {
			hcl: buildSparkConfigHCL(memory2gHCL) + buildSecondConfig(memory2gHCL, `desired_state = "stopped"`), errorMessage: `Two resources disagree about a group's state … $id … "unchanged"`,
		}}},
	)
}
