package group_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

// The fixture searches the state and the diagnostics of every step for secrets.

const (
	secretKey         = "spark.authenticate.secret"
	allowBlindSaveHCL = "allow_blind_save = true"
)

func formatSecretHCL(version int, suffix string) string {
	return fmt.Sprintf("secret_spark_conf_wo = { %q = %q }\nsecret_spark_conf_wo_version = %d", secretKey, secretMarker+suffix, version)
}

var secretScenarios = []scenario{
	{groupName: "a-secret-is-rotated-by-its-version-alone", steps: []scenarioStep{
		createSparkConfigStep(formatSecretHCL(1, "-old")),
		{hcl: buildSparkConfigHCL(formatSecretHCL(1, "-new")), groupSettings: []string{secretKey, secretMarker + "-old"}, storedAttributes: []string{"owned_keys", `["` + secretKey + `"]`}},
		{hcl: buildSparkConfigHCL(formatSecretHCL(2, "-new")), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning + " … " + secretKey, groupSettings: []string{secretKey, secretMarker + "-new"}},
	}},
	{groupName: "a-dropped-secret-leaves-the-group", steps: []scenarioStep{
		createSparkConfigStep(formatSecretHCL(1, "")),
		{hcl: buildSparkConfigHCL(), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning + " … " + secretKey, groupSettings: []string{secretKey, ""}, storedAttributes: []string{"owned_keys", "[]"}},
	}},
	{groupName: "a-secret-missing-from-the-group-is-sent-again", steps: []scenarioStep{
		createSparkConfigStep(formatSecretHCL(1, "")),
		{beforeApply: setInConsole(secretKey, ""), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning + " … " + secretKey, groupSettings: []string{secretKey, secretMarker}},
	}},
	{groupName: "a-secret-survives-other-changes", steps: []scenarioStep{
		createSparkConfigStep(formatSecretHCL(1, `-x`), memory2gHCL),
		{hcl: buildSparkConfigHCL(formatSecretHCL(1, "-x"), memory3gHCL), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning + " … " + memoryKey + `: "2g" -> "3g"` + "\nRunning now", groupSettings: []string{secretKey, secretMarker + "-x"}},
		{hcl: buildSparkConfigHCL(formatSecretHCL(1, "-x"), memory3gHCL, `when_busy = "fail"`), plannedChange: expectUpdate("none")},
	}},
	{groupName: "a-secret-from-a-file-loses-its-line-break", steps: []scenarioStep{
		createSparkConfigStep(formatSecretHCL(1, "\r\n")),
		{groupSettings: []string{secretKey, secretMarker}},
	}},
	{groupName: "a-new-group-is-registered-with-its-secret", startsWithoutGroup: true, steps: []scenarioStep{
		createInstanceGroupStep(formatSecretHCL(1, "-old")),
		{groupSettings: []string{secretKey, secretMarker + "-old"}},
		{hcl: buildInstanceGroupHCL(formatSecretHCL(2, "-new")), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning, groupSettings: []string{secretKey, secretMarker + "-new"}},
	}},
}

