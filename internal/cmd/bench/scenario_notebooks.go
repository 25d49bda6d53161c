//go:build unix

package main

import (
	"fmt"
	"strconv"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func init() {
	registerScenario(scenario{name: "notebooks", run: benchmarkNotebookRefresh})
}

const notebooksFormat = `resource "spectrumconductor_user_notebook" "user" {
  count          = %d
  instance_group = %q
  username       = "user-${count.index}"
  notebook       = "Jupyter"
  version        = "5.4.0"
}
`

func benchmarkNotebookRefresh(r *runner) {
	largeCount := r.scaleSize(200)
	printTableHeader(fmt.Sprintf("An empty plan of users' notebooks on one group, at %v a request.", typicalLatency), "Notebooks", "Requests", "Time")
	for _, notebookCount := range []int{max(1, largeCount/10), largeCount} {
		requestCount, duration := r.measureNotebookRefresh(notebookCount)
		printRow(strconv.Itoa(notebookCount), strconv.Itoa(requestCount), formatSeconds(duration))
	}
}

func (r *runner) measureNotebookRefresh(notebookCount int) (requestCount int, duration time.Duration) {
	f := newFleet(1, typicalSettingCount, simulator.Delays{})
	defer f.Close()
	groupName := f.groups[0].Name
	f.EditGroup(groupName, func(g *simulator.Group) {
		g.NotebookTypes = []simulator.NotebookType{{Name: "Jupyter", Version: "5.4.0"}}
	})
	workspace := r.newWorkspace(defaultMirror, f.formatProviderBlocks(sparkConfig)+fmt.Sprintf(notebooksFormat, notebookCount, groupName))
	r.timeCommand(workspace, "apply", "-auto-approve")

	f.latency.Store(int64(typicalLatency))
	durations := r.measureMedians(func() time.Duration {
		f.ClearCalls()
		return r.timeCommand(workspace, "plan", "-detailed-exitcode")
	})
	return len(f.ListCalls()), durations[0]
}
