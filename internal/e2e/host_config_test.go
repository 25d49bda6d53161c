package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/sshtest"
)

func TestAccStandaloneConfigLifecycle(t *testing.T) {
	h := newFixture(t).addHost(sshtest.Options{IsZOS: true, ConvertsSFTP: true}, sshtest.MasterBehavior{StopEndsWorkers: true})
	const variable = `spark_env = { SITE_NOTE = "it's \"$HOME\" $(id)" }`
	h.writeStandaloneConfig(`default_cores = 2`, `executor_memory = "2g"`, variable)
	h.assertContains(h.runApply(), `Warning: Restart of Spark master`, `default_cores: "4" -> "2"`)
	h.assertMaster("2", 1)
	h.assertStateContains(`"effective_default_cores": 2`)
	h.assertHostFile(hostEnvPath, tunedHostEnv+`export SITE_NOTE='it'\''s "$HOME" $(id)' # set by Terraform`+"\n")
	h.assertHostFile(hostDefaultsPath, strings.Replace(hostDefaults, "1g", "2g", 1))
	h.runCLI("plan", "-refresh-only", "-detailed-exitcode")

	// Another spelling is no change, on either side.
	h.writeHostFile(hostDefaultsPath, strings.Replace(hostDefaults, "1g", "2097152k", 1))
	h.writeStandaloneConfig(`default_cores = 2`, `executor_memory = "2048m"`, variable)
	h.assertNotContains(h.assertEmptyPlan(), "Warning")

	// Drift shows by key, and its repair restarts nothing if the key needs no restart.
	h.writeHostFile(hostDefaultsPath, strings.Replace(hostDefaults, "1g", "3g", 1))
	h.assertContains(h.runApply(), `executor_memory = "3g" -> "2048m"`, `rollout = "none" -> "write"`)
	h.assertMaster("2", 1)

	// A revert restores every byte.
	h.writeStandaloneConfig()
	h.assertContains(h.runApply(), `rollout = "none" -> "restart"`, `default_cores: "2" -> "4" (restored)`)
	h.assertMaster("4", 2)
	h.assertHostFile(hostEnvPath, hostEnv)
	h.assertHostFile(hostDefaultsPath, hostDefaults)
}

func TestAccStandaloneConfigKeepsSecretsOnTheHost(t *testing.T) {
	h := newFixture(t).addHost(sshtest.Options{}, sshtest.MasterBehavior{})
	const firstSecret, secondSecret, editedSecret = "first-$ecret 1", "second-secret-2", "edited-secret-3"
	h.setEnv("TF_LOG=trace", "TF_LOG_PATH="+h.getPath(logFile))
	var output strings.Builder
	applySecret := func(secret string, version int) {
		h.setEnv("TF_VAR_secret=" + secret)
		h.writeConfig("variable \"secret\" {\ntype = string\nephemeral = true\n}", h.formatStandaloneConfig(
			`secret_spark_conf_wo = { "spark.myapp.x" = var.secret }`, fmt.Sprint("secret_spark_conf_wo_version = ", version)))
		output.WriteString(h.runApply())
		output.WriteString(h.readFile(stateFile))
	}
	assertSecret := func(secret string) {
		t.Helper()
		h.assertHostFile(hostDefaultsPath, strings.Replace(hostDefaults, hostFilePassword, secret, 1))
	}

	applySecret(firstSecret, 1)
	assertSecret(firstSecret)
	// A new value is written only with a new version.
	applySecret(secondSecret, 1)
	assertSecret(firstSecret)
	applySecret(secondSecret, 2)
	assertSecret(secondSecret)
	h.writeHostFile(hostDefaultsPath, strings.Replace(hostDefaults, hostFilePassword, editedSecret, 1))
	applySecret(secondSecret, 2)
	assertSecret(secondSecret)

	h.writeStandaloneConfig()
	h.assertContains(h.runApply(), "Dropped settings stay")
	assertSecret(secondSecret)
	h.assertMaster("4", 0)
	h.assertNotContains(output.String()+h.readFile(logFile), firstSecret, secondSecret, editedSecret, hostFilePassword, sshtest.Password)
}

func TestAccStandaloneConfigDefersARestart(t *testing.T) {
	h := newFixture(t).addHost(sshtest.Options{}, sshtest.MasterBehavior{})
	closedWindow := fmt.Sprintf(`maintenance_window = { start_time = %q, duration = "1h", time_zone = "UTC" }`, time.Now().UTC().Add(6*time.Hour).Format("15:04"))
	h.writeStandaloneConfig(`default_cores = 2`, closedWindow)
	h.assertContains(h.runApply(), "Deferred the restart")
	h.assertStateContains(`"pending_rollout": "restart"`, `"effective_default_cores": 4`)
	h.assertHostFile(hostEnvPath, hostEnv)
	h.writeStandaloneConfig(`default_cores = 2`, `when_busy = "defer"`)
	h.runApply()
	h.assertMaster("2", 1)

	// A deferred trigger shows again, although no file records it.
	h.master.SetBehavior(sshtest.MasterBehavior{Applications: []string{"nightly-etl"}})
	h.writeStandaloneConfig(`default_cores = 2`, `when_busy = "defer"`, `restart_triggers = { jars = "2" }`)
	h.assertContains(h.runApply(), "Restart of busy Spark master", "Deferred the restart", `"nightly-etl"`)
	h.assertMaster("2", 1)
	h.master.SetBehavior(sshtest.MasterBehavior{})
	h.runApply()
	h.assertMaster("2", 2)

	// A deferred change that is reverted restarts nothing.
	h.writeStandaloneConfig(`default_cores = 3`, `restart_triggers = { jars = "3" }`, closedWindow)
	h.runApply()
	h.writeStandaloneConfig(`default_cores = 2`, `restart_triggers = { jars = "2" }`, `on_destroy = "restore"`)
	h.runApply()
	h.assertMaster("2", 2)

	h.assertContains(h.runCLI("destroy", "-auto-approve"), "Restart of Spark master")
	h.assertMaster("4", 3)
	h.assertHostFile(hostEnvPath, hostEnv)
}

