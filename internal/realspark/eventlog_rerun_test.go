//go:build realspark

package realspark_test

import (
	"encoding/json/v2"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/heap"
	"terraform-provider-spectrumconductor/internal/realspark"
	"terraform-provider-spectrumconductor/internal/tfcli"
)

// sizedWorkload is first run with the smallest heap, and then with the heap that its log recommends.
type sizedWorkload struct {
	name     string
	dataSet  string
	settings []string
	// isExtrapolated is true if only about a third of the partitions can be observed with the smallest heap.
	isExtrapolated bool
	// label is the workload's name in the guide, which omits a workload without one.
	label             string
	committedReleases string
}

var sizedWorkloads = []sizedWorkload{
	{name: "low-cardinality", dataSet: "categories", label: "DataFrame, repeated values"},
	{name: "dataframe", dataSet: "wide", label: "DataFrame, long strings"},
	{name: "jdbc", dataSet: "wide", isExtrapolated: true, label: "DataFrame from JDBC", committedReleases: "3.5.5"},
	{name: "strings", dataSet: "narrow", isExtrapolated: true, label: "RDD of String", committedReleases: "2.4.6"},
	{name: "rows", dataSet: "fields", isExtrapolated: true, label: "RDD of Row", committedReleases: "3.5.5"},
	{name: "shuffle", dataSet: "narrow", isExtrapolated: true, committedReleases: "4.1.2"},
	{name: "sql-shuffle", dataSet: "wide"},
	{name: "pyspark-rdd", dataSet: "wide", isExtrapolated: true, label: "PySpark RDD"},
	// PySpark sets spark.rdd.compress, so a default log does not show this size.
	{name: "pyspark-dataframe", dataSet: "wide", settings: []string{blockUpdatesSetting}},
}

const measuredHeapConfig = tfcli.RequiredProviders + `
variable "logs" { type = map(string) }
data "spectrumconductor_measured_executor_heap" "run" {
  for_each       = var.logs
  event_log_path = each.value
}
output "results" {
  value = { for name, run in data.spectrumconductor_measured_executor_heap.run : name => {
    HeapMiB       = provider::spectrumconductor::size_mib(run.executor_memory)
    RequiredMiB   = run.required_executor_memory_mib
    Bytes         = one(run.cached_rdds).in_memory_bytes
    ObservedCount = one(run.cached_rdds).observed_partition_count
  } }
}`

type measuredHeap struct {
	HeapMiB, RequiredMiB, Bytes, ObservedCount int64
}

func TestRecommendedHeapCachesEveryPartition(t *testing.T) {
	dataDirectory := writeDataSets(t, accuracyPartitionCount, 1)
	workspace := initMeasuredHeapWorkspace(t)
	for _, version := range eventLogVersions {
		t.Run(version, func(t *testing.T) {
			probe := compileEventLogProbe(t, version, dataDirectory)
			probe.runWorkloads(t, "small", sizedWorkloads, func(sizedWorkload) int64 { return probe.collector.GetMinHeapMiB() })
			firstResults := probe.readMeasuredHeaps(t, workspace, "small")
			rerunBlocks := probe.runWorkloads(t, "rerun", sizedWorkloads, func(workload sizedWorkload) int64 { return firstResults[workload.name].HeapMiB })
			rerunResults := probe.readMeasuredHeaps(t, workspace, "rerun")

			committed := map[string]int64{}
			for _, workload := range sizedWorkloads {
				blocks := rerunBlocks[workload.name]
				t.Run(workload.name, func(t *testing.T) {
					workload.assertRerun(t, firstResults[workload.name], rerunResults[workload.name], blocks)
				})
				if workload.committedReleases == version {
					committed["small-"+workload.name] = blocks.byteCount
					committed["rerun-"+workload.name] = blocks.byteCount
				}
			}
			probe.commitLogs(t, committed)
			if shouldUpdateHeapGuide() && version == accuracyJVM.Spark && !t.Failed() {
				probe.updateAccuracyGuide(t, firstResults, rerunResults, rerunBlocks)
			}
		})
	}
}

func (w sizedWorkload) assertRerun(t *testing.T, first, rerun measuredHeap, blocks cachedBlocks) {
	t.Helper()
	relativeError := float64(first.Bytes)/float64(blocks.byteCount) - 1
	t.Logf("smallest heap: %+v, error %+.3f%%; rerun: %+v", first, 100*relativeError, rerun)
	if blocks.blockCount != accuracyPartitionCount {
		t.Fatalf("the recommended %dm cached %d of %d partitions", first.HeapMiB, blocks.blockCount, accuracyPartitionCount)
	}
	if rerun.Bytes != blocks.byteCount {
		t.Errorf("the rerun's log shows %d bytes, but the block manager has %d", rerun.Bytes, blocks.byteCount)
	}
	if math.Abs(relativeError) > 0.02 {
		t.Errorf("the first log shows %d bytes, which is not within 2%% of %d", first.Bytes, blocks.byteCount)
	}
	if w.isExtrapolated && first.ObservedCount > accuracyPartitionCount*2/5 {
		t.Errorf("%d partitions fitted in the smallest heap, expected about a third", first.ObservedCount)
	}
	if rerun.HeapMiB != first.HeapMiB {
		t.Errorf("the rerun changes the heap again, from %dm to %dm", first.HeapMiB, rerun.HeapMiB)
	}
}

