package group_test

import (
	"slices"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

// listCoveringDialects returns a few dialects that together contain every variant. The rollout's own tests cover all pairs.
func listCoveringDialects() (chosen []simulator.Dialect) {
	uncovered, candidates := slices.Concat(simulator.VariantGroups...), simulator.ListPairwiseDialects()
	listUncovered := func(d simulator.Dialect) []simulator.Variant {
		return slices.DeleteFunc(slices.Clone(uncovered), d.HasVariant)
	}
	for len(uncovered) > 0 {
		best := slices.MinFunc(candidates, func(a, b simulator.Dialect) int { return len(listUncovered(a)) - len(listUncovered(b)) })
		chosen, uncovered = append(chosen, best), listUncovered(best)
	}
	return chosen
}

func TestAccBothResourcesCompleteLifecycleUnderEveryVariant(t *testing.T) {
	// JAVA_HOME is named because a blind save may lose what is not.
	const (
		before = `spark_conf = { JAVA_HOME = "/opt/java", "spark.network.timeout" = "5min", "spark.task.cpus" = 1, "spark.shuffle.service.enabled" = "True" }`
		after  = `spark_conf = { JAVA_HOME = "/opt/java", "spark.network.timeout" = "5min" }`
	)
	t.Parallel()
	for _, dialect := range listCoveringDialects() {
		t.Run(dialect.String(), func(t *testing.T) {
			updateWrites, common := restartWrites, formatSecretHCL(1, "")+"\nshared_batch = { max_jobs = 200 }"
			if dialect.HidesSettings() {
				common += "\n" + allowBlindSaveHCL
			} else if dialect.HasVariant(simulator.OmittedKept) {
				// A key that is seen to have stayed takes a second save.
				updateWrites = slices.Insert(slices.Clone(restartWrites), 1, simulator.OpSave)
			}
			buildUpdateStep := func(hcl string) scenarioStep {
				return scenarioStep{
					hcl: hcl, plannedChange: expectUpdate("restart"), writes: updateWrites, warning: restartWarning,
					groupSettings: []string{memoryKey, "3g", networkTimeoutKey, "5min", taskCPUsKey, "", secretKey, secretMarker, "SPARK_EGO_SHARED_CONTEXT_MAX_JOBS", "200"},
				}
			}
			newFixture(t, dialect...).runScenarios(
				scenario{groupName: "tuned", steps: []scenarioStep{
					createSparkConfigStep(common, memory2gHCL, before),
					buildUpdateStep(buildSparkConfigHCL(common, memory3gHCL, after)),
					{hcl: noResourceHCL, plannedChange: expectedDestroy, warning: `Settings stay on instance group "$group"`, groupSettings: []string{memoryKey, "3g"}},
				}},
				scenario{groupName: "owned", startsWithoutGroup: true, steps: []scenarioStep{
					createInstanceGroupStep(common, unprotectedHCL, jupyterHCL, memory2gHCL, before),
					buildUpdateStep(buildInstanceGroupHCL(common, unprotectedHCL, jupyterHCL, memory3gHCL, after)),
					{hcl: noResourceHCL, plannedChange: expectedDestroy, writes: removalWrites, warning: removalWarning, groupState: stateDeleted},
				}},
			)
		})
	}
}
