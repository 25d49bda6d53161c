package sizing

import (
	"cmp"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/eventlog"
	"terraform-provider-spectrumconductor/internal/heap"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
)

// maxListedRDDs bounds cached_rdds, and so the state of an iterative or streaming application.
const maxListedRDDs = 100

type measuredHeapModel struct {
	EventLogPath      types.String `tfsdk:"event_log_path"`
	HistoryServerURL  types.String `tfsdk:"history_server_url"`
	ApplicationURL    types.String `tfsdk:"application_url"`
	CACertificateFile types.String `tfsdk:"ca_certificate_file"`
	Timeout           types.String `tfsdk:"timeout"`

	ApplicationID          types.String `tfsdk:"application_id"`
	AttemptID              types.String `tfsdk:"attempt_id"`
	ApplicationName        types.String `tfsdk:"application_name"`
	RunCount               types.Int64  `tfsdk:"run_count"`
	RDDNamePattern         types.String `tfsdk:"rdd_name_pattern"`
	OnInsufficientEvidence types.String `tfsdk:"on_insufficient_evidence"`

	DataScaleFactor   types.Float64 `tfsdk:"data_scale_factor"`
	Executors         types.Int64   `tfsdk:"executors"`
	MaxExecutorMemory types.String  `tfsdk:"max_executor_memory"`
	TasksPerExecutor  types.Int64   `tfsdk:"tasks_per_executor"`
	GarbageCollector  types.String  `tfsdk:"garbage_collector"`
	MemoryFraction    types.Float64 `tfsdk:"memory_fraction"`
	StorageFraction   types.Float64 `tfsdk:"storage_fraction"`
	CurrentSettings   types.Map     `tfsdk:"current_settings"`
	MarginFraction    types.Float64 `tfsdk:"margin_fraction"`
	ShrinkRatio       types.Float64 `tfsdk:"shrink_ratio"`

	ExecutorMemory            types.String      `tfsdk:"executor_memory"`
	EvictionSafeMemory        types.String      `tfsdk:"eviction_safe_memory"`
	RequiredExecutorMemoryMiB types.Int64       `tfsdk:"required_executor_memory_mib"`
	InMemoryMiB               types.Int64       `tfsdk:"in_memory_mib"`
	LargestPartitionMiB       types.Int64       `tfsdk:"largest_partition_mib"`
	SharedBatch               *sharedBatchModel `tfsdk:"shared_batch"`
	CachedRDDs                []cachedRDDModel  `tfsdk:"cached_rdds"`
	Evidence                  *evidenceModel    `tfsdk:"evidence"`
	Explanation               types.String      `tfsdk:"explanation"`
}

type sharedBatchModel struct {
	CachedExecutorIdleTimeout *int64 `tfsdk:"cached_executor_idle_timeout"`
	ContextPoolSize           *int64 `tfsdk:"context_pool_size"`
	MaxJobs                   *int64 `tfsdk:"max_jobs"`
	RDDWaitTimeoutMS          *int64 `tfsdk:"rdd_wait_timeout_ms"`
}

type cachedRDDModel struct {
	ID                     int64  `tfsdk:"id"`
	StorageLevel           string `tfsdk:"storage_level"`
	PartitionCount         int64  `tfsdk:"partition_count"`
	ObservedPartitionCount int64  `tfsdk:"observed_partition_count"`
	InMemoryBytes          int64  `tfsdk:"in_memory_bytes"`
	IsExtrapolated         bool   `tfsdk:"is_extrapolated"`
	EvidenceSource         string `tfsdk:"evidence_source"`
}

type evidenceModel struct {
	ApplicationIDs         []string     `tfsdk:"application_ids"`
	SparkVersion           types.String `tfsdk:"spark_version"`
	JavaVersion            types.String `tfsdk:"java_version"`
	ObservedExecutorCount  int64        `tfsdk:"observed_executor_count"`
	EvictedBlockCount      *int64       `tfsdk:"evicted_block_count"`
	SpilledBytes           *int64       `tfsdk:"spilled_bytes"`
	PeakTaskExecutionBytes *int64       `tfsdk:"peak_task_execution_bytes"`
	IsComplete             bool         `tfsdk:"is_complete"`
}

func (m *measuredHeapModel) buildRequest() heap.MeasuredRequest {
	return heap.MeasuredRequest{
		DataScaleFactor:   attrvalue.GetIfKnown(m.DataScaleFactor, m.DataScaleFactor.ValueFloat64()),
		Executors:         attrvalue.GetIfKnown(m.Executors, m.Executors.ValueInt64()),
		MaxExecutorMemory: attrvalue.GetIfKnown(m.MaxExecutorMemory, m.MaxExecutorMemory.ValueString()),
		TasksPerExecutor:  attrvalue.GetIfKnown(m.TasksPerExecutor, m.TasksPerExecutor.ValueInt64()),
		GarbageCollector:  attrvalue.GetIfKnown(m.GarbageCollector, m.GarbageCollector.ValueString()),
		MemoryFraction:    attrvalue.GetIfKnown(m.MemoryFraction, m.MemoryFraction.ValueFloat64()),
		StorageFraction:   attrvalue.GetIfKnown(m.StorageFraction, m.StorageFraction.ValueFloat64()),
		MarginFraction:    attrvalue.GetIfKnown(m.MarginFraction, m.MarginFraction.ValueFloat64()),
		ShrinkRatio:       attrvalue.GetIfKnown(m.ShrinkRatio, m.ShrinkRatio.ValueFloat64()),
		CurrentSettings:   attrvalue.ToPartialMap(m.CurrentSettings).Values,
	}
}

