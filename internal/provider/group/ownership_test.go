package group_test

import (
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	taskCPUsKey       = "spark.task.cpus"
	maxJobsKey        = "SPARK_EGO_SHARED_CONTEXT_MAX_JOBS"
	twoKeysHCL        = `spark_conf = { "spark.network.timeout" = "300s", "spark.task.cpus" = "1" }`
	oneKeyHCL         = `spark_conf = { "spark.network.timeout" = "300s" }`
	memory2gHCL       = `executor_memory = "2g"`
	memory3gHCL       = `executor_memory = "3g"`
	unsetOnDestroyHCL = `on_destroy = "unset"`
	replacingHCL      = `lifecycle { replace_triggered_by = [terraform_data.$group] }`
)

var droppedKeyScenario = scenario{groupName: "a-key-deleted-from-the-configuration-leaves-the-group", steps: []scenarioStep{
	createSparkConfigStep(twoKeysHCL),
	{
		hcl: buildSparkConfigHCL(oneKeyHCL), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning + ` … spark.task.cpus: "1" -> (unset)`,
		groupSettings: []string{taskCPUsKey, "", networkTimeoutKey, "300s"}, storedAttributes: []string{"owned_keys", `["spark.network.timeout"]`},
	},
}}

func TestAccOnlyNamedKeysAreOwned(t *testing.T) {
	const (
		hadoopKey     = "spark.hadoop.fs.s3a.bucket.my-bucket_1.endpoint"
		options       = "spark.executor.extraJavaOptions"
		secretOptions = "-Djavax.net.ssl.trustStorePassword=" + secretMarker
		ignoring      = `spark_conf = { "` + options + `" = "-Da=b" }
			lifecycle { ignore_changes = [spark_conf] }`
	)
	const delimiterKey = "spark.hadoop.textinputformat.record.delimiter"
	restoringHCL := buildSparkConfigHCL(oneKeyHCL, `on_destroy = "restore"`, replacingHCL)
	newFixture(t, simulator.AddsDefaults).runScenarios(
		droppedKeyScenario,
		scenario{groupName: "keys-that-the-server-or-the-console-adds-are-no-diff", steps: []scenarioStep{
			createSparkConfigStep(oneKeyHCL),
			{
				beforeApply: setInConsole("SPARK_LOCAL_DIRS", "/scratch"), groupSettings: []string{"SPARK_EGO_EXECUTOR_IDLE_TIMEOUT", "60"},
				storedAttributes: []string{"effective_spark_conf.SPARK_LOCAL_DIRS", `"/scratch"`},
			},
		}},
		scenario{groupName: "an-unrelated-edit-keeps-variables-from-the-console", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL),
			{
				beforeApply: setInConsole("additionalEnv_TZ", "UTC"), hcl: buildSparkConfigHCL(memory3gHCL), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning,
				groupSettings: []string{"additionalEnv_TZ", "UTC", memoryKey, "3g"},
			},
		}},
		scenario{groupName: "a-dropped-key-falls-back-to-the-servers-default", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL),
			{hcl: buildSparkConfigHCL(), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning, groupSettings: []string{memoryKey, "1g"}, storedAttributes: []string{"owned_keys", "[]"}},
		}},
		scenario{groupName: "an-empty-map-is-a-missing-one", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL),
			{hcl: buildSparkConfigHCL(memory2gHCL, "spark_conf = {}", "shared_batch = {}", "restart_triggers = {}"), plannedChange: expectUpdate("none")},
			{hcl: buildSparkConfigHCL(memory2gHCL), plannedChange: expectUpdate("none")},
		}},
		scenario{groupName: "an-empty-value-unsets-and-null-omits", seed: newSeedGroup(taskCPUsKey, "1", networkTimeoutKey, "200s"), steps: []scenarioStep{
			{
				hcl: buildSparkConfigHCL(`spark_conf = { "spark.task.cpus" = "", "spark.network.timeout" = null }`), plannedChange: expectCreate("restart"), writes: restartWrites, warning: restartWarning,
				groupSettings: []string{taskCPUsKey, "", networkTimeoutKey, "200s"}, storedAttributes: []string{"owned_keys", `["spark.task.cpus"]`},
			},
			{beforeApply: setInConsole(networkTimeoutKey, "400s")},
			{beforeApply: setInConsole(taskCPUsKey, "1"), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning, groupSettings: []string{taskCPUsKey, "", networkTimeoutKey, "400s"}},
		}},
		scenario{groupName: "a-key-moves-between-attributes-without-a-write", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL, `shared_batch = { max_jobs = 7 }`),
			{hcl: buildSparkConfigHCL(`spark_conf = { "spark.executor.memory" = "2048m", SPARK_EGO_SHARED_CONTEXT_MAX_JOBS = 7 }`), plannedChange: expectUpdate("none"), groupSettings: []string{memoryKey, "2g"}},
		}},
		scenario{groupName: "dropping-a-key-that-the-console-removed-writes-nothing", steps: []scenarioStep{
			createSparkConfigStep(twoKeysHCL),
			{beforeApply: setInConsole(taskCPUsKey, ""), hcl: buildSparkConfigHCL(oneKeyHCL), plannedChange: expectUpdate("none"), storedAttributes: []string{"owned_keys", `["spark.network.timeout"]`}},
		}},
		scenario{groupName: "an-imported-key-keeps-its-value-when-dropped", seed: newSeedGroup(taskCPUsKey, "1", networkTimeoutKey, "300s", "spark.locality.wait", "1s"), steps: []scenarioStep{
			{
				hcl: buildSparkConfigHCL(twoKeysHCL) + formatImportBlock(sparkConfigType, "$group"), plannedChange: expectUpdate("none"),
				warning: `Settings stay on instance group "$group" … JAVA_HOME, … spark.locality.wait`,
			},
			{hcl: buildSparkConfigHCL(oneKeyHCL), plannedChange: expectUpdate("none"), groupSettings: []string{taskCPUsKey, "1", "spark.locality.wait", "1s"}},
		}},
		scenario{groupName: "settings-that-the-group-already-has-cause-no-restart", seed: newSeedGroup(memoryKey, "2048m"), steps: []scenarioStep{
			{hcl: buildSparkConfigHCL(memory2gHCL), plannedChange: expectCreate("restart"), warning: `Possible restart of instance group "$group" … writes nothing`},
		}},
		scenario{groupName: "hadoop-keys-take-hyphens-and-underscores", steps: []scenarioStep{
			createSparkConfigStep(`spark_conf = { "` + hadoopKey + `" = "s3.example.com" }`),
			{groupSettings: []string{hadoopKey, "s3.example.com"}},
		}},
		scenario{groupName: "the-servers-spelling-is-no-drift", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL, oneKeyHCL),
			{
				beforeApply: func(f *fixture, group string) {
					f.SetSetting(group, memoryKey, "2048M")
					f.SetSetting(group, networkTimeoutKey, "5min")
				},
				storedAttributes: []string{"executor_memory", `"2g"`, "spark_conf." + networkTimeoutKey, `"300s"`},
			},
		}},
		scenario{groupName: "values-are-sent-in-a-form-that-works", steps: []scenarioStep{
			createSparkConfigStep(`spark_conf = { "spark.driver.memory" = " 4gb ", "spark.driver.extraJavaOptions" = "-Da=b\n" }`),
			{groupSettings: []string{"spark.driver.memory", "4g"}},
		}},
		scenario{groupName: "a-console-value-that-is-no-number-is-repaired", steps: []scenarioStep{
			createSparkConfigStep(`shared_batch = { max_jobs = 7 }`),
			{beforeApply: setInConsole(maxJobsKey, "many"), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning + " … " + maxJobsKey, groupSettings: []string{maxJobsKey, "7"}},
		}},
		scenario{groupName: "an-ignored-key-keeps-the-secret-that-the-console-put-in-it", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL, ignoring),
			{
				beforeApply: setInConsole(options, secretOptions), hcl: buildSparkConfigHCL(memory3gHCL, ignoring), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning,
				groupSettings: []string{options, secretOptions, memoryKey, "3g"},
			},
		}},
		scenario{groupName: "a-dropped-key-gets-its-original-value", seed: newSeedGroup(memoryKey, "1500m", "additionalEnv_TZ", "UTC"), steps: []scenarioStep{
			{
				hcl: buildSparkConfigHCL(memory2gHCL, `spark_conf = { additionalEnv_TZ = "CET" }`), plannedChange: expectCreate("restart"), writes: restartWrites,
				warning: restartWarning + ` … additionalEnv_TZ: (not shown) -> (not shown) … spark.executor.memory: "1500m" -> "2g"`,
			},
			{
				hcl: buildSparkConfigHCL(memory3gHCL), plannedChange: expectUpdate("restart"), writes: restartWrites,
				warning: restartWarning + ` … additionalEnv_TZ: (not shown) -> "UTC" (restored)`, groupSettings: []string{"additionalEnv_TZ", "UTC"},
			},
			{
				hcl: buildSparkConfigHCL(), plannedChange: expectUpdate("restart"), writes: restartWrites,
				warning: restartWarning + ` … "3g" -> "1500m" (restored)`, groupSettings: []string{memoryKey, "1500m"},
			},
		}},
		scenario{groupName: "a-dropped-secret-with-an-earlier-value-stays", seed: newSeedGroup(secretKey, secretMarker+"-old"), steps: []scenarioStep{
			createSparkConfigStep(formatSecretHCL(1, "-new")),
			{
				hcl: buildSparkConfigHCL(), plannedChange: expectUpdate("none"), groupSettings: []string{secretKey, secretMarker + "-new"},
				warning: `Settings stay on instance group "$group" … secret or unreadable … ` + secretKey,
			},
		}},
		scenario{groupName: "original-values-survive-a-replacement-and-return-on-destroy", seed: newSeedGroup(networkTimeoutKey, "200s"), steps: []scenarioStep{
			{hcl: restoringHCL + formatUnknownSource("1"), plannedChange: expectCreate("restart"), writes: restartWrites, warning: restartWarning},
			{hcl: restoringHCL + formatUnknownSource("2"), plannedChange: expectReplace("restart"), warning: `Possible restart of instance group "$group"`},
			{hcl: noResourceHCL, plannedChange: expectedDestroy, writes: restartWrites, warning: restartWarning, groupSettings: []string{networkTimeoutKey, "200s"}},
		}},
		scenario{groupName: "a-replacement-restores-a-dropped-key", seed: newSeedGroup(networkTimeoutKey, "200s"), steps: []scenarioStep{
			{hcl: buildSparkConfigHCL(memory2gHCL, oneKeyHCL, replacingHCL) + formatUnknownSource("1"), plannedChange: expectCreate("restart"), writes: restartWrites, warning: restartWarning},
			{
				hcl: buildSparkConfigHCL(memory2gHCL, replacingHCL) + formatUnknownSource("2"), plannedChange: expectReplace("restart"), writes: restartWrites,
				warning: restartWarning + " … (restored)", groupSettings: []string{networkTimeoutKey, "200s"},
			},
		}},
		scenario{groupName: "a-line-break-is-a-value", steps: []scenarioStep{
			createSparkConfigStep(`spark_conf = { "` + delimiterKey + `" = "\n\n" }`),
			{groupSettings: []string{delimiterKey, "\n\n"}},
		}},
		scenario{groupName: "a-replacement-unsets-nothing", steps: []scenarioStep{
			createSparkConfigStep(oneKeyHCL, unsetOnDestroyHCL),
			{
				hcl: buildSparkConfigHCL(oneKeyHCL, unsetOnDestroyHCL, replacingHCL) + formatUnknownSource("1"),
			},
			{
				hcl:           buildSparkConfigHCL(oneKeyHCL, unsetOnDestroyHCL, replacingHCL) + formatUnknownSource("2"),
				plannedChange: expectReplace("restart"), warning: `Possible restart of instance group "$group" … writes nothing`, groupSettings: []string{networkTimeoutKey, "300s"},
			},
		}},
		scenario{groupName: "destroy-with-unset-removes-only-the-owned-keys", seed: newSeedGroup(taskCPUsKey, "1"), steps: []scenarioStep{
			createSparkConfigStep(oneKeyHCL, unsetOnDestroyHCL),
			{hcl: noResourceHCL, plannedChange: expectedDestroy, writes: restartWrites, warning: restartWarning + " … spark.network.timeout", groupSettings: []string{networkTimeoutKey, "", taskCPUsKey, "1"}},
		}},
		scenario{groupName: "destroy-with-unset-starts-no-stopped-group", steps: []scenarioStep{
			createSparkConfigStep(oneKeyHCL, unsetOnDestroyHCL, unchangedHCL),
			{beforeApply: setStateInConsole(simulator.StateReady), groupState: simulator.StateReady},
			{hcl: noResourceHCL, plannedChange: expectedDestroy, writes: saveStoppedWrites, groupState: simulator.StateReady, groupSettings: []string{networkTimeoutKey, ""}},
		}},
	)
}

