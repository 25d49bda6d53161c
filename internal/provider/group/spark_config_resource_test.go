package group_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	memoryKey         = "spark.executor.memory"
	networkTimeoutKey = "spark.network.timeout"
)

func TestAccTuningRestartsOnceAndRepairsDrift(t *testing.T) {
	f := newFixture(t).addAnalyticsGroup()
	f.SubmitApplication("analytics", "shared-cache", 0)
	config := f.buildConfig(`data "spectrumconductor_executor_heap" "training" { data_size = "1.5GB" }`, formatSparkConfig("this", `
		instance_group  = "analytics"
		executor_memory = data.spectrumconductor_executor_heap.training.executor_memory
		shared_batch = {
		  cached_executor_idle_timeout = 2147483647
		  context_pool_size            = 10
		  max_jobs                     = 200
		  rdd_wait_timeout_ms          = 120000
		}
		spark_conf                 = { "spark.network.timeout" = "300s" }
		interruptible_applications = ["shared-*"]`))
	running := f.checkGroupSettings("analytics", simulator.StateStarted, memoryKey, "6582m", networkTimeoutKey, "300s", "JAVA_HOME", "/opt/java",
		"SPARK_EGO_CACHED_EXECUTOR_IDLE_TIMEOUT", "2147483647", "SPARK_EGO_SHARED_CONTEXT_POOL_SIZE", "10",
		"SPARK_EGO_SHARED_CONTEXT_MAX_JOBS", "200", "SPARK_EGO_SHARED_RDD_WAIT_TIMEOUT", "120000")
	f.runSteps(
		resource.TestStep{
			Config: config, ConfigPlanChecks: expectPlannedAction(sparkConfigAddress, plancheck.ResourceActionCreate, "restart"),
			Check: combineChecks(f.checkWrites(restartWrites...), running,
				f.checkWarning(`Restart of busy instance group "analytics"`, "cached RDDs", memoryKey, `Running now: "shared-cache"`),
				resource.TestCheckResourceAttr(sparkConfigAddress, "id", f.GetGroup("analytics").ID),
				resource.TestCheckResourceAttr(sparkConfigAddress, "state", "STARTED"),
				resource.TestCheckResourceAttr(sparkConfigAddress, "effective_spark_conf.JAVA_HOME", "/opt/java"),
				resource.TestCheckResourceAttr(sparkConfigAddress, "owned_keys.#", "6")),
		},
		resource.TestStep{
			PreConfig: func() {
				f.SetSetting("analytics", "SPARK_EGO_SHARED_CONTEXT_MAX_JOBS", "7")
				f.SetSetting("analytics", networkTimeoutKey, "")
				f.SetSetting("analytics", "SPARK_LOCAL_DIRS", "/scratch")
			},
			Config: config, ConfigPlanChecks: expectPlannedAction(sparkConfigAddress, plancheck.ResourceActionUpdate, "restart"),
			Check: combineChecks(f.checkWrites(restartWrites...), running, f.checkGroupSettings("analytics", simulator.StateStarted, "SPARK_LOCAL_DIRS", "/scratch"),
				f.checkWarning(`SPARK_EGO_SHARED_CONTEXT_MAX_JOBS: "7" -> "200"`, `spark.network.timeout: (unset) -> "300s"`)),
		},
		resource.TestStep{
			PreConfig: func() { f.SetState("analytics", simulator.StateReady) },
			Config:    config, ConfigPlanChecks: expectPlannedAction(sparkConfigAddress, plancheck.ResourceActionUpdate, "start"),
			Check: combineChecks(f.checkWrites(simulator.OpDeploy, simulator.OpStart), running, f.checkWarning("Start of", "is READY")),
		},
		resource.TestStep{Config: f.buildConfig(), Check: combineChecks(f.checkWrites(), running, f.checkWarning(`Settings stay on instance group "analytics"`))},
	)
}

func TestAccAnotherSpellingOrPolicyWritesNothing(t *testing.T) {
	f := newFixture(t, simulator.AddsRespelled).addAnalyticsGroup()
	// The library also plans without a refresh, which shows a respelled spark_conf as an update. It can only expect
	// both of its plans to be non-empty.
	const alwaysChangingHCL = `resource "terraform_data" "clock" { input = timestamp() }`
	respelled := []string{`executor_memory = "2048m"`, `spark_conf = { "spark.network.timeout" = "120s", "spark.speculation" = "true", "spark.task.cpus" = null }`}
	f.runSteps(
		resource.TestStep{Config: f.buildSparkConfigModule(`executor_memory = "2g"`, `spark_conf = { "spark.network.timeout" = "2min", "spark.speculation" = "True" }`)},
		resource.TestStep{
			Config:             f.buildConfig(formatSparkConfig("this", append(respelled, `instance_group = "`+f.GetGroup("analytics").ID+`"`)...), alwaysChangingHCL),
			ConfigPlanChecks:   expectPlannedAction(sparkConfigAddress, plancheck.ResourceActionNoop, "none"),
			ExpectNonEmptyPlan: true,
			Check:              combineChecks(f.checkWrites(), f.checkNoWarning(), resource.TestCheckResourceAttr(sparkConfigAddress, "executor_memory", "2g")),
		},
		resource.TestStep{
			Config: f.buildSparkConfigModule(append(respelled, `timeouts = { update = "5m" }`, `when_busy = "Fail"`, `idle_timeout = "2 min"`, `restart_triggers = {}`,
				`allow_blind_save = true`, `unchecked_keys = ["x"]`, `interruptible_applications = ["a*"]`)...),
			ConfigPlanChecks: expectPlannedAction(sparkConfigAddress, plancheck.ResourceActionUpdate, "none"), Check: combineChecks(f.checkWrites(), f.checkNoWarning()),
		},
	)
}
