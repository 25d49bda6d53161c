package group

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type groupsDataSource struct{ baseDataSource }

type groupsModel struct {
	filterModel
	Groups types.Map `tfsdk:"groups"`
}

func (d *groupsDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_instance_groups"
}

func (d *groupsDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	attributes := map[string]schema.Attribute{
		// Not a nested attribute: the framework's work on those grows faster than the fleet.
		"groups": schema.MapAttribute{Computed: true, ElementType: groupType,
			MarkdownDescription: "The groups by name, each with the attributes of the data source `spectrumconductor_instance_group`."},
	}
	for _, filter := range filterAttributes {
		attributes[filter.name] = schema.StringAttribute{Optional: true, Validators: filter.validators, MarkdownDescription: filter.description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads, in one request, every instance group that the account may view and that passes all the filters given.",
		Attributes:          attributes,
	}
}

func (d *groupsDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model groupsModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	byName := map[string]attr.Value{}
	for _, group := range model.filterGroups(ctx, d.provider, &resp.Diagnostics) {
		if byName[group.Name] != nil {
			resp.Diagnostics.AddError(fmt.Sprintf("Two instance groups are named %q", group.Name), "Select one with the consumer_path filter.")
		}
		byName[group.Name] = buildGroupObject(group, d.provider.policy)
	}
	if !resp.Diagnostics.HasError() {
		model.Groups = types.MapValueMust(groupType, byName)
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}
