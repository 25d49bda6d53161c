package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	planTable  = "plan-table.jq"
	driftTable = "drift-table.jq"
)

// showPlanAsJSON saves a plan and returns its JSON form.
func (f *fixture) showPlanAsJSON(planFlags ...string) string {
	f.t.Helper()
	f.runCLI(append([]string{"plan", "-out=" + savedPlanFile}, planFlags...)...)
	return f.runCLI("show", "-json", savedPlanFile)
}

// assertReport runs a program from examples/reports, and compares its output with the expected lines.
func (f *fixture) assertReport(program, planJSON string, expectedLines ...string) {
	f.t.Helper()
	command := exec.CommandContext(f.t.Context(), "jq", "-r", "-f", filepath.Join(repositoryDir, "examples/reports", program))
	command.Stdin = strings.NewReader(planJSON)
	output, err := command.CombinedOutput()
	if err != nil {
		f.t.Fatalf("jq -f %s: %v\n%s", program, err, output)
	}
	// A raw string literal cannot contain a backtick, so the expected lines have an apostrophe instead.
	expected := strings.ReplaceAll(strings.Join(expectedLines, "\n"), "'", "`")
	if actual := strings.TrimSpace(string(output)); actual != expected {
		f.t.Errorf("%s printed:\n%s\nexpected:\n%s", program, actual, expected)
	}
}

const (
	planTableHeader  = "| Group | Action | Key | From | To |\n| --- | --- | --- | --- | --- |"
	driftTableHeader = "| Group | Key | Expected | Found |\n| --- | --- | --- | --- |"
)

func TestAccPlanTableListsChangedSettings(t *testing.T) {
	f := newFixture(t)
	f.addGroup(groupName)
	f.SetSetting(groupName, "spark.driver.memory", "2g")
	f.SetSetting(groupName, unmarkedSecretKey, serverSecret)
	f.writeFile("variables.tf", `variable "private" {
		default   = "`+serverSecret+`"
		sensitive = true
	}`)
	f.writeConfig(sparkConfig.formatResource(formatMemory("2g"), `spark_conf = {
		"spark.driver.memory"   = "8g"
		"spark.speculation"     = "true"
		"spark.network.timeout" = "300s"
	}`))
	f.runApply()
	f.assertReport(planTable, f.showPlanAsJSON(), "No group changes.")

	f.writeConfig(sparkConfig.formatResource(formatMemory("4g"), `
		shared_batch = { max_jobs = 200 }
		spark_conf = {
			"spark.network.timeout"        = "5min"
			"spark.sql.shuffle.partitions" = ""
			"spark.app.name"               = "a|b`+"`"+`c\n<d>"
			"spark.executorEnv.OWNER"      = var.private
		}
		secret_spark_conf_wo         = { `+unmarkedSecretKey+` = var.private }
		secret_spark_conf_wo_version = 1`))
	f.assertReport(planTable, f.showPlanAsJSON(), planTableHeader,
		`| 'analytics' | restart | 'SPARK_EGO_SHARED_CONTEXT_MAX_JOBS' | (unset) | '200' |`,
		`| 'analytics' | restart | 'additionalEnv_DB2_PW' | (hidden) | (secret) |`,
		`| 'analytics' | restart | 'spark.app.name' | (unset) | '' a\|b'c\n<d> '' |`,
		`| 'analytics' | restart | 'spark.driver.memory' | '8g' | '2g' |`,
		`| 'analytics' | restart | 'spark.executor.memory' | '2g' | '4g' |`,
		`| 'analytics' | restart | 'spark.executorEnv.OWNER' | (unset) | (sensitive) |`,
		`| 'analytics' | restart | 'spark.speculation' | 'true' | (unset) |`,
		`| 'analytics' | restart | 'spark.sql.shuffle.partitions' | '64' | (unset) |`,
		`| 'analytics' | restart | 'secret_spark_conf_wo_version' | (unset) | '1' |`,
	)
}

func TestAccPlanTableListsEveryAction(t *testing.T) {
	f := newFixture(t)
	names := []string{"dropped", "reset", "stopped", "unknown"}
	for _, name := range names {
		f.addGroup(name)
	}
	f.writeConfig(
		sparkConfig.formatBlock("dropped", `"dropped"`),
		sparkConfig.formatBlock("reset", `"reset"`, formatMemory("2g"), `on_destroy = "unset"`),
		sparkConfig.formatBlock("stopped", `"stopped"`),
		sparkConfig.formatBlock("unknown", `"unknown"`, formatMemory("2g")),
		instanceGroup.formatBlock("removed", `"removed"`, formatRegistration("removed"), "deletion_protection = false"),
	)
	f.runApply()
	f.SetState("stopped", simulator.StateReady)
	f.writeConfig(
		`resource "terraform_data" "memory" { input = "4g" }`,
		sparkConfig.formatBlock("stopped", `"stopped"`),
		sparkConfig.formatBlock("unknown", `"unknown"`, "executor_memory = terraform_data.memory.output"),
		instanceGroup.formatBlock("created", `"created"`, formatRegistration("created"), formatMemory("4g")),
	)
	f.assertReport(planTable, f.showPlanAsJSON(), planTableHeader,
		`| 'created' | create | 'spark.executor.memory' | (not read yet) | '4g' |`,
		`| 'removed' | remove |  |  |  |`,
		`| 'dropped' | stop managing |  |  |  |`,
		`| 'reset' | unset and restart |  |  |  |`,
		`| 'stopped' | start | 'state' | 'READY' | 'STARTED' |`,
		`| 'unknown' | possible restart | 'spark.executor.memory' | '2g' | (known after apply) |`,
	)
}

