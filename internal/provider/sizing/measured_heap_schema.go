package sizing

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/eventlog"
	"terraform-provider-spectrumconductor/internal/heap"
	"terraform-provider-spectrumconductor/internal/provider/attrvalidator"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
)

func (measuredHeapDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	attributes := buildSourceAttributes()
	maps.Copy(attributes, buildSizingAttributes())
	maps.Copy(attributes, buildResultAttributes())
	maps.Copy(attributes, buildEvidenceAttributes())
	resp.Schema = schema.Schema{
		MarkdownDescription: "Computes the executor heap from the cache size that a Spark event log or a running application shows. " +
			"It fails, and names the fix, if the size cannot be determined. It needs no Conductor and no provider block. " +
			"See [Check whether groups are sized right](../guides/right-sizing.md).",
		Attributes: attributes,
	}
}

func buildSourceAttributes() map[string]schema.Attribute {
	urlValidators := attrvalidator.CheckString(func(value types.String) error {
		_, err := eventlog.ParseURL(value.ValueString())
		return err
	})
	conflictsWithPath := stringvalidator.ConflictsWith(path.MatchRoot(keyEventLogPath))
	return map[string]schema.Attribute{
		keyEventLogPath: schema.StringAttribute{
			Optional: true,
			Validators: attrvalidator.CheckString(func(value types.String) error {
				_, err := parseLocalPath(value)
				return err
			}),
			MarkdownDescription: "Local path of an event log, a rolling log directory, a zip archive of logs or a directory of logs. " +
				"Set exactly one of `event_log_path`, `history_server_url` and `application_url`.",
		},
		keyHistoryServerURL: schema.StringAttribute{
			Optional:   true,
			Validators: urlValidators,
			MarkdownDescription: "URL of a Spark history server from which to download the logs. " +
				"A bearer token for either URL is read from the environment variable `" + eventlog.TokenVariable + "`.",
		},
		keyApplicationURL: schema.StringAttribute{
			Optional:            true,
			Validators:          urlValidators,
			MarkdownDescription: "URL of a running driver's UI, whose cache is measured at the time of the plan.",
		},
		"ca_certificate_file": schema.StringAttribute{
			Optional:            true,
			Validators:          []validator.String{conflictsWithPath},
			MarkdownDescription: "Path of a PEM file with certificate authorities to trust for either URL, in addition to the system's.",
		},
		"timeout": schema.StringAttribute{
			Optional: true,
			Validators: append(attrvalidator.CheckString(func(value types.String) error {
				_, err := parseTimeout(value)
				return err
			}), conflictsWithPath),
			MarkdownDescription: "Time limit for reading from either URL. Default: `" + defaultTimeout + "`.",
		},
		"application_id": schema.StringAttribute{
			Optional:   true,
			Validators: attrvalidator.CheckString(validateSparkID),
			MarkdownDescription: "ID of the one run to measure. Prefer it to `application_name`, because the input then never changes. " +
				"A source with only one application needs neither.",
		},
		"attempt_id": schema.StringAttribute{
			Optional:            true,
			Validators:          append(attrvalidator.CheckString(validateSparkID), stringvalidator.AlsoRequires(path.MatchRoot("application_id"))),
			MarkdownDescription: "Attempt of `application_id` to measure. Default: the latest.",
		},
		"application_name": schema.StringAttribute{
			Optional:            true,
			Validators:          attrvalidator.NotBlank,
			MarkdownDescription: "Measures the largest cache among the latest `run_count` completed runs with this name, in any letter case.",
		},
		"run_count": schema.Int64Attribute{
			Optional:            true,
			Validators:          []validator.Int64{int64validator.Between(1, maxRunCount), int64validator.AlsoRequires(path.MatchRoot("application_name"))},
			MarkdownDescription: fmt.Sprintf("Number of runs of `application_name` to measure, at most %d. Default: `%d`.", maxRunCount, defaultRunCount),
		},
		"rdd_name_pattern": schema.StringAttribute{
			Optional:   true,
			Validators: append(attrvalidator.CheckString(attrvalidator.ValidateGlob), attrvalidator.NotBlank...),
			MarkdownDescription: "Glob, such as `*accounts*`, that the whole name of an RDD must match for it to be counted. " +
				"The Storage tab of Spark's UI shows the names. Default: every RDD counts.",
		},
		"on_insufficient_evidence": schema.StringAttribute{
			Optional:   true,
			Validators: attrvalidator.RequireOneOf(policyError, policyKeepCurrent),
			MarkdownDescription: "Behaviour if the source cannot be read or does not show the cache size: `error`, or `keep_current`, " +
				"which warns and returns the values in `current_settings`. The other results are then null. Default: `error`.",
		},
	}
}

func validateSparkID(value types.String) error {
	if eventlog.IsValidID(attrvalue.GetTrimmedString(value)) {
		return nil
	}
	return errors.New(`the ID must consist of letters, digits, "_", "." and "-", such as "app-20270106120000-0001"`)
}

func buildSizingAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"data_scale_factor": schema.Float64Attribute{
			Optional: true,
			MarkdownDescription: "Future data size divided by the measured one, to allow for growth or to scale up a sample run. " +
				"It multiplies the cache, its largest partition, the execution memory and the build time. Default: `1`.",
		},
		"executors": buildExecutorHeapSchema().Attributes["executors"],
		"max_executor_memory": schema.StringAttribute{
			Optional: true,
			MarkdownDescription: "Largest `executor_memory` allowed, with a unit, such as `31g`; `executors` is then computed. " +
				"If several executors are required, `executor_memory` is this value. Default: no limit.",
		},
		"tasks_per_executor": schema.Int64Attribute{
			Optional:            true,
			MarkdownDescription: "Number of tasks that one executor runs concurrently. Default: the measured run's cores divided by `spark.task.cpus`.",
		},
		"garbage_collector": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "`parallel` or `g1`. Default: `g1` if the measured run could use its whole heap, and otherwise `parallel`.",
		},
		"memory_fraction": schema.Float64Attribute{
			Optional:            true,
			MarkdownDescription: "The executors' `spark.memory.fraction`, above 0 and at most 1. Default: the measured run's.",
		},
		"storage_fraction": schema.Float64Attribute{
			Optional:            true,
			MarkdownDescription: "The executors' `spark.memory.storageFraction`, above 0 and at most 1. Default: the measured run's.",
		},
		"current_settings": schema.MapAttribute{
			Optional:    true,
			ElementType: types.StringType,
			MarkdownDescription: "The group's `effective_spark_conf`, from the `spectrumconductor_instance_group` data source. Its heap is kept " +
				"while it is sufficient and at most `shrink_ratio` times the required heap. Default: the latest measured run's heap.",
		},
		"margin_fraction": schema.Float64Attribute{
			Optional: true,
			MarkdownDescription: fmt.Sprintf("Fraction, from 0 to 1, that is added to the required heap whenever the heap changes. "+
				"Default: `%g`.", heap.DefaultMarginFraction),
		},
		"shrink_ratio": schema.Float64Attribute{
			Optional: true,
			MarkdownDescription: fmt.Sprintf("Ratio of the current to the required heap above which the heap is reduced. "+
				"Default: `%g`.", heap.DefaultShrinkRatio),
		},
	}
}

func newStringResult(description string) schema.StringAttribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: description}
}

func newInt64Result(description string) schema.Int64Attribute {
	return schema.Int64Attribute{Computed: true, MarkdownDescription: description}
}

func buildResultAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"executor_memory": newStringResult("Heap of each executor, such as `2048m`: the current heap if it is still appropriate, " +
			"and otherwise the required heap plus `margin_fraction`, rounded up to a multiple of 128 MiB."),
		"eviction_safe_memory":         newStringResult("Heap from which no shuffle can evict the cache, selected by the same rule."),
		"required_executor_memory_mib": newInt64Result("Heap that the measured cache and its concurrent shuffles require, without a margin."),
		"in_memory_mib":                newInt64Result("Peak size of the cache on all executors together, multiplied by `data_scale_factor`."),
		"largest_partition_mib":        newInt64Result("Size of the largest cached partition, multiplied by `data_scale_factor`."),
		"explanation":                  newStringResult("The measurement and the calculation, in a few lines."),
		"shared_batch": schema.SingleNestedAttribute{
			Computed:            true,
			MarkdownDescription: "Recommended value for the `shared_batch` attribute of a resource. No number is below its value in `current_settings`.",
			Attributes: map[string]schema.Attribute{
				"cached_executor_idle_timeout": newInt64Result("`2147483647`, so that an executor with cached blocks never exits."),
				"context_pool_size":            newInt64Result("Always null, because no log shows the demand for contexts."),
				"max_jobs":                     newInt64Result("100, doubled until it is twice the peak number of concurrent jobs."),
				"rdd_wait_timeout_ms":          newInt64Result("60000, doubled until it is three times the longest stage that built a cached RDD."),
			},
		},
	}
}

func buildEvidenceAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"cached_rdds": schema.ListNestedAttribute{
			Computed:            true,
			MarkdownDescription: fmt.Sprintf("The counted RDDs of the run with the largest cache, by ID. At most the %d largest are listed.", maxListedRDDs),
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"id":                       newInt64Result("The RDD's ID. Its name is omitted, because names contain paths and literals."),
				"storage_level":            newStringResult("Storage level, such as `MEMORY_AND_DISK`."),
				"partition_count":          newInt64Result("Number of partitions."),
				"observed_partition_count": newInt64Result("Number of partitions whose size the source shows."),
				"in_memory_bytes":          newInt64Result("Size of all partitions and replicas, before `data_scale_factor`."),
				"is_extrapolated":          schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether some partitions are estimated from the observed ones."},
				"evidence_source":          newStringResult("`block_updates`, `updated_blocks`, `input_metrics` or `rest_api`."),
			}},
		},
		"evidence": schema.SingleNestedAttribute{
			Computed:            true,
			MarkdownDescription: "Facts about the measured runs.",
			Attributes: map[string]schema.Attribute{
				"application_ids":           schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "The measured runs, latest first."},
				"spark_version":             newStringResult("Spark version of the latest run."),
				"java_version":              newStringResult("Java version of the latest run's driver."),
				"observed_executor_count":   newInt64Result("Peak number of concurrent executors in the latest run."),
				"evicted_block_count":       newInt64Result("Number of evictions in the latest run, or null if the source does not record them."),
				"spilled_bytes":             newInt64Result("Most bytes that the tasks of one run spilled. Null for `application_url`."),
				"peak_task_execution_bytes": newInt64Result("Most execution memory that one task used. Null for `application_url`."),
				"is_complete":               schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether the application has finished."},
			},
		},
	}
}
