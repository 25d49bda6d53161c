package realspark_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/heap"
)

const (
	heapMeasurementsFile = "testdata/heap.jsonl"
	heapGuideFile        = "../docs/templates/guides/executor-heap.md.tmpl"
	heapChartFile        = "../../docs/images/executor-heap.svg"

	heapPartitionMiB = 32
)

var (
	heapJVMs         = []heapJVM{{"2.4.6", heap.Parallel}, {"3.5.5", heap.G1}}
	heapDataSizesMiB = []int64{50, 256, 1024, 3072, 4096}
)

type heapJVM struct {
	Spark     string
	Collector heap.Collector
}

func (j heapJVM) getCollectorName() string {
	return map[heap.Collector]string{heap.Parallel: "ParallelGC", heap.G1: "G1GC"}[j.Collector]
}

func (j heapJVM) String() string { return j.Spark + ", " + j.getCollectorName() }

// computeHeap splits data evenly into partitions of at most heapPartitionMiB, and returns the heaps of the model.
func (j heapJVM) computeHeap(t *testing.T, dataMiB int64) (partitionCount int64, result *heap.Result) {
	t.Helper()
	partitionCount = (dataMiB + heapPartitionMiB - 1) / heapPartitionMiB
	result, problems := heap.ComputeHeap(heap.Request{
		DataSize:         new(heap.FormatHeapSize(dataMiB)),
		ExpansionFactor:  new(1.0),
		SparkVersion:     &j.Spark,
		GarbageCollector: new(string(j.Collector)),
		PartitionSize:    new(heap.FormatHeapSize(heapPartitionMiB)),
	})
	if result == nil {
		t.Fatal(problems)
	}
	return partitionCount, result
}

// heapRun is one start of Spark. Cached has a percentage for each step, and none if Spark rejected the heap.
type heapRun struct {
	HeapMiB int64
	Cached  []float64
}

func (r heapRun) isFullyCached() bool { return len(r.Cached) > 0 && slices.Min(r.Cached) == 100 }

type heapMeasurement struct {
	JVM     heapJVM
	DataMiB int64
	// These cache rows, then batches. Smaller is Computed / 1.1.
	Computed, Smaller, IBMRule heapRun
	// These cache batches, then shuffle. Shuffled has the heap of Computed, to show that the shuffle does evict.
	Shuffled, EvictionSafe *heapRun `json:",omitempty"`
}

func (m heapMeasurement) assertHeaps(t *testing.T) {
	t.Helper()
	if !m.Computed.isFullyCached() {
		t.Errorf("executor_memory did not cache everything: %v", m.Computed)
	}
	if m.Smaller.isFullyCached() {
		t.Errorf("executor_memory is over 10%% more than needed: %v", m.Smaller)
	}
	if m.Shuffled != nil && (m.Shuffled.isFullyCached() || !m.EvictionSafe.isFullyCached()) {
		t.Errorf("a shuffle must evict from %v, and not from %v", m.Shuffled, m.EvictionSafe)
	}
}

func TestHeapGuideShowsMeasurementsOfCurrentModel(t *testing.T) {
	var measurements []heapMeasurement
	for line := range strings.Lines(readHeapFile(t, heapMeasurementsFile)) {
		var m heapMeasurement
		if err := json.Unmarshal([]byte(line), &m); err != nil {
			t.Fatal(err)
		}
		_, result := m.JVM.computeHeap(t, m.DataMiB)
		heapsMatch := result.HeapMiB == m.Computed.HeapMiB && result.IBMRuleMiB == m.IBMRule.HeapMiB
		evictionSafeMatches := m.EvictionSafe == nil || result.EvictionSafeMiB == m.EvictionSafe.HeapMiB
		if !heapsMatch || !evictionSafeMatches {
			t.Errorf("Spark %s, %d MiB: the model has changed, so measure again as the heap guide says", m.JVM, m.DataMiB)
		}
		measurements = append(measurements, m)
	}
	assertHeapGuide(t, measurements)
}

var heapGuideTablePattern = regexp.MustCompile(`(?m)(^\| Spark \| In memory \|.*\n\|-.*\n)(?:\|.*\n)*`)

// assertHeapGuide checks the chart, and the rows under the guide's two table headers.
func assertHeapGuide(t *testing.T, measurements []heapMeasurement) {
	t.Helper()
	var cachingRows, shuffleRows string
	for _, m := range measurements {
		prefix := fmt.Sprintf("| %s | %s |", m.JVM, formatDataSize(m.DataMiB))
		cachingRows += prefix + m.IBMRule.formatCells() + m.Computed.formatCells() + " " + m.Smaller.formatPercentages() + " |\n"
		if m.Shuffled != nil {
			shuffleRows += prefix + m.Shuffled.selectLastStep().formatCells() + m.EvictionSafe.selectLastStep().formatCells() + "\n"
		}
	}
	guide := readHeapFile(t, heapGuideFile)
	tables := heapGuideTablePattern.FindAllStringSubmatchIndex(guide, -1)
	if len(tables) != 2 {
		t.Fatalf("the guide has %d tables of measurements, expected 2", len(tables))
	}
	first, second := tables[0], tables[1]
	assertGoldenFile(t, heapGuideFile, guide[:first[3]]+cachingRows+guide[first[1]:second[3]]+shuffleRows+guide[second[1]:])
	assertGoldenFile(t, heapChartFile, drawHeapChart(measurements))
}

func (r heapRun) selectLastStep() heapRun { return heapRun{r.HeapMiB, r.Cached[len(r.Cached)-1:]} }

func (r heapRun) formatCells() string {
	return fmt.Sprintf(" %s | %s |", heap.FormatHeapSize(r.HeapMiB), r.formatPercentages())
}

// formatPercentages rounds down, so that only a complete cache is shown as 100%.
func (r heapRun) formatPercentages() string {
	if len(r.Cached) == 0 {
		return "does not start"
	}
	var steps []string
	for _, percentage := range r.Cached {
		steps = append(steps, fmt.Sprintf("%.0f%%", math.Floor(percentage)))
	}
	return strings.Join(steps, " / ")
}

func formatDataSize(mib int64) string {
	if mib%1024 == 0 {
		return fmt.Sprintf("%d GiB", mib/1024)
	}
	return fmt.Sprintf("%d MiB", mib)
}

func readHeapFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// shouldUpdateHeapGuide is true if the tests must write the golden files instead of comparing them.
func shouldUpdateHeapGuide() bool { return os.Getenv("UPDATE_HEAP_GUIDE") != "" }

func assertGoldenFile(t *testing.T, path, expected string) {
	t.Helper()
	if shouldUpdateHeapGuide() {
		if err := os.WriteFile(path, []byte(expected), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if readHeapFile(t, path) != expected {
		t.Errorf("%s differs from the measurements: run this test with UPDATE_HEAP_GUIDE=1", path)
	}
}
