package heap

import (
	"cmp"
	"math"
	"time"

	"terraform-provider-spectrumconductor/internal/spark"
)

// MeasuredWorkload is the cache and the executor configuration of a real run. A zero field was not measured.
type MeasuredWorkload struct {
	CacheBytes            int64
	LargestPartitionBytes int64
	// ExecutionDemand maps a stage's task count to the execution memory, in bytes, of its most demanding task.
	ExecutionDemand    map[int64]int64
	LongestBuild       time.Duration
	PeakJobConcurrency int64

	SparkVersion string
	// HeapSize is the run's heap, in Spark's syntax, and RegionBytes is the unified memory region that it provided.
	HeapSize         string
	RegionBytes      int64
	MemoryFraction   float64
	StorageFraction  float64
	TasksPerExecutor int64
	ExecutorCount    int64
}

// MeasuredRequest contains the user's inputs for a MeasuredWorkload. A nil field takes its default.
type MeasuredRequest struct {
	DataScaleFactor   *float64
	Executors         *int64
	MaxExecutorMemory *string
	TasksPerExecutor  *int64
	GarbageCollector  *string
	MemoryFraction    *float64
	StorageFraction   *float64
	MarginFraction    *float64
	ShrinkRatio       *float64
	// CurrentSettings are the settings that the result would replace.
	CurrentSettings map[string]string
}

// Defaults of a MeasuredRequest that do not come from the run.
const (
	DefaultMarginFraction = 0.1
	DefaultShrinkRatio    = 1.5
)

const (
	keyDataScaleFactor  = "data_scale_factor"
	sparkDefaultHeapMiB = 1024
)

// parsedMeasuredRequest is a valid MeasuredRequest, with its defaults applied from a MeasuredWorkload.
type parsedMeasuredRequest struct {
	workload
	executorLayout
	hysteresis
	scaleFactor float64
}

// CheckMeasuredRequest reports every invalid field. It accepts a request in which some fields are still unknown.
func CheckMeasuredRequest(request MeasuredRequest) []spark.Problem {
	_, problems := parseMeasuredRequest(request, MeasuredWorkload{})
	return problems
}

func parseMeasuredRequest(request MeasuredRequest, run MeasuredWorkload) (parsedMeasuredRequest, []spark.Problem) {
	var parser fieldParser
	parsed := parsedMeasuredRequest{
		scaleFactor: parser.parseNumber(keyDataScaleFactor, request.DataScaleFactor, 1, 0.001, 100_000,
			"the future data size divided by the measured one"),
		executorLayout: parser.parseExecutorLayout(request.Executors, request.MaxExecutorMemory),
		hysteresis: hysteresis{
			marginFraction: parser.parseNumber("margin_fraction", request.MarginFraction, DefaultMarginFraction, 0, 1,
				"a fraction of the required heap, such as 0.1 for 10%"),
			shrinkRatio: parser.parseNumber("shrink_ratio", request.ShrinkRatio, DefaultShrinkRatio, 1, 1000,
				"the ratio of the current to the required heap above which the heap is reduced"),
		},
	}

	version, _ := spark.ParseVersion(run.SparkVersion) // An unknown version selects the latest memory model.
	runModel := run.buildMemoryModel(version)
	model := parser.parseMemoryModel(version, request.MemoryFraction, request.StorageFraction)
	if request.MemoryFraction == nil {
		model.memoryFraction = runModel.memoryFraction
	}
	if request.StorageFraction == nil {
		model.storageFraction = runModel.storageFraction
	}
	collector := run.inferCollector(runModel)
	if request.GarbageCollector != nil {
		collector = parser.parseCollector(request.GarbageCollector)
	}
	taskCount := parser.parseCount("tasks_per_executor", request.TasksPerExecutor, cmp.Or(run.TasksPerExecutor, DefaultTasksPerExecutor))
	parsed.workload = workload{
		inMemoryMiB:          convertToMiB(run.CacheBytes) * parsed.scaleFactor,
		partitionMiB:         convertToMiB(run.LargestPartitionBytes) * parsed.scaleFactor,
		executionMiB:         run.computeExecutionMiB(taskCount) * parsed.scaleFactor,
		taskCount:            taskCount,
		hasUnequalPartitions: true,
		model:                model,
		collector:            collector,
	}
	return parsed, parser.problems
}

func (w MeasuredWorkload) buildMemoryModel(version spark.Version) memoryModel {
	model := getMemoryModel(version)
	if model.isUnified {
		model.memoryFraction = cmp.Or(w.MemoryFraction, model.memoryFraction)
		model.storageFraction = cmp.Or(w.StorageFraction, model.storageFraction)
	}
	return model
}

// inferCollector returns G1 if Spark could use the run's whole heap, and otherwise Parallel, which gives the larger heap.
func (w MeasuredWorkload) inferCollector(model memoryModel) Collector {
	heapMiB := cmp.Or(parseHeapMiB(w.HeapSize), sparkDefaultHeapMiB)
	g1RegionMiB := workload{model: model, collector: G1}.computeCapacityMiB(heapMiB)
	if math.Abs(convertToMiB(w.RegionBytes)/g1RegionMiB-1) < 0.01 {
		return G1
	}
	return Parallel
}

// computeExecutionMiB returns the largest demand of any stage on an executor that runs taskCount tasks concurrently.
func (w MeasuredWorkload) computeExecutionMiB(taskCount int64) float64 {
	var executionMiB float64
	for stageTaskCount, demandBytes := range w.ExecutionDemand {
		executionMiB = max(executionMiB, float64(min(stageTaskCount, taskCount))*convertToMiB(demandBytes))
	}
	return executionMiB
}

// parseHeapMiB parses a value of spark.executor.memory. It returns 0 for an absent or invalid one.
func parseHeapMiB(text string) int64 {
	heapBytes, err := spark.ParseSize(text, 1)
	if err != nil || heapBytes/spark.MiB > maxCount {
		return 0
	}
	return heapBytes / spark.MiB
}
