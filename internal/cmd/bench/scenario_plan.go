//go:build unix

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func init() {
	registerScenario(scenario{name: "drift", run: benchmarkDriftCheck})
	registerScenario(scenario{name: "changed", run: benchmarkChangedPlan})
	registerScenario(scenario{name: "single", run: benchmarkSingleGroup})
}

const typicalLatency = 100 * time.Millisecond

// planComparison times the same plan for several targets. Ratios are relative to the first target.
type planComparison struct {
	title        string
	clusterSize  int
	managedCount int
	latency      time.Duration
	// overrides are applied to the settings of every managed group. If it is nil, the plan must be empty.
	overrides map[string]string
	targets   []benchmarkTarget
}

func benchmarkDriftCheck(r *runner) {
	groupCount := r.scaleSize(500)
	r.comparePlans(planComparison{
		title:        fmt.Sprintf("An empty plan over %d groups of %d settings, at %v a request.", groupCount, typicalSettingCount, typicalLatency),
		clusterSize:  groupCount,
		managedCount: groupCount,
		latency:      typicalLatency,
		targets:      r.addBaselines(requireRestAPI(), sparkConfig, instanceGroup, noop),
	})
}

func benchmarkChangedPlan(r *runner) {
	withFullWarnings := sparkConfig
	withFullWarnings.label += ", with full warnings"
	withFullWarnings.printsFullWarnings = true
	inSmallFiles := withFullWarnings
	inSmallFiles.groupsPerFile = 25
	inSmallFiles.label += fmt.Sprintf(" and %d groups a file", inSmallFiles.groupsPerFile)
	groupCount := r.scaleSize(500)
	r.comparePlans(planComparison{
		title: fmt.Sprintf("A plan with %s that changes one of %d settings on each of %d groups, at %v a request.",
			compactWarnings, typicalSettingCount, groupCount, typicalLatency),
		clusterSize:  groupCount,
		managedCount: groupCount,
		latency:      typicalLatency,
		overrides:    memoryChange,
		targets:      append(r.addBaselines(requireRestAPI(), sparkConfig, instanceGroup, noop), withFullWarnings, inSmallFiles),
	})
}

func benchmarkSingleGroup(r *runner) {
	clusterSize := r.scaleSize(2000)
	r.comparePlans(planComparison{
		title:        fmt.Sprintf("An empty plan of one group on a cluster of %d, with no latency.", clusterSize),
		clusterSize:  clusterSize,
		managedCount: 1,
		targets:      r.addBaselines(noop, sparkConfig, instanceGroup),
	})
}

func (r *runner) comparePlans(c planComparison) {
	f := newFleet(c.clusterSize, typicalSettingCount, simulator.Delays{})
	defer f.Close()
	requestCounts := make([]int, len(c.targets))
	listCounts := make([]int, len(c.targets))
	var tasks []func() time.Duration
	for i, s := range c.targets {
		workspace := r.newManagedWorkspace(f, s, c.managedCount)
		abortOnError(workspace.WriteFile("main.tf", f.formatProviderBlocks(s)))
		for groups := range slices.Chunk(f.groups[:c.managedCount], cmp.Or(s.groupsPerFile, c.managedCount)) {
			abortOnError(workspace.WriteFile(groups[0].Name+".tf", formatResources(s, groups, c.overrides)))
		}
		expectedSummary := "No changes."
		if c.overrides != nil {
			expectedSummary = fmt.Sprintf("0 to add, %d to change, 0 to destroy", c.managedCount)
		}
		args := []string{"plan", "-no-color"}
		if !s.printsFullWarnings {
			args = append(args, compactWarnings)
		}
		tasks = append(tasks, func() time.Duration {
			f.ClearCalls()
			startTime := time.Now()
			output := requireValue(workspace.RunChecked(r.ctx, args...))
			elapsed := time.Since(startTime)
			if !strings.Contains(output, expectedSummary) {
				abortOnError(fmt.Errorf("the plan of %s did not print %q:\n%s", s.label, expectedSummary, output))
			}
			requestCounts[i] = max(requestCounts[i], len(f.ListCalls()))
			listCounts[i] = max(listCounts[i], f.CountCalls(simulator.OpList))
			return elapsed
		})
	}
	f.latency.Store(int64(c.latency))
	medians := r.measureMedians(tasks...)

	printTableHeader(c.title, r.addBaselineColumn("Provider", "Time", "Against the first", "Requests", "Of those, full lists")...)
	for i, s := range c.targets {
		cells := []string{s.label, formatSeconds(medians[i]), formatRatio(medians[i], medians[0]), strconv.Itoa(requestCounts[i]), strconv.Itoa(listCounts[i])}
		printRow(append(cells, r.formatBaselineCells(c.targets, medians, i)...)...)
	}
}
