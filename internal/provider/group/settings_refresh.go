package group

import (
	"context"
	"fmt"
	"maps"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/spark"
)

const blindRefreshAdvice = "Set allow_blind_save = true to accept that, and apply once with -refresh=false to store it."

// refreshSettings updates m and its private state, and returns its group.
// It returns nil after an error, and after removing the resource from the state.
func (p *providerState) refreshSettings(ctx context.Context, m *settingsModel, resp *resource.ReadResponse) *conductor.Group {
	diags := &resp.Diagnostics
	// The framework requires an identity even for a resource that no longer exists.
	setIdentity(ctx, resp.Identity, m.ID, diags)
	ctx, cancel := rolloutschema.WithOperationTimeout(ctx, "read", m.Timeouts.Read, diags)
	defer cancel()
	group, ok := p.getRecordedGroup(ctx, m, diags)
	if !ok {
		return nil
	}
	if group == nil {
		diags.AddWarning(formatNotFoundSummary(m), diagnostics.FormatError(rollout.ErrNotFound)+" The resource leaves the state.")
		resp.State.RemoveResource(ctx)
		return nil
	}
	if group.Settings == nil && m.managesSettings() {
		detail := fmt.Sprintf("The server does not return the settings of instance group %q, so a change made in the console would not be detected.", group.Name)
		if !m.AllowBlindSave.ValueBool() {
			diags.AddError("Settings cannot be checked for drift", detail+" "+blindRefreshAdvice)
			return nil
		}
		// The summary omits the group, so that Terraform merges the warnings of a fleet.
		diags.AddWarning("Settings were not checked for drift", detail)
	}
	p.registry.updateEntry(group.ID, func(entry *groupEntry) { entry.isRefreshed = true })
	m.Endpoint = types.StringValue(p.getEndpoint())
	// terraform test passes the state between runs without the result of NormalizeState.
	m.Rollout = types.StringValue(string(rollout.None))
	m.refreshFromGroup(group, p.policy)
	m.storePrivateState(ctx, resp.Private, diags)
	return group
}

func (m *settingsModel) managesSettings() bool {
	return len(m.getConfiguredSettings().Values) > 0 || len(m.OwnedKeys.Elements()) > 0
}

func (m *settingsModel) refreshFromGroup(group *conductor.Group, policy settings.Policy) {
	record := m.getBaseline().Record
	refreshed := policy.Refresh(record, group.Settings)
	if group.State == conductor.StateStarted {
		m.private.Interruption = interruption{}
	} else if replacedValues := record.GetReplacedValues(refreshed); len(replacedValues) > 0 {
		earlier := m.private.Interruption
		maps.Copy(replacedValues, earlier.ReplacedValues)
		m.private.Interruption = interruption{ReplacedValues: replacedValues, WasRunning: earlier.WasRunning || !m.getState().IsStopped()}
	}
	m.State = types.StringValue(string(group.State))
	m.setRecord(refreshed)
	if group.Settings != nil {
		m.refreshConfiguredValues(group.Settings)
	}
}

// refreshConfiguredValues shows drift in the attribute that names the key.
func (m *settingsModel) refreshConfiguredValues(live settings.Map) {
	if stored, isSet := attrvalue.GetString(m.ExecutorMemory); isSet {
		m.ExecutorMemory = types.StringValue(settings.RefreshValue(spark.ExecutorMemory, stored, live))
	}
	if !m.SharedBatch.IsNull() {
		values := m.getTypedSettings().Values
		for key, stored := range values {
			values[key] = settings.RefreshValue(key, stored, live)
		}
		m.SharedBatch = buildSharedBatch(values)
	}
	elements, hasDrift := m.SparkConf.Elements(), false
	for key, element := range elements {
		stored, isSet := attrvalue.GetString(element)
		if !isSet {
			continue
		}
		current := settings.RefreshValue(key, stored, live)
		if current != stored && m.isDeferredNewKey(key) {
			current = settings.RefreshValue(key, "", live)
		}
		if current != stored {
			elements[key] = types.StringValue(current)
			hasDrift = true
		}
	}
	if hasDrift {
		m.SparkConf = types.MapValueMust(types.StringType, elements)
	}
}

// isDeferredNewKey reports whether no apply has set key as a plain value yet, so that its live value may be a secret.
func (m *settingsModel) isDeferredNewKey(key string) bool {
	if m.private.Deferred == nil {
		return false
	}
	_, isApplied := m.private.Deferred.Record.Values[key]
	return !isApplied
}

var sharedBatchTypes = sharedBatchAttribute.GetType().(types.ObjectType).AttrTypes

// buildSharedBatch uses null for each setting that is missing or is not an integer.
func buildSharedBatch(values settings.Map) types.Object {
	attributes := map[string]attr.Value{}
	for _, field := range sharedBatchFields {
		attributes[field.name] = types.Int64Null()
		if number, err := strconv.ParseInt(values[field.key], 10, 64); err == nil {
			attributes[field.name] = types.Int64Value(number)
		}
	}
	return types.ObjectValueMust(sharedBatchTypes, attributes)
}
