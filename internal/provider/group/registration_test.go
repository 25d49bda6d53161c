package group_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	jupyterHCL                   = `notebooks = [{ name = "Jupyter", version = "5.4.0" }]`
	protectionError              = `Instance group "$group" is protected from deletion … `
	removalWarning               = `Removal of instance group "$group" … deployment directory`
	unchangedRegistrationWarning = `The registration of instance group "$group" does not change … `
)

// buildMinimalGroupHCL is an instance_group with no registration field but those given.
func buildMinimalGroupHCL(arguments ...string) string {
	return fmt.Sprintf("resource %q \"$group\" {\n name = \"$group\"\n%s\n}\n", instanceGroupType, strings.Join(arguments, "\n"))
}

func upgradeSparkInConsole(f *fixture, group string) {
	f.EditGroup(group, func(g *simulator.Group) { g.SparkVersion = "3.0.1" })
}

func expectDirectoryErased(expected bool) func(*testing.T, *fixture, simulator.Group) {
	return func(t *testing.T, f *fixture, _ simulator.Group) {
		directory := "/opt/spark/" + strings.Split(t.Name(), "/")[1]
		if slices.Contains(f.ListErasedDirectories(), directory) != expected {
			t.Errorf("removals erased %q; expected %s among them: %t", f.ListErasedDirectories(), directory, expected)
		}
	}
}

const (
	everyFieldHCL = `
		consumer_path  = "/Analytics"
		resource_group = "Batch"
		parameters     = { executor_rg_param = "GPU", impersonate = "etl" }
		monitoring_ttl = "14d"
		anaconda       = { instance_name = "conda", instance_id = "c-1", conda_environment = "py3" }
		notebooks = [
		  { name = "Jupyter", version = "5.4.0", conda_environment = "lab" },
		  { name = "JupyterLab", version = "1.0", deploy_dir = "" },
		  { name = "Zeppelin", version = "0.7", resource_group = "Web", consumer = "/Analytics/web", execution_user = "web",
		    deploy_dir = "/opt/z", data_dir = "/data/z", conda_environment = "r", anaconda_instance_id = "c-2" },
		]
		extra_registration_json = jsonencode({ dockerparameters = { image = "spark" }, dependentpkgs = [] })
		executor_memory         = "2g"
		spark_conf = {
		  SPARK_MASTER_PORT = 9001, SPARK_MASTER_WEBUI_PORT = 9002, "spark.master.rest.port" = 9003,
		  "spark.shuffle.service.port" = 9004, "spark.history.ui.port" = 9005, SPARK_EGO_LOGSERVICE_PORT = 9006
		}`
	everyFieldBody = `{
		"conductorinstancename": "every-field-is-sent", "sparkversion": "2.4.3", "consumerpath": "/Analytics", "monitoringttl": "14d",
		"parameters": {"execution_user": "egoadmin", "deploy_home": "/opt/spark/every-field-is-sent", "impersonate": "etl",
			"sparkms_batch_rg_param": "Batch", "sparkhs_rg_param": "Batch", "driver_rg_param": "Batch", "executor_rg_param": "GPU",
			"sparkms_notebook_rg_param": "Batch", "sparkms_notebook_consumer_param": "sparkapp",
			"driver_consumer_param": "sparkapp", "executor_consumer_param": "sparkapp"},
		"sparkparameters": {"spark.executor.memory": "2g", "SPARK_MASTER_PORT": "9001", "SPARK_MASTER_WEBUI_PORT": "9002",
			"spark.master.rest.port": "9003", "spark.shuffle.service.port": "9004", "spark.history.ui.port": "9005", "SPARK_EGO_LOGSERVICE_PORT": "9006"},
		"anacondalinkparameters": {"anacondainstancename": "conda", "anacondainstanceid": "c-1", "condaenvname": "py3"},
		"notebooks": [
			{"name": "Jupyter", "version": "5.4.0", "rg": "Batch", "consumer": "sparkapp", "executionuser": "egoadmin", "basedatadir": "",
			 "deploydir": "/opt/spark/every-field-is-sent/Jupyter-5.4.0", "anacondadetails": {"condaenvname": "lab", "anacondainstanceuuid": "c-1"}},
			{"name": "JupyterLab", "version": "1.0", "rg": "Batch", "consumer": "sparkapp", "executionuser": "egoadmin", "basedatadir": "", "deploydir": ""},
			{"name": "Zeppelin", "version": "0.7", "rg": "Web", "consumer": "/Analytics/web", "executionuser": "web", "basedatadir": "/data/z",
			 "deploydir": "/opt/z", "anacondadetails": {"condaenvname": "r", "anacondainstanceuuid": "c-2"}}],
		"dockerparameters": {"image": "spark"}, "dependentpkgs": []}`
)

