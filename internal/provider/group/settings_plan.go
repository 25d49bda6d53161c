package group

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/rollout"
)

// rolloutPlan contains the changed keys of a changeRequest and the minimum and maximum action that it can require.
// Terraform plans again during the apply and requires the same result, so no planned value depends on the live group.
type rolloutPlan struct {
	changeRequest
	model       *settingsModel
	changedKeys []string
	// minAction and maxAction differ only while values are unknown.
	minAction, maxAction rollout.Action
	// taintDroppedKeys lists the keys that the apply also reverts if the new resource replaces a tainted one.
	taintDroppedKeys []string
}

func planRollout(request changeRequest, planned *settingsModel) *rolloutPlan {
	plan := &rolloutPlan{changeRequest: request, model: planned, changedKeys: request.Change.ListChangedKeys(nil)}
	hasChanges := len(plan.changedKeys) > 0
	plan.minAction = request.DecideAction(request.priorState, hasChanges)
	plan.maxAction = request.DecideAction(request.priorState, hasChanges || !request.valuesKnown)
	if request.DesiredState == "" {
		plan.minAction, plan.maxAction = rollout.None, rollout.Restart
	}
	return plan
}

func (plan *rolloutPlan) setAction(action rollout.Action) {
	plan.minAction, plan.maxAction = action, action
}

func (plan *rolloutPlan) canDefer() bool {
	return plan.maxAction != rollout.None && plan.model.canDefer()
}

func (plan *rolloutPlan) setRolloutValues() {
	m := plan.model
	m.Rollout = types.StringUnknown()
	if plan.minAction == plan.maxAction {
		m.Rollout = types.StringValue(string(plan.maxAction))
	}
	m.PendingRollout = types.StringNull()
	if plan.canDefer() {
		m.PendingRollout = types.StringUnknown()
	}
	m.OwnedKeys = types.ListUnknown(types.StringType)
	if plan.config.IsKnown() {
		m.OwnedKeys = toStringList(plan.config.ListKeys())
	}
}

// setCreateValues plans the computed attributes of a resource whose group has not been read.
func (plan *rolloutPlan) setCreateValues(p *providerState) {
	plan.setRolloutValues()
	m := plan.model
	m.ID, m.Endpoint, m.State = types.StringUnknown(), types.StringUnknown(), types.StringUnknown()
	m.Effective, m.HiddenKeys = types.MapUnknown(types.StringType), types.ListUnknown(types.StringType)
	m.OriginalValues = types.MapUnknown(types.StringType)
	// With a planned endpoint, Terraform rejects a saved plan that is applied to another cluster.
	if p.ConfigError == nil {
		m.Endpoint = types.StringValue(p.getEndpoint())
	}
}

// setUpdateValues plans the computed attributes, which have their prior values, so that the diff shows only what changes.
func (plan *rolloutPlan) setUpdateValues(p *providerState, isConfigKnown bool) {
	m, priorOwnedKeys := plan.model, plan.model.OwnedKeys
	plan.setRolloutValues()
	// Once its values are known, the update may become a no-op, which keeps the prior values.
	mayBecomeNoOp := !isConfigKnown && plan.minAction == rollout.None
	if mayBecomeNoOp && !m.OwnedKeys.Equal(priorOwnedKeys) {
		m.OwnedKeys = types.ListUnknown(types.StringType)
	}
	if !plan.baseline.Record.KeepsOriginalValues(plan.config) {
		m.OriginalValues = types.MapUnknown(types.StringType)
	}
	if plan.maxAction == rollout.None {
		return
	}
	if !plan.isStartedBeforeAndAfter() {
		m.State = types.StringUnknown()
	}
	if !plan.config.IsKnown() || m.SecretsVersion.IsUnknown() || p.IsConfigUnknown() {
		m.Effective, m.HiddenKeys = types.MapUnknown(types.StringType), types.ListUnknown(types.StringType)
		return
	}
	publicValues, hiddenKeys := p.policy.PredictSettings(plan.baseline.Record, plan.Change)
	m.Effective = attrvalue.ToStringMap(publicValues)
	m.HiddenKeys = buildHiddenKeys(publicValues, hiddenKeys)
	if plan.canDefer() {
		m.Effective = markElementsUnknown(m.Effective, plan.changedKeys)
	}
}

