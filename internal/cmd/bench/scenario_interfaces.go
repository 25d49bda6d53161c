//go:build unix

package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
	"terraform-provider-spectrumconductor/internal/tfcli"
)

func init() {
	registerScenario(scenario{name: "interfaces", isOptional: true, run: benchmarkInterfaces})
}

// maxAppliedGroups limits the groups that an apply changes, because Terraform rewrites the whole state after each.
const maxAppliedGroups = 50

func benchmarkInterfaces(r *runner) {
	title := fmt.Sprintf("Every interface, once each, with no latency: the CLI's time in seconds, and in brackets the provider's own CPU time. "+
		"The apply changes at most %d of the groups.", maxAppliedGroups)
	printTableHeader(title, "Groups", "Settings", "Validate", "Empty plan", "Plan, all changed", "Apply", "Import", "Query",
		"`instance_groups`", "`instance_group` each", "Offline")
	sizes := []struct{ groupCount, settingCount int }{{1, 20}, {50, 20}, {500, 20}, {2000, 20}, {50, 200}, {500, 200}}
	for _, size := range sizes {
		groupCount := r.scaleSize(size.groupCount)
		cells := []string{strconv.Itoa(groupCount), strconv.Itoa(size.settingCount)}
		printRow(append(cells, r.timeInterfaces(groupCount, size.settingCount)...)...)
	}
}

func (r *runner) timeInterfaces(groupCount, settingCount int) (cells []string) {
	const stepDelay = 200 * time.Millisecond
	f := newFleet(groupCount, settingCount, simulator.Delays{Stop: stepDelay, Deploy: stepDelay, Start: stepDelay})
	defer f.Close()
	addCell := func(workspace *tfcli.Workspace, args ...string) {
		usage := r.measureUsage(workspace, args...)
		cells = append(cells, fmt.Sprintf("%.1f (%.1f)", usage.wallTime.Seconds(), usage.cpuTime.Seconds()))
	}
	newWorkspace := func(blocks string) *tfcli.Workspace {
		return r.newWorkspace(meteredMirror, f.formatProviderBlocks(sparkConfig)+blocks)
	}

	workspace := r.newManagedWorkspace(f, sparkConfig.withMirror(meteredMirror), groupCount)
	// The apply would otherwise spend most of its time in the canary period, which does not depend on the size.
	workspace.Env = append(workspace.Env, "SPECTRUMCONDUCTOR_CANARY_PERIOD=0s")
	addCell(workspace, "validate")
	addCell(workspace, "plan", "-detailed-exitcode")
	abortOnError(workspace.WriteFile("main.tf", f.formatConfig(sparkConfig, groupCount, memoryChange)))
	addCell(workspace, "plan", compactWarnings)
	applyArgs := []string{"apply", "-auto-approve", compactWarnings}
	for _, group := range f.groups[:min(groupCount, maxAppliedGroups)] {
		applyArgs = append(applyArgs, "-target="+sparkConfig.resourceType+"."+group.Name)
	}
	addCell(workspace, applyArgs...)

	addCell(newWorkspace(f.formatImports(sparkConfig, groupCount)), "plan", "-generate-config-out=generated.tf")
	workspace = newWorkspace("")
	listBlock := fmt.Sprintf("list %q \"all\" {\nprovider = %s\nlimit = %d\n}", sparkConfig.resourceType, providerName, groupCount)
	abortOnError(workspace.WriteFile("all.tfquery.hcl", listBlock))
	addCell(workspace, "query", "-generate-config-out=generated.tf")
	addCell(newWorkspace(`data "spectrumconductor_instance_groups" "all" {}`), "plan")
	addCell(newWorkspace(f.formatGroupLookups()), "plan")
	addCell(newWorkspace(f.formatOfflineDataSources()), "plan")
	return cells
}

func (f *fleet) formatGroupLookups() string {
	var text strings.Builder
	for _, group := range f.groups {
		fmt.Fprintf(&text, "data \"spectrumconductor_instance_group\" %[1]q {\nname = %[1]q\n}\n", group.Name)
	}
	return text.String()
}

const offlineFormat = `
data "spectrumconductor_executor_heap" %[1]q {
  data_size = "${provider::spectrumconductor::size_mib("%[2]dm")}m"
}
data "spectrumconductor_spark_files" %[1]q {
  spark_conf = provider::spectrumconductor::parse_spark_defaults(%[3]q)
}
`

func (f *fleet) formatOfflineDataSources() string {
	var text strings.Builder
	for i, group := range f.groups {
		var sparkDefaults strings.Builder
		for key, value := range group.Saved {
			if strings.HasPrefix(key, "spark.") {
				fmt.Fprintln(&sparkDefaults, key, value)
			}
		}
		fmt.Fprintf(&text, offlineFormat, group.Name, 1000+i, sparkDefaults.String())
	}
	return text.String()
}
