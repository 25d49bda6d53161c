//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
	"terraform-provider-spectrumconductor/internal/tfcli"
)

const (
	typicalSettingCount = 20
	stateFile           = "terraform.tfstate"
	// Terraform scans the whole file for each warning that it prints in full, and here one file contains every group.
	compactWarnings = "-compact-warnings"
)

var memoryChange = map[string]string{"spark.executor.memory": "7g"}

// commonSettings are typical of any group.
var commonSettings = map[string]string{
	"spark.executor.memory": "6g", "spark.driver.memory": "2g", "spark.executor.cores": "4", "spark.network.timeout": "300s",
	"spark.sql.shuffle.partitions": "400", "spark.memory.fraction": "0.7", "spark.speculation": "true", "spark.io.compression.codec": "lz4",
	"spark.serializer": "org.apache.spark.serializer.KryoSerializer", "spark.kryoserializer.buffer.max": "512m",
	"spark.driver.maxResultSize": "4g", "spark.task.maxFailures": "6", "spark.locality.wait": "5s", "spark.rdd.compress": "true",
	"SPARK_EGO_SHARED_CONTEXT_POOL_SIZE": "10", "SPARK_EGO_SHARED_CONTEXT_MAX_JOBS": "200", "SPARK_EGO_SLOTS_MAX": "64",
	"SPARK_EGO_APP_SCHEDULE_POLICY": "fifo", "JAVA_HOME": "/opt/java",
}

// fleet is a simulated cluster of started groups, no two of which have the same settings.
type fleet struct {
	*simulator.Simulator
	*httptest.Server
	groups  []simulator.Group
	latency atomic.Int64
}

func newFleet(groupCount, settingCount int, delays simulator.Delays) *fleet {
	f := &fleet{Simulator: simulator.New(simulator.Options{Delays: delays})}
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(time.Duration(f.latency.Load()))
		f.ServeHTTP(w, r)
	}))
	for i := range groupCount {
		group := simulator.Group{Name: fmt.Sprintf("group-%04d", i), Saved: maps.Clone(commonSettings)}
		group.Saved["SPARK_LOCAL_DIRS"] = "/scratch/" + group.Name
		for len(group.Saved) < settingCount {
			group.Saved[fmt.Sprintf("spark.hadoop.site.option-%d", len(group.Saved))] = group.Name
		}
		group.ID = f.AddGroup(group)
		f.groups = append(f.groups, group)
	}
	return f
}

// formatProviderBlocks returns the terraform block and the provider block.
func (f *fleet) formatProviderBlocks(s benchmarkTarget) string {
	requirement := fmt.Sprintf("%s = { source = %q }", s.providerName, formatSourceAddress(s.providerName))
	arguments := fmt.Sprintf(s.providerFormat, f.URL, simulator.Username, simulator.Password)
	return fmt.Sprintf("terraform {\nrequired_providers {\n%s\n}\n}\nprovider %q {\n%s\n}\n", requirement, s.providerName, arguments)
}

// formatConfig returns one resource for each of the first groupCount groups, with overrides applied to its settings.
func (f *fleet) formatConfig(s benchmarkTarget, groupCount int, overrides map[string]string) string {
	return f.formatProviderBlocks(s) + formatResources(s, f.groups[:groupCount], overrides)
}

func formatResources(s benchmarkTarget, groups []simulator.Group, overrides map[string]string) string {
	var text strings.Builder
	for _, group := range groups {
		settings := maps.Clone(group.Saved)
		maps.Copy(settings, overrides)
		arguments := fmt.Sprintf(s.resourceFormat, group.Name, group.ID, requireValue(json.Marshal(settings)))
		fmt.Fprintf(&text, "resource %q %q {\n%s\n}\n", s.resourceType, group.Name, arguments)
	}
	return text.String()
}

func (f *fleet) formatImports(s benchmarkTarget, groupCount int) string {
	var text strings.Builder
	for _, group := range f.groups[:groupCount] {
		fmt.Fprintf(&text, "import {\nto = %s.%s\nid = %[2]q\n}\n", s.resourceType, group.Name)
	}
	return text.String()
}

// newManagedWorkspace returns a workspace whose state contains the first groupCount groups. It applies one group and copies
// its state, because Terraform rewrites the whole state after each resource, which takes minutes for a fleet.
func (r *runner) newManagedWorkspace(f *fleet, s benchmarkTarget, groupCount int) *tfcli.Workspace {
	first := f.groups[0]
	config := f.formatConfig(s, 1, nil)
	switch s.resourceType {
	case instanceGroup.resourceType:
		config += f.formatImports(s, 1)
	case restAPI.resourceType:
		// Its creation is a save, which requires a stopped group.
		f.SetState(first.Name, simulator.StateReady)
	}
	workspace := r.newWorkspace(s.mirror, config)
	r.timeCommand(workspace, "apply", "-auto-approve")
	f.SetState(first.Name, simulator.StateStarted)

	var state map[string]json.RawMessage
	var resources []json.RawMessage
	abortOnError(json.Unmarshal(requireValue(os.ReadFile(filepath.Join(workspace.Dir, stateFile))), &state))
	abortOnError(json.Unmarshal(state["resources"], &resources))
	for _, group := range f.groups[1:groupCount] {
		renamed := bytes.ReplaceAll(resources[0], []byte(first.Name), []byte(group.Name))
		resources = append(resources, bytes.ReplaceAll(renamed, []byte(first.ID), []byte(group.ID)))
	}
	state["resources"] = requireValue(json.Marshal(resources))
	abortOnError(workspace.WriteFile(stateFile, string(requireValue(json.MarshalIndent(state, "", "  ")))))
	abortOnError(workspace.WriteFile("main.tf", f.formatConfig(s, groupCount, nil)))
	return workspace
}
