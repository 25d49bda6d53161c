package group

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

// applyResult is the outcome of a changeRequest.
type applyResult struct {
	// group is nil after a failure.
	group *conductor.Group
	// record and pendingSteps are what to store after a failure.
	record       settings.Record
	pendingSteps rollout.PendingSteps
}

// applyRequest executes request on group, which is its last read, and completes planned unless the rollout fails.
func (p *providerState) applyRequest(ctx context.Context, request changeRequest, group *conductor.Group, planned *settingsModel, diags *diag.Diagnostics) applyResult {
	request.GroupID, request.GroupName = group.ID, group.Name
	request.OnProgress = rolloutschema.NewProgressLogger(ctx)
	record := request.baseline.Record
	before := maps.Clone(group.Settings)
	if before != nil {
		maps.Copy(before, request.replacedValues)
	}

	applied, err := p.Groups.Apply(ctx, request.Request)
	if err == nil {
		record = p.policy.Commit(request.config, record, before, applied.Settings)
		planned.private = privateSettings{SecretHashes: record.SecretHashes}
		p.resolveUnknowns(planned, applied, record)
		addDroppedSecretsWarning(request.Change.ListUnsuppliedEmptySecretKeys(group.Settings), applied, diags)
		return applyResult{group: applied}
	}
	// The rules of later resources must not rely on this change.
	p.registry.claims.WithdrawChange(group.ID, request.Change)
	if action, isDeferred := diagnostics.AddDeferral(diags, err); isDeferred {
		deferred := request.baseline
		deferred.Record = p.policy.Refresh(record, group.Settings)
		deferred.PendingSteps = request.PendingSteps
		planned.private = privateSettings{Deferred: &deferred}
		planned.PendingRollout = types.StringValue(string(action))
		p.resolveUnknowns(planned, group, deferred.Record)
		return applyResult{group: group}
	}

	failure := diagnostics.ToFailure(err)
	diagnostics.AddFailure(diags, "Rollout", failure)
	if failure.MayContainChange {
		record = p.policy.CommitPartial(request.config, record, before)
	}
	record = p.policy.CommitUnrestoredKeys(request.config, record, before, failure.UnrestorableKeys)
	return applyResult{record: record, pendingSteps: failure.PendingSteps.MergeSteps(request.PendingSteps)}
}

// addDroppedSecretsWarning reports those of emptySecretKeys that the group no longer lists after the save omitted them.
func addDroppedSecretsWarning(emptySecretKeys []string, group *conductor.Group, diags *diag.Diagnostics) {
	droppedKeys := slices.DeleteFunc(emptySecretKeys, func(key string) bool {
		_, isListed := group.Settings[key]
		return isListed
	})
	if len(droppedKeys) > 0 {
		diags.AddWarning(fmt.Sprintf("Instance group %q may have lost a secret", group.Name), fmt.Sprintf(
			"The server returned no value for %s, so the save omitted it, and the server then dropped it. If it had a value, set it in %s.",
			diagnostics.FormatList(droppedKeys), secretsName))
	}
}

// applyUpdate applies planned to the group of prior, and returns that group. After a failure it returns nil, and the caller
// stores prior: its old values show the change again, and its pending steps do so even if a refresh finds the new values.
func (p *providerState) applyUpdate(ctx context.Context, planned, prior *settingsModel, fallbackValues settings.Map, diags *diag.Diagnostics) *conductor.Group {
	group := p.requireRecordedGroup(ctx, prior, diags)
	if group == nil {
		return nil
	}
	request := p.buildChangeRequest(planned, prior)
	request.Change.FallbackValues = fallbackValues
	result := p.applyRequest(ctx, request, group, planned, diags)
	if result.group == nil {
		prior.setRecord(result.record)
		prior.addPendingSteps(result.pendingSteps)
	}
	return result.group
}

// resolveUnknowns sets the computed attributes that the plan left unknown.
func (p *providerState) resolveUnknowns(m *settingsModel, group *conductor.Group, record settings.Record) {
	var result settingsModel
	result.setRecord(record)
	attrvalue.SetIfUnknown(&m.ID, types.StringValue(group.ID))
	attrvalue.SetIfUnknown(&m.Endpoint, types.StringValue(p.getEndpoint()))
	attrvalue.SetIfUnknown(&m.State, types.StringValue(string(group.State)))
	attrvalue.SetIfUnknown(&m.HiddenKeys, result.HiddenKeys)
	attrvalue.SetIfUnknown(&m.OwnedKeys, result.OwnedKeys)
	attrvalue.SetIfUnknown(&m.OriginalValues, result.OriginalValues)
	attrvalue.SetIfUnknown(&m.PendingRollout, types.StringNull())
	m.Effective = resolveMap(m.Effective, result.Effective)
}

// resolveMap returns planned with each unknown part taken from actual. An element that actual lacks becomes null.
func resolveMap(planned, actual types.Map) types.Map {
	if planned.IsUnknown() {
		return actual
	}
	if planned.IsNull() {
		return planned
	}
	elements, actualElements := planned.Elements(), actual.Elements()
	for key, element := range elements {
		if !element.IsUnknown() {
			continue
		}
		elements[key] = types.StringNull()
		if value, found := actualElements[key]; found {
			elements[key] = value
		}
	}
	return types.MapValueMust(types.StringType, elements)
}
