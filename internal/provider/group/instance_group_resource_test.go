package group_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"terraform-provider-spectrumconductor/internal/provider/acctest"
	"terraform-provider-spectrumconductor/internal/simulator"
)

const unprotectedHCL = "deletion_protection = false"

// formatInstanceGroup has the fields that a creation needs.
func formatInstanceGroup(label, name string, arguments ...string) string {
	return fmt.Sprintf(`resource "spectrumconductor_instance_group" %q {
		name           = %q
		spark_version  = "2.4.3"
		execution_user = "egoadmin"
		deploy_home    = "/opt/spark/%s"
		%s
	}`+"\n", label, name, name, strings.Join(arguments, "\n"))
}

// buildInstanceGroupModule is a configuration with one instance_group, "fresh".
func (f *fixture) buildInstanceGroupModule(arguments ...string) string {
	return f.buildConfig(formatInstanceGroup("this", "fresh", arguments...))
}

func TestAccGroupFromRegistrationToRemoval(t *testing.T) {
	f := newFixture(t, simulator.AddsConsumers)
	const notebooks = `notebooks = [{ name = "Jupyter", version = "5.4.0" }]
		parameters = { driver_consumer_param = "drivers" }`
	f.runSteps(
		resource.TestStep{
			Config: f.buildInstanceGroupModule(notebooks, `executor_memory = "2g"`), ConfigPlanChecks: expectPlannedAction(instanceGroupAddress, plancheck.ResourceActionCreate, "start"),
			Check: combineChecks(f.checkWrites(creationWrites...), f.checkNoWarning(),
				f.checkGroupSettings("fresh", simulator.StateStarted, memoryKey, "2g", "SPARK_MASTER_PORT", "7077"),
				resource.TestCheckResourceAttr(instanceGroupAddress, "ports.master", "7077"), resource.TestCheckResourceAttrSet(instanceGroupAddress, "master_url")),
		},
		resource.TestStep{
			Config: f.buildInstanceGroupModule(notebooks, `executor_memory = "3g"`), ConfigPlanChecks: expectPlannedAction(instanceGroupAddress, plancheck.ResourceActionUpdate, "restart"),
			Check: combineChecks(f.checkWrites(restartWrites...), f.checkGroupSettings("fresh", simulator.StateStarted, memoryKey, "3g", "SPARK_MASTER_PORT", "7077")),
		},
		resource.TestStep{Config: f.buildInstanceGroupModule(notebooks, `monitoring_ttl = "7d"`), ExpectError: acctest.MatchPhrases("protected from deletion", "changing monitoring_ttl requires replacing"), Check: f.checkWrites()},
		resource.TestStep{Config: f.buildConfig(), ExpectError: acctest.MatchPhrases("protected from deletion", "being destroyed"), Check: f.checkWrites()},
		resource.TestStep{
			Config: f.buildInstanceGroupModule(notebooks, unprotectedHCL, `desired_state = "stopped"`), ConfigPlanChecks: expectPlannedAction(instanceGroupAddress, plancheck.ResourceActionUpdate, "stop"),
			Check: combineChecks(f.checkGroupSettings("fresh", simulator.StateReady, memoryKey, ""), resource.TestCheckNoResourceAttr(instanceGroupAddress, "master_url")),
		},
		resource.TestStep{Config: f.buildConfig(), Check: combineChecks(f.checkWrites(simulator.OpRemove), f.checkGroupSettings("fresh", ""), f.checkWarning(`Removal of instance group "fresh"`))},
	)
}
