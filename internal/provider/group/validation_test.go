package group_test

import (
	"fmt"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func TestInvalidSettingsAreAllReportedOnTheirOwnAttributes(t *testing.T) {
	const settings = `"executor_memory": "8192", "shared_batch": {"max_jobs": 0, "context_pool_size": -1},
		"spark_conf": {"spark.executor.cores": "0.5", "spark.network.timeuot": "300s", "spark.ssl.keyPassword": "hunter2",
			"spark.driver.memory": "(unknown)", "my.own.key": "1", "SPARK_EGO_SLOTS_MAX": null},
		"desired_state": "running", "when_busy": "never", "idle_timeout": "10", "interruptible_applications": ["shared-[z-a]"]`
	for typeName, group := range map[string]string{sparkConfigType: `"instance_group": "a", `, instanceGroupType: `"name": "a", `} {
		newProtocolSession(t).validateResource(typeName, group+settings).assertErrors(
			`executor_memory: … "8192m"`, "shared_batch.max_jobs: ", "shared_batch.context_pool_size: ", "spark_conf[spark.executor.cores]: ",
			"spark_conf[spark.network.timeuot]: … spark.network.timeout", "spark_conf[spark.ssl.keyPassword]: … secret_spark_conf_wo",
			`desired_state: … "started"`, `when_busy: … must be "wait", "fail", "defer" or "interrupt"`, `idle_timeout: … "10m"`, "Invalid interruptible_applications",
		).assertWarnings("spark_conf[my.own.key]: ")
	}
}

func TestSettingsAreValidated(t *testing.T) {
	const version = `, "secret_spark_conf_wo_version": "1"`
	for name, c := range map[string]struct {
		members string
		errors  []string
	}{
		"one setting given both ways": {`"executor_memory": "2g", "spark_conf": {"spark.executor.memory": "2g"}`, []string{"executor_memory: … given twice"}},
		"null is no second way":       {`"executor_memory": "2g", "spark_conf": {"spark.executor.memory": null}`, nil},
		"unchecked keys pass":         {`"spark_conf": {"spark.network.timeuot": "x"}, "unchecked_keys": ["spark.network.timeuot"]`, nil},
		"an unknown may be that key":  {`"spark_conf": {"spark.network.timeuot": "x"}, "unchecked_keys": ["(unknown)"]`, nil},
		"a secret is never unchecked": {
			`"spark_conf": {"SPARK_EGO_PASSWD": "hunter2"}, "unchecked_keys": ["SPARK_EGO_PASSWD"]`, []string{"spark_conf[SPARK_EGO_PASSWD]: … secret_spark_conf_wo"},
		},
		"a password inside a value": {
			`"spark_conf": {"spark.myapp.url": "jdbc:postgresql://db/x?password=hunter2"}`, []string{"spark_conf[spark.myapp.url]: … secret_spark_conf_wo"},
		},
		"a mask as a value":         {`"spark_conf": {"spark.myapp.url": "********"}`, []string{"spark_conf[spark.myapp.url]: A mask"}},
		"secrets without a version": {`"secret_spark_conf_wo": {"SPARK_EGO_PASSWD": "hunter2"}`, []string{"Missing secret_spark_conf_wo_version"}},
		"a secret under any key":    {`"secret_spark_conf_wo": {"spark.myapp.mode": "hunter2", "additionalEnv_DB2_PW": "{aes}hunter2"}` + version, nil},
		"a secret port":             {`"secret_spark_conf_wo": {"SPARK_MASTER_PORT": "7100"}` + version, []string{"secret_spark_conf_wo: … cannot be a secret"}},
		"an empty secret":           {`"secret_spark_conf_wo": {"SPARK_EGO_PASSWD": " "}` + version, []string{"secret_spark_conf_wo: Empty secret"}},
		"a mask as a secret":        {`"secret_spark_conf_wo": {"SPARK_EGO_PASSWD": "****"}` + version, []string{"secret_spark_conf_wo: A mask"}},
		"a secret of two lines":     {`"secret_spark_conf_wo": {"SPARK_EGO_PASSWD": "hunter2\nx"}` + version, []string{"secret_spark_conf_wo: Line break"}},
		"no port at all":            {`"spark_conf": {"SPARK_MASTER_PORT": ""}`, []string{"spark_conf[SPARK_MASTER_PORT]: "}},
		"no time at all":            {`"timeouts": {"read": "0s", "update": "-5m"}`, []string{"timeouts.read: … positive duration", "timeouts.update: … positive duration"}},
		"another way to destroy":    {`"on_destroy": "delete"`, []string{`on_destroy: … "keep", "restore" or "unset"`}},
	} {
		t.Run(name, func(t *testing.T) {
			newProtocolSession(t).validateResource(sparkConfigType, `"instance_group": "a", `+c.members).assertErrors(c.errors...)
		})
	}
}

func TestRegistrationIsValidated(t *testing.T) {
	newProtocolSession(t).validateResource(instanceGroupType, `"name": "1st group", "spark_version": " ", "deploy_home": "/opt/..", "consumer_path": "Analytics",
		"parameters": {"execution_user": "a", "impersonate": "", "db_password": "hunter2"},
		"notebooks": [{"name": "Jupyter", "version": "5", "data_dir": "data"}], "extra_registration_json": "[\"hunter2\"]"`).assertErrors(
		"name: Invalid name", "spark_version: … empty", "deploy_home: … absolute path", "consumer_path: … slash",
		"parameters[execution_user]: … its own attribute", "parameters[impersonate]: Empty", "parameters[db_password]: Secret",
		"notebooks[0].data_dir: … absolute path", "extra_registration_json: … not a JSON object",
	)
}

func TestSharedBatchIsRejectedWhereSparkLacksIt(t *testing.T) {
	f := newFixture(t)
	for version, isRejected := range map[string]bool{"1.5.2": true, "3.0.0": true, "2.4.3": false, "3.0.1": false} {
		f.AddGroup(simulator.Group{Name: "on-" + version, SparkVersion: version})
		for typeName, group := range map[string]string{
			sparkConfigType:   fmt.Sprintf(`"instance_group": "on-%s"`, version),
			instanceGroupType: fmt.Sprintf(`"name": "new", "execution_user": "u", "deploy_home": "/new", "spark_version": %q`, version),
		} {
			for at, setting := range map[string]string{
				"shared_batch.max_jobs":                         `"shared_batch": {"max_jobs": 5}`,
				"shared_batch.cached_executor_idle_timeout":     `"shared_batch": {"cached_executor_idle_timeout": 2147483647}`,
				"spark_conf[SPARK_EGO_SHARED_CONTEXT_MAX_JOBS]": `"spark_conf": {"SPARK_EGO_SHARED_CONTEXT_MAX_JOBS": "5"}`,
			} {
				if planned := f.openSession(t).planCreation(typeName, group+", "+setting); isRejected {
					planned.assertErrors(at + ": … " + version)
				} else {
					planned.assertErrors()
				}
			}
		}
	}
	f.assertChecks(f.checkWrites())
}

func TestRulesUseTheLiveGroupAndReportOnlyNamedKeys(t *testing.T) {
	f := newFixture(t).addAnalyticsGroup()
	f.SetSetting("analytics", "spark.executor.extraJavaOptions", "-Xms2G")
	f.SetSetting("analytics", "spark.executor.cores", "0.5")
	f.openSession(t).planCreation(sparkConfigType, `"instance_group": "analytics", "executor_memory": "1g"`).assertErrors("executor_memory: … -Xms")
	f.openSession(t).planCreation(sparkConfigType, `"instance_group": "analytics", "executor_memory": "4g"`).assertErrors()
}

func TestDirectoryOrPortOfAnotherGroupIsRejectedAtPlan(t *testing.T) {
	formatGroupMembers := func(name, directory, port string) string {
		return fmt.Sprintf(`"name": %q, "spark_version": "2.4.3", "execution_user": "u", "deploy_home": %q, "spark_conf": {"SPARK_MASTER_PORT": %q}`,
			name, directory, port)
	}
	const (
		directoryInUse = "deploy_home: The deployment directory is already in use … "
		portInUse      = "spark_conf[SPARK_MASTER_PORT]: Port … is already in use … "
	)
	for variant, portOwner := range map[simulator.Variant]string{simulator.SettingsTopLevel: `"analytics"`, simulator.SettingsHidden: "another instance group"} {
		t.Run(string(variant), func(t *testing.T) {
			f := newFixture(t, variant).addAnalyticsGroup()
			f.SetSetting("analytics", "spark.master.rest.port", "7100")
			planGroup := func(members string) diagnosticsResult {
				return f.openSession(t).planCreation(instanceGroupType, members)
			}
			planGroup(formatGroupMembers("new", "/opt/spark/analytics/", "7100")).assertErrors(directoryInUse+`"analytics"`, portInUse+portOwner)
			planGroup(formatGroupMembers("new", "/opt/spark", "7870")).assertErrors(directoryInUse+`"analytics"`, portInUse+"EGO")
			planGroup(formatGroupMembers("new", "/opt/spark/analytics2", "7101")).assertErrors()

			one := f.openSession(t)
			one.planCreation(instanceGroupType, formatGroupMembers("first", "/opt/first", "7200")).assertErrors()
			one.planCreation(instanceGroupType, formatGroupMembers("second", "/opt/first/second", "7200")).assertErrors(directoryInUse+`"first"`, portInUse+`"first"`)

			f.AddGroup(simulator.Group{Name: "other"})
			if variant != simulator.SettingsHidden {
				f.openSession(t).planCreation(sparkConfigType, `"instance_group": "other", "spark_conf": {"SPARK_MASTER_PORT": "7100"}`).assertErrors(portInUse + portOwner)
			}
			f.assertChecks(f.checkWrites())
		})
	}
}

func TestNewGroupNeedsItsRegistrationFields(t *testing.T) {
	const advice = ` … import it instead … id = "new"`
	newFixture(t).openSession(t).planCreation(instanceGroupType, `"name": "new"`).assertErrors(
		"Missing spark_version"+advice, "Missing execution_user"+advice, "Missing deploy_home"+advice)
}