// runWorkloads starts one JVM for each distinct heap and language. It names each log "<phase>-<workload>".
func (p eventLogProbe) runWorkloads(t *testing.T, phase string, workloads []sizedWorkload, getHeapMiB func(sizedWorkload) int64) map[string]cachedBlocks {
	t.Helper()
	type jvmKey struct {
		heapMiB  int64
		isPython bool
	}
	applicationsByJVM := map[jvmKey][]string{}
	for _, workload := range workloads {
		key := jvmKey{getHeapMiB(workload), strings.HasPrefix(workload.name, "pyspark")}
		fields := append([]string{phase + "-" + workload.name, workload.name}, workload.settings...)
		applicationsByJVM[key] = append(applicationsByJVM[key], strings.Join(fields, ","))
	}
	blocksByWorkload := map[string]cachedBlocks{}
	for key, applications := range applicationsByJVM {
		if key.heapMiB < p.collector.GetMinHeapMiB() {
			continue
		}
		command := p.buildJavaCommand(t, heap.FormatHeapSize(key.heapMiB), nil, applications)
		if key.isPython {
			command = p.buildPythonCommand(t, heap.FormatHeapSize(key.heapMiB), applications)
		}
		output, err := realspark.CaptureOutput(command)
		failOnError(t, err)
		for line := range strings.Lines(output) {
			name, blocks := parseProbeLine(line)
			blocksByWorkload[strings.TrimPrefix(name, phase+"-")] = blocks
		}
	}
	return blocksByWorkload
}

func initMeasuredHeapWorkspace(t *testing.T) *tfcli.Workspace {
	t.Helper()
	cli, err := tfcli.FindCLI(t.Context())
	failOnError(t, err)
	mirrorDirectory := t.TempDir()
	failOnError(t, tfcli.BuildProvider(t.Context(), mirrorDirectory))
	workspace, err := tfcli.NewWorkspace(cli, mirrorDirectory, t.TempDir())
	failOnError(t, err)
	failOnError(t, workspace.WriteFile("main.tf", measuredHeapConfig))
	_, err = workspace.RunChecked(t.Context(), "init")
	failOnError(t, err)
	return workspace
}

// readMeasuredHeaps reads the logs of a phase with the data source, through the real CLI.
func (p eventLogProbe) readMeasuredHeaps(t *testing.T, workspace *tfcli.Workspace, phase string) map[string]measuredHeap {
	t.Helper()
	logs := map[string]string{}
	for _, workload := range sizedWorkloads {
		logs[workload.name] = filepath.Join(p.logDirectory, phase+"-"+workload.name)
	}
	variable, err := json.Marshal(logs)
	failOnError(t, err)
	_, err = workspace.RunChecked(t.Context(), "apply", "-auto-approve", "-no-color", "-var", "logs="+string(variable))
	failOnError(t, err)
	output, err := workspace.RunChecked(t.Context(), "output", "-json", "results")
	failOnError(t, err)
	var results map[string]measuredHeap
	failOnError(t, json.Unmarshal([]byte(output), &results))
	return results
}

// updateAccuracyGuide also runs each labelled workload with the heaps that IBM's rule and the default expansion factor give.
func (p eventLogProbe) updateAccuracyGuide(t *testing.T, firstResults, rerunResults map[string]measuredHeap, rerunBlocks map[string]cachedBlocks) {
	t.Helper()
	workloads := slices.DeleteFunc(slices.Clone(sizedWorkloads), func(workload sizedWorkload) bool { return workload.label == "" })
	sourceBytes := map[string]int64{}
	for _, workload := range workloads {
		info, err := os.Stat(filepath.Join(p.dataDirectory, workload.dataSet, "part-00"))
		failOnError(t, err)
		sourceBytes[workload.name] = info.Size() * accuracyPartitionCount
	}
	getIBMRuleMiB := func(workload sizedWorkload) int64 {
		return computeDefaultHeap(t, sourceBytes[workload.name]).IBMRuleMiB
	}
	getDefaultMiB := func(workload sizedWorkload) int64 { return computeDefaultHeap(t, sourceBytes[workload.name]).HeapMiB }
	ibmRuleBlocks := p.runWorkloads(t, "ibm", workloads, getIBMRuleMiB)
	defaultBlocks := p.runWorkloads(t, "default", workloads, getDefaultMiB)

	var lines []byte
	for _, workload := range workloads {
		name := workload.name
		line, err := json.Marshal(accuracyMeasurement{
			Workload:      workload.label,
			SourceBytes:   sourceBytes[name],
			TrueBytes:     rerunBlocks[name].byteCount,
			MeasuredBytes: firstResults[name].Bytes,
			RequiredMiB:   rerunResults[name].RequiredMiB,
			IBMRule:       accuracyRun{getIBMRuleMiB(workload), ibmRuleBlocks[name].blockCount},
			Default:       accuracyRun{getDefaultMiB(workload), defaultBlocks[name].blockCount},
			Measured:      accuracyRun{firstResults[name].HeapMiB, rerunBlocks[name].blockCount},
		})
		failOnError(t, err)
		lines = fmt.Appendln(lines, string(line))
	}
	assertGoldenFile(t, accuracyMeasurementsFile, string(lines))
	assertAccuracyGuide(t)
}
