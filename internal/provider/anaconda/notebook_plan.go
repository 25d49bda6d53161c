package anaconda

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
)

func (r *notebookResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var prior, plan *notebookModel
	resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.HasError() {
		return
	}
	if plan == nil {
		prior.checkDestroyPlan(prior.describeNotebook(), &resp.Diagnostics)
		return
	}
	plan.CreationPending = types.BoolValue(false)
	if prior != nil {
		r.planUpdate(ctx, prior, plan, resp)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

func (r *notebookResource) planUpdate(ctx context.Context, prior, plan *notebookModel, resp *resource.ModifyPlanResponse) {
	plan.ID = prior.ID
	plan.Endpoint = prior.Endpoint
	plan.InstanceGroupID = prior.InstanceGroupID
	plan.ServiceName = prior.ServiceName

	var replacing []string
	planInput := func(name string, planned *types.String, priorValue types.String, isEquivalent bool) {
		if isEquivalent || attrvalue.GetTrimmedString(*planned) == attrvalue.GetTrimmedString(priorValue) {
			*planned = priorValue
			return
		}
		replacing = append(replacing, name)
		resp.RequiresReplace.Append(path.Root(name))
	}
	planInput("instance_group", &plan.InstanceGroup, prior.InstanceGroup, r.isSameGroup(ctx, plan.InstanceGroup, prior, &resp.Diagnostics))
	planInput("username", &plan.Username, prior.Username, false)
	planInput("notebook", &plan.Notebook, prior.Notebook, false)
	planInput("version", &plan.Version, prior.Version, false)
	if len(replacing) > 0 {
		prior.checkReplacementPermitted(plan.protectionModel, prior.describeNotebook(), replacing, &resp.Diagnostics)
	}
}

// isSameGroup reports whether planned is the name or the UUID of the notebook's group.
func (r *notebookResource) isSameGroup(ctx context.Context, planned types.String, prior *notebookModel, diags *diag.Diagnostics) bool {
	reference := attrvalue.GetTrimmedString(planned)
	if reference == attrvalue.GetTrimmedString(prior.InstanceGroup) || strings.EqualFold(reference, prior.InstanceGroupID.ValueString()) {
		return true
	}
	if reference == "" || !r.canCallServer() {
		return false
	}
	group, err := r.data.Groups.Cache.GetGroupByID(ctx, prior.InstanceGroupID.ValueString())
	if err != nil {
		addReadError(diags, err)
	}
	return group != nil && group.Name == reference
}
