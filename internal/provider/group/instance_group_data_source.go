package group

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/datasourcevalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/providerdata"
	"terraform-provider-spectrumconductor/internal/settings"
)

// baseDataSource is a data source that calls the server.
type baseDataSource struct{ provider *providerState }

func (d *baseDataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	data, _ := req.ProviderData.(*providerdata.Data)
	d.provider = getProviderState(data)
}

type groupDataSource struct{ baseDataSource }

var _ datasource.DataSourceWithConfigValidators = (*groupDataSource)(nil)

var groupSchema = schema.Schema{
	MarkdownDescription: "Reads one instance group, by `name` or by `id`.",
	Attributes: map[string]schema.Attribute{
		"id":                   schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: idDescription},
		"name":                 schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "The group's exact name."},
		"state":                schema.StringAttribute{Computed: true, MarkdownDescription: stateDescription},
		"spark_version":        schema.StringAttribute{Computed: true, MarkdownDescription: "Its Spark version. Null if the server returns none."},
		"consumer_path":        schema.StringAttribute{Computed: true, MarkdownDescription: "Its top-level consumer. Null if the server returns none."},
		"effective_spark_conf": schema.MapAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: effectiveDescription},
		"hidden_keys":          schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: hiddenKeysDescription},
		"ports":                schema.ObjectAttribute{Computed: true, AttributeTypes: portTypes, MarkdownDescription: portsDescription},
		"master_url":           schema.StringAttribute{Computed: true, MarkdownDescription: masterURLDescription},
		"master_rest_url":      schema.StringAttribute{Computed: true, MarkdownDescription: masterRESTURLDescription},
		"outputs":              schema.MapAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: outputsDescription},
	},
}

var groupType = groupSchema.Type().(types.ObjectType)

func (d *groupDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_instance_group"
}

func (d *groupDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = groupSchema
}

func (d *groupDataSource) ConfigValidators(context.Context) []datasource.ConfigValidator {
	return []datasource.ConfigValidator{datasourcevalidator.ExactlyOneOf(path.MatchRoot("name"), path.MatchRoot("id"))}
}

func (d *groupDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var config types.Object
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	attributes, referenceName := config.Attributes(), "name"
	if attributes[referenceName].IsNull() {
		referenceName = "id"
	}
	group := d.provider.findGroup(ctx, attrvalue.GetTrimmedString(attributes[referenceName]), path.Root(referenceName), &resp.Diagnostics)
	if group != nil {
		resp.Diagnostics.Append(resp.State.Set(ctx, buildGroupObject(group, d.provider.policy))...)
	}
}

// buildGroupObject returns a group as both data sources return it.
func buildGroupObject(group *conductor.Group, policy settings.Policy) types.Object {
	address := buildAddress(group, nil, policy)
	publicValues, hiddenKeys := policy.SplitSettings(group.Settings)
	return types.ObjectValueMust(groupType.AttrTypes, map[string]attr.Value{
		"id":                   types.StringValue(group.ID),
		"name":                 types.StringValue(group.Name),
		"state":                types.StringValue(string(group.State)),
		"spark_version":        attrvalue.ToStringOrNull(group.SparkVersion),
		"consumer_path":        attrvalue.ToStringOrNull(group.ConsumerPath),
		"effective_spark_conf": attrvalue.ToStringMap(publicValues),
		"hidden_keys":          buildHiddenKeys(publicValues, hiddenKeys),
		"ports":                address.Ports,
		"outputs":              address.Outputs,
		"master_url":           address.MasterURL,
		"master_rest_url":      address.MasterRESTURL,
	})
}