func assertEveryFieldSent(t *testing.T, _ *fixture, group simulator.Group) {
	normalizeJSON := func(text string) string {
		var document any // a document of any shape
		if err := json.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		return string(mustSucceed(json.Marshal(document)))
	}
	if actual, expected := normalizeJSON(group.Registration), normalizeJSON(everyFieldBody); actual != expected {
		t.Errorf("the registration is\n%s, expected\n%s", actual, expected)
	}
}

func assertNoSharedPort(t *testing.T, f *fixture, _ simulator.Group) {
	owners := map[string]string{}
	for _, group := range f.ListGroups() {
		for _, key := range simulator.PortKeys {
			port := group.Saved[key]
			if port == "" || owners[port] != "" {
				t.Errorf("%s has %s = %q, which is empty or belongs to %q", group.Name, key, port, owners[port])
			}
			owners[port] = group.Name
		}
	}
}

func TestAccRegistrationIsSentOnceAndReplacedOnlyWhenItDiffers(t *testing.T) {
	buildSecondConfigBy := func(attribute string, arguments ...string) string {
		return formatSparkConfig("$group-tuning", append(arguments, "instance_group = "+instanceGroupType+".$group."+attribute)...)
	}
	buildSecondConfig := func(arguments ...string) string { return buildSecondConfigBy("id", arguments...) }
	replacement := slices.Concat(removalWrites, creationWrites)
	buildDependentScenario := func(attribute string) scenario {
		tuning := buildSecondConfigBy(attribute, oneKeyHCL, unsetOnDestroyHCL)
		return scenario{groupName: "a-spark-config-follows-its-replaced-group-by-" + attribute, startsWithoutGroup: true, steps: []scenarioStep{
			{hcl: buildInstanceGroupHCL(unprotectedHCL) + tuning, plannedChange: expectCreate("start"), writes: slices.Concat(creationWrites, restartWrites), warning: restartWarning},
			{
				hcl:           buildInstanceGroupHCL(unprotectedHCL, jupyterHCL) + tuning,
				plannedChange: expectReplace("start"), writes: slices.Concat(replacement, restartWrites), warning: removalWarning, groupSettings: []string{networkTimeoutKey, "300s"},
				extraCheck: func(_ *testing.T, f *fixture, _ simulator.Group) {
					f.assertChecks(f.checkNoWarningAbout("Moving this resource"))
				},
			},
		}}
	}
	newFixture(t, simulator.AddsConsumers).runScenarios(
		scenario{groupName: "every-field-is-sent", startsWithoutGroup: true, steps: []scenarioStep{
			{hcl: buildInstanceGroupHCL(everyFieldHCL), plannedChange: expectCreate("start"), writes: creationWrites, extraCheck: assertEveryFieldSent, storedAttributes: []string{"ports.log_service", "9006"}},
			{hcl: buildMinimalGroupHCL(`executor_memory = "2048m"`), plannedChange: expectUpdate("none"), warning: unchangedRegistrationWarning + "stay as they are: anaconda, … notebooks", groupSettings: []string{"SPARK_MASTER_PORT", "9001"}},
			{hcl: buildInstanceGroupHCL(everyFieldHCL), plannedChange: expectUpdate("none")},
		}},
		scenario{groupName: "another-spelling-replaces-nothing", startsWithoutGroup: true, steps: []scenarioStep{
			createInstanceGroupStep(unprotectedHCL, `extra_registration_json = "{\"a\": 1, \"b\": [2]}"`),
			{
				hcl: buildMinimalGroupHCL(unprotectedHCL, `deploy_home = "/opt/spark//$group/"`, `consumer_path = "/"`, `resource_group = "ComputeHosts"`, "notebooks = []",
					`parameters = { driver_consumer_param = "/$group-sparkapp" }`, `extra_registration_json = "{\"b\":[2],\r\n\"a\":1}"`),
				plannedChange: expectUpdate("none"), extraCheck: assertNoSharedPort,
			},
		}},
		scenario{groupName: "an-expanded-child-consumer-replaces-nothing", startsWithoutGroup: true, steps: []scenarioStep{
			createInstanceGroupStep(`consumer_path = "/U/$group"`, `parameters = { sparkms_batch_consumer_param = "/$group-Master" }`),
			{storedAttributes: []string{"parameters.sparkms_batch_consumer_param", `"/$group-Master"`}},
		}},
		scenario{groupName: "dropping-what-a-notebook-took-its-defaults-from-replaces-nothing", startsWithoutGroup: true, steps: []scenarioStep{
			createInstanceGroupStep(unprotectedHCL, jupyterHCL, `parameters = { driver_consumer_param = "drivers" }`),
			{hcl: buildInstanceGroupHCL(unprotectedHCL, jupyterHCL), plannedChange: expectUpdate("none"), warning: unchangedRegistrationWarning + "parameters.driver_consumer_param"},
		}},
		scenario{groupName: "a-new-name-may-take-over-the-directory", startsWithoutGroup: true, steps: []scenarioStep{
			createInstanceGroupStep(unprotectedHCL),
			{
				hcl:           strings.Replace(buildInstanceGroupHCL(unprotectedHCL), `name           = "$group"`, `name = "renamed"`, 1),
				plannedChange: expectReplace("start"), writes: removalWrites, warning: removalWarning, groupState: stateDeleted,
				extraCheck: func(_ *testing.T, f *fixture, _ simulator.Group) {
					f.assertChecks(f.checkGroupWrites("renamed", creationWrites...))
				},
			},
		}},
		buildDependentScenario("id"), buildDependentScenario("name"),
		scenario{groupName: "a-changed-field-replaces-an-unprotected-group", startsWithoutGroup: true, steps: []scenarioStep{
			createInstanceGroupStep(unprotectedHCL),
			{hcl: buildInstanceGroupHCL(unprotectedHCL, jupyterHCL), plannedChange: expectReplace("start"), writes: replacement, warning: removalWarning + " … changing notebooks requires replacing", extraCheck: expectDirectoryErased(true)},
			{hcl: buildInstanceGroupHCL(unprotectedHCL, jupyterHCL, `resource_group = "GPU"`), plannedChange: expectReplace("start"), writes: replacement, warning: removalWarning + " … executor_rg_param"},
		}},
		scenario{groupName: "an-upgrade-in-the-console-is-followed", startsWithoutGroup: true, steps: []scenarioStep{
			createInstanceGroupStep(unprotectedHCL),
			{beforeApply: upgradeSparkInConsole, hcl: buildMinimalGroupHCL(unprotectedHCL, `spark_version = "3.0.1"`), storedAttributes: []string{"spark_version", `"3.0.1"`}},
		}},
		scenario{groupName: "a-stopped-group-is-never-started", startsWithoutGroup: true, steps: []scenarioStep{
			{hcl: buildInstanceGroupHCL(unprotectedHCL, stoppedHCL), plannedChange: expectCreate("deploy"), writes: creationWrites[:2], groupState: simulator.StateReady, storedAttributes: []string{"master_url", "null"}},
			{hcl: noResourceHCL, plannedChange: expectedDestroy, writes: removalWrites[1:], warning: removalWarning, groupState: stateDeleted, extraCheck: expectDirectoryErased(true)},
		}},
		scenario{groupName: "a-changed-port-moves-the-urls", startsWithoutGroup: true, steps: []scenarioStep{
			createInstanceGroupStep(`spark_conf = { SPARK_MASTER_PORT = 9099 }`),
			{
				hcl: buildInstanceGroupHCL(`spark_conf = { SPARK_MASTER_PORT = 9100 }`), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning,
				storedAttributes: []string{"ports.master", "9100", "master_url", `"spark://master.example.com:9100"`},
			},
			{hcl: buildInstanceGroupHCL(), plannedChange: expectUpdate("none"), warning: `Settings stay on instance group "$group" … SPARK_MASTER_PORT`, groupSettings: []string{"SPARK_MASTER_PORT", "9100"}},
		}},
		scenario{groupName: "a-deleted-group-is-recreated", startsWithoutGroup: true, steps: []scenarioStep{
			createInstanceGroupStep(),
			{beforeApply: deleteInConsole, plannedChange: expectCreate("start"), writes: creationWrites, warning: "was not found"},
		}},
		scenario{groupName: "a-spark-config-refers-to-it-by-id", startsWithoutGroup: true, steps: []scenarioStep{
			{hcl: buildInstanceGroupHCL(memory2gHCL) + buildSecondConfig(oneKeyHCL), plannedChange: expectCreate("start"), writes: slices.Concat(creationWrites, restartWrites), warning: restartWarning, groupSettings: []string{memoryKey, "2g", networkTimeoutKey, "300s"}},
			{hcl: buildInstanceGroupHCL(memory3gHCL) + buildSecondConfig(oneKeyHCL), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning, groupSettings: []string{memoryKey, "3g", networkTimeoutKey, "300s"}},
			{hcl: buildInstanceGroupHCL(memory3gHCL) + buildSecondConfig(twoKeysHCL), writes: restartWrites, warning: restartWarning, groupSettings: []string{memoryKey, "3g", taskCPUsKey, "1"}},
		}},
	)
}

