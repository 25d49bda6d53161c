package group_test

import (
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"terraform-provider-spectrumconductor/internal/simulator"
)

type expectedChange struct {
	action  plancheck.ResourceActionType
	rollout string
}

func expectCreate(rollout string) expectedChange {
	return expectedChange{plancheck.ResourceActionCreate, rollout}
}

func expectUpdate(rollout string) expectedChange {
	return expectedChange{plancheck.ResourceActionUpdate, rollout}
}

func expectReplace(rollout string) expectedChange {
	return expectedChange{plancheck.ResourceActionReplace, rollout}
}

var expectedDestroy = expectedChange{action: plancheck.ResourceActionDestroy}

const (
	noResourceHCL = "# no resource"
	// stateDeleted is the groupState of a group that does not exist.
	stateDeleted = "deleted"

	restartWarning     = `Restart of instance group "$group" … cached RDDs`
	busyRestartWarning = `Restart of busy instance group "$group" … cached RDDs`
)

// buildSparkConfigHCL returns the spark_config of a scenario's group.
func buildSparkConfigHCL(arguments ...string) string {
	return formatSparkConfig("$group", append(arguments, `instance_group = "$group"`)...)
}

// buildInstanceGroupHCL returns the instance_group of a scenario's group.
func buildInstanceGroupHCL(arguments ...string) string {
	return formatInstanceGroup("$group", "$group", arguments...)
}

func formatImportBlock(typeName, id string) string {
	return fmt.Sprintf("\nimport {\n to = %s.$group\n id = %q\n}\n", typeName, id)
}

// createSparkConfigStep creates a spark_config, which restarts its group.
func createSparkConfigStep(arguments ...string) scenarioStep {
	return scenarioStep{
		hcl:           buildSparkConfigHCL(arguments...),
		plannedChange: expectCreate("restart"),
		writes:        restartWrites,
		warning:       restartWarning,
	}
}

func createInstanceGroupStep(arguments ...string) scenarioStep {
	return scenarioStep{
		hcl:           buildInstanceGroupHCL(arguments...),
		plannedChange: expectCreate("start"),
		writes:        creationWrites,
	}
}

// updateWithRestartStep applies hcl with one restart, after which the group has groupSettings.
func updateWithRestartStep(hcl string, groupSettings ...string) scenarioStep {
	return scenarioStep{
		hcl:           hcl,
		plannedChange: expectUpdate("restart"),
		writes:        restartWrites,
		warning:       restartWarning,
		groupSettings: groupSettings,
	}
}

func setInConsole(key, value string) func(*fixture, string) {
	return func(f *fixture, groupName string) { f.SetSetting(groupName, key, value) }
}

func setStateInConsole(state string) func(*fixture, string) {
	return func(f *fixture, groupName string) { f.SetState(groupName, state) }
}

func deleteInConsole(f *fixture, groupName string) { f.DeleteGroup(groupName) }

func newSeedGroup(keysAndValues ...string) simulator.Group {
	group := simulator.Group{Saved: map[string]string{}}
	for pair := range slices.Chunk(keysAndValues, 2) {
		group.Saved[pair[0]] = pair[1]
	}
	return group
}
