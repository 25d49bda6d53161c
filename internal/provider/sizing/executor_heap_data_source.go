package sizing

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-spectrumconductor/internal/heap"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
)

type executorHeapDataSource struct{}

var _ datasource.DataSourceWithValidateConfig = executorHeapDataSource{}

func (executorHeapDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_executor_heap"
}

func (executorHeapDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = buildExecutorHeapSchema()
}

func buildExecutorHeapSchema() schema.Schema {
	return schema.Schema{
		MarkdownDescription: "Computes the executor heap that keeps a data set cached, beside the heap that IBM's rule gives. " +
			"It needs no server and no provider block.",
		Attributes: map[string]schema.Attribute{
			"data_size": schema.StringAttribute{
				Required: true,
				MarkdownDescription: "Size of the whole data set at its source, with a unit: `1.5GB`, `1.5 GiB` or `1536m`. " +
					"Every unit is binary, as in Spark, so 1 GB is 1024 MB. A number such as `1.536` or `1,536` is an error, " +
					"because its separator can mark either decimals or thousands.",
			},
			"load_fraction": schema.Float64Attribute{
				Optional:            true,
				MarkdownDescription: "Fraction of the data that is fetched, above 0 and at most 1. Default: `1`.",
			},
			"expansion_factor": schema.Float64Attribute{
				Optional: true,
				MarkdownDescription: fmt.Sprintf("In-memory size divided by `data_size`, above 0 and at most 100. "+
					"Default: `%d`, the top of IBM's range for Db2 data. The true factor [can be far from that](../guides/executor-heap.md#how-accurate-is-each-method), "+
					"so if the application has run before, use [`spectrumconductor_measured_executor_heap`](measured_executor_heap.md) instead.", heap.DefaultExpansionFactor),
			},
			"executors": schema.Int64Attribute{
				Optional: true,
				Computed: true,
				MarkdownDescription: "Number of executors that share the data. It cannot be given with `max_executor_memory`. " +
					"Default: `1`, or with `max_executor_memory` the smallest number that satisfies that limit.",
			},
			"max_executor_memory": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "Largest `executor_memory` allowed, with a unit, such as `31g`; `executors` is then computed. " +
					"It does not limit `eviction_safe_memory`. Default: no limit.",
			},
			"spark_version": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "Spark version, such as `2.4.3`. It chooses the memory model: up to 1.5, 1.6, or 2.0 and later. " +
					"Default: 2.0 and later.",
			},
			"memory_fraction": schema.Float64Attribute{
				Optional: true,
				MarkdownDescription: "The executors' `spark.memory.fraction` (up to Spark 1.5, `spark.storage.memoryFraction`), " +
					"above 0 and at most 1. Default: Spark's own, `0.6` (`0.75` on Spark 1.6).",
			},
			"storage_fraction": schema.Float64Attribute{
				Optional: true,
				MarkdownDescription: "The executors' `spark.memory.storageFraction` (from Spark 1.6), above 0 and at most 1; from Spark 3.0, below 1. " +
					"It affects only `eviction_safe_memory`. Default: Spark's own, `0.5`.",
			},
			"garbage_collector": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "`parallel` or `g1`. Default: `parallel`, which is Java 8's default and needs the larger heap.",
			},
			"tasks_per_executor": schema.Int64Attribute{
				Optional: true,
				MarkdownDescription: fmt.Sprintf("Number of tasks that one executor runs concurrently; each needs memory to unroll its block. "+
					"Default: `%d`.", heap.DefaultTasksPerExecutor),
			},
			"partition_size": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: fmt.Sprintf("In-memory size of the largest partition, with a unit. A JDBC read without "+
					"`partitionColumn` is one partition that contains everything. Default: `%dm`.", heap.DefaultPartitionMiB),
			},
			"cache_fraction": schema.Float64Attribute{
				Optional: true,
				MarkdownDescription: fmt.Sprintf("Fraction of the heap that IBM's rule assumes to be storage memory, above 0 and at most 1. "+
					"It affects only the `ibm_rule_*` attributes. Default: `%g`.", heap.DefaultCacheFraction),
			},

			"executor_memory": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "Heap of each executor that caches all the data, in MiB, such as `6582m`. Never too small for Spark to start.",
			},
			"executor_memory_mib": schema.Int64Attribute{
				Computed:            true,
				MarkdownDescription: "`executor_memory` as a number of MiB.",
			},
			"eviction_safe_memory": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "Heap of each executor that also keeps the data cached through a shuffle, in MiB, such as `12825m`.",
			},
			"ibm_rule_gb": schema.Float64Attribute{
				Computed:            true,
				MarkdownDescription: "Heap of each executor by IBM's rule, in-memory size / `cache_fraction`, in GiB to four decimals.",
			},
			"ibm_rule_memory": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "IBM's rule in MiB, such as `5689m`. For small data it is less than Spark starts with.",
			},
			"in_memory_mib": schema.Int64Attribute{
				Computed:            true,
				MarkdownDescription: "Size of the cached data on all executors together, in MiB.",
			},
			"explanation": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "The calculation in a few lines, with why the result differs from IBM's rule.",
			},
		},
	}
}

func (executorHeapDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var model executorHeapModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	diagnostics.AddProblems(&resp.Diagnostics, heap.CheckRequest(model.buildRequest()), path.Root)
}

func (executorHeapDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model executorHeapModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	result, problems := heap.ComputeHeap(model.buildRequest())
	diagnostics.AddProblems(&resp.Diagnostics, problems, path.Root)
	if result == nil {
		return
	}
	model.setResult(result)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}