func TestAccSecretsReachTheGroupAndNoState(t *testing.T) {
	const (
		jdbc    = "spark.myapp.url"
		options = "spark.driver.extraJavaOptions"
	)
	newFixture(t).runScenarios(append([]scenario{
		{groupName: "an-ephemeral-value-with-a-password-inside", steps: []scenarioStep{
			{
				hcl: buildSparkConfigHCL(`secret_spark_conf_wo = { "`+jdbc+`" = var.url }`, "secret_spark_conf_wo_version = 1") +
					"variable \"url\" {\n ephemeral = true\n default = \"jdbc:db2://db:50000/x:password=" + secretMarker + ";\"\n}",
				plannedChange: expectCreate("restart"), writes: restartWrites, warning: restartWarning, groupSettings: []string{jdbc, "jdbc:db2://db:50000/x:password=" + secretMarker + ";"},
			},
		}},
		{groupName: "another-change-does-not-rotate-a-secret", steps: []scenarioStep{
			createSparkConfigStep(formatSecretHCL(1, "-old"), memory2gHCL),
			{hcl: buildSparkConfigHCL(formatSecretHCL(1, "-new"), memory3gHCL), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning, groupSettings: []string{secretKey, secretMarker + "-old"}},
		}},
		{groupName: "a-secret-edited-in-the-console-is-repaired", steps: []scenarioStep{
			createSparkConfigStep(formatSecretHCL(1, "")),
			{
				beforeApply: setInConsole(secretKey, secretMarker+"-edited"), plannedChange: expectUpdate("restart"), writes: restartWrites,
				warning: restartWarning + " … " + secretKey, groupSettings: []string{secretKey, secretMarker},
			},
		}},
		{groupName: "a-key-turns-secret-and-back", steps: []scenarioStep{
			createSparkConfigStep(`spark_conf = { "` + jdbc + `" = "jdbc:x://db" }`),
			{
				hcl:           buildSparkConfigHCL(`secret_spark_conf_wo = { "`+jdbc+`" = "jdbc:x://db?password=`+secretMarker+`" }`, "secret_spark_conf_wo_version = 1"),
				plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning, groupSettings: []string{jdbc, "jdbc:x://db?password=" + secretMarker},
			},
			{hcl: buildSparkConfigHCL(`spark_conf = { "` + jdbc + `" = "jdbc:x://db" }`), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning, groupSettings: []string{jdbc, "jdbc:x://db"}},
		}},
		{groupName: "a-secret-from-the-console-is-kept-and-not-shown", seed: newSeedGroup(secretKey, secretMarker), steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL),
			{groupSettings: []string{secretKey, secretMarker}, storedAttributes: []string{"effective_spark_conf." + secretKey, absentMember}},
		}},
		{groupName: "a-secret-put-into-an-owned-key-is-drift-but-not-stored", steps: []scenarioStep{
			createSparkConfigStep(`spark_conf = { "` + options + `" = "-Da=b" }`),
			{},
			// The busy group fails the apply, which leaves in the state what the refresh has read.
			{
				beforeApply: func(f *fixture, group string) {
					f.SetSetting(group, options, "-Dpassword="+secretMarker)
					f.SubmitApplication(group, "etl", 0)
				},
				hcl: buildSparkConfigHCL(`spark_conf = { "`+options+`" = "-Da=b" }`, `when_busy = "fail"`), plannedChange: expectUpdate("restart"),
				errorMessage: `"$group" failed … busy`, storedAttributes: []string{"spark_conf." + options, `"(a secret, not shown)"`},
			},
		}},
	}, secretScenarios...)...)
}

func TestAccServerThatQuotesTheRequestLeaksNoSecret(t *testing.T) {
	f := newFixture(t)
	f.InjectFaults(func(call simulator.Call) simulator.Fault {
		if call.Op == simulator.OpSave || call.Op == simulator.OpRegister {
			return simulator.EchoRequest
		}
		return simulator.NoFault
	})
	f.runScenarios(
		scenario{groupName: "save", seed: newSeedGroup("SPARK_EGO_PASSWD", secretMarker+"-console"), steps: []scenarioStep{{
			hcl: buildSparkConfigHCL(formatSecretHCL(1, `-<"quoted">`)), errorMessage: `"$group" failed at step "save" … Cannot process`,
			writes: []simulator.Op{simulator.OpStop, simulator.OpSave, simulator.OpStart},
		}}},
		scenario{groupName: "register", startsWithoutGroup: true, steps: []scenarioStep{{
			hcl: buildInstanceGroupHCL(formatSecretHCL(1, "-new")), errorMessage: `"$group" failed at step "register" … Cannot process`, writes: creationWrites[:1], groupState: stateDeleted,
		}}},
	)
}

func assertNoMaskSent(t *testing.T, f *fixture, _ simulator.Group) {
	for _, call := range f.ListCalls() {
		if strings.Contains(call.Body, simulator.Mask) {
			t.Errorf("%s sent a mask: %s", call.Op, call.Body)
		}
	}
}