func TestAccProtectedGroupIsNeitherReplacedNorStopped(t *testing.T) {
	buildRejectedScenario := func(name string, second scenarioStep, why string) scenario {
		second.errorMessage = protectionError + why + " … deletion_protection = false on its own"
		return scenario{groupName: name, startsWithoutGroup: true, steps: []scenarioStep{createInstanceGroupStep(), second}}
	}
	newFixture(t).runScenarios(
		scenario{groupName: "protection-applies-in-the-change-that-adds-it", startsWithoutGroup: true, steps: []scenarioStep{
			createInstanceGroupStep(unprotectedHCL),
			{hcl: buildInstanceGroupHCL(jupyterHCL), errorMessage: protectionError + "changing notebooks"},
		}},
		buildRejectedScenario("an-upgrade-points-to-the-console", scenarioStep{hcl: buildMinimalGroupHCL(`spark_version = "3.0.1"`)}, "An upgrade in the console keeps the group's data"),
		buildRejectedScenario("a-console-upgrade-is-not-undone", scenarioStep{beforeApply: upgradeSparkInConsole}, "set the new spark_version"),
		buildRejectedScenario("disabling-the-protection-takes-its-own-apply", scenarioStep{hcl: buildInstanceGroupHCL(unprotectedHCL, jupyterHCL)}, "changing notebooks requires replacing"),
		buildRejectedScenario("a-new-name", scenarioStep{hcl: strings.Replace(buildMinimalGroupHCL(), `name = "$group"`, `name = "other"`, 1)}, "changing name requires replacing"),
	)
}
