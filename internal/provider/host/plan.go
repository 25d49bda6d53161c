package host

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/standalone"
)

// writeRollout is the value of the rollout attribute for rollout.Deploy.
const writeRollout = "write"

// changeRequest is what a configuration requires of a host. Plan and apply derive it from the same values.
type changeRequest struct {
	model   resourceModel
	secrets attrvalue.PartialMap
	config  settings.Config
	record  settings.Record
	change  settings.Change
	// retainedKeys lists the dropped keys that keep their current value.
	retainedKeys []string
	intent       rollout.Intent
}

// buildChangeRequest takes a nil prior for a new resource.
func (p *providerState) buildChangeRequest(plan, prior resourceModel, secrets attrvalue.PartialMap, private privateData) changeRequest {
	request := changeRequest{model: plan, secrets: secrets, config: buildSettingsConfig(plan, prior, secrets), record: buildRecord(prior, private)}
	isPending := prior != nil && !prior.getSharedModel().PendingRollout.IsNull()
	request.change, request.retainedKeys = p.getPolicy().PlanChange(request.config, request.record, false)
	// Without a refresh, the state after a deferral contains values that were never written.
	if private.BeforeDeferral != nil {
		request.change.LastKnownValues = nil
		request.change.RotateSecrets = request.change.RotateSecrets || private.BeforeDeferral.SecretsVersion != getTriggerValues(plan).SecretsVersion
	}
	if prior != nil && !plan.getSharedModel().Restart.IsNull() {
		request.intent.RestartTriggered = !maps.Equal(plan.getSharedModel().getTriggers(), prior.getSharedModel().getTriggers())
		request.intent.PendingSteps.Deploy = isPending
	}
	return request
}

// buildDestroyRequest returns the change that on_destroy requires of state.
func (p *providerState) buildDestroyRequest(state resourceModel, private privateData) changeRequest {
	request := changeRequest{model: state, record: buildRecord(state, private)}
	switch attrvalue.NormalizeEnum(state.getSharedModel().OnDestroy) {
	case restoreOnDestroy:
		request.change, request.retainedKeys = p.getPolicy().PlanChange(settings.Config{}, request.record, true)
	case unsetOnDestroy:
		request.change.RemovedKeys = request.record.ListManagedKeys()
	}
	return request
}

// decideAction returns the maximum action of the apply. It uses no live data.
func (c changeRequest) decideAction() rollout.Action {
	changedKeys := c.change.ListChangedKeys(nil)
	needsRestart := c.intent.RestartTriggered || c.intent.PendingSteps.Deploy || slices.ContainsFunc(changedKeys, standalone.RequiresRestart)
	switch {
	case needsRestart && !c.model.getSharedModel().Restart.IsNull():
		return rollout.Restart
	case len(changedKeys) > 0:
		return rollout.Deploy
	default:
		return rollout.None
	}
}

func formatAction(action rollout.Action) types.String {
	if action == rollout.Deploy {
		return types.StringValue(writeRollout)
	}
	return types.StringValue(string(action))
}

func (r *hostResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	private := loadPrivateData(ctx, req.Private, diags)
	var prior resourceModel
	if !req.State.Raw.IsNull() {
		prior = r.decodeModel(ctx, req.State.Raw, diags)
	}
	if req.Plan.Raw.IsNull() {
		if !diags.HasError() {
			r.planDestroy(ctx, prior, private, resp)
		}
		return
	}
	plan, config := r.decodeModel(ctx, req.Plan.Raw, diags), r.decodeModel(ctx, req.Config.Raw, diags)
	if diags.HasError() {
		return
	}
	proposed, shared := plan.cloneModel(), plan.getSharedModel()
	shared.ID = computeID(plan)
	if prior != nil && !shared.ID.Equal(prior.getSharedModel().ID) {
		resp.RequiresReplace.Append(path.Root("host"), path.Root(r.pathName))
		warnRetainedSettings(prior, "Another host or path replaces this resource.", diags)
		prior, private = nil, privateData{}
	}
	if prior != nil {
		shared.Host, *plan.getPath() = prior.getSharedModel().Host, *prior.getPath()
		plan.keepEquivalentValues(prior)
	}

	request := r.provider.buildChangeRequest(plan, prior, getSecretValues(config), private)
	r.claimSettings(request, diags)
	action := request.decideAction()
	isActionKnown := request.config.IsKnown() && !shared.Restart.IsUnknown() && isFullyKnown(ctx, shared.RestartTriggers) && !isSecretsVersionUnknown(plan)
	if prior != nil && action == rollout.None && isActionKnown && keepResultsIfUnchanged(plan, prior) {
		if !reflect.DeepEqual(plan, proposed) {
			diags.Append(resp.Plan.Set(ctx, plan)...)
		}
		return
	}

	planResults(request, prior, action, isActionKnown)
	diags.Append(resp.Plan.Set(ctx, plan)...)
	warnRetainedKeys(request, diags)
	canReadHost := !r.provider.isConfigUnknown && isFullyKnown(ctx, shared.ID, shared.Restart, shared.WriteMethod, plan.getEncodings())
	hasWarned := false
	if canReadHost && (action != rollout.None || !isActionKnown) {
		hasWarned = r.reviewChange(ctx, request, plan.buildFileRequest(ctx, request.secrets), diags)
	}
	mayRestartUnreviewed := !isActionKnown || (action == rollout.Restart && !canReadHost)
	if mayRestartUnreviewed && !hasWarned && !shared.Restart.IsNull() {
		warnPossibleRestart(request, diags)
	}
}

