package group_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"terraform-provider-spectrumconductor/internal/provider/acctest"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func TestAccAnotherClusterIsAnErrorAndANewAddressIsNot(t *testing.T) {
	f, other := newFixture(t), newFixture(t).addAnalyticsGroup()
	// The simulator numbers its groups, so this one gives the two groups of the same name different UUIDs.
	f.AddGroup(simulator.Group{Name: "first"})
	f.addAnalyticsGroup()
	newAddress := httptest.NewServer(f.Simulator)
	t.Cleanup(newAddress.Close)
	config := f.buildSparkConfigModule(memory2gHCL)
	checkStoredEndpoint := func(endpoint string) resource.TestCheckFunc {
		return f.checkStoredAttributes(sparkConfigAddress, "id", `"`+f.GetGroup("analytics").ID+`"`, "endpoint", `"`+endpoint+`"`)
	}
	f.runSteps(
		resource.TestStep{Config: config, ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
			plancheck.ExpectKnownValue(sparkConfigAddress, tfjsonpath.New("endpoint"), knownvalue.StringExact(f.url)),
		}}},
		resource.TestStep{
			Config:      strings.Replace(config, f.url, other.url, 1),
			ExpectError: acctest.MatchPhrases("another cluster", f.url, other.url),
			Check:       combineChecks(other.checkWrites(), checkStoredEndpoint(f.url)),
		},
		resource.TestStep{
			Config:           strings.Replace(config, f.url, newAddress.URL, 1),
			ConfigPlanChecks: emptyPlanChecks,
			Check:            checkStoredEndpoint(newAddress.URL),
		},
	)
}

func TestAbsenceWithoutARecordedEndpointIsAnError(t *testing.T) {
	t.Parallel()
	session := newFixture(t).addAnalyticsGroup().openSession(t)
	state := encodeMembers(session.schemas.ResourceSchemas[sparkConfigType], `"id": "0a0a0a0a-0000-4000-8000-00000000000a", "instance_group": "analytics"`)
	response := mustSucceed(session.server.ReadResource(t.Context(), &tfprotov6.ReadResourceRequest{TypeName: sparkConfigType, CurrentState: state}))
	diagnosticsResult{t, response.Diagnostics}.assertErrors("another cluster … does not record … terraform state rm")
}
