package group_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/tfversion"

	"terraform-provider-spectrumconductor/internal/simulator"
)

// seededConfHCL describes a scenario's group as it is.
const seededConfHCL = `spark_conf = { JAVA_HOME = "/opt/java" }`

func newImportScenario(name, hcl string, seed simulator.Group) scenario {
	return scenario{groupName: name, seed: seed, steps: []scenarioStep{{hcl: hcl, groupState: seed.State, storedAttributes: []string{"id", `"$id"`, "owned_keys", "[]"}}}}
}

func TestAccImportOfAnUnchangedGroupPlansNothing(t *testing.T) {
	moved := "\nmoved {\n from = " + sparkConfigType + ".$group\n to = " + instanceGroupType + ".$group\n}\n"
	newFixture(t).runScenarios(
		newImportScenario("spark-config-by-name", buildSparkConfigHCL(seededConfHCL, memory2gHCL)+formatImportBlock(sparkConfigType, "$group"), newSeedGroup(memoryKey, "2048m")),
		scenario{groupName: "values-that-could-be-secret-are-omitted", seed: newSeedGroup(secretKey, secretMarker, passwordKey, secretMarker), steps: []scenarioStep{{
			hcl:     buildSparkConfigHCL(seededConfHCL) + formatImportBlock(sparkConfigType, "$group"),
			warning: `The import of instance group "$group" omits … ` + passwordKey + ", " + secretKey + " … public_keys",
		}}},
		scenario{groupName: "an-undocumented-parameter-is-omitted", seed: simulator.Group{Parameters: map[string]string{"db2_pw": secretMarker}}, steps: []scenarioStep{{
			hcl:     buildInstanceGroupHCL(seededConfHCL) + formatImportBlock(instanceGroupType, "$group"),
			warning: `The import of instance group "$group" omits … parameters.db2_pw`,
		}}},
		scenario{groupName: "mistakes-are-named", seed: newSeedGroup(memoryKey, "5.55g", "spark.executor.memroy", "4g"), steps: []scenarioStep{{
			hcl:     buildSparkConfigHCL(seededConfHCL) + formatImportBlock(sparkConfigType, "$group"),
			warning: `Instance group "$group" has settings to correct … spark.executor.memory … 5684m … spark.executor.memroy`,
		}}},
		newImportScenario("spark-config-by-uuid", buildSparkConfigHCL(seededConfHCL, stoppedHCL)+formatImportBlock(sparkConfigType, "$id"), stoppedSeed),
		scenario{groupName: "instance-group-by-uuid", steps: []scenarioStep{{
			hcl: buildInstanceGroupHCL(seededConfHCL) + formatImportBlock(instanceGroupType, " $id "), storedAttributes: []string{"name", `"$group"`, "deletion_protection", "true"},
		}}},
		scenario{groupName: "naming-two-keys-loses-none-of-the-others", seed: newSeedGroup(taskCPUsKey, "1", secretKey, secretMarker), steps: []scenarioStep{{
			hcl: buildMinimalGroupHCL(memory2gHCL, oneKeyHCL) + formatImportBlock(instanceGroupType, "$group"), plannedChange: expectUpdate("restart"), writes: restartWrites,
			warning: `Settings stay on instance group "$group" … ` + taskCPUsKey, groupSettings: []string{taskCPUsKey, "1", secretKey, secretMarker, memoryKey, "2g"},
			storedAttributes: []string{"spark_version", `"2.4.3"`, "resource_group", `"ComputeHosts"`},
		}}},
		scenario{groupName: "mixed-resource-groups-are-no-drift", seed: simulator.Group{Parameters: map[string]string{"executor_rg_param": "GPU"}}, steps: []scenarioStep{
			{hcl: buildMinimalGroupHCL(seededConfHCL) + formatImportBlock(instanceGroupType, "$group"), plannedChange: expectUpdate("none")},
			{storedAttributes: []string{"resource_group", "null"}},
		}},
		scenario{groupName: "moved-turns-a-spark-config-into-a-group", steps: []scenarioStep{
			{hcl: formatSparkConfig("$group", twoKeysHCL, `instance_group = "$id"`), plannedChange: expectCreate("restart"), writes: restartWrites, warning: restartWarning},
			{
				hcl:              buildInstanceGroupHCL(twoKeysHCL) + moved,
				storedAttributes: []string{"name", `"$group"`, "deploy_home", `"/opt/spark/$group"`, "deletion_protection", "true", "owned_keys", `["` + networkTimeoutKey + `","` + taskCPUsKey + `"]`},
			},
		}},
	)
}

func TestAccImportByIdentity(t *testing.T) {
	byIdentity := func(typeName string) string {
		return strings.Replace(formatImportBlock(typeName, "$id"), `id = "$id"`, `identity = { id = "$id" }`, 1)
	}
	f := newFixture(t)
	f.versionChecks = append(f.versionChecks, tfversion.SkipBelow(tfversion.Version1_12_0))
	f.runScenarios(
		newImportScenario("spark-config", buildSparkConfigHCL(seededConfHCL)+byIdentity(sparkConfigType), simulator.Group{}),
		newImportScenario("instance-group", buildMinimalGroupHCL(seededConfHCL)+byIdentity(instanceGroupType), simulator.Group{}),
	)
}

func TestAccFieldsThatAnImportCouldNotReadNeverReplace(t *testing.T) {
	const unreadWarning = unchangedRegistrationWarning + "recorded without being compared or applied: "
	newFixture(t, simulator.SettingsHidden).runScenarios(scenario{groupName: "hidden", steps: []scenarioStep{
		{
			hcl:           buildInstanceGroupHCL(unprotectedHCL, jupyterHCL, `monitoring_ttl = "7d"`) + formatImportBlock(instanceGroupType, "$group"),
			plannedChange: expectUpdate("none"), warning: unreadWarning + "monitoring_ttl, notebooks, … spark_version",
		},
		{hcl: buildMinimalGroupHCL(unprotectedHCL, `spark_version = "3.0.1"`, `resource_group = "GPU"`), plannedChange: expectUpdate("none"), warning: unreadWarning + " … spark_version"},
	}})
}