func buildWorkload(measurement *eventlog.Measurement) heap.MeasuredWorkload {
	environment := measurement.Environment
	tasks := cmp.Or(measurement.Tasks, &eventlog.TaskStatistics{})
	return heap.MeasuredWorkload{
		CacheBytes:            measurement.CacheBytes,
		LargestPartitionBytes: measurement.LargestPartitionBytes,
		ExecutionDemand:       tasks.ExecutionDemand,
		LongestBuild:          tasks.LongestBuild,
		PeakJobConcurrency:    tasks.PeakJobConcurrency,
		SparkVersion:          environment.SparkVersion,
		HeapSize:              environment.HeapSize,
		RegionBytes:           environment.RegionBytes,
		MemoryFraction:        environment.MemoryFraction,
		StorageFraction:       environment.StorageFraction,
		TasksPerExecutor:      environment.TasksPerExecutor,
		ExecutorCount:         environment.ExecutorCount,
	}
}

func (m *measuredHeapModel) setResult(result *heap.MeasuredResult, measurement *eventlog.Measurement) {
	m.ExecutorMemory = types.StringValue(heap.FormatHeapSize(result.HeapMiB))
	m.EvictionSafeMemory = types.StringValue(heap.FormatHeapSize(result.EvictionSafeMiB))
	m.Executors = types.Int64Value(result.Executors)
	m.RequiredExecutorMemoryMiB = types.Int64Value(result.RequiredHeapMiB)
	m.InMemoryMiB = types.Int64Value(result.InMemoryMiB)
	m.LargestPartitionMiB = types.Int64Value(result.LargestPartitionMiB)
	m.SharedBatch = buildSharedBatchModel(result.SharedBatch)
	m.Explanation = types.StringValue(explainMeasurement(measurement) + "\n" + result.Explanation)
	m.Evidence = &evidenceModel{
		ApplicationIDs:        measurement.ApplicationIDs,
		SparkVersion:          attrvalue.ToStringOrNull(measurement.Environment.SparkVersion),
		JavaVersion:           attrvalue.ToStringOrNull(measurement.Environment.JavaVersion),
		ObservedExecutorCount: measurement.Environment.ExecutorCount,
		EvictedBlockCount:     measurement.EvictedBlockCount,
		IsComplete:            measurement.IsComplete,
	}
	if measurement.Tasks != nil {
		m.Evidence.SpilledBytes = &measurement.Tasks.SpilledBytes
		m.Evidence.PeakTaskExecutionBytes = &measurement.Tasks.PeakTaskExecutionBytes
	}
	for _, rdd := range selectLargestRDDs(measurement.RDDs, maxListedRDDs) {
		m.CachedRDDs = append(m.CachedRDDs, cachedRDDModel{
			ID:                     rdd.ID,
			StorageLevel:           rdd.StorageLevel,
			PartitionCount:         rdd.PartitionCount,
			ObservedPartitionCount: rdd.ObservedPartitionCount,
			InMemoryBytes:          rdd.InMemoryBytes,
			IsExtrapolated:         rdd.IsExtrapolated(),
			EvidenceSource:         string(rdd.EvidenceSource),
		})
	}
}

// setCurrentSettings returns the current values unchanged. A setting that has none is null, which a resource does not manage.
func (m *measuredHeapModel) setCurrentSettings() {
	heapMiB, sharedBatch := heap.ParseCurrentSettings(m.buildRequest().CurrentSettings)
	if heapMiB > 0 {
		m.ExecutorMemory = types.StringValue(heap.FormatHeapSize(heapMiB))
		m.EvictionSafeMemory = m.ExecutorMemory
	}
	m.SharedBatch = buildSharedBatchModel(sharedBatch)
	m.CachedRDDs = []cachedRDDModel{}
	m.Explanation = types.StringValue("The cache could not be measured, so the results are the values in current_settings.")
}

func buildSharedBatchModel(sharedBatch heap.SharedBatch) *sharedBatchModel {
	return &sharedBatchModel{
		CachedExecutorIdleTimeout: sharedBatch.CachedExecutorIdleTimeout,
		MaxJobs:                   sharedBatch.MaxJobs,
		RDDWaitTimeoutMS:          sharedBatch.RDDWaitTimeoutMS,
	}
}

// selectLargestRDDs returns at most maxCount RDDs, in the order of their IDs.
func selectLargestRDDs(rdds []eventlog.CachedRDD, maxCount int) []eventlog.CachedRDD {
	rdds = slices.Clone(rdds)
	slices.SortStableFunc(rdds, func(a, b eventlog.CachedRDD) int { return cmp.Compare(b.InMemoryBytes, a.InMemoryBytes) })
	rdds = rdds[:min(len(rdds), maxCount)]
	slices.SortStableFunc(rdds, func(a, b eventlog.CachedRDD) int { return cmp.Compare(a.ID, b.ID) })
	return rdds
}