func TestAccMaskIsNeverDriftAndNeverSent(t *testing.T) {
	newFixture(t, simulator.SecretsMasked).runScenarios(append([]scenario{
		{groupName: "allow-blind-save-accepts-the-loss-of-a-masked-secret", seed: newSeedGroup(secretKey, secretMarker), steps: []scenarioStep{
			{hcl: buildSparkConfigHCL(memory2gHCL, allowBlindSaveHCL), plannedChange: expectCreate("restart"), writes: restartWrites, warning: restartWarning, extraCheck: assertNoMaskSent},
		}},
		{groupName: "a-masked-secret-forbids-no-restart-without-a-save", steps: []scenarioStep{
			createSparkConfigStep(memory2gHCL),
			{
				beforeApply: setInConsole(secretKey, secretMarker), hcl: buildSparkConfigHCL(memory2gHCL, `restart_triggers = { jar = 2 }`),
				plannedChange: expectUpdate("restart"), writes: restartWithoutSaveWrites, warning: restartWarning, groupSettings: []string{secretKey, secretMarker},
			},
		}},
	}, secretScenarios...)...)
}

func TestAccSecretThatARollbackCouldNotRestoreIsSentAgain(t *testing.T) {
	f := newFixture(t, simulator.SecretsMasked)
	f.InjectStepFailure(simulator.OpDeploy, memoryKey, "3g")
	created := createSparkConfigStep(formatSecretHCL(1, "-old"), memory2gHCL)
	f.runScenarios(scenario{groupName: "reverted", steps: []scenarioStep{
		created,
		{hcl: buildSparkConfigHCL(formatSecretHCL(2, "-new"), memory3gHCL), writes: rollbackWrites, errorMessage: "the new value remains"},
		updateWithRestartStep(created.hcl, secretKey, secretMarker+"-old"),
	}})
}

func TestSaveThatCouldLoseASettingIsRejectedAtPlan(t *testing.T) {
	const (
		change    = `"instance_group": "analytics", "executor_memory": "2g"`
		rejection = `A save could lose settings of instance group "analytics" … `
	)
	const maskReason = "masks " + secretKey + " … secret_spark_conf_wo"
	for variant, reason := range map[simulator.Variant]string{
		simulator.SecretsPlaceholder:   maskReason,
		simulator.SecretsCiphertext:    maskReason,
		simulator.SecretsSparkRedacted: maskReason,
		simulator.SettingsEmpty:        "does not return this group's settings",
		simulator.SecretsMasked:        maskReason,
		simulator.SettingsHidden:       "does not return this group's settings",
	} {
		t.Run(string(variant), func(t *testing.T) {
			f := newFixture(t, variant).addAnalyticsGroup()
			f.SetSetting("analytics", secretKey, secretMarker)
			f.openSession(t).planCreation(sparkConfigType, change).assertErrors(rejection + reason + " … allow_blind_save = true")
			f.openSession(t).planCreation(sparkConfigType, change+`, "allow_blind_save": true`).assertErrors()
			f.assertChecks(f.checkWrites())
		})
	}
}

func TestAccHiddenSettingsAreNeverReportedAsChecked(t *testing.T) {
	const unchecked = `Settings were not checked for drift … "$group"`
	f := newFixture(t, simulator.SettingsHidden, simulator.OmittedKept)
	f.runScenarios(scenario{groupName: "the-refresh-warns-with-allow-blind-save-and-fails-without", steps: []scenarioStep{
		{hcl: buildSparkConfigHCL(twoKeysHCL, allowBlindSaveHCL), plannedChange: expectCreate("restart"), writes: restartWrites, warning: restartWarning, storedAttributes: []string{"effective_spark_conf", "null"}},
		{hcl: buildSparkConfigHCL(oneKeyHCL, allowBlindSaveHCL), plannedChange: expectUpdate("restart"), writes: restartWrites, warning: unchecked, groupSettings: []string{taskCPUsKey, "", networkTimeoutKey, "300s"}},
		{hcl: buildSparkConfigHCL(oneKeyHCL), plannedChange: expectUpdate("none"), errorMessage: `Settings cannot be checked for drift … "$group" … allow_blind_save = true`},
	}})
}
