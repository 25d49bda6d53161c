package anaconda

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalidator"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
)

type instanceDataSource struct {
	baseDataSource
}

type instanceDataSourceModel struct {
	instanceInputsModel
	Environments types.List `tfsdk:"environments"`
}

func (*instanceDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_anaconda_instance"
}

func (*instanceDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	newReturnedInput := func(description string) schema.Attribute {
		return schema.StringAttribute{Computed: true, MarkdownDescription: description + " Null if Conductor does not return it."}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Finds an existing Anaconda instance by name, for example to pass its UUID to a group.",
		Attributes: map[string]schema.Attribute{
			"name":            schema.StringAttribute{Required: true, Validators: attrvalidator.NotBlank, MarkdownDescription: "The instance's name."},
			"id":              schema.StringAttribute{Computed: true, MarkdownDescription: instanceIDDescription},
			"state":           schema.StringAttribute{Computed: true, MarkdownDescription: instanceStateDescription},
			"deploy_home":     newReturnedInput("The deployment directory."),
			"distribution_id": newReturnedInput("The Anaconda distribution."),
			"execution_user":  newReturnedInput("The operating system account that owns the deployment."),
			"consumer_path":   newReturnedInput("The instance's consumer."),
			"resource_group":  newReturnedInput("The resource group on whose hosts the instance is deployed."),
			"environments": schema.ListAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "The sorted names of the instance's conda environments. Null unless `state` is `READY`.",
			},
		},
	}
}

func (d *instanceDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model instanceDataSourceModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	state := d.getState(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	instance, err := state.FindInstance(ctx, attrvalue.GetTrimmedString(model.Name))
	if err == nil && instance.State == conductor.StateReady {
		var names []string
		names, err = d.data.Client.ListCondaEnvironments(ctx, instance.ID)
		slices.Sort(names)
		model.Environments = types.ListValueMust(types.StringType, attrvalue.ToStringValues(names))
	}
	if err != nil {
		addReadError(&resp.Diagnostics, err)
		return
	}
	configuredName := model.Name
	model.instanceInputsModel = newInstanceInputsModel(instance)
	model.Name = configuredName
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}
