package heap

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"terraform-provider-spectrumconductor/internal/spark"
)

// newMeasuredWorkload returns a run with 3 GiB in 128 MiB partitions, which requires 5850m under G1 with four tasks.
func newMeasuredWorkload() MeasuredWorkload {
	return MeasuredWorkload{
		CacheBytes: 3072 * spark.MiB, LargestPartitionBytes: 128 * spark.MiB, SparkVersion: "3.5.5",
		HeapSize: "1300m", RegionBytes: 600 * spark.MiB, TasksPerExecutor: 4, ExecutorCount: 1,
	}
}

func mustComputeMeasuredHeap(t rapid.TB, request MeasuredRequest, run MeasuredWorkload) MeasuredResult {
	t.Helper()
	result, problems := ComputeMeasuredHeap(request, run)
	if result == nil {
		t.Fatalf("request rejected: %v", problems)
		return MeasuredResult{}
	}
	return *result
}

func newRequestWithHeap(currentHeap string) MeasuredRequest {
	return MeasuredRequest{CurrentSettings: map[string]string{spark.ExecutorMemory: currentHeap}}
}

func TestEachMeasuredInputChangesTheHeap(t *testing.T) {
	type heapSizes struct{ executorCount, requiredMiB, heapMiB, evictionSafeMiB int64 }
	defaultSizes := heapSizes{1, 5850, 6528, 12544}
	setDemand := func(stageTaskCount, demandMiB int64) func(*MeasuredWorkload) {
		return func(run *MeasuredWorkload) {
			run.ExecutionDemand = map[int64]int64{stageTaskCount: demandMiB * spark.MiB}
		}
	}
	for name, test := range map[string]struct {
		request  MeasuredRequest
		editRun  func(*MeasuredWorkload)
		expected heapSizes
	}{
		"defaults":             {expected: defaultSizes},
		"ParallelGC inferred":  {editRun: func(run *MeasuredWorkload) { run.RegionBytes = 513 * spark.MiB }, expected: heapSizes{1, 6582, 7296, 14208}},
		"collector overridden": {request: MeasuredRequest{GarbageCollector: new("parallel")}, expected: heapSizes{1, 6582, 7296, 14208}},
		"fractions of the run": {expected: heapSizes{1, 4740, 5248, 6528}, editRun: func(run *MeasuredWorkload) {
			run.MemoryFraction, run.StorageFraction, run.RegionBytes = 0.75, 0.8, 750*spark.MiB
		}},
		"fractions overridden":    {request: MeasuredRequest{MemoryFraction: new(0.75), StorageFraction: new(0.8)}, expected: heapSizes{1, 4740, 5248, 6528}},
		"tasks overridden":        {request: MeasuredRequest{TasksPerExecutor: new(int64(1))}, expected: heapSizes{1, 5530, 6144, 11904}},
		"scaled":                  {request: MeasuredRequest{DataScaleFactor: new(2.0)}, expected: heapSizes{1, 11397, 12544, 24832}},
		"no margin":               {request: MeasuredRequest{MarginFraction: new(0.0)}, expected: heapSizes{1, 5850, 5888, 11520}},
		"shuffle":                 {editRun: setDemand(200, 150), expected: heapSizes{1, 6850, 7552, 12544}},
		"shuffle in one task":     {editRun: setDemand(1, 150), expected: heapSizes{1, 6100, 6784, 12544}},
		"shuffle above the limit": {editRun: setDemand(200, 9000), expected: heapSizes{1, 11400, 12544, 12544}},
		"two executors":           {request: MeasuredRequest{Executors: new(int64(2))}, expected: heapSizes{2, 3504, 3968, 7424}},
		"limit":                   {request: MeasuredRequest{MaxExecutorMemory: new("4g")}, expected: heapSizes{2, 3504, 4096, 7424}},
		"margin adds an executor": {request: MeasuredRequest{MaxExecutorMemory: new("3600m")}, expected: heapSizes{3, 2650, 3600, 5504}},
		"limit inside the margin": {request: MeasuredRequest{MaxExecutorMemory: new("6000m")}, expected: heapSizes{1, 5850, 6000, 12544}},

		"current is one below required": {request: newRequestWithHeap("5849m"), expected: defaultSizes},
		"current equals required":       {request: newRequestWithHeap("5850m"), expected: heapSizes{1, 5850, 5850, 12544}},
		"current equals shrink limit":   {request: newRequestWithHeap("8775m"), expected: heapSizes{1, 5850, 8775, 12544}},
		"current is above shrink limit": {request: newRequestWithHeap("8776m"), expected: defaultSizes},
		"current is eviction-safe":      {request: newRequestWithHeap("12g"), expected: heapSizes{1, 5850, 6528, 12288}},
		"current is invalid":            {request: newRequestWithHeap("5.9g"), expected: defaultSizes},
		"current is the run's heap": {expected: heapSizes{1, 5850, 6144, 12544}, editRun: func(run *MeasuredWorkload) {
			run.HeapSize, run.RegionBytes = "6g", 3506*spark.MiB
		}},
	} {
		t.Run(name, func(t *testing.T) {
			run := newMeasuredWorkload()
			if test.editRun != nil {
				test.editRun(&run)
			}
			result := mustComputeMeasuredHeap(t, test.request, run)
			actual := heapSizes{result.Executors, result.RequiredHeapMiB, result.HeapMiB, result.EvictionSafeMiB}
			if actual != test.expected {
				t.Errorf("got %+v, expected %+v", actual, test.expected)
			}
		})
	}
}

