package e2e

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/sshtest"
)

func TestAccStandaloneConfigWarnsAtPlan(t *testing.T) {
	h := newFixture(t).addHost(sshtest.Options{}, sshtest.MasterBehavior{})
	const workerWarning, secretWarning = "need their own restart", "Every user of the host can read a secret"
	const secret = "secret_spark_conf_wo = { \"spark.myapp.x\" = \"new-secret\" }\nsecret_spark_conf_wo_version = 1"
	h.writeStandaloneConfig(`spark_conf = { "spark.deploy.retainedApplications" = "300" }`, secret)
	output := h.runCLI("plan")
	h.assertContains(output, `rollout = "restart"`)
	h.assertNotContains(output, workerWarning, secretWarning)

	file := h.buildHostFile(hostDefaultsPath, hostDefaults)
	file.Mode = 0o644
	h.host.SetFile(hostDefaultsPath, file)
	h.writeStandaloneConfig(`spark_conf = { "spark.worker.cleanup.enabled" = "true" }`, secret)
	h.assertContains(h.runCLI("plan"), `rollout = "write"`, workerWarning, "A worker reads spark.worker.cleanup.enabled", secretWarning, hostDefaultsPath)
}

func TestAccStandaloneConfigInterruptsOnlyListedApplications(t *testing.T) {
	h := newFixture(t).addHost(sshtest.Options{}, sshtest.MasterBehavior{Applications: []string{"shell-1", "nightly-etl"}})
	h.writeStandaloneConfig(`default_cores = 2`, `when_busy = "fail"`, `interruptible_applications = ["shell-*"]`)
	h.assertContains(h.runFailingApply(), `"nightly-etl"`)
	h.assertMaster("4", 0)
	h.master.SetBehavior(sshtest.MasterBehavior{Applications: []string{"shell-1"}})
	h.runApply()
	h.assertMaster("2", 1)
}

func TestAccTwoStandaloneConfigsConflict(t *testing.T) {
	h := newFixture(t).addHost(sshtest.Options{}, sshtest.MasterBehavior{})
	writeTwoResources := func(secondMemory string) {
		second := h.formatStandaloneConfig(fmt.Sprintf("executor_memory = %q", secondMemory))
		h.writeConfig(h.formatStandaloneConfig(`executor_memory = "2g"`), strings.Replace(second, `"spark" {`, `"second" {`, 1))
	}
	writeTwoResources("3g")
	h.assertContains(h.runFailingCLI("plan"), "Two resources manage", "different values to spark.executor.memory")
	writeTwoResources("2048m")
	h.runCLI("plan")
}

func TestAccStandaloneConfigDestroyUsesUncheckedKeys(t *testing.T) {
	h := newFixture(t).addHost(sshtest.Options{}, sshtest.MasterBehavior{})
	oversizedDefaults := strings.Replace(hostDefaults, "1g", "64g", 1)
	h.writeHostFile(hostDefaultsPath, oversizedDefaults)
	const config = "executor_memory = \"2g\"\non_destroy = \"restore\""
	h.writeStandaloneConfig(config)
	h.runApply()
	h.assertContains(h.runFailingCLI("plan", "-destroy"), "No worker can host an executor", "unchecked_keys")

	h.writeStandaloneConfig(config, `unchecked_keys = ["spark.executor.memory"]`)
	h.runApply()
	h.runCLI("destroy", "-auto-approve")
	h.assertHostFile(hostDefaultsPath, oversizedDefaults)
}

func TestAccLog4jConfigUsesSparkVersion(t *testing.T) {
	h := newFixture(t).addHost(sshtest.Options{}, sshtest.MasterBehavior{})
	writeResource := func(path string) {
		h.writeConfig(fmt.Sprintf("resource \"spectrumconductor_log4j_config\" \"spark\" {\nhost = %q\npath = %q\nlog_level = \"WARN\"\nspark_version = \"3.5.5\"\n}",
			h.host.Address, path))
	}
	writeResource(hostLog4jPath)
	h.assertContains(h.runCLI("plan"), "Spark 3.5.5 ignores a Log4j 1 file")

	const newPath = hostConfDirectory + "/executor.properties"
	writeResource(newPath)
	h.runApply()
	h.assertContains(h.host.GetContent(newPath), "rootLogger.level = WARN")
}
