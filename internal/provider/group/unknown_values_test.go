package group_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"terraform-provider-spectrumconductor/internal/simulator"
)

// unknownReference is not known until apply in each step where the value given to it changes.
const unknownReference = "terraform_data.$group.output"

func formatUnknownSource(value string) string {
	return fmt.Sprintf("\nresource \"terraform_data\" \"$group\" {\n input = %s\n}\n", value)
}

func TestAccUnknownValuesWarnAtPlanAndResolveAtApply(t *testing.T) {
	const possibleRestartWarning = `Possible restart of instance group "$group" … not known until apply`
	// Each argument is new, then changes, then becomes unknown with an unchanged value.
	buildUnknownValueScenario := func(name, argument, first, second, same string, groupSettings ...string) scenario {
		return scenario{groupName: name, steps: []scenarioStep{
			{hcl: buildSparkConfigHCL(argument) + formatUnknownSource(first), plannedChange: expectCreate("restart"), writes: restartWrites, warning: possibleRestartWarning},
			{hcl: buildSparkConfigHCL(argument) + formatUnknownSource(second), plannedChange: expectUpdate(unknownValue), writes: restartWrites, warning: possibleRestartWarning, groupSettings: groupSettings},
			{hcl: buildSparkConfigHCL(argument) + formatUnknownSource(same), plannedChange: expectUpdate(unknownValue), warning: possibleRestartWarning, groupSettings: groupSettings},
		}}
	}
	trigger := buildUnknownValueScenario("a-trigger", `restart_triggers = { a = `+unknownReference+`[0] }`+"\n"+memory2gHCL, "[1]", "[2]", "[2, 0]")
	trigger.steps[0].warning, trigger.steps[1].writes = restartWarning, restartWithoutSaveWrites
	newFixture(t).runScenarios(
		buildUnknownValueScenario("one-attribute", "executor_memory = "+unknownReference, `"2g"`, `"3g"`, `"3072m"`, memoryKey, "3g"),
		buildUnknownValueScenario("one-element", `spark_conf = { "spark.network.timeout" = `+unknownReference+` }`, `"200s"`, `"300s"`, `"5min"`, networkTimeoutKey, "300s"),
		buildUnknownValueScenario("a-whole-map", "spark_conf = "+unknownReference, `{ "spark.task.cpus" = 1 }`, `{ "spark.network.timeout" = "300s" }`,
			`{ "spark.network.timeout" = "5min" }`, taskCPUsKey, "", networkTimeoutKey, "300s"),
		buildUnknownValueScenario("a-whole-object", "shared_batch = "+unknownReference, "{ max_jobs = 5 }", "{ max_jobs = 6 }", `{ max_jobs = "6" }`, "SPARK_EGO_SHARED_CONTEXT_MAX_JOBS", "6"),
		buildUnknownValueScenario("a-secret-and-its-version", `secret_spark_conf_wo = { SPARK_EGO_PASSWD = "`+secretMarker+`-${`+unknownReference+`}" }`+"\nsecret_spark_conf_wo_version = "+unknownReference,
			"1", "2", `"2"`, "SPARK_EGO_PASSWD", secretMarker+"-2"),
		trigger,
		scenario{groupName: "the-desired-state", steps: []scenarioStep{
			{hcl: buildSparkConfigHCL(memory2gHCL, "desired_state = "+unknownReference) + formatUnknownSource(`"started"`), plannedChange: expectCreate(unknownValue), writes: restartWrites, warning: possibleRestartWarning},
			{hcl: buildSparkConfigHCL(memory2gHCL, "desired_state = "+unknownReference) + formatUnknownSource(`"stopped"`), plannedChange: expectUpdate(unknownValue), writes: restartWrites[:1], warning: possibleRestartWarning, groupState: simulator.StateReady},
		}},
		scenario{groupName: "a-policy-restarts-nothing", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL),
			{hcl: buildSparkConfigHCL(memory2gHCL, "when_busy = "+unknownReference) + formatUnknownSource(`"wait"`), plannedChange: expectUpdate("none")},
		}},
		scenario{groupName: "the-groups-id", steps: []scenarioStep{{
			hcl: formatSparkConfig("$group", memory2gHCL, "instance_group = "+unknownReference) + formatUnknownSource(`"$id"`), plannedChange: expectCreate("restart"), writes: restartWrites,
			warning: `Restart of instance group "(known after apply)" … cannot be listed until apply`, groupSettings: []string{memoryKey, "2g"},
		}}},
		scenario{groupName: "an-id-that-resolves-to-the-same-restarts-nothing", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL, unsetOnDestroyHCL),
			{hcl: formatSparkConfig("$group", memory2gHCL, unsetOnDestroyHCL, "instance_group = "+unknownReference) + formatUnknownSource(`"$id"`), plannedChange: expectUpdate(unknownValue), warning: possibleRestartWarning},
		}},
		scenario{groupName: "an-id-that-resolves-to-the-same-keeps-the-owned-keys", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL, oneKeyHCL),
			{
				hcl:           formatSparkConfig("$group", memory2gHCL, "instance_group = "+unknownReference) + formatUnknownSource(`"$id"`),
				plannedChange: expectUpdate(unknownValue), writes: restartWrites, warning: possibleRestartWarning, groupSettings: []string{networkTimeoutKey, ""},
			},
		}},
		scenario{groupName: "a-respelled-key-beside-an-unchanged-unknown-value", steps: []scenarioStep{
			createSparkConfigStep(twoKeysHCL),
			{
				hcl:           buildSparkConfigHCL(`spark_conf = { "spark.network.timeout" = "5min", "spark.task.cpus" = `+unknownReference+` }`) + formatUnknownSource(`"1"`),
				plannedChange: expectUpdate(unknownValue), warning: possibleRestartWarning,
			},
		}},
		scenario{groupName: "an-element-that-resolves-to-null", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL),
			{
				hcl:           buildSparkConfigHCL(memory3gHCL, `spark_conf = { "spark.task.cpus" = `+unknownReference+`[0] }`) + formatUnknownSource("[null]"),
				plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning, storedAttributes: []string{"owned_keys", `["` + memoryKey + `"]`},
			},
		}},
		scenario{groupName: "a-registration-field-of-a-protected-group", startsWithoutGroup: true, steps: []scenarioStep{
			{hcl: buildInstanceGroupHCL("monitoring_ttl = "+unknownReference, "spark_conf = { SPARK_MASTER_PORT = 7300 + length("+unknownReference+") }") + formatUnknownSource(`"7d"`), plannedChange: expectCreate("start"), writes: creationWrites},
			{
				hcl:           buildInstanceGroupHCL("monitoring_ttl = lower("+unknownReference+")", "spark_conf = { SPARK_MASTER_PORT = 7300 + length("+unknownReference+") }") + formatUnknownSource(`"7D"`),
				plannedChange: expectUpdate(unknownValue), warning: possibleRestartWarning, storedAttributes: []string{"ports.master", "7302"},
			},
		}},
		scenario{groupName: "a-bad-value-fails-before-any-write", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL), {}, {},
			{hcl: buildSparkConfigHCL("executor_memory = "+unknownReference) + formatUnknownSource(`"8192"`), errorMessage: "8192m", groupSettings: []string{memoryKey, "2g"}},
		}},
	)
}

func TestAccUnknownEndpointPlansWithoutTheServer(t *testing.T) {
	f := newFixture(t).addAnalyticsGroup()
	config := f.buildConfig(formatSparkConfig("this", memory2gHCL, `instance_group = "analytics"`), formatInstanceGroup("this", "fresh"))
	config = strings.Replace(config, `"`+f.url+`"`, "terraform_data.cluster.output", 1) + fmt.Sprintf("\nresource \"terraform_data\" \"cluster\" { input = %q }", f.url)
	f.runSteps(resource.TestStep{
		Config: config, ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: append(expectPlannedAction(sparkConfigAddress, plancheck.ResourceActionCreate, "restart").PreApply, afterPlanHook(func() {
			f.assertChecks(f.checkWarning(`Restart of instance group "analytics"`))
			if len(f.ListCalls()) > 0 {
				t.Errorf("the plan made the requests %v", f.ListCalls())
			}
		}))},
		Check: combineChecks(f.checkGroupWrites("analytics", restartWrites...), f.checkGroupWrites("fresh", creationWrites...), f.checkGroupSettings("analytics", simulator.StateStarted, memoryKey, "2g")),
	})
}