func isSecretsVersionUnknown(plan resourceModel) bool {
	_, version := plan.getSecrets()
	return version.IsUnknown()
}

// keepResultsIfUnchanged gives plan the computed attributes of prior, and reports whether the two are then equal.
func keepResultsIfUnchanged(plan, prior resourceModel) bool {
	shared, priorShared := plan.getSharedModel(), prior.getSharedModel()
	shared.Rollout, shared.PendingRollout = priorShared.Rollout, priorShared.PendingRollout
	plan.setOwnership(prior.getOwnership())
	*plan.getEffectiveCores() = *prior.getEffectiveCores()
	return reflect.DeepEqual(plan, prior)
}

// planResults sets the computed attributes of an update or, if prior is nil, a creation.
func planResults(request changeRequest, prior resourceModel, action rollout.Action, isActionKnown bool) {
	plan, shared := request.model, request.model.getSharedModel()
	shared.Rollout = formatAction(action)
	if !isActionKnown {
		shared.Rollout = types.StringUnknown()
	}
	mayRestart := !shared.Restart.IsNull() && (action == rollout.Restart || !isActionKnown)
	canDefer := mayRestart && (!shared.MaintenanceWindow.IsNull() || plan.canDeferWhenBusy())

	// No refresh has observed the master through a new restart attribute, so the apply can find a pending restart.
	isRestartNew := !shared.Restart.IsNull() && (prior == nil || !shared.Restart.Equal(prior.getSharedModel().Restart))
	shared.PendingRollout = types.StringNull()
	if canDefer || isRestartNew {
		shared.PendingRollout = types.StringUnknown()
	}
	switch {
	case shared.Restart.IsNull():
		*plan.getEffectiveCores() = types.Int64Null()
	case isRestartNew || mayRestart:
		*plan.getEffectiveCores() = types.Int64Unknown()
	default:
		*plan.getEffectiveCores() = *prior.getEffectiveCores()
	}
	plan.setOwnership(predictOwnership(request, canDefer))
}

// predictOwnership returns nil for values that are unknown until the apply.
func predictOwnership(request changeRequest, canDefer bool) (ownedKeys []string, originalValues settings.Map) {
	if !request.config.IsKnown() {
		return nil, nil
	}
	ownedKeys = append([]string{}, request.config.ListKeys()...)
	hasSameKeys := slices.Equal(ownedKeys, request.record.OwnedKeys) && slices.Equal(ownedKeys, request.record.ListManagedKeys())
	if canDefer && !hasSameKeys {
		return nil, nil
	}
	// An original value is discarded when its key becomes a secret.
	hasNewSecret := slices.ContainsFunc(slices.Collect(maps.Keys(request.config.Secrets)), func(key string) bool {
		_, wasNamed := request.record.Values[key]
		return wasNamed
	})
	if !hasSameKeys || hasNewSecret {
		return ownedKeys, nil
	}
	return ownedKeys, copyValues(request.record.OriginalValues)
}

// copyValues returns a copy of values that is never nil.
func copyValues(values settings.Map) settings.Map { return maps.Collect(maps.All(values)) }

// claimSettings rejects two resources that give one key of one file different values.
func (r *hostResource) claimSettings(request changeRequest, diags *diag.Diagnostics) {
	id := request.model.getSharedModel().ID
	if id.IsUnknown() {
		return
	}
	conflictingKeys := r.provider.claims.ClaimChange(id.ValueString(), settings.Change{Values: request.config.Values})
	if len(conflictingKeys) > 0 {
		diags.AddAttributeError(path.Root(r.pathName), "Two resources manage "+id.ValueString(),
			"They give different values to "+diagnostics.FormatList(conflictingKeys)+", so each apply would undo the other. Merge them into one resource.")
	}
}

func (r *hostResource) planDestroy(ctx context.Context, prior resourceModel, private privateData, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	request := r.provider.buildDestroyRequest(prior, private)
	private.DestroyAction = request.decideAction()
	storePrivateData(ctx, resp.Private, private, diags)
	warnRetainedKeys(request, diags)
	if private.DestroyAction == rollout.None {
		warnRetainedSettings(prior, `To revert them in a destroy, apply on_destroy = "restore" first.`, diags)
		return
	}
	uncheckedKeys := prior.buildFileRequest(ctx, attrvalue.PartialMap{}).UncheckedKeys
	r.reviewChange(ctx, request, conffile.Request{OnHost: true, Incomplete: true, UncheckedKeys: uncheckedKeys}, diags)
}