func TestAccDriftTableListsConsoleEdits(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"deleted", "edited", "stopped"} {
		f.addGroup(name)
	}
	f.writeConfig(
		instanceGroup.formatImport("deleted", "deleted"),
		instanceGroup.formatBlock("deleted", `"deleted"`, formatRegistration("deleted")),
		sparkConfig.formatBlock("edited", `"edited"`, formatMemory("4g"), `spark_conf = { "spark.speculation" = "true" }`),
		sparkConfig.formatBlock("dependent", sparkConfig.formatAddress("edited")+".instance_group", `
			spark_conf                   = { "spark.task.maxFailures" = sensitive("6") }
			secret_spark_conf_wo         = { "spark.authenticate.secret" = "`+serverSecret+`" }
			secret_spark_conf_wo_version = 1`),
		sparkConfig.formatBlock("stopped", `"stopped"`),
	)
	f.runApply()
	// The state of the resource "edited" lacks the keys that "dependent" saved later, which is not drift.
	f.assertReport(driftTable, f.showPlanAsJSON("-refresh-only"))

	f.DeleteGroup("deleted")
	f.SetState("stopped", simulator.StateReady)
	edits := settings{
		memoryKey:                      "1g",
		"spark.speculation":            "",
		"spark.task.maxFailures":       "7",
		"spark.authenticate.secret":    serverSecret + "Edited",
		"spark.sql.shuffle.partitions": "128",
		unmarkedSecretKey:              serverSecret,
	}
	for key, value := range edits {
		f.SetSetting("edited", key, value)
	}
	f.assertReport(driftTable, f.showPlanAsJSON(), driftTableHeader,
		`| 'deleted' | 'spectrumconductor_instance_group.deleted' | (no change planned) | (create planned) |`,
		`| 'edited' | 'spark.authenticate.secret' | (secret) | (hidden) |`,
		`| 'edited' | 'spark.executor.memory' | '4g' | '1g' |`,
		`| 'edited' | 'spark.speculation' | 'true' | (unset) |`,
		`| 'edited' | 'spark.task.maxFailures' | (sensitive) | (sensitive) |`,
		`| 'stopped' | 'state' | 'STARTED' | 'READY' |`,
	)
	f.assertReport(driftTable, f.showPlanAsJSON("-refresh-only"), driftTableHeader,
		`| 'deleted' | 'id' | '5ca1ab1e-0000-4000-8000-000000000001' | (not found) |`,
		`| 'edited' | 'additionalEnv_DB2_PW' | (unset) | (hidden) |`,
		`| 'edited' | 'spark.authenticate.secret' | (secret) | (changed or removed) |`,
		`| 'edited' | 'spark.executor.memory' | '4g' | '1g' |`,
		`| 'edited' | 'spark.speculation' | 'true' | (unset) |`,
		`| 'edited' | 'spark.sql.shuffle.partitions' | '64' | '128' |`,
		`| 'edited' | 'spark.task.maxFailures' | (sensitive) | (sensitive) |`,
		`| 'stopped' | 'state' | 'STARTED' | 'READY' |`,
	)
}

func TestAccDeferredChangeIsNotDrift(t *testing.T) {
	f := newFixture(t)
	f.addGroup(groupName)
	const otherArguments = `
		when_busy  = "defer"
		spark_conf = { "spark.sql.shuffle.partitions" = "64" }`
	f.writeConfig(sparkConfig.formatResource(formatMemory("2g"), otherArguments))
	f.runApply()
	f.SubmitApplication(groupName, "nightly-etl", 0)
	f.writeConfig(sparkConfig.formatResource(formatMemory("8g"), otherArguments))
	f.assertContains(f.runApply(), "Deferred the restart")

	planJSON := f.showPlanAsJSON()
	f.assertReport(planTable, planJSON, planTableHeader, `| 'analytics' | restart | 'spark.executor.memory' | '2g' | '8g' |`)
	f.assertReport(driftTable, planJSON)
	f.assertReport(driftTable, f.showPlanAsJSON("-refresh-only"))

	f.SetSetting(groupName, "spark.sql.shuffle.partitions", "128")
	const driftRow = `| 'analytics' | 'spark.sql.shuffle.partitions' | '64' | '128' |`
	f.assertReport(driftTable, f.showPlanAsJSON(), driftTableHeader, driftRow)
	f.assertReport(driftTable, f.showPlanAsJSON("-refresh-only"), driftTableHeader, driftRow)
}
