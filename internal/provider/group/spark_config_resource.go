package group

import (
	"context"
	"errors"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/provider/providerdata"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
	"terraform-provider-spectrumconductor/internal/rollout"
)

var sparkConfigBase = baseResource{typeName: providerdata.TypeName + "_spark_config", importGroup: importSparkConfig, canChangeGroup: true}

type sparkConfigResource struct{ baseResource }

var (
	_ resource.ResourceWithValidateConfig = (*sparkConfigResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*sparkConfigResource)(nil)
	_ resource.ResourceWithImportState    = (*sparkConfigResource)(nil)
	_ resource.ResourceWithIdentity       = (*sparkConfigResource)(nil)
)

func (r *sparkConfigResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = buildSparkConfigSchema()
}

func (r *sparkConfigResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	if config := sparkConfigCodec.DecodeModel(ctx, req.Config.Schema, req.Config.Raw, &resp.Diagnostics); config != nil {
		config.validateSettings(&resp.Diagnostics)
	}
}

func (r *sparkConfigResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	defer r.provider.ruleWaiter.trackCall()()
	diags := &resp.Diagnostics
	prior := sparkConfigCodec.DecodeModel(ctx, req.State.Schema, req.State.Raw, diags)
	if prior != nil {
		prior.loadPrivateState(ctx, req.Private, diags)
	}
	if prior == nil || diags.HasError() {
		return
	}
	state := *prior
	group := r.provider.refreshSettings(ctx, &state.settingsModel, resp)
	if group == nil {
		return
	}
	r.provider.addRefreshedRecord(&state.settingsModel)
	if !reflect.DeepEqual(state, *prior) {
		diags.Append(resp.State.Set(ctx, state)...)
	}
}

func (r *sparkConfigResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	defer r.provider.ruleWaiter.trackCall()()
	var planned sparkConfigModel
	diags := &resp.Diagnostics
	diags.Append(req.Plan.Get(ctx, &planned)...)
	planned.loadSecrets(ctx, req.Config, diags)
	if diags.HasError() {
		return
	}
	ctx, cancel := rolloutschema.WithOperationTimeout(ctx, "create", planned.Timeouts.Create, diags)
	defer cancel()
	group := r.provider.findGroup(ctx, planned.InstanceGroup.ValueString(), instanceGroupPath, diags)
	if group != nil && r.applyToNewGroup(ctx, &planned.settingsModel, group, diags) {
		stateWriter{&resp.State, resp.Identity, resp.Private, diags}.storeModel(ctx, &planned)
	}
}

// applyToNewGroup applies planned to a group that the resource has not managed before, and reports whether to store it.
// A failure that left nothing behind is not stored.
func (r *sparkConfigResource) applyToNewGroup(ctx context.Context, planned *settingsModel, group *conductor.Group, diags *diag.Diagnostics) bool {
	p := r.provider
	request := p.buildChangeRequest(planned, nil)
	request.PendingSteps = p.registry.getEntry(group.ID).pendingSteps
	request.baseline.Record.OriginalValues = p.takeReplacedOriginals(group.ID, request)
	request.planChange(p.policy)
	result := p.applyRequest(ctx, request, group, planned, diags)
	if result.group != nil {
		return true
	}
	if result.pendingSteps == (rollout.PendingSteps{}) && len(result.record.OriginalValues) == 0 {
		return false
	}
	result.record.PublicValues, result.record.HiddenKeys = p.policy.SplitSettings(group.Settings, request.config.ListKeys()...)
	p.resolveUnknowns(planned, group, result.record)
	planned.setRecord(result.record)
	planned.addPendingSteps(result.pendingSteps)
	return true
}

func (r *sparkConfigResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	defer r.provider.ruleWaiter.trackCall()()
	var planned, prior sparkConfigModel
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
	stored := &prior
	if r.applyPlan(ctx, &planned, &prior, diags) {
		stored = &planned
	}
	stateWriter{&resp.State, resp.Identity, resp.Private, diags}.storeModel(ctx, stored)
}

// applyPlan updates or moves the resource, and reports whether planned replaces prior in the state.
func (r *sparkConfigResource) applyPlan(ctx context.Context, planned, prior *sparkConfigModel, diags *diag.Diagnostics) bool {
	if planned.ID.IsUnknown() {
		group := r.provider.findGroup(ctx, planned.InstanceGroup.ValueString(), instanceGroupPath, diags)
		if group == nil {
			return false
		}
		if group.ID != prior.ID.ValueString() {
			return r.releaseKeys(ctx, prior, rollout.Restart, diags) && r.applyToNewGroup(ctx, &planned.settingsModel, group, diags)
		}
	}
	return r.provider.applyUpdate(ctx, &planned.settingsModel, &prior.settingsModel, nil, diags) != nil
}

func (r *sparkConfigResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var prior sparkConfigModel
	diags := &resp.Diagnostics
	diags.Append(req.State.Get(ctx, &prior)...)
	prior.loadPrivateState(ctx, req.Private, diags)
	if diags.HasError() {
		return
	}
	// A taint or -replace has no plan of a destroy, so no plan has warned of a restart.
	plannedAction := loadDestroyAction(ctx, req)
	if plannedAction == "" {
		r.provider.passToReplacement(&prior.settingsModel)
		return
	}
	ctx, cancel := rolloutschema.WithOperationTimeout(ctx, "delete", prior.Timeouts.Delete, diags)
	defer cancel()
	if !r.releaseKeys(ctx, &prior, plannedAction, diags) {
		diags.Append(resp.State.Set(ctx, prior)...)
		prior.storePrivateState(ctx, resp.Private, diags)
		diags.Append(resp.Private.SetKey(ctx, destroyActionKey, nil)...)
	}
}

// releaseKeys executes on_destroy on the group of prior, and reports whether that succeeded.
// It cannot be deferred, because the state that would record the deferral ends with it.
func (r *sparkConfigResource) releaseKeys(ctx context.Context, prior *sparkConfigModel, plannedAction rollout.Action, diags *diag.Diagnostics) bool {
	p := r.provider
	record, changesGroup := prior.buildReleaseRecord()
	if !changesGroup {
		return true
	}
	group, ok := p.getRecordedGroup(ctx, &prior.settingsModel, diags)
	if group == nil {
		return ok
	}
	request := p.buildReleaseRequest(&prior.settingsModel, record)
	request.GroupName = group.Name
	request.PlannedAction = plannedAction
	request.OnProgress = rolloutschema.NewProgressLogger(ctx)
	_, err := p.Groups.Apply(ctx, request.Request)
	if err == nil || errors.Is(err, rollout.ErrNotFound) {
		return true
	}
	prior.addPendingSteps(diagnostics.AddFailure(diags, "Rollout", diagnostics.ToFailure(err)))
	return false
}
