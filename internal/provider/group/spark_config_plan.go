package group

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/rollout"
)

func (r *sparkConfigResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	defer r.provider.ruleWaiter.trackCall()()
	diags := &resp.Diagnostics
	planned := sparkConfigCodec.DecodeModel(ctx, req.Plan.Schema, req.Plan.Raw, diags)
	prior := sparkConfigCodec.DecodeModel(ctx, req.State.Schema, req.State.Raw, diags)
	equalsPrior := func() bool { return reflect.DeepEqual(planned, prior) }
	isProposedUnchanged := equalsPrior()
	if planned != nil {
		planned.loadSecrets(ctx, req.Config, diags)
	}
	if prior != nil {
		prior.loadPrivateState(ctx, req.Private, diags)
	}
	switch {
	case diags.HasError():
		return
	case planned == nil:
		storeDestroyAction(ctx, r.planRelease(ctx, prior, "Destroying this resource", diags), resp)
		return
	case prior == nil:
		r.planCreate(ctx, planned, diags)
	case planned.InstanceGroup.IsUnknown():
		r.planUnknownGroup(ctx, planned, prior, diags)
	case !r.isSameGroup(ctx, planned, prior, diags):
		r.planMove(ctx, planned, prior, diags)
	default:
		planned.InstanceGroup = prior.InstanceGroup
		plan := r.provider.planUpdate(ctx, req.Config, &planned.settingsModel, &prior.settingsModel, equalsPrior, diags)
		if plan == nil && isProposedUnchanged {
			return
		}
	}
	sparkConfigCodec.SetPlan(ctx, &resp.Plan, planned, diags)
}

func (r *sparkConfigResource) isSameGroup(ctx context.Context, planned, prior *sparkConfigModel, diags *diag.Diagnostics) bool {
	reference := attrvalue.GetTrimmedString(planned.InstanceGroup)
	// A group that is replaced keeps its name.
	if r.provider.registry.getEntry(reference).pendingCreate {
		return false
	}
	if reference == attrvalue.GetTrimmedString(prior.InstanceGroup) || strings.EqualFold(reference, prior.ID.ValueString()) {
		return true
	}
	group := r.provider.findGroup(ctx, reference, instanceGroupPath, diags)
	return group != nil && group.ID == prior.ID.ValueString()
}

func (r *sparkConfigResource) planCreate(ctx context.Context, planned *sparkConfigModel, diags *diag.Diagnostics) {
	p := r.provider
	plan := planRollout(p.buildChangeRequest(&planned.settingsModel, nil), &planned.settingsModel)
	// Even with no settings to save, the group may be stopped or failed.
	if plan.DesiredState == rollout.Started {
		plan.setAction(rollout.Restart)
	}
	plan.setCreateValues(p)

	group, registryKey := p.findPlannedGroup(ctx, planned.InstanceGroup, diags)
	if group == nil {
		return
	}
	if registryKey != "" {
		p.registry.claimChange(registryKey, plan.changeRequest, plan.model, diags)
	}
	if group.ID == "" {
		plan.addPlanWarning(ctx, p, group, diags)
	} else {
		plan.taintDroppedKeys = p.listTaintDroppedKeys(group, plan.config)
		plan.validateAgainstGroup(ctx, p, group, diags)
	}
}

// planMove plans a change of group as an update. In a replacement, Delete could not distinguish it from a taint,
// for which no plan has warned of a restart of the old group.
func (r *sparkConfigResource) planMove(ctx context.Context, planned, prior *sparkConfigModel, diags *diag.Diagnostics) {
	if diags.HasError() {
		return
	}
	registry := &r.provider.registry
	isGroupRecreated := registry.getEntry(prior.ID.ValueString()).pendingReplace || registry.getEntry(attrvalue.GetTrimmedString(prior.InstanceGroup)).pendingCreate
	if !isGroupRecreated {
		r.planRelease(ctx, prior, "Moving this resource to another group", diags)
	}
	planned.keepEquivalentMemory(&prior.settingsModel)
	r.planCreate(ctx, planned, diags)
	if _, changesOldGroup := prior.buildReleaseRecord(); changesOldGroup {
		planned.Rollout = types.StringValue(string(rollout.Restart))
	}
}

// planUnknownGroup plans values that are compatible with both an ordinary update and a move.
func (r *sparkConfigResource) planUnknownGroup(ctx context.Context, planned, prior *sparkConfigModel, diags *diag.Diagnostics) {
	planned.keepEquivalentMemory(&prior.settingsModel)
	plan := planRollout(r.provider.buildChangeRequest(&planned.settingsModel, &prior.settingsModel), &planned.settingsModel)
	plan.minAction, plan.maxAction, plan.valuesKnown = rollout.None, rollout.Restart, false
	plan.setCreateValues(r.provider)
	planned.Endpoint = types.StringUnknown()
	if !planned.OwnedKeys.Equal(prior.OwnedKeys) {
		planned.OwnedKeys = types.ListUnknown(types.StringType)
	}
	group := &conductor.Group{Name: attrvalue.GetTrimmedString(prior.InstanceGroup), State: plan.priorState}
	plan.addPlanWarning(ctx, r.provider, group, diags)
}

// planRelease warns of what on_destroy does to the group of prior. It returns the maximum action.
func (r *sparkConfigResource) planRelease(ctx context.Context, prior *sparkConfigModel, operation string, diags *diag.Diagnostics) rollout.Action {
	p := r.provider
	if _, changesGroup := prior.buildReleaseRecord(); !changesGroup {
		detail := operation + ` leaves the group and its settings as they are. To revert or remove the settings, first apply on_destroy = "restore" or "unset".`
		if action := prior.getBaseline().PendingSteps.ToAction(); action != rollout.None {
			detail += fmt.Sprintf("\n\nAn earlier apply left a %s undone. Finish it in the console.", action)
		}
		diags.AddWarning(formatRetainedSummary(attrvalue.GetTrimmedString(prior.InstanceGroup)), detail)
		return rollout.None
	}
	group, _ := p.getRecordedGroup(ctx, &prior.settingsModel, diags)
	if group == nil {
		return rollout.None
	}
	current := *prior
	current.refreshFromGroup(group, p.policy)
	record, _ := current.buildReleaseRecord()
	// The resource no longer names any key.
	emptyConfig := &settingsModel{AllowBlindSave: prior.AllowBlindSave, UncheckedKeys: prior.UncheckedKeys}
	plan := planRollout(p.buildReleaseRequest(&current.settingsModel, record), emptyConfig)
	p.registry.claimChange(group.ID, plan.changeRequest, emptyConfig, diags)
	plan.validateAgainstGroup(ctx, p, group, diags)
	return plan.maxAction
}
