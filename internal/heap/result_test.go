package heap

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"terraform-provider-spectrumconductor/internal/spark"
)

func mustComputeHeap(t rapid.TB, request Request) Result {
	t.Helper()
	result, problems := ComputeHeap(request)
	if result == nil {
		t.Fatalf("request rejected: %v", problems)
		return Result{}
	}
	return *result
}

func TestComputeHeapForIBMExample(t *testing.T) {
	expected := Result{
		InMemoryMiB: 3072, Executors: 1, HeapMiB: 6582, EvictionSafeMiB: 12825, IBMRuleMiB: 5689, IBMRuleGiB: 5.5556,
		Explanation: `In memory: 1536 MiB of source data x 1 loaded x 2 expansion = 3072 MiB.
Heap on Spark 2.0 and later: ((3072 MiB + 258 MiB to unroll blocks) / 0.6 + 300 MiB reserved) x 9/8 for ParallelGC = 6582m.
A shuffle can evict the cache down to 0.5 of the memory region; 12825m prevents that.
IBM's rule: 3072 MiB / 0.54 = 5689m. The rule follows the memory layout of Spark 1.5 and counts no overhead, so its cache has 2854 of the 3330 MiB needed.`,
	}
	if actual := mustComputeHeap(t, Request{DataSize: new("1.5GB")}); actual != expected {
		t.Errorf("got %+v\nwant %+v", actual, expected)
	}
}

func TestEachInputChangesTheHeap(t *testing.T) {
	for name, test := range map[string]struct {
		request Request
		// executors, heap, eviction-safe heap, IBM's rule
		expected [4]int64
	}{
		"G1":                     {Request{GarbageCollector: new(" G1GC ")}, [4]int64{1, 5850, 11400, 5689}},
		"Spark 1.6":              {Request{SparkVersion: new("1.6.1")}, [4]int64{1, 5333, 10328, 5689}},
		"Spark 1.5":              {Request{SparkVersion: new("1.5.2")}, [4]int64{1, 6938, 6938, 5689}},
		"fractions":              {Request{MemoryFraction: new(0.75), StorageFraction: new(0.8)}, [4]int64{1, 5333, 6582, 5689}},
		"cache fraction":         {Request{CacheFraction: new(0.5)}, [4]int64{1, 6582, 12825, 6144}},
		"expansion":              {Request{ExpansionFactor: new(1.0)}, [4]int64{1, 3702, 7065, 2845}},
		"tasks":                  {Request{TasksPerExecutor: new(int64(8))}, [4]int64{1, 7062, 13785, 5689}},
		"small partitions":       {Request{PartitionSize: new("1m")}, [4]int64{1, 6109, 11880, 5689}},
		"one partition":          {Request{PartitionSize: new("1t")}, [4]int64{1, 8982, 17625, 5689}},
		"smallest heap":          {Request{LoadFraction: new(0.01)}, [4]int64{1, 505, 518, 57}},
		"two executors":          {Request{Executors: new(int64(2))}, [4]int64{2, 3702, 7065, 2845}},
		"indivisible partitions": {Request{Executors: new(int64(5))}, [4]int64{5, 2022, 3705, 1138}},
		"limit":                  {Request{MaxExecutorMemory: new("4g")}, [4]int64{2, 3702, 7065, 2845}},
		"limit equal to heap":    {Request{MaxExecutorMemory: new("6582m")}, [4]int64{1, 6582, 12825, 5689}},
		"limit below heap":       {Request{MaxExecutorMemory: new("6581m")}, [4]int64{2, 3702, 7065, 2845}},
	} {
		t.Run(name, func(t *testing.T) {
			test.request.DataSize = new("1.5GB")
			result := mustComputeHeap(t, test.request)
			actual := [4]int64{result.Executors, result.HeapMiB, result.EvictionSafeMiB, result.IBMRuleMiB}
			if actual != test.expected {
				t.Errorf("got %v, expected %v", actual, test.expected)
			}
		})
	}
}

func TestCheckRequestReportsEveryInvalidField(t *testing.T) {
	var keys []string
	for _, problem := range CheckRequest(Request{
		DataSize: new("0g"), LoadFraction: new(50.0), ExpansionFactor: new(0.0), Executors: new(int64(0)),
		MaxExecutorMemory: new("4g"), SparkVersion: new("latest"), MemoryFraction: new(math.NaN()), StorageFraction: new(0.0),
		GarbageCollector: new("zgc"), TasksPerExecutor: new(int64(-1)), PartitionSize: new("128"), CacheFraction: new(-0.5),
	}) {
		keys = append(keys, problem.Key)
	}
	slices.Sort(keys)
	expected := strings.Fields(`cache_fraction data_size executors expansion_factor garbage_collector load_fraction
		max_executor_memory memory_fraction partition_size spark_version storage_fraction tasks_per_executor`)
	if !slices.Equal(keys, expected) {
		t.Errorf("got %v", keys)
	}
}

