package heap

import (
	"math"

	"terraform-provider-spectrumconductor/internal/spark"
)

// Request contains the user's inputs. A nil field takes its default.
// The Key of each returned problem is the field's name in snake case.
type Request struct {
	DataSize          *string
	LoadFraction      *float64
	ExpansionFactor   *float64
	Executors         *int64
	MaxExecutorMemory *string
	SparkVersion      *string
	MemoryFraction    *float64
	StorageFraction   *float64
	GarbageCollector  *string
	TasksPerExecutor  *int64
	PartitionSize     *string
	CacheFraction     *float64
}

// Defaults of a Request that do not depend on the Spark version.
const (
	DefaultExpansionFactor  = 2
	DefaultTasksPerExecutor = 4
	DefaultPartitionMiB     = 128
	DefaultCacheFraction    = 0.54
)

const (
	// maxCount bounds the executor count, the task count and a heap in MiB, which Spark stores as 32-bit integers.
	maxCount = math.MaxInt32

	keyDataSize        = "data_size"
	keyHeapLimit       = "max_executor_memory"
	keyStorageFraction = "storage_fraction"
)

// parsedRequest is a valid Request with its defaults applied.
type parsedRequest struct {
	workload
	executorLayout
	sourceSizeMiB   float64
	loadFraction    float64
	expansionFactor float64
	cacheFraction   float64
}

// executorLayout is either a fixed number of executors or a limit on the heap of each.
type executorLayout struct {
	executorCount int64
	// heapLimitMiB is positive if executorCount must be computed from it.
	heapLimitMiB float64
}

// CheckRequest reports every invalid field. It accepts a request in which some fields are still unknown.
func CheckRequest(request Request) []spark.Problem {
	_, problems := parseRequest(request)
	return problems
}

func parseRequest(request Request) (parsedRequest, []spark.Problem) {
	var parser fieldParser
	version := parser.parseVersion(request.SparkVersion)
	parsed := parsedRequest{
		sourceSizeMiB:   parser.parseSize(keyDataSize, request.DataSize, 0),
		loadFraction:    parser.parseFraction("load_fraction", request.LoadFraction, 1),
		expansionFactor: parser.parseExpansionFactor(request.ExpansionFactor),
		cacheFraction:   parser.parseFraction("cache_fraction", request.CacheFraction, DefaultCacheFraction),
		executorLayout:  parser.parseExecutorLayout(request.Executors, request.MaxExecutorMemory),
	}
	parsed.workload = workload{
		inMemoryMiB:  parsed.sourceSizeMiB * parsed.loadFraction * parsed.expansionFactor,
		partitionMiB: parser.parseSize("partition_size", request.PartitionSize, DefaultPartitionMiB),
		taskCount:    parser.parseCount("tasks_per_executor", request.TasksPerExecutor, DefaultTasksPerExecutor),
		model:        parser.parseMemoryModel(version, request.MemoryFraction, request.StorageFraction),
		collector:    parser.parseCollector(request.GarbageCollector),
	}
	return parsed, parser.problems
}
