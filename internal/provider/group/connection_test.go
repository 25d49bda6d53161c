package group_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"terraform-provider-spectrumconductor/internal/provider/acctest"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func TestAccFailureToReadIsOneClearErrorAndKeepsTheState(t *testing.T) {
	f := newFixture(t).addAnalyticsGroup()
	secure, _ := f.serveTLS()
	config := f.buildSparkConfigModule(memory2gHCL)
	// The state file's own serial number may move.
	kept := f.checkStoredAttributes(sparkConfigAddress, "id", `"`+f.GetGroup("analytics").ID+`"`, "instance_group", `"analytics"`, "executor_memory", `"2g"`, "owned_keys", `["`+memoryKey+`"]`)
	buildFailingStep := func(old, replacement string, fault simulator.Fault, expected string) resource.TestStep {
		return resource.TestStep{
			PreConfig: func() { f.InjectFaults(func(simulator.Call) simulator.Fault { return fault }) },
			Config:    strings.Replace(config, old, replacement, 1), ExpectError: acctest.MatchPhrases(splitPhrases(expected)[0]),
			Check: combineChecks(f.checkWrites(), kept, func(*terraform.State) error {
				diagnosticsResult{t, f.transcript.ListDiagnostics()}.assertErrors(expected)
				return nil
			}),
		}
	}
	f.runSteps(
		resource.TestStep{Config: config},
		buildFailingStep(simulator.Password, secretMarker, simulator.NoFault, "Conductor rejected the login … password"),
		buildFailingStep(f.url, f.getClosedPortURL(), simulator.NoFault, "Conductor is unreachable … Check endpoint … failover_endpoints"),
		buildFailingStep(f.url, secure, simulator.NoFault, "No trusted connection … ca_certificate_file"),
		buildFailingStep("", "", simulator.ProxyLogin, "instead of Conductor's JSON … Check endpoint"),
		buildFailingStep(`"analytics"`, `"analytic"`, simulator.NoFault, `Instance group "analytic" not found … Did you mean "analytics"?`),
	)
}

func TestAccReadOnlyAccountCanPlanButNotApply(t *testing.T) {
	f := newFixture(t).addAnalyticsGroup()
	asViewer := func(config string) string { return strings.Replace(config, simulator.Username, simulator.Viewer, 1) }
	f.runSteps(
		resource.TestStep{Config: f.buildSparkConfigModule(memory2gHCL)},
		resource.TestStep{
			Config: asViewer(f.buildSparkConfigModule(memory3gHCL)), ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: append(
				expectPlannedAction(sparkConfigAddress, plancheck.ResourceActionUpdate, "restart").PreApply, afterPlanHook(func() { f.assertChecks(f.checkWrites(), f.checkWarning("Restart of")) }))},
			ExpectError: acctest.MatchPhrases("Instance Groups Configure permission", "The instance group was not changed"),
			Check:       combineChecks(f.checkWrites(simulator.OpStop), f.checkGroupSettings("analytics", simulator.StateStarted, memoryKey, "2g"), f.checkStoredAttributes(sparkConfigAddress, "executor_memory", `"2g"`)),
		},
	)
}

func TestAccFleetTakesFewRequests(t *testing.T) {
	const size = 36
	f := newFixture(t)
	config := f.buildFleetConfig(size, unchangedHCL)
	expectRequestsUpTo := func(maxCount int) func() {
		return func() {
			if calls := f.ListCalls(); len(calls) == 0 || len(calls) > maxCount {
				t.Errorf("%d groups took %d requests, expected at most %d: %v", size, len(calls), maxCount, calls)
			}
		}
	}
	f.runSteps(
		resource.TestStep{Config: config},
		resource.TestStep{Config: config, ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectEmptyPlan(), afterPlanHook(expectRequestsUpTo(3))}}},
		resource.TestStep{
			Config: strings.Replace(config, simulator.Password, secretMarker, 1), ExpectError: acctest.MatchPhrases("rejected the login"),
			Check: func(*terraform.State) error { expectRequestsUpTo(1)(); return nil },
		},
	)
}

func TestAccMaxConcurrentRestartsLimitsTheStoppedGroups(t *testing.T) {
	f := newFixture(t)
	config := strings.Replace(f.buildFleetConfig(4, memory2gHCL), "endpoint =", "max_concurrent_restarts = 2\n endpoint =", 1)
	f.runSteps(resource.TestStep{Config: config, Check: func(*terraform.State) error {
		down, maxDown := 0, 0
		for _, op := range f.ListWrites("") {
			down += map[simulator.Op]int{simulator.OpStop: 1, simulator.OpStart: -1}[op]
			maxDown = max(maxDown, down)
		}
		if maxDown > 2 || f.CountCalls(simulator.OpStart) != 4 {
			return fmt.Errorf("%d groups were down at once in %v, expected at most 2", maxDown, f.ListWrites(""))
		}
		return nil
	}})
}