func TestAccStandaloneConfigRollsBackAFailedStart(t *testing.T) {
	h := newFixture(t).addHost(sshtest.Options{}, sshtest.MasterBehavior{ChangesURLForDefaultCores: "3"})
	h.writeStandaloneConfig(`default_cores = 2`)
	h.runApply()
	h.writeStandaloneConfig(`default_cores = 3`)
	h.assertContains(h.runFailingApply(), `failed at step "start"`, "is running on its old settings")
	h.assertHostFile(hostEnvPath, tunedHostEnv)
	h.assertMaster("2", 3)
	h.savePlan("restart")

	// A replacement keeps the settings, whatever on_destroy says.
	h.writeStandaloneConfig(`default_cores = 2`, `on_destroy = "unset"`)
	h.runApply()
	h.runApply("-replace=spectrumconductor_standalone_config.spark")
	h.assertMaster("2", 3)
	h.runCLI("destroy", "-auto-approve")
	h.assertMaster("", 4)
	h.assertContains(h.host.GetContent(hostEnvPath), "export DB2_X="+hostFilePassword)
}

func TestAccStandaloneConfigWithUnknownValues(t *testing.T) {
	h := newFixture(t).addHost(sshtest.Options{}, sshtest.MasterBehavior{})
	provider := fmt.Sprintf(`provider "spectrumconductor" {
  ssh = { username = terraform_data.later.output.username, private_key = %q }
}
resource "terraform_data" "later" {
  input = { username = %q, cores = 2 }
}`, h.host.PrivateKey, sshtest.Username)
	h.setEnv("SPECTRUMCONDUCTOR_SSH_PASSWORD=")
	h.writeConfig(provider, h.formatStandaloneConfig(`default_cores = terraform_data.later.output.cores`))
	h.assertContains(h.runApply(), "Possible restart of Spark master", "rollout = (known after apply)")
	h.assertMaster("2", 1)
}

func TestAccStandaloneConfigFailsAtPlan(t *testing.T) {
	h := newFixture(t).addHost(sshtest.Options{}, sshtest.MasterBehavior{})
	h.writeStandaloneConfig(`executor_memory = "9g"`)
	h.assertContains(h.runFailingCLI("plan"), "No worker can host an executor", `executor_memory = "9g"`)

	h.writeHostFile(hostDefaultsPath, hostDefaults+"spark.executor.cores 4\n")
	h.writeStandaloneConfig(`default_cores = 2`)
	h.assertContains(h.runFailingCLI("plan"), "spark.executor.cores", "default_cores = 2")

	h.host.RemoveAll(hostConfDirectory)
	h.assertContains(h.runFailingCLI("plan"), "The directory /opt/spark/conf does not exist")

	h.setEnv("SPECTRUMCONDUCTOR_SSH_PASSWORD=wrong-password")
	h.assertContains(h.runFailingCLI("plan"), "Error: SSH host rejected the login")

	_, otherKey := sshtest.GenerateKey()
	h.setEnv("SPECTRUMCONDUCTOR_SSH_HOST_KEYS=" + otherKey)
	h.assertContains(h.runFailingCLI("plan"), "Error: No trusted connection to the SSH host")
	if count := h.host.RejectedLoginCount.Load(); count != 1 {
		t.Errorf("the host rejected %d logins, expected 1", count)
	}
}

func TestAccLog4jConfigLifecycle(t *testing.T) {
	h := newFixture(t).addHost(sshtest.Options{IsZOS: true}, sshtest.MasterBehavior{})
	writeLevel := func(level, extra string) {
		h.writeConfig(fmt.Sprintf("resource \"spectrumconductor_log4j_config\" \"liberty\" {\nhost = %q\npath = %q\nlog_level = %q\non_destroy = \"restore\"\n%s\n}",
			h.host.Address, hostLog4jPath, level, extra))
	}
	writeLevel("warning", "")
	h.assertContains(h.runApply(), `rollout = "write"`, "A restart is due")
	h.assertHostFile(hostLog4jPath, strings.Replace(hostLog4j, "INFO", "WARN", 1))
	writeLevel("WARN", "")
	h.assertEmptyPlan()

	h.writeHostFile(hostLog4jPath, strings.Replace(hostLog4j, "INFO", "DEBUG", 1))
	writeLevel("WARN", fmt.Sprintf("restart = { stop_command = %q, start_command = %q, health_check_command = %q }",
		h.master.StopCommand, h.master.StartCommand, h.master.HealthCheckCommand))
	h.assertContains(h.runApply(), `log_level = "DEBUG" -> "WARN"`, "Restart of service")
	h.assertMaster("4", 1)

	h.runCLI("destroy", "-auto-approve")
	h.assertHostFile(hostLog4jPath, hostLog4j)
	h.assertMaster("4", 2)
}
