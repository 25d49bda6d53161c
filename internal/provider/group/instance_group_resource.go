package group

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/provider/providerdata"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

var instanceGroupBase = baseResource{typeName: providerdata.TypeName + "_instance_group", importGroup: importInstanceGroup}

type instanceGroupResource struct{ baseResource }

var (
	_ resource.ResourceWithValidateConfig = (*instanceGroupResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*instanceGroupResource)(nil)
	_ resource.ResourceWithMoveState      = (*instanceGroupResource)(nil)
)

func (r *instanceGroupResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{SourceSchema: new(buildSparkConfigSchema()), StateMover: moveFromSparkConfig}}
}

// moveFromSparkConfig cannot call the server. The refresh that follows fills in the registration.
func moveFromSparkConfig(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
	if req.SourceTypeName != sparkConfigBase.typeName || req.SourceState == nil {
		return
	}
	var source sparkConfigModel
	diags := &resp.Diagnostics
	diags.Append(req.SourceState.Get(ctx, &source)...)
	source.loadPrivateState(ctx, req.SourcePrivate, diags)
	if diags.HasError() {
		return
	}
	group := &conductor.Group{Name: attrvalue.GetTrimmedString(source.InstanceGroup)}
	target := buildImportedModel(group, source.settingsModel, settings.Policy{})
	stateWriter{&resp.TargetState, resp.TargetIdentity, resp.TargetPrivate, diags}.storeModel(ctx, &target)
}

func (r *instanceGroupResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	if config := instanceGroupCodec.DecodeModel(ctx, req.Config.Schema, req.Config.Raw, &resp.Diagnostics); config != nil {
		config.validateSettings(&resp.Diagnostics)
		config.validateRegistration(&resp.Diagnostics)
	}
}

func (r *instanceGroupResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	p := r.provider
	defer p.ruleWaiter.trackCall()()
	diags := &resp.Diagnostics
	prior := instanceGroupCodec.DecodeModel(ctx, req.State.Schema, req.State.Raw, diags)
	if prior != nil {
		prior.loadPrivateState(ctx, req.Private, diags)
	}
	if prior == nil || diags.HasError() {
		return
	}
	state := *prior
	group := p.refreshSettings(ctx, &state.settingsModel, resp)
	if group == nil {
		return
	}
	state.refreshRegistration(group)
	state.refreshAddress(group, p.policy)
	if marker, _ := req.Private.GetKey(ctx, protectLaterKey); marker != nil {
		state.DeletionProtection = types.BoolValue(true)
		state.PendingRollout = types.StringValue(pendingCreation)
		diags.Append(resp.Private.SetKey(ctx, protectLaterKey, nil)...)
	}
	if state.isCreationPending() {
		p.registry.addIncompleteGroup(&state)
	} else {
		p.registry.updateEntry(group.Name, func(entry *groupEntry) {
			entry.isManaged = true
			entry.isProtected = entry.isProtected || state.isProtected()
		})
	}
	if !reflect.DeepEqual(state, *prior) {
		diags.Append(resp.State.Set(ctx, state)...)
	}
}

func (r *instanceGroupResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	defer r.provider.ruleWaiter.trackCall()()
	var planned, prior instanceGroupModel
	diags := &resp.Diagnostics
	diags.Append(req.Plan.Get(ctx, &planned)...)
	diags.Append(req.State.Get(ctx, &prior)...)
	planned.loadSecrets(ctx, req.Config, diags)
	prior.loadPrivateState(ctx, req.Private, diags)
	if diags.HasError() {
		return
	}
	ctx, cancel := rolloutschema.WithOperationTimeout(ctx, "update", planned.Timeouts.Update, diags)
	defer cancel()
	stateWriter{&resp.State, resp.Identity, resp.Private, diags}.storeModel(ctx, r.updateGroup(ctx, &planned, &prior, diags))
}

// updateGroup returns the model to store, which is prior after a failure.
func (r *instanceGroupResource) updateGroup(ctx context.Context, planned, prior *instanceGroupModel, diags *diag.Diagnostics) *instanceGroupModel {
	// A save that cannot read the group's settings must still contain its ports.
	ports := prior.getPortSettings()
	group := r.provider.applyUpdate(ctx, &planned.settingsModel, &prior.settingsModel, ports, diags)
	if group == nil {
		// Otherwise a group whose rollout always fails could never be unprotected and destroyed.
		prior.DeletionProtection = planned.DeletionProtection
		return prior
	}
	if planned.private.Deferred == nil {
		maps.Copy(ports, planned.getConfiguredSettings().Values)
	}
	planned.resolveAddress(buildAddress(group, ports, r.provider.policy))
	return planned
}

func (r *instanceGroupResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var prior instanceGroupModel
	diags := &resp.Diagnostics
	diags.Append(req.State.Get(ctx, &prior)...)
	if diags.HasError() {
		return
	}
	plannedAction := loadDestroyAction(ctx, req)
	if plannedAction == "" && prior.isCreationPending() {
		r.passToReplacement(&prior, diags)
		return
	}
	ctx, cancel := rolloutschema.WithOperationTimeout(ctx, "delete", prior.Timeouts.Delete, diags)
	defer cancel()
	if group, _ := r.provider.getRecordedGroup(ctx, &prior.settingsModel, diags); group == nil {
		return
	}
	if prior.isProtected() {
		addProtectionError(prior.getName(), "the resource is being destroyed or replaced"+untaintAdvice, diags)
		return
	}
	if !r.removeGroup(ctx, &prior, plannedAction, diags) {
		diags.Append(resp.State.Set(ctx, prior)...)
	}
}

// removeGroup reports whether the group of prior was removed. If it was not, prior contains the pending steps.
func (r *instanceGroupResource) removeGroup(ctx context.Context, prior *instanceGroupModel, plannedAction rollout.Action, diags *diag.Diagnostics) bool {
	request := rollout.Request{
		GroupID:   prior.ID.ValueString(),
		GroupName: prior.getName(),
		// In a replacement, the plan warned of a stop only if the refresh found the group running.
		PlannedAction: cmp.Or(plannedAction, decideStopAction(prior.getState())),
		BusyPolicy:    prior.buildStopPolicy(),
		OnProgress:    rolloutschema.NewProgressLogger(ctx),
	}
	keepFilesReason, err := r.provider.Groups.RemoveGroup(ctx, request, cleanDirectory(prior.DeployHome))
	if err != nil {
		prior.addPendingSteps(diagnostics.AddFailure(diags, "Removal", diagnostics.ToFailure(err)))
		return false
	}
	if keepFilesReason != "" {
		diags.AddWarning(fmt.Sprintf("The files of instance group %q stay", prior.getName()),
			fmt.Sprintf("The group was removed without being undeployed, because %s.", keepFilesReason))
	}
	return true
}