func TestAccDroppedKeyIsBlankedWhereTheServerKeepsOmittedKeys(t *testing.T) {
	s := droppedKeyScenario
	s.steps = []scenarioStep{s.steps[0], s.steps[1]}
	s.steps[1].writes = []simulator.Op{simulator.OpStop, simulator.OpSave, simulator.OpSave, simulator.OpDeploy, simulator.OpStart}
	newFixture(t, simulator.OmittedKept).runScenarios(s)
}

func TestAccSwitchingGroupsFollowsOnDestroy(t *testing.T) {
	f := newFixture(t)
	buildSwitchScenario := func(name, onDestroy string, step scenarioStep) scenario {
		nextName := name + "-next"
		nextID := f.AddGroup(simulator.Group{Name: nextName})
		step.hcl = formatSparkConfig("$group", oneKeyHCL, onDestroy, `instance_group = "$group-next"`)
		step.plannedChange = expectUpdate("restart")
		step.storedAttributes = []string{"id", `"` + nextID + `"`}
		step.extraCheck = func(*testing.T, *fixture, simulator.Group) {
			f.assertChecks(
				f.checkGroupWrites(nextName, restartWrites...),
				f.checkGroupSettings(nextName, simulator.StateStarted, networkTimeoutKey, "300s"),
				f.checkWarning(`Restart of instance group "`+nextName+`"`),
			)
		}
		return scenario{groupName: name, steps: []scenarioStep{createSparkConfigStep(oneKeyHCL, onDestroy), step}}
	}
	f.runScenarios(
		buildSwitchScenario("keep", "", scenarioStep{warning: `Settings stay on instance group "$group"`, groupSettings: []string{networkTimeoutKey, "300s"}}),
		buildSwitchScenario("unset", unsetOnDestroyHCL, updateWithRestartStep("", networkTimeoutKey, "")),
	)
}
