package e2e

import "testing"

const (
	partitionsKey = "spark.sql.shuffle.partitions"
	partitionsHCL = `spark_conf = { "` + partitionsKey + `" = "128" }`
)

// newRepartitionedFixture applies a spark_config that names the heap and partitionsKey.
func newRepartitionedFixture(t *testing.T) *fixture {
	f := newFixture(t)
	f.addGroup(groupName)
	f.writeConfig(sparkConfig.formatResource(formatMemory("4g"), partitionsHCL))
	f.runApply()
	return f
}

func TestAccNewResourceDoesNotDropTheKeysOfADestroyedOne(t *testing.T) {
	f := newRepartitionedFixture(t)
	// The delay orders the destroy before the creation.
	f.writeConfig(`resource "terraform_data" "delay" {
		  provisioner "local-exec" { command = "sleep 1" }
		}`, sparkConfig.formatBlock("next", `"`+groupName+`"`, formatMemory("4g"), "depends_on = [terraform_data.delay]"))
	f.ClearCalls()
	f.assertContains(f.runApply(), `Settings stay on instance group "analytics"`)
	f.assertWrites()
	f.assertRunning(groupName, mergeSettings(tunedSettings, settings{partitionsKey: "128"}))
}

func TestAccPlanOfATaintedResourceNamesTheKeysThatItDrops(t *testing.T) {
	f := newRepartitionedFixture(t)
	f.runCLI("taint", sparkConfig.formatAddress("this"))
	f.writeConfig(sparkConfig.formatResource(formatMemory("4g")))
	output := f.runCLI("plan")
	f.assertContains(output, "The apply stops and starts the group", "replaces a tainted one, the revert of "+partitionsKey)
	f.assertNotContains(output, "writes nothing")
	f.assertApplyConverges(tunedSettings)
}