func TestCrossFieldProblems(t *testing.T) {
	size := new("1.5GB")
	for _, test := range []struct {
		request   Request
		severity  spark.Severity
		key, text string
	}{
		{Request{}, spark.Error, keyDataSize, "data_size is required"},
		{Request{DataSize: new("9PB")}, spark.Error, keyDataSize, "cannot represent"},
		{Request{DataSize: size, MemoryFraction: new(1e-300)}, spark.Error, keyDataSize, "cannot represent"},
		{Request{DataSize: size, MaxExecutorMemory: new("600m")}, spark.Error, keyHeapLimit, "each needs 702m"},
		{Request{DataSize: new("1m"), MaxExecutorMemory: new("450m")}, spark.Error, keyHeapLimit, "505m. Spark does not start"},
		{Request{DataSize: size, SparkVersion: new("1.5.2"), StorageFraction: new(0.5)}, spark.Error, keyStorageFraction, "before 1.6"},
		{Request{DataSize: size, SparkVersion: new("3.0.1"), StorageFraction: new(1.0)}, spark.Error, keyStorageFraction, "From 3.0"},
		{Request{DataSize: new("10GB")}, spark.Warning, keyDataSize, `"31g"`},
		{Request{DataSize: new("10GB"), MaxExecutorMemory: new("64g")}, spark.Warning, keyHeapLimit, `"31g"`},
	} {
		result, problems := ComputeHeap(test.request)
		if len(problems) != 1 || (result == nil) != (test.severity == spark.Error) {
			t.Fatalf("%q: got %v, %v", test.text, result, problems)
		}
		problem := problems[0]
		if problem.Key != test.key || problem.Severity != test.severity || !strings.Contains(problem.Detail, test.text) {
			t.Errorf("%q: got %+v", test.text, problem)
		}
	}
}

func drawRequest(t *rapid.T) Request {
	return Request{
		DataSize:         new(fmt.Sprintf("%dk", rapid.Int64Range(1, 1<<30).Draw(t, "KiB"))),
		LoadFraction:     new(rapid.Float64Range(0.001, 1).Draw(t, "load")),
		SparkVersion:     new(rapid.SampledFrom([]string{"1.5.2", "1.6.1", "2.4.3", "3.5.5"}).Draw(t, "version")),
		MemoryFraction:   new(rapid.Float64Range(0.1, 1).Draw(t, "fraction")),
		GarbageCollector: new(rapid.SampledFrom([]string{"parallel", "g1"}).Draw(t, "collector")),
		TasksPerExecutor: new(rapid.Int64Range(1, 64).Draw(t, "tasks")),
		PartitionSize:    new(fmt.Sprintf("%dm", rapid.IntRange(1, 256).Draw(t, "partition"))),
	}
}

func TestHeapAlwaysStartsAndFitsTheData(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		request := drawRequest(t)
		request.Executors = new(rapid.Int64Range(1, 100).Draw(t, "executors"))
		result := mustComputeHeap(t, request)
		parsed, _ := parseRequest(request)
		cachedMiB := parsed.inMemoryMiB / float64(result.Executors)
		canStart := parsed.collector.computeMaxMemoryBytes(result.HeapMiB) >= minSparkMemoryMiB*spark.MiB
		fitsData := parsed.computeCapacityMiB(result.HeapMiB) >= cachedMiB+float64(parsed.taskCount)
		preventsEviction := parsed.computeCapacityMiB(result.EvictionSafeMiB)*parsed.model.storageFraction >= cachedMiB
		if !canStart || !fitsData || !preventsEviction {
			t.Fatalf("too small: %+v", result)
		}
	})
}

func TestHeapLimitSelectsMinExecutorCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		request := drawRequest(t)
		limit := rapid.Int64Range(8192, 65536).Draw(t, "limit")
		limited := request
		limited.MaxExecutorMemory = new(FormatHeapSize(limit))
		result := mustComputeHeap(t, limited)
		if result.HeapMiB > limit {
			t.Fatalf("over the limit: %+v", result)
		}
		request.Executors = new(result.Executors - 1)
		if result.Executors > 1 && mustComputeHeap(t, request).HeapMiB <= limit {
			t.Fatalf("fewer than %d executors are sufficient", result.Executors)
		}
	})
}