func TestMeasuredExplanation(t *testing.T) {
	run := newMeasuredWorkload()
	run.ExecutionDemand = map[int64]int64{200: 75 * spark.MiB}
	expected := `In memory at the peak: 3072 MiB measured x 2 = 6144 MiB, in partitions of up to 256 MiB.
The most loaded of 2 executors caches 3328 MiB: an equal share and one more partition.
Heap on Spark 2.0 and later: (3328 MiB + 514 MiB to unroll blocks in 4 tasks + 600 MiB of execution memory) / 0.6 + 300 MiB reserved = 7704m.
The current 1300m is too small. With a margin of 10%, rounded up to a multiple of 128 MiB, executor_memory is 8576m.
A shuffle can evict the cache down to 0.5 of the memory region; 14464m prevents that.`
	actual := mustComputeMeasuredHeap(t, MeasuredRequest{DataScaleFactor: new(2.0), Executors: new(int64(2))}, run).Explanation
	if actual != expected {
		t.Errorf("got\n%s", actual)
	}
}

func TestMeasuredProblems(t *testing.T) {
	for name, test := range map[string]struct {
		request       MeasuredRequest
		runHeap       string
		executorCount int64
		// expected lists "key: part of the summary or the detail".
		expected []string
	}{
		"invalid fields": {
			request:  MeasuredRequest{DataScaleFactor: new(0.0), MarginFraction: new(10.0), ShrinkRatio: new(math.NaN()), MaxExecutorMemory: new("4.096 MB")},
			expected: []string{"data_scale_factor: from 0.001", "max_executor_memory: thousands", "margin_fraction: from 0 to 1", "shrink_ratio: from 1"},
		},
		"limit below a partition": {request: MeasuredRequest{MaxExecutorMemory: new("500m")}, expected: []string{"max_executor_memory: repartition"}},
		"overflow": {
			request: MeasuredRequest{DataScaleFactor: new(1e5), MemoryFraction: new(0.01)}, expected: []string{"data_scale_factor: cannot represent"},
		},
		"pointers grow":          {request: MeasuredRequest{DataScaleFactor: new(6.0)}, expected: []string{"executors: doubles the size"}},
		"pointers already large": {request: MeasuredRequest{DataScaleFactor: new(6.0)}, runHeap: "32g"},
		"executor count omitted": {executorCount: 8, expected: []string{"executors: the measured run had 8"}},
		"executor count given":   {executorCount: 8, request: MeasuredRequest{Executors: new(int64(1))}},
	} {
		t.Run(name, func(t *testing.T) {
			run := newMeasuredWorkload()
			run.HeapSize = test.runHeap
			run.ExecutorCount = test.executorCount
			_, problems := ComputeMeasuredHeap(test.request, run)
			isEqual := slices.EqualFunc(problems, test.expected, func(problem spark.Problem, expected string) bool {
				key, text, _ := strings.Cut(expected, ": ")
				return problem.Key == key && strings.Contains(problem.Summary+problem.Detail, text)
			})
			if !isEqual {
				t.Errorf("got %+v", problems)
			}
		})
	}
}

