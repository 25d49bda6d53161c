package group

import (
	"maps"
	"slices"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

// changeRequest is what a resource requires of its group. Plan and apply derive it from the configuration and prior state alone.
type changeRequest struct {
	rollout.Request
	config settings.Config
	// baseline is derived from the prior state. For a new resource it has no settings.
	baseline baseline
	// priorState is the state that the plan assumes the group to be in.
	priorState conductor.State
	// retainedKeys lists the keys that are no longer named and keep their values.
	retainedKeys []string
	// replacedValues contains the values from before a killed apply saved this change.
	replacedValues settings.Map
	// valuesKnown is false while any value that can cause a restart is unknown.
	valuesKnown bool
	// isRelease is true for the request of a resource that leaves its group.
	isRelease bool
}

// buildChangeRequest takes a nil prior for a new resource.
func (p *providerState) buildChangeRequest(planned, prior *settingsModel) changeRequest {
	triggers := attrvalue.ToPartialMap(planned.RestartTriggers)
	request := changeRequest{config: planned.buildSettingsConfig(), priorState: conductor.StateStarted}
	request.DesiredState = rollout.DesiredState(attrvalue.NormalizeEnum(planned.DesiredState))
	request.BusyPolicy = planned.buildStopPolicy()
	request.AllowBlindSave = planned.AllowBlindSave.ValueBool()
	request.PlannedAction = rollout.Action(planned.Rollout.ValueString())
	request.valuesKnown = request.config.IsKnown() && triggers.IsKnown() && !planned.SecretsVersion.IsUnknown()
	if prior == nil {
		request.baseline = baseline{SecretsVersion: planned.SecretsVersion.ValueString(), RestartTriggers: triggers.Values}
		request.planChange(p.policy)
		return request
	}

	request.loadPriorState(prior)
	request.RestartTriggered = triggers.IsKnown() && !maps.Equal(triggers.Values, request.baseline.RestartTriggers)
	request.config.RotateSecrets = !planned.SecretsVersion.IsUnknown() && planned.SecretsVersion.ValueString() != request.baseline.SecretsVersion
	request.planChange(p.policy)
	request.detectInterruption(prior.private.Interruption)
	return request
}

// buildReleaseRequest returns the request of a resource that releases the keys of record.
func (p *providerState) buildReleaseRequest(prior *settingsModel, record settings.Record) changeRequest {
	request := changeRequest{valuesKnown: true, isRelease: true}
	request.DesiredState = rollout.Unchanged
	request.BusyPolicy = prior.buildStopPolicy()
	request.AllowBlindSave = prior.AllowBlindSave.ValueBool()
	request.loadPriorState(prior)
	request.baseline.Record = record
	request.planChange(p.policy)
	request.detectInterruption(prior.private.Interruption)
	return request
}

func (r *changeRequest) loadPriorState(prior *settingsModel) {
	r.GroupID = prior.ID.ValueString()
	r.priorState = prior.getState()
	r.baseline = prior.getBaseline()
	r.PendingSteps = r.baseline.PendingSteps
}

func (r *changeRequest) planChange(policy settings.Policy) {
	r.Change, r.retainedKeys = policy.PlanChange(r.config, r.baseline.Record, r.baseline.PendingSteps.Deploy)
}

// detectInterruption adds the steps that a killed apply left after it saved this change.
func (r *changeRequest) detectInterruption(observed interruption) {
	if !r.Change.WasSaved(observed.ReplacedValues) {
		return
	}
	r.replacedValues = observed.ReplacedValues
	// Every start follows a deploy, so a group that must be started needs no further step.
	if r.DesiredState != rollout.Started {
		r.PendingSteps = r.PendingSteps.MergeSteps(rollout.PendingSteps{Deploy: true, Start: observed.WasRunning})
	}
}

func (r *changeRequest) hasDroppedKeys() bool {
	return len(r.Change.RemovedKeys)+len(r.Change.RestoredKeys)+len(r.retainedKeys) > 0
}

// isPortKey reports whether key is one of a group's ports. Without a value the group would take Spark's default, which is not free.
func isPortKey(key string) bool {
	return slices.ContainsFunc(instancegroup.PortSettings, func(port instancegroup.PortSetting) bool { return port.Key == key })
}