func (plan *rolloutPlan) isStartedBeforeAndAfter() bool {
	return plan.priorState == conductor.StateStarted && plan.DesiredState == rollout.Started
}

// markElementsUnknown returns values with an unknown element for each of keys that it contains.
func markElementsUnknown(values types.Map, keys []string) types.Map {
	elements := values.Elements()
	if len(elements) == 0 {
		return values
	}
	for _, key := range keys {
		if elements[key] != nil {
			elements[key] = types.StringUnknown()
		}
	}
	return types.MapValueMust(types.StringType, elements)
}

// planUpdate plans a resource that stays on its group, and returns nil if nothing changes.
// equalsPrior compares the resource's whole plan, of which planned is a part, with its prior state.
func (p *providerState) planUpdate(ctx context.Context, config tfsdk.Config, planned, prior *settingsModel, equalsPrior func() bool, diags *diag.Diagnostics) *rolloutPlan {
	planned.keepEquivalentMemory(prior)
	planned.computedModel = prior.computedModel
	// These two fields are not attributes, so they must not count as a difference.
	planned.private, prior.configuredSecrets = prior.private, planned.configuredSecrets
	plan := planRollout(p.buildChangeRequest(planned, prior), planned)
	p.registry.claimChange(plan.GroupID, plan.changeRequest, planned, diags)
	plan.addUnverifiedSecretsWarning(diags)

	hasWork := plan.maxAction != rollout.None || !prior.PendingRollout.IsNull() || plan.hasDroppedKeys()
	if !hasWork && p.planNoOp(planned, prior, equalsPrior) {
		return nil
	}
	plan.setUpdateValues(p, config.Raw.IsFullyKnown())
	if p.IsConfigUnknown() {
		plan.addPlanWarning(ctx, p, &conductor.Group{Name: plan.GroupID, State: plan.priorState}, diags)
	} else if plan.maxAction != rollout.None || len(plan.retainedKeys) > 0 {
		if group := p.requireRecordedGroup(ctx, prior, diags); group != nil {
			plan.validateAgainstGroup(ctx, p, group, diags)
		}
	}
	return plan
}

// planNoOp reports whether planned equals prior, and keeps the prior spelling of spark_conf if that makes it so.
//
// Terraform accepts the whole prior map or none of it. A plan with an unknown element must use the configured map,
// and so must its repetition during the apply. Only the absence of a refresh identifies that repetition.
func (p *providerState) planNoOp(planned, prior *settingsModel, equalsPrior func() bool) bool {
	if equalsPrior() {
		return true
	}
	if !p.registry.getEntry(prior.ID.ValueString()).isRefreshed || !planned.hasEquivalentSparkConf(prior) {
		return false
	}
	configured := planned.SparkConf
	planned.SparkConf = prior.SparkConf
	if equalsPrior() {
		return true
	}
	planned.SparkConf = configured
	return false
}

// validateAgainstGroup checks the plan against the live group, and adds the warnings about its effects.
func (plan *rolloutPlan) validateAgainstGroup(ctx context.Context, p *providerState, group *conductor.Group, diags *diag.Diagnostics) {
	plan.addRetainedKeysWarning(group, diags)
	if len(plan.changedKeys) > 0 {
		plan.checkRules(ctx, p, group, diags)
		p.checkPorts(ctx, group, plan, diags)
		plan.checkBlindSave(group, diags)
	}
	if !diags.HasError() {
		plan.addPlanWarning(ctx, p, group, diags)
	}
}

func (plan *rolloutPlan) checkBlindSave(group *conductor.Group, diags *diag.Diagnostics) {
	mayBeAllowed := plan.AllowBlindSave || plan.model.AllowBlindSave.IsUnknown() || !plan.config.IsKnown()
	if mayBeAllowed || len(plan.Change.ListChangedKeys(group.Settings)) == 0 {
		return
	}
	if err := instancegroup.CheckBlindSave(plan.Change, group.Settings); err != nil {
		diags.AddError(fmt.Sprintf("A save could lose settings of instance group %q", group.Name), diagnostics.FormatError(err))
		return
	}
	plan.addEmptySecretsWarning(group, diags)
}

func (plan *rolloutPlan) mayChangePorts() bool {
	return !plan.config.IsKnown() || slices.ContainsFunc(plan.changedKeys, isPortKey)
}