func TestSharedBatchAdvice(t *testing.T) {
	for name, test := range map[string]struct {
		longestBuild   time.Duration
		jobConcurrency int64
		current        string
		// expected contains rdd_wait_timeout_ms and max_jobs.
		expected [2]int64
	}{
		"defaults suffice":    {20 * time.Second, 50, "", [2]int64{60_000, 100}},
		"doubled twice":       {41 * time.Second, 101, "70", [2]int64{240_000, 400}},
		"current is retained": {time.Second, 1, " 90000 ", [2]int64{90_000, 90_000}},
		"32-bit limit":        {10_000 * time.Hour, 1, "", [2]int64{math.MaxInt32, 100}},
	} {
		t.Run(name, func(t *testing.T) {
			run := newMeasuredWorkload()
			run.LongestBuild = test.longestBuild
			run.PeakJobConcurrency = test.jobConcurrency
			settings := map[string]string{spark.SharedRDDWaitTimeout: test.current, spark.SharedContextMaxJobs: test.current}
			advice := mustComputeMeasuredHeap(t, MeasuredRequest{CurrentSettings: settings}, run).SharedBatch
			if actual := [2]int64{*advice.RDDWaitTimeoutMS, *advice.MaxJobs}; actual != test.expected {
				t.Errorf("got %v, expected %v", actual, test.expected)
			}
		})
	}
}

func TestAppliedHeapIsSufficientAndStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run := newMeasuredWorkload()
		run.CacheBytes = rapid.Int64Range(128, 200_000).Draw(t, "cache MiB") * spark.MiB
		request := newRequestWithHeap(FormatHeapSize(rapid.Int64Range(450, 400_000).Draw(t, "current MiB")))
		request.MarginFraction = new(rapid.Float64Range(0, 1).Draw(t, "margin"))
		request.ShrinkRatio = new(rapid.Float64Range(1, 3).Draw(t, "shrink ratio"))
		if rapid.Bool().Draw(t, "has limit") {
			request.MaxExecutorMemory = new(FormatHeapSize(rapid.Int64Range(2048, 65536).Draw(t, "limit MiB")))
		}
		first := mustComputeMeasuredHeap(t, request, run)
		if first.HeapMiB < first.RequiredHeapMiB || first.EvictionSafeMiB < first.HeapMiB {
			t.Fatalf("got %+v", first)
		}
		request.CurrentSettings[spark.ExecutorMemory] = FormatHeapSize(first.HeapMiB)
		if second := mustComputeMeasuredHeap(t, request, run); second.HeapMiB != first.HeapMiB {
			t.Fatalf("executor_memory changes again, from %d to %d", first.HeapMiB, second.HeapMiB)
		}
		request.CurrentSettings[spark.ExecutorMemory] = FormatHeapSize(first.EvictionSafeMiB)
		if second := mustComputeMeasuredHeap(t, request, run); second.EvictionSafeMiB != first.EvictionSafeMiB {
			t.Fatalf("eviction_safe_memory changes again, from %d to %d", first.EvictionSafeMiB, second.EvictionSafeMiB)
		}
	})
}

func TestYearOfNoisyGrowthChangesHeapFewTimes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	run := newMeasuredWorkload()
	currentMiB := mustComputeMeasuredHeap(t, MeasuredRequest{}, run).HeapMiB
	changeCount := 0
	for day := range 365 {
		run.CacheBytes = int64(float64(3072*spark.MiB) * math.Pow(1.001, float64(day)) * (1 + 0.02*random.NormFloat64()))
		heapMiB := mustComputeMeasuredHeap(t, newRequestWithHeap(FormatHeapSize(currentMiB)), run).HeapMiB
		if heapMiB != currentMiB {
			changeCount++
		}
		currentMiB = heapMiB
	}
	if changeCount != 3 {
		t.Errorf("the heap changed %d times, but the guide says 3", changeCount)
	}
}
