//go:build realspark

package realspark_test

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/heap"
	"terraform-provider-spectrumconductor/internal/realspark"
)

//go:embed java/HeapProbe.java
var heapProbeSource string

// maxShuffledMiB keeps the test within a heap of 9 GiB.
const maxShuffledMiB = 1024

// heapProbe runs HeapProbe on one JVM.
type heapProbe struct {
	jvm   heapJVM
	probe realspark.Probe
}

func compileHeapProbe(t *testing.T, jvm heapJVM) heapProbe {
	t.Helper()
	installed, err := realspark.InstallSpark(jvm.Spark)
	if err != nil {
		t.Fatal(err)
	}
	probe, err := installed.CompileProbe(t.Context(), t.TempDir(), "HeapProbe", heapProbeSource)
	if err != nil {
		t.Fatal(err)
	}
	return heapProbe{jvm, probe}
}

// measureCachedPercentages returns the percentage of the partitions that is cached after each step, or nil if Spark rejects the heap.
func (p heapProbe) measureCachedPercentages(t *testing.T, heapMiB, dataMiB, partitionCount int64, steps ...string) []float64 {
	t.Helper()
	options := []string{"-Xmx" + heap.FormatHeapSize(heapMiB), "-XX:+Use" + p.jvm.getCollectorName(), "-XX:TieredStopAtLevel=1"}
	args := strings.Fields(fmt.Sprint(dataMiB, partitionCount, heap.DefaultTasksPerExecutor))
	output, err := realspark.CaptureOutput(p.probe.BuildCommand(t.Context(), options, append(args, steps...)...))
	if err != nil && strings.Contains(err.Error(), "must be at least 471859200") {
		return nil
	}
	counts := strings.Fields(output)
	if err != nil || len(counts) != len(steps) {
		t.Fatalf("a heap of %dm printed %q: %v", heapMiB, output, err)
	}
	percentages := make([]float64, len(counts))
	for i, text := range counts {
		count, err := strconv.ParseFloat(text, 64)
		if err != nil {
			t.Fatal(err)
		}
		percentages[i] = 100 * count / float64(partitionCount)
	}
	return percentages
}

func (p heapProbe) measureHeaps(t *testing.T, dataMiB int64) heapMeasurement {
	t.Helper()
	partitionCount, result := p.jvm.computeHeap(t, dataMiB)
	runProbe := func(heapMiB int64, steps ...string) heapRun {
		return heapRun{heapMiB, p.measureCachedPercentages(t, heapMiB, dataMiB, partitionCount, steps...)}
	}
	m := heapMeasurement{
		JVM:      p.jvm,
		DataMiB:  dataMiB,
		Computed: runProbe(result.HeapMiB, "rows", "batches"),
		Smaller:  runProbe(result.HeapMiB*10/11, "rows", "batches"),
		IBMRule:  runProbe(result.IBMRuleMiB, "rows", "batches"),
	}
	if dataMiB <= maxShuffledMiB {
		m.Shuffled = new(runProbe(result.HeapMiB, "batches", "shuffle"))
		m.EvictionSafe = new(runProbe(result.EvictionSafeMiB, "batches", "shuffle"))
	}
	return m
}

func TestHeapCachesEverythingWithinTenPercent(t *testing.T) {
	var measurements []heapMeasurement
	for _, jvm := range heapJVMs {
		probe := compileHeapProbe(t, jvm)
		for _, dataMiB := range heapDataSizesMiB {
			t.Run(fmt.Sprintf("%s/%dMiB", jvm.Spark, dataMiB), func(t *testing.T) {
				m := probe.measureHeaps(t, dataMiB)
				t.Log(m.Computed, m.Smaller, m.IBMRule, m.Shuffled, m.EvictionSafe)
				m.assertHeaps(t)
				measurements = append(measurements, m)
			})
		}
	}
	if shouldUpdateHeapGuide() && !t.Failed() && len(measurements) == len(heapJVMs)*len(heapDataSizesMiB) {
		var lines []byte
		for _, m := range measurements {
			line, err := json.Marshal(m)
			if err != nil {
				t.Fatal(err)
			}
			lines = fmt.Appendln(lines, string(line))
		}
		assertGoldenFile(t, heapMeasurementsFile, string(lines))
		assertHeapGuide(t, measurements)
	}
}

func TestHeapCachesIBMExampleInLargePartitions(t *testing.T) {
	const inMemoryMiB = 3072
	for _, jvm := range heapJVMs {
		probe := compileHeapProbe(t, jvm)
		for partitionCount, partitionSize := range map[int64]*string{inMemoryMiB / heap.DefaultPartitionMiB: nil, 1: new("3g")} {
			result, problems := heap.ComputeHeap(heap.Request{DataSize: new("1.5GB"), GarbageCollector: new(string(jvm.Collector)), PartitionSize: partitionSize})
			if result == nil {
				t.Fatal(problems)
			}
			run := heapRun{result.HeapMiB, probe.measureCachedPercentages(t, result.HeapMiB, inMemoryMiB, partitionCount, "rows")}
			if !run.isFullyCached() {
				t.Errorf("Spark %s, %d partitions: %v", jvm.Spark, partitionCount, run)
			}
		}
	}
}
