package group_test

import (
	"fmt"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
)

// formatWindowHCL returns a maintenance_window of four hours that opens at the given offset from now.
func formatWindowHCL(offset time.Duration) string {
	return fmt.Sprintf(`maintenance_window = { start_time = %q, duration = "4h", time_zone = "UTC" }`, time.Now().UTC().Add(offset).Format("15:04"))
}

func buildDeferredStep(hcl string, groupSettings ...string) scenarioStep {
	return scenarioStep{
		hcl:                 hcl,
		plannedChange:       expectUpdate("restart"),
		warning:             `Deferred the restart of instance group "$group"`,
		groupSettings:       groupSettings,
		storedAttributes:    []string{"pending_rollout", `"restart"`},
		leavesPendingChange: true,
	}
}

func TestAccDeferredChangeIsPlannedAgain(t *testing.T) {
	closedWindow, openWindow := formatWindowHCL(6*time.Hour), formatWindowHCL(-time.Hour)
	const deferHCL = `when_busy = "defer"`
	// Each scenario creates the resource, defers the change, and applies it.
	buildWindowScenario := func(name, oldHCL, newHCL, key, oldValue, newValue string) scenario {
		applied := updateWithRestartStep(buildSparkConfigHCL(newHCL, openWindow), key, newValue)
		applied.storedAttributes = []string{"pending_rollout", "null"}
		return scenario{groupName: name, steps: []scenarioStep{
			createSparkConfigStep(oldHCL),
			buildDeferredStep(buildSparkConfigHCL(newHCL, closedWindow), key, oldValue),
			applied,
		}}
	}
	changedValue := buildWindowScenario("a-changed-value", memory2gHCL, memory3gHCL, memoryKey, "2g", "3g")
	changedValue.steps[1].storedAttributes = []string{"pending_rollout", `"restart"`, "effective_spark_conf." + memoryKey, `"2g"`}
	droppedKey := buildWindowScenario("a-dropped-key", oneKeyHCL, "", networkTimeoutKey, "300s", "200s")
	droppedKey.seed = newSeedGroup(networkTimeoutKey, "200s")
	trigger := buildWindowScenario("a-trigger", memory2gHCL, memory2gHCL+"\nrestart_triggers = { jar = 2 }", memoryKey, "2g", "2g")
	trigger.steps[2].writes = restartWithoutSaveWrites
	reverted := buildWindowScenario("a-reverted-change-restarts-nothing", memory2gHCL, memory3gHCL, memoryKey, "2g", "")
	reverted.steps[2] = scenarioStep{hcl: buildSparkConfigHCL(memory2gHCL, openWindow), plannedChange: expectUpdate("none")}
	deferredCreation := buildDeferredStep(buildSparkConfigHCL(oneKeyHCL, closedWindow), networkTimeoutKey, "200s")
	deferredCreation.plannedChange = expectCreate("restart")
	busy := buildDeferredStep(buildInstanceGroupHCL(memory3gHCL, deferHCL), memoryKey, "2g")
	busy.beforeApply = func(f *fixture, groupName string) { f.SubmitApplication(groupName, "etl", 0) }
	idle := updateWithRestartStep("", memoryKey, "3g")
	idle.beforeApply = func(f *fixture, groupName string) {
		f.EditGroup(groupName, func(group *simulator.Group) { group.Applications = nil })
	}

	newFixture(t).runScenarios(
		changedValue, droppedKey, trigger, reverted,
		buildWindowScenario("a-rotation", formatSecretHCL(1, "-old"), formatSecretHCL(2, "-new"), secretKey, secretMarker+"-old", secretMarker+"-new"),
		scenario{groupName: "a-new-resource", seed: newSeedGroup(networkTimeoutKey, "200s"), steps: []scenarioStep{
			deferredCreation,
			updateWithRestartStep(buildSparkConfigHCL(oneKeyHCL, openWindow), networkTimeoutKey, "300s"),
			updateWithRestartStep(buildSparkConfigHCL(openWindow), networkTimeoutKey, "200s"),
		}},
		scenario{groupName: "a-busy-group", startsWithoutGroup: true, steps: []scenarioStep{createInstanceGroupStep(memory2gHCL, deferHCL), busy, idle}},
	)
}

func TestAccSecretIsNotStoredWhileItsChangeToAPlainValueIsDeferred(t *testing.T) {
	const plainHCL = `spark_conf = { ` + passwordKey + ` = "none" }`
	newFixture(t).runScenarios(scenario{groupName: "deferred", steps: []scenarioStep{
		createSparkConfigStep(fmt.Sprintf("secret_spark_conf_wo = { %s = %q }\nsecret_spark_conf_wo_version = 1", passwordKey, secretMarker)),
		buildDeferredStep(buildSparkConfigHCL(plainHCL, formatWindowHCL(6*time.Hour)), passwordKey, secretMarker),
		// The busy group fails the apply, which stores what the refresh has read.
		{
			beforeApply: func(f *fixture, groupName string) { f.SubmitApplication(groupName, "etl", 0) },
			hcl:         buildSparkConfigHCL(plainHCL, `when_busy = "fail"`), errorMessage: `"$group" failed … busy`,
			storedAttributes: []string{"spark_conf." + passwordKey, `"(a secret, not shown)"`},
		},
	}})
}

func TestAccDestroyOutsideTheWindowFailsAndKeepsTheState(t *testing.T) {
	closedWindow := formatWindowHCL(6 * time.Hour)
	rejected := scenarioStep{hcl: noResourceHCL, errorMessage: `"$group" failed … maintenance_window`, storedAttributes: []string{"id", `"$id"`}}
	newFixture(t).runScenarios(
		scenario{groupName: "removal", startsWithoutGroup: true, steps: []scenarioStep{createInstanceGroupStep(unprotectedHCL, closedWindow), rejected}},
		scenario{groupName: "unset", seed: newSeedGroup(memoryKey, "2g"), steps: []scenarioStep{
			{hcl: buildSparkConfigHCL(memory2gHCL, unsetOnDestroyHCL, closedWindow), plannedChange: expectCreate("restart"), warning: `Possible restart … "$group"`},
			rejected,
		}},
	)
}
