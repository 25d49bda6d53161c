package group

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/action/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	resourceschema "github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalidator"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/provider/providerdata"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
	"terraform-provider-spectrumconductor/internal/rollout"
)

type restartAction struct{ provider *providerState }

var (
	_ action.ActionWithConfigure  = (*restartAction)(nil)
	_ action.ActionWithModifyPlan = (*restartAction)(nil)
)

type restartModel struct {
	InstanceGroup types.String `tfsdk:"instance_group"`
	rolloutschema.BusyModel
	rolloutschema.WindowModel
	Timeouts timeouts.Value `tfsdk:"timeouts"`
}

func (m restartModel) buildStopPolicy() rollout.BusyPolicy {
	policy := m.BuildBusyPolicy()
	policy.Window = m.BuildWindow()
	return policy
}

// buildActionWindowAttribute converts the resources' maintenance_window, because an action has its own schema types.
func buildActionWindowAttribute() schema.SingleNestedAttribute {
	attributes := map[string]schema.Attribute{}
	for name, attribute := range rolloutschema.MaintenanceWindowAttribute.Attributes {
		switch a := attribute.(type) {
		case resourceschema.StringAttribute:
			attributes[name] = schema.StringAttribute{
				Required: a.Required, Optional: a.Optional, Validators: a.Validators, MarkdownDescription: a.MarkdownDescription,
			}
		case resourceschema.ListAttribute:
			attributes[name] = schema.ListAttribute{
				Required: a.Required, Optional: a.Optional, Validators: a.Validators, MarkdownDescription: a.MarkdownDescription, ElementType: a.ElementType,
			}
		}
	}
	return schema.SingleNestedAttribute{
		Optional:            true,
		Attributes:          attributes,
		MarkdownDescription: "The recurring period in which the restart may begin. Outside it, the action fails without changing the group. Default: any time.",
	}
}

func (a *restartAction) Metadata(_ context.Context, req action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_restart"
}

func (a *restartAction) Schema(ctx context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Stops, deploys and starts an instance group, which loses its cached RDDs. A stopped group is left stopped. " +
			"An action stores no state, so it cannot be deferred: `when_busy = \"defer\"` fails like `\"fail\"`. Needs Terraform 1.14; elsewhere use `restart_triggers`.",
		Attributes: map[string]schema.Attribute{
			"instance_group": schema.StringAttribute{Required: true, Validators: attrvalidator.NotBlank, MarkdownDescription: "The group's name or UUID."},
			"when_busy":      schema.StringAttribute{Optional: true, Validators: rolloutschema.WhenBusyValidators, MarkdownDescription: rolloutschema.WhenBusyDescription},
			"idle_timeout":   schema.StringAttribute{Optional: true, Validators: rolloutschema.IdleTimeoutValidators, MarkdownDescription: rolloutschema.IdleTimeoutDescription},
			"interruptible_applications": schema.ListAttribute{Optional: true, ElementType: types.StringType,
				Validators: rolloutschema.InterruptibleValidators, MarkdownDescription: rolloutschema.InterruptibleDescription},
			"maintenance_window": buildActionWindowAttribute(),
			"timeouts":           timeouts.AttributesWithOpts(ctx, timeouts.Opts{InvokeDescription: rolloutschema.TimeoutDescription}),
		},
	}
}

func (a *restartAction) Configure(_ context.Context, req action.ConfigureRequest, _ *action.ConfigureResponse) {
	data, _ := req.ProviderData.(*providerdata.Data)
	a.provider = getProviderState(data)
}

func (a *restartAction) ModifyPlan(ctx context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	var config restartModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	group, _ := a.provider.findPlannedGroup(ctx, config.InstanceGroup, &resp.Diagnostics)
	if group != nil {
		warning := planWarnings[rollout.Restart]
		warning.causes = []string{"the restart action, unless the group is stopped"}
		warning.failsIfDeferred = true
		warning.addWarning(ctx, a.provider, group, config.buildStopPolicy(), &resp.Diagnostics)
	}
}

func (a *restartAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	var config restartModel
	diags := &resp.Diagnostics
	diags.Append(req.Config.Get(ctx, &config)...)
	if diags.HasError() {
		return
	}
	reportProgress, stopReporting := relayProgress(ctx, func(message string) { resp.SendProgress(action.InvokeProgressEvent{Message: message}) })
	defer stopReporting()
	ctx, cancel := rolloutschema.WithOperationTimeout(ctx, "invoke", config.Timeouts.Invoke, diags)
	defer cancel()
	group := a.provider.findGroup(ctx, config.InstanceGroup.ValueString(), instanceGroupPath, diags)
	if group == nil {
		return
	}
	logProgress := rolloutschema.NewProgressLogger(ctx)
	group, err := a.provider.Groups.Apply(ctx, rollout.Request{
		GroupID:       group.ID,
		GroupName:     group.Name,
		Intent:        rollout.Intent{DesiredState: rollout.Unchanged, RestartTriggered: true},
		PlannedAction: rollout.Restart,
		BusyPolicy:    config.buildStopPolicy(),
		OnProgress: func(p rollout.Progress) {
			logProgress(p)
			reportProgress(rolloutschema.DescribeProgress(p))
		},
	})
	if err != nil {
		failure := diagnostics.ToFailure(err)
		if failure.PendingSteps != (rollout.PendingSteps{}) {
			failure.Advice = "An action keeps no state, and starts no stopped group: fix the cause, then deploy and start the group in the console."
		}
		diagnostics.AddFailure(diags, "Restart", failure)
	} else if group.State != conductor.StateStarted {
		diags.AddWarning(fmt.Sprintf("Instance group %q was not restarted", group.Name),
			fmt.Sprintf("It is %s, and the action starts no group that it finds stopped.", group.State))
	}
}
