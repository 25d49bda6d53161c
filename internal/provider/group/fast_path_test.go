package group_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-spectrumconductor/internal/simulator"
)

// In these scenarios Terraform proposes exactly the prior state, which is when the server tries the fast path.
func TestAccFastPathHidesNoChange(t *testing.T) {
	buildRevertScenario := func(name, argument, attribute, standard string) scenario {
		return scenario{groupName: name, steps: []scenarioStep{createSparkConfigStep(memory2gHCL, argument), {hcl: buildSparkConfigHCL(memory2gHCL), plannedChange: expectUpdate("none"), storedAttributes: []string{attribute, standard}}}}
	}
	newFixture(t).runScenarios(
		buildRevertScenario("when-busy-returns-to-its-default", `when_busy = "interrupt"`, "when_busy", `"wait"`),
		buildRevertScenario("allow-blind-save-returns-to-its-default", allowBlindSaveHCL, "allow_blind_save", "false"),
		buildRevertScenario("on-destroy-returns-to-its-default", unsetOnDestroyHCL, "on_destroy", `"keep"`),
		scenario{groupName: "deletion-protection-returns-to-its-default", startsWithoutGroup: true, steps: []scenarioStep{
			createInstanceGroupStep(unprotectedHCL),
			{hcl: buildInstanceGroupHCL(), plannedChange: expectUpdate("none"), storedAttributes: []string{"deletion_protection", "true"}},
		}},
		scenario{groupName: "a-dropped-desired-state-means-started", startsWithoutGroup: true, steps: []scenarioStep{
			{hcl: buildInstanceGroupHCL(stoppedHCL), plannedChange: expectCreate("deploy"), writes: creationWrites[:2], groupState: simulator.StateReady},
			{hcl: buildInstanceGroupHCL(), plannedChange: expectUpdate("start"), writes: startWrites, warning: `Start of instance group "$group"`},
		}},
		scenario{groupName: "a-warning-is-repeated", steps: []scenarioStep{
			createSparkConfigStep(`spark_conf = { "spark.executor.instances" = 4 }`),
			{warning: "spark_conf[spark.executor.instances]: "},
		}},
		scenario{groupName: "a-second-secret-needs-no-new-version", steps: []scenarioStep{
			createSparkConfigStep(formatSecretHCL(1, "")),
			{
				hcl:           buildSparkConfigHCL(`secret_spark_conf_wo = { "`+secretKey+`" = "`+secretMarker+`", SPARK_EGO_PASSWD = "`+secretMarker+`" }`, "secret_spark_conf_wo_version = 1"),
				plannedChange: expectUpdate("restart"), writes: restartWrites, warning: restartWarning + " … SPARK_EGO_PASSWD", groupSettings: []string{"SPARK_EGO_PASSWD", secretMarker},
			},
		}},
	)
}

// refreshResource reads an imported resource with no identity, as a CLI before 1.12 has stored it.
func (s protocolSession) refreshResource(typeName string, imported *tfprotov6.ImportResourceStateResponse) *tfprotov6.ReadResourceResponse {
	return mustSucceed(s.server.ReadResource(s.t.Context(), &tfprotov6.ReadResourceRequest{TypeName: typeName, CurrentState: imported.ImportedResources[0].State}))
}

func (s protocolSession) importGroup(typeName, name string) *tfprotov6.ImportResourceStateResponse {
	return mustSucceed(s.server.ImportResourceState(s.t.Context(), &tfprotov6.ImportResourceStateRequest{TypeName: typeName, ID: name}))
}

func TestRefreshGivesAnIdentityToAStateWithoutOne(t *testing.T) {
	f := newFixture(t).addAnalyticsGroup()
	shape := tftypes.Object{AttributeTypes: map[string]tftypes.Type{"id": tftypes.String}}
	expected := tftypes.NewValue(shape, map[string]tftypes.Value{"id": tftypes.NewValue(tftypes.String, f.GetGroup("analytics").ID)})
	for _, typeName := range []string{sparkConfigType, instanceGroupType} {
		imported := f.openSession(t).importGroup(typeName, "analytics")
		for _, drift := range []string{"", "1"} {
			f.SetSetting("analytics", taskCPUsKey, drift)
			refreshed := f.openSession(t).refreshResource(typeName, imported)
			diagnosticsResult{t, refreshed.Diagnostics}.assertErrors()
			if actual := mustSucceed(refreshed.NewIdentity.IdentityData.Unmarshal(shape)); !actual.Equal(expected) {
				t.Errorf("%s has the identity %s, expected %s", typeName, actual, expected)
			}
		}
		f.SetSetting("analytics", taskCPUsKey, "")
	}
}

func TestRefreshThatFindsDriftOrAnOutageReadsOnlyOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t).addAnalyticsGroup()
	imported := f.openSession(t).importGroup(sparkConfigType, "analytics")
	f.SetSetting("analytics", taskCPUsKey, "1")
	// The client tries a read four times.
	for fault, expected := range map[simulator.Fault]int{simulator.NoFault: 1, simulator.InternalError: 4} {
		f.ClearCalls()
		f.InjectFaults(func(simulator.Call) simulator.Fault { return fault })
		f.openSession(t).refreshResource(sparkConfigType, imported)
		if len(f.ListCalls()) != expected {
			t.Errorf("with the fault %q the refresh made %d requests, expected %d", fault, len(f.ListCalls()), expected)
		}
	}
}
