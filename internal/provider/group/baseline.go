package group

import (
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

// pendingCreation is the pending_rollout of a group that was registered, but whose creation then failed.
const pendingCreation = "create"

// baseline is the part of a resource's state that its configuration is compared with.
type baseline struct {
	Record          settings.Record      `json:"record"`
	SecretsVersion  string               `json:"secrets_version"`
	RestartTriggers map[string]string    `json:"restart_triggers"`
	PendingSteps    rollout.PendingSteps `json:"pending_steps"`
}

func (m *settingsModel) getBaseline() baseline {
	if m.private.Deferred != nil {
		return *m.private.Deferred
	}
	b := baseline{
		Record:          m.getOwnership(),
		SecretsVersion:  m.SecretsVersion.ValueString(),
		RestartTriggers: attrvalue.ToPartialMap(m.RestartTriggers).Values,
	}
	b.Record.Values, b.Record.SecretHashes = m.getConfiguredSettings().Values, m.private.SecretHashes
	if !m.Effective.IsNull() {
		b.Record.PublicValues = attrvalue.ToPartialMap(m.Effective).Values
		b.Record.HiddenKeys = attrvalue.ListKnownStrings(m.HiddenKeys.Elements())
	}
	if m.isCreationPending() {
		b.PendingSteps.Deploy = m.getState() != conductor.StateStarted
	} else {
		b.PendingSteps = rollout.Action(m.PendingRollout.ValueString()).ToPendingSteps()
	}
	return b
}

// getOwnership returns the part of the baseline's record that a replacement inherits.
func (m *settingsModel) getOwnership() settings.Record {
	if deferred := m.private.Deferred; deferred != nil {
		return settings.Record{OwnedKeys: deferred.Record.OwnedKeys, OriginalValues: deferred.Record.OriginalValues}
	}
	return settings.Record{
		OwnedKeys:      attrvalue.ListKnownStrings(m.OwnedKeys.Elements()),
		OriginalValues: attrvalue.ToPartialMap(m.OriginalValues).Values,
	}
}

func (m *settingsModel) getState() conductor.State { return conductor.State(m.State.ValueString()) }

func (m *settingsModel) isCreationPending() bool {
	return m.PendingRollout.ValueString() == pendingCreation
}

// setRecord stores record in the computed attributes and private state.
func (m *settingsModel) setRecord(record settings.Record) {
	m.Effective = attrvalue.ToStringMap(record.PublicValues)
	m.HiddenKeys = buildHiddenKeys(record.PublicValues, record.HiddenKeys)
	m.OwnedKeys = toStringList(record.OwnedKeys)
	m.OriginalValues = attrvalue.ToStringMapOrNull(record.OriginalValues)
	m.private.SecretHashes = record.SecretHashes
	if m.private.Deferred != nil {
		m.private.Deferred = new(*m.private.Deferred)
		m.private.Deferred.Record = record
	}
}

// addPendingSteps records the steps that a failed operation left.
func (m *settingsModel) addPendingSteps(steps rollout.PendingSteps) {
	steps = steps.MergeSteps(m.getBaseline().PendingSteps)
	if steps.ToAction() == rollout.None || m.isCreationPending() {
		return
	}
	m.PendingRollout = types.StringValue(string(steps.ToAction()))
	if m.private.Deferred != nil {
		m.private.Deferred = new(*m.private.Deferred)
		m.private.Deferred.PendingSteps = steps
	}
}

// buildHiddenKeys returns null if publicValues is nil, which means that the server returns no settings.
func buildHiddenKeys(publicValues settings.Map, hiddenKeys []string) types.List {
	if publicValues == nil {
		return types.ListNull(types.StringType)
	}
	return toStringList(hiddenKeys)
}

func toStringList(texts []string) types.List {
	return types.ListValueMust(types.StringType, attrvalue.ToStringValues(texts))
}
