package group_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const heartbeatKey = "spark.executor.heartbeatInterval"

func TestAccRulesEvaluateDroppedKeys(t *testing.T) {
	newFixture(t).runScenarios(scenario{groupName: "dropped-timeout", steps: []scenarioStep{
		createSparkConfigStep(`spark_conf = { "spark.network.timeout" = "600s" }`),
		{beforeApply: setInConsole(heartbeatKey, "300s"), hcl: buildSparkConfigHCL(), errorMessage: heartbeatKey + " … " + networkTimeoutKey},
	}})
}

func TestAccRulesIgnoreADeferredChange(t *testing.T) {
	timeoutHCL := formatSparkConfig("$group-timeout", `instance_group = "$group"`, `spark_conf = { "spark.network.timeout" = "600s" }`, formatWindowHCL(6*time.Hour))
	heartbeatHCL := buildSparkConfigHCL(`spark_conf = { "`+heartbeatKey+`" = "300s" }`, "depends_on = ["+sparkConfigType+".$group-timeout]")
	newFixture(t).runScenarios(scenario{groupName: "deferred-timeout", steps: []scenarioStep{
		{hcl: timeoutHCL + heartbeatHCL, warning: `Deferred the restart of instance group "$group"`, errorMessage: heartbeatKey + " … " + networkTimeoutKey},
	}})
}

// planHeartbeatsFirst plans a resource that raises the heartbeat interval on each of groupCount groups, and only then
// one that raises the network timeout on each of the first timeoutCount. It returns the diagnostics of all plans.
func planHeartbeatsFirst(t *testing.T, groupCount, timeoutCount int) diagnosticsResult {
	f := newFixture(t)
	for index := range groupCount {
		f.AddGroup(simulator.Group{Name: fmt.Sprint("group-", index)})
	}
	session := f.openSession(t)
	results := make([]diagnosticsResult, groupCount+timeoutCount)
	var plans sync.WaitGroup
	startPlan := func(resultIndex int, key, value string) {
		plans.Go(func() {
			members := fmt.Sprintf(`"instance_group": "group-%d", "spark_conf": {%q: %q}`, resultIndex%groupCount, key, value)
			results[resultIndex] = session.planCreation(sparkConfigType, members)
		})
	}
	for index := range groupCount {
		startPlan(index, heartbeatKey, "300s")
	}
	time.Sleep(500 * time.Millisecond)
	for index := range timeoutCount {
		startPlan(groupCount+index, networkTimeoutKey, "600s")
	}
	plans.Wait()
	combined := diagnosticsResult{t: t}
	for _, result := range results {
		combined.diagnostics = append(combined.diagnostics, result.diagnostics...)
	}
	return combined
}

func TestRulesDoNotDependOnPlanningOrder(t *testing.T) {
	t.Parallel()
	// The groups outnumber the resources that may wait.
	const groupCount = 12
	t.Run("every timeout is raised", func(t *testing.T) {
		planHeartbeatsFirst(t, groupCount, groupCount).assertErrors()
	})
	t.Run("one timeout is not raised", func(t *testing.T) {
		planHeartbeatsFirst(t, groupCount, groupCount-1).assertErrors(heartbeatKey + " … " + networkTimeoutKey)
	})
}
