package sizing

import (
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/heap"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
)

type executorHeapModel struct {
	DataSize          types.String  `tfsdk:"data_size"`
	LoadFraction      types.Float64 `tfsdk:"load_fraction"`
	ExpansionFactor   types.Float64 `tfsdk:"expansion_factor"`
	Executors         types.Int64   `tfsdk:"executors"`
	MaxExecutorMemory types.String  `tfsdk:"max_executor_memory"`
	SparkVersion      types.String  `tfsdk:"spark_version"`
	MemoryFraction    types.Float64 `tfsdk:"memory_fraction"`
	StorageFraction   types.Float64 `tfsdk:"storage_fraction"`
	GarbageCollector  types.String  `tfsdk:"garbage_collector"`
	TasksPerExecutor  types.Int64   `tfsdk:"tasks_per_executor"`
	PartitionSize     types.String  `tfsdk:"partition_size"`
	CacheFraction     types.Float64 `tfsdk:"cache_fraction"`

	ExecutorMemory     types.String  `tfsdk:"executor_memory"`
	ExecutorMemoryMiB  types.Int64   `tfsdk:"executor_memory_mib"`
	EvictionSafeMemory types.String  `tfsdk:"eviction_safe_memory"`
	IBMRuleGB          types.Float64 `tfsdk:"ibm_rule_gb"`
	IBMRuleMemory      types.String  `tfsdk:"ibm_rule_memory"`
	InMemoryMiB        types.Int64   `tfsdk:"in_memory_mib"`
	Explanation        types.String  `tfsdk:"explanation"`
}

func (m executorHeapModel) buildRequest() heap.Request {
	return heap.Request{
		DataSize:          attrvalue.GetIfKnown(m.DataSize, m.DataSize.ValueString()),
		LoadFraction:      attrvalue.GetIfKnown(m.LoadFraction, m.LoadFraction.ValueFloat64()),
		ExpansionFactor:   attrvalue.GetIfKnown(m.ExpansionFactor, m.ExpansionFactor.ValueFloat64()),
		Executors:         attrvalue.GetIfKnown(m.Executors, m.Executors.ValueInt64()),
		MaxExecutorMemory: attrvalue.GetIfKnown(m.MaxExecutorMemory, m.MaxExecutorMemory.ValueString()),
		SparkVersion:      attrvalue.GetIfKnown(m.SparkVersion, m.SparkVersion.ValueString()),
		MemoryFraction:    attrvalue.GetIfKnown(m.MemoryFraction, m.MemoryFraction.ValueFloat64()),
		StorageFraction:   attrvalue.GetIfKnown(m.StorageFraction, m.StorageFraction.ValueFloat64()),
		GarbageCollector:  attrvalue.GetIfKnown(m.GarbageCollector, m.GarbageCollector.ValueString()),
		TasksPerExecutor:  attrvalue.GetIfKnown(m.TasksPerExecutor, m.TasksPerExecutor.ValueInt64()),
		PartitionSize:     attrvalue.GetIfKnown(m.PartitionSize, m.PartitionSize.ValueString()),
		CacheFraction:     attrvalue.GetIfKnown(m.CacheFraction, m.CacheFraction.ValueFloat64()),
	}
}

func (m *executorHeapModel) setResult(result *heap.Result) {
	m.Executors = types.Int64Value(result.Executors)
	m.ExecutorMemory = types.StringValue(heap.FormatHeapSize(result.HeapMiB))
	m.ExecutorMemoryMiB = types.Int64Value(result.HeapMiB)
	m.EvictionSafeMemory = types.StringValue(heap.FormatHeapSize(result.EvictionSafeMiB))
	m.IBMRuleGB = types.Float64Value(result.IBMRuleGiB)
	m.IBMRuleMemory = types.StringValue(heap.FormatHeapSize(result.IBMRuleMiB))
	m.InMemoryMiB = types.Int64Value(result.InMemoryMiB)
	m.Explanation = types.StringValue(result.Explanation)
}
