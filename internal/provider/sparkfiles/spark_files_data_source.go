package sparkfiles

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
)

type sparkFilesDataSource struct{}

var _ datasource.DataSourceWithValidateConfig = sparkFilesDataSource{}

type sparkFilesModel struct {
	SparkConf             types.Map    `tfsdk:"spark_conf"`
	SparkVersion          types.String `tfsdk:"spark_version"`
	UncheckedKeys         types.List   `tfsdk:"unchecked_keys"`
	DefaultCores          types.Int64  `tfsdk:"default_cores"`
	LogLevel              types.String `tfsdk:"log_level"`
	ExistingSparkEnv      types.String `tfsdk:"existing_spark_env"`
	ExistingSparkDefaults types.String `tfsdk:"existing_spark_defaults"`
	ExistingLog4j         types.String `tfsdk:"existing_log4j"`

	SparkEnv        types.String `tfsdk:"spark_env"`
	SparkDefaults   types.String `tfsdk:"spark_defaults"`
	Log4jProperties types.String `tfsdk:"log4j_properties"`
}

func (m sparkFilesModel) buildRequest() conffile.Request {
	request := conffile.Request{
		SparkVersion:          attrvalue.GetIfKnown(m.SparkVersion, m.SparkVersion.ValueString()),
		DefaultCores:          attrvalue.GetIfKnown(m.DefaultCores, m.DefaultCores.ValueInt64()),
		LogLevel:              attrvalue.GetIfKnown(m.LogLevel, m.LogLevel.ValueString()),
		ExistingSparkEnv:      attrvalue.GetIfKnown(m.ExistingSparkEnv, m.ExistingSparkEnv.ValueString()),
		ExistingSparkDefaults: attrvalue.GetIfKnown(m.ExistingSparkDefaults, m.ExistingSparkDefaults.ValueString()),
		ExistingLog4j:         attrvalue.GetIfKnown(m.ExistingLog4j, m.ExistingLog4j.ValueString()),
	}
	anyKeyMayBeUnchecked := m.UncheckedKeys.IsUnknown()
	for _, element := range m.UncheckedKeys.Elements() {
		anyKeyMayBeUnchecked = anyKeyMayBeUnchecked || element.IsUnknown()
		if key, ok := element.(types.String); ok && !key.IsNull() {
			request.UncheckedKeys = append(request.UncheckedKeys, key.ValueString())
		}
	}
	if m.SparkConf.IsNull() || anyKeyMayBeUnchecked {
		return request
	}
	request.SparkConf = map[string]string{}
	for key, element := range m.SparkConf.Elements() {
		if element.IsUnknown() {
			request.UnknownKeys = append(request.UnknownKeys, key)
		} else if value, ok := element.(types.String); ok && !value.IsNull() {
			request.SparkConf[key] = value.ValueString()
		}
	}
	return request
}

func (sparkFilesDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_spark_files"
}

func (sparkFilesDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	newExistingFileAttribute := func(file, details string) schema.StringAttribute {
		return schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "Current text of " + file + ": at most 1 MiB, and without secrets. " + details + " Default: an empty file.",
		}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Edits the configuration files of standalone Spark, as under WML for z/OS, and returns their text. " +
			"It checks the three files together, with Spark's order of precedence, and reports a setting that would stop applications or have no effect. " +
			"Every other line and option stays, and a second pass changes nothing. A secret in any input is rejected, since Terraform would store it. " +
			"It needs no server and no provider block. See [Spark's configuration files](../guides/spark-files.md).",
		Attributes: map[string]schema.Attribute{
			"spark_conf": schema.MapAttribute{
				Optional:    true,
				ElementType: types.StringType,
				MarkdownDescription: "Settings for `spark-defaults.conf`, in Spark's own units. " +
					"`null` leaves a key as it is, and `\"\"` removes it. Default: none.",
			},
			"spark_version": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "Spark version, such as `2.4.3`, for the rules that depend on it. Default: only the rules that apply to every version.",
			},
			// A list, since the framework takes quadratic time over a set.
			"unchecked_keys": schema.ListAttribute{
				Optional:            true,
				ElementType:         types.StringType,
				MarkdownDescription: "Keys, and variables of `spark-env.sh`, that are not validated. A secret is still rejected. Default: none.",
			},
			"default_cores": schema.Int64Attribute{
				Optional: true,
				MarkdownDescription: "Number of cores, from 1, for each application that does not set `spark.cores.max`. " +
					"It goes into `SPARK_MASTER_OPTS` as `-Dspark.deploy.defaultCores`. Default: unchanged.",
			},
			"log_level": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "Level of the root logger: `OFF`, `FATAL`, `ERROR`, `WARN`, `INFO`, `DEBUG`, `TRACE` or `ALL`. " +
					"Its appenders stay. A warning reports a logger, threshold, setting or file format that overrides it. Default: unchanged.",
			},
			"existing_spark_env":      newExistingFileAttribute("`spark-env.sh`", "It is parsed, never run. The rules use its variables and `-D` options."),
			"existing_spark_defaults": newExistingFileAttribute("`spark-defaults.conf`", "An invalid setting in it causes a warning."),
			"existing_log4j":          newExistingFileAttribute("`log4j.properties` or `log4j2.properties`", "Its format is detected from its keys."),

			"spark_env": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "New text of `spark-env.sh`. Null without `default_cores` and `existing_spark_env`.",
			},
			"spark_defaults": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "New text of `spark-defaults.conf`. Null without `spark_conf` and `existing_spark_defaults`.",
			},
			"log4j_properties": schema.StringAttribute{
				Computed: true,
				MarkdownDescription: "New text of `log4j.properties`. From `spark_version` 3.3, a new file is for Log4j 2: save it as `log4j2.properties`. " +
					"Null without `log_level` and `existing_log4j`.",
			},
		},
	}
}

func (sparkFilesDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	// Without an error, only Read reports warnings, because a plan would otherwise show each twice.
	_, diags := renderSparkFiles(ctx, req.Config)
	if diags.HasError() {
		resp.Diagnostics = diags
	}
}

func (sparkFilesDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	model, diags := renderSparkFiles(ctx, req.Config)
	resp.Diagnostics.Append(diags...)
	if !diags.HasError() {
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

func renderSparkFiles(ctx context.Context, config tfsdk.Config) (sparkFilesModel, diag.Diagnostics) {
	var model sparkFilesModel
	diags := config.Get(ctx, &model)
	if diags.HasError() {
		return model, diags
	}
	request := model.buildRequest()
	request.Incomplete = !config.Raw.IsFullyKnown()
	files, problems := conffile.RenderFiles(request)
	diagnostics.AddProblems(&diags, problems.Inputs, path.Root)
	diagnostics.AddProblems(&diags, problems.Settings, path.Root("spark_conf").AtMapKey)
	model.SparkEnv = types.StringPointerValue(files.SparkEnv)
	model.SparkDefaults = types.StringPointerValue(files.SparkDefaults)
	model.Log4jProperties = types.StringPointerValue(files.Log4j)
	return model, diags
}
