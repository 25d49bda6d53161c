package anaconda

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalidator"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
)

type applicationsDataSource struct {
	baseDataSource
}

type applicationsModel struct {
	InstanceGroup types.String       `tfsdk:"instance_group"`
	Applications  []applicationModel `tfsdk:"applications"`
}

type applicationModel struct {
	ID              types.String `tfsdk:"id"`
	Name            string       `tfsdk:"name"`
	State           string       `tfsdk:"state"`
	DriverID        types.String `tfsdk:"driver_id"`
	DurationMinutes float64      `tfsdk:"duration_minutes"`
	ExecutorCount   int          `tfsdk:"executor_count"`
	GPUSlots        int          `tfsdk:"gpu_slots"`
}

func (*applicationsDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_applications"
}

func (*applicationsDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Lists the running and queued Spark applications of an instance group, which are those that a restart would terminate.",
		Attributes: map[string]schema.Attribute{
			"instance_group": schema.StringAttribute{Required: true, Validators: attrvalidator.NotBlank, MarkdownDescription: "The group's name or UUID."},
			"applications": schema.ListNestedAttribute{
				Computed: true,
				MarkdownDescription: "The applications. The list is empty for a stopped group. " +
					"It contains only running ones if the server does not accept the queued states as filters.",
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"id":               schema.StringAttribute{Computed: true, MarkdownDescription: "The application's id. Null until the driver has registered it."},
					"name":             schema.StringAttribute{Computed: true, MarkdownDescription: "The application's name, with any secret in it redacted."},
					"state":            schema.StringAttribute{Computed: true, MarkdownDescription: "The driver's state, such as `RUNNING`, `WAITING` or `SUBMITTED`."},
					"driver_id":        schema.StringAttribute{Computed: true, MarkdownDescription: "The driver's id. Null if the driver runs outside the cluster."},
					"duration_minutes": schema.Float64Attribute{Computed: true, MarkdownDescription: "How long the application has run."},
					"executor_count":   schema.Int64Attribute{Computed: true, MarkdownDescription: "The number of executors that Conductor lists."},
					"gpu_slots":        schema.Int64Attribute{Computed: true, MarkdownDescription: "The number of GPU slots in use."},
				}},
			},
		},
	}
}

func (d *applicationsDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model applicationsModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() || !d.data.CheckConfigured(&resp.Diagnostics) {
		return
	}
	group := d.findGroup(ctx, attrvalue.GetTrimmedString(model.InstanceGroup), &resp.Diagnostics)
	if group == nil {
		return
	}
	var applications []conductor.Application
	// The master of a stopped group cannot respond.
	if !group.State.IsStopped() {
		var err error
		if applications, err = d.data.Client.ListApplications(ctx, group.ID); err != nil {
			addReadError(&resp.Diagnostics, err)
			return
		}
	}
	model.Applications = make([]applicationModel, len(applications))
	for i, application := range applications {
		model.Applications[i] = applicationModel{
			ID:              attrvalue.ToStringOrNull(application.ID),
			Name:            d.data.Client.DescribeApplication(application),
			State:           application.State,
			DriverID:        attrvalue.ToStringOrNull(application.DriverID),
			DurationMinutes: application.DurationMinutes,
			ExecutorCount:   application.ExecutorCount,
			GPUSlots:        application.GPUSlots,
		}
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}
