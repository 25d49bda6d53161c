package group_test

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func TestAccDataSourcesDescribeAndFilterGroups(t *testing.T) {
	f := newFixture(t, simulator.SettingsNested, simulator.ValuesWrapped)
	id := f.AddGroup(simulator.Group{Name: "etl", Saved: map[string]string{memoryKey: "2g", "SPARK_MASTER_PORT": "7100", secretKey: secretMarker}})
	f.AddGroup(simulator.Group{Name: "etl-test", State: simulator.StateReady, ConsumerPath: "/Test"})
	f.AddGroup(simulator.Group{Name: "ml", State: simulator.StateRegistered, SparkVersion: "3.0.1", ConsumerPath: "/Test"})
	blocks := []string{
		`data "spectrumconductor_instance_group" "by_name" { name = "etl" }`,
		`data "spectrumconductor_instance_group" "by_id" { id = "` + id + `" }`,
	}
	checks := []resource.TestCheckFunc{f.checkWrites(), resource.TestCheckNoResourceAttr("data."+groupsType+".all", "groups.ml.master_url")}
	for name, c := range map[string]struct{ filters, expected string }{
		"all":      {"", "etl etl-test ml"},
		"glob":     {`name_glob = "etl*"`, "etl etl-test"},
		"whole":    {`name_glob = "et"`, ""},
		"state":    {`state = "ready"`, "etl-test"},
		"stopped":  {`state = "Stopped"`, "etl-test ml"},
		"consumer": {`consumer_path = "/Test"`, "etl-test ml"},
		"both":     {"consumer_path = \"/Test\"\nspark_version = \"2.4.3\"", "etl-test"},
	} {
		blocks = append(blocks, fmt.Sprintf("data %[1]q %[2]q {\n%[3]s\n}\noutput %[2]q { value = join(\" \", keys(data.%[1]s.%[2]s.groups)) }", groupsType, name, c.filters))
		checks = append(checks, resource.TestCheckOutput(name, c.expected))
	}
	for address, prefix := range map[string]string{instanceGroupType + ".by_name": "", instanceGroupType + ".by_id": "", groupsType + ".all": "groups.etl."} {
		for attribute, expected := range map[string]string{
			"id": id, "name": "etl", "state": "STARTED", "spark_version": "2.4.3", "consumer_path": "/", "ports.master": "7100",
			"effective_spark_conf.%": "2", "effective_spark_conf." + memoryKey: "2g", "master_url": "spark://master.example.com:7100",
			"master_rest_url": "spark://master.example.com:6066", "outputs.%": "4",
		} {
			checks = append(checks, resource.TestCheckResourceAttr("data."+address, prefix+attribute, expected))
		}
	}
	f.runSteps(resource.TestStep{Config: f.buildConfig(blocks...), Check: combineChecks(checks...)})
}

func TestAccDataSourcesReadChangesOfTheSameApply(t *testing.T) {
	f := newFixture(t).addAnalyticsGroup()
	f.runSteps(resource.TestStep{
		Config: f.buildConfig(formatSparkConfig("this", memory2gHCL, `instance_group = "analytics"`), formatInstanceGroup("this", "fresh"),
			`data "spectrumconductor_instance_group" "tuned" { id = `+sparkConfigAddress+`.id }`,
			`data "spectrumconductor_instance_groups" "all" { depends_on = [`+sparkConfigAddress+", "+instanceGroupAddress+`] }`),
		Check: combineChecks(resource.TestCheckResourceAttr("data."+instanceGroupType+".tuned", "effective_spark_conf."+memoryKey, "2g"),
			resource.TestCheckResourceAttr("data."+groupsType+".all", "groups.analytics.effective_spark_conf."+memoryKey, "2g"),
			resource.TestCheckResourceAttr("data."+groupsType+".all", "groups.fresh.state", simulator.StateStarted)),
	})
}

func TestDataSourcesFailOnUnreadableData(t *testing.T) {
	s := newFixture(t, simulator.SettingsHidden).addAnalyticsGroup().openSession(t)
	s.readDataSource(groupsType, `"spark_version": "2.4.3"`).assertErrors("spark_version: Cannot filter by spark_version")
	s.readDataSource(groupsType, `"consumer_path": "/"`).assertErrors("consumer_path: Cannot filter by consumer_path")
	s.readDataSource(instanceGroupType, `"name": "Analytics"`).assertErrors(`name: … not found: Did you mean "analytics"?`)
	s.readDataSource(instanceGroupType, `"id": "5ca1ab1e-0000-4000-8000-00000000ffff"`).assertErrors("id: … not found")
}
