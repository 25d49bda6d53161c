//go:build unix

package main

import (
	"fmt"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func init() {
	registerScenario(scenario{name: "growth", run: benchmarkGrowth})
}

func benchmarkGrowth(r *runner) {
	smallCount := r.scaleSize(100)
	largeCount := 10 * smallCount
	printTableHeader(
		fmt.Sprintf("The provider's own resource usage in a plan, from %d to %d groups of %d settings.", smallCount, largeCount, typicalSettingCount),
		"Resource", "Plan", "CPU time", "Peak memory")
	for _, s := range []benchmarkTarget{sparkConfig, instanceGroup} {
		smallEmpty, smallChanged := r.measurePlanUsage(s, smallCount)
		largeEmpty, largeChanged := r.measurePlanUsage(s, largeCount)
		printGrowthRow(s, "Empty", smallEmpty, largeEmpty)
		printGrowthRow(s, "All changed", smallChanged, largeChanged)
	}
}

func (r *runner) measurePlanUsage(s benchmarkTarget, groupCount int) (emptyPlan, changedPlan resourceUsage) {
	f := newFleet(groupCount, typicalSettingCount, simulator.Delays{})
	defer f.Close()
	workspace := r.newManagedWorkspace(f, s.withMirror(meteredMirror), groupCount)
	emptyPlan = r.measureUsage(workspace, "plan", "-detailed-exitcode")
	abortOnError(workspace.WriteFile("main.tf", f.formatConfig(s, groupCount, memoryChange)))
	return emptyPlan, r.measureUsage(workspace, "plan", compactWarnings)
}

func printGrowthRow(s benchmarkTarget, planLabel string, small, large resourceUsage) {
	cpuTime := fmt.Sprintf("%s to %s (%s)", formatSeconds(small.cpuTime), formatSeconds(large.cpuTime), formatRatio(large.cpuTime, small.cpuTime))
	memory := fmt.Sprintf("%s to %s (%s)", formatMiB(small.peakBytes), formatMiB(large.peakBytes), formatRatio(large.peakBytes, small.peakBytes))
	printRow(s.label, planLabel, cpuTime, memory)
}
