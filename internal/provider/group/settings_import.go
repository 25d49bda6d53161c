package group

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/spark"
)

// importSettings describes a group as it is, so that a configuration generated from the result is valid and plans nothing.
func (p *providerState) importSettings(group *conductor.Group, diags *diag.Diagnostics) settingsModel {
	m := settingsModel{
		SharedBatch:     types.ObjectNull(sharedBatchTypes),
		Secrets:         types.MapNull(types.StringType),
		UncheckedKeys:   types.ListNull(types.StringType),
		DesiredState:    types.StringValue(string(inferDesiredState(group.State))),
		RestartTriggers: types.MapNull(types.StringType),
		AllowBlindSave:  types.BoolValue(false),
		Timeouts:        timeouts.Value{Object: types.ObjectNull(rolloutschema.TimeoutsAttribute.GetType().(timeouts.Type).AttrTypes)},
	}
	m.WhenBusy = types.StringValue(string(rollout.Wait))
	m.IdleTimeout = types.StringValue(rolloutschema.DefaultIdleTimeout)
	m.Interruptible = types.ListNull(types.StringType)
	m.MaintenanceWindow = rolloutschema.NullWindow
	m.ID = types.StringValue(group.ID)
	m.Endpoint = types.StringValue(p.getEndpoint())
	m.State = types.StringValue(string(group.State))
	m.Rollout = types.StringValue(string(rollout.None))

	record := p.policy.Refresh(settings.Record{}, group.Settings)
	m.setRecord(record)
	m.setImportedValues(group, maps.Clone(record.PublicValues))
	addOmittedKeysWarning(group, record.HiddenKeys, diags)
	addExistingProblemsWarning(group, diags)
	return m
}

func inferDesiredState(state conductor.State) rollout.DesiredState {
	switch {
	case state == conductor.StateStarted:
		return rollout.Started
	case state.IsStopped():
		return rollout.Stopped
	default:
		return rollout.Unchanged
	}
}

// setImportedValues distributes values over the attributes. The group runs with them, so those that validation rejects
// go to unchecked_keys.
func (m *settingsModel) setImportedValues(group *conductor.Group, values settings.Map) {
	uncheckedKeys := listRejectedKeys(group, spark.Conf{Settings: values, SharedBatch: true})
	if len(uncheckedKeys) > 0 {
		// A malformed key cannot be named at all.
		for _, key := range listRejectedKeys(group, spark.Conf{Settings: values, UncheckedKeys: uncheckedKeys}) {
			delete(values, key)
			uncheckedKeys = slices.DeleteFunc(uncheckedKeys, func(other string) bool { return other == key })
		}
	}
	if len(uncheckedKeys) > 0 {
		m.UncheckedKeys = toStringList(uncheckedKeys)
	}

	accepted := maps.Clone(values)
	for _, key := range uncheckedKeys {
		delete(accepted, key)
	}
	m.SharedBatch = buildSharedBatch(accepted)
	if len(m.getTypedSettings().Values) == 0 {
		m.SharedBatch = types.ObjectNull(sharedBatchTypes)
	}
	m.ExecutorMemory = attrvalue.ToStringOrNull(accepted[spark.ExecutorMemory])
	for key := range m.getTypedSettings().Values {
		delete(values, key)
	}
	m.SparkConf = attrvalue.ToStringMapOrNull(values)
}

func toSparkGroup(group *conductor.Group) spark.Group {
	// A version that an administrator named freely counts as unknown.
	version, _ := spark.ParseVersion(group.SparkVersion)
	return spark.Group{Version: version, Settings: group.Settings}
}

func listRejectedKeys(group *conductor.Group, conf spark.Conf) []string {
	var keys []string
	for _, problem := range append(spark.CheckConf(conf), spark.CheckConfOnGroup(conf, toSparkGroup(group))...) {
		if isError(problem) {
			keys = append(keys, problem.Key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func addOmittedKeysWarning(group *conductor.Group, keys []string, diags *diag.Diagnostics) {
	if len(keys) == 0 {
		return
	}
	diags.AddWarning(fmt.Sprintf("The import of instance group %q omits values that could be secret", group.Name), fmt.Sprintf(
		"These keys keep their values and are not managed: %s.\n"+
			"To import one, add it to the provider's public_keys. To manage a secret, set it in %s.", strings.Join(keys, ", "), secretsName))
}

func addExistingProblemsWarning(group *conductor.Group, diags *diag.Diagnostics) {
	var lines []string
	for _, problem := range spark.CheckExistingSettings(toSparkGroup(group)) {
		lines = append(lines, fmt.Sprintf("- %s. %s", problem.Summary, problem.Detail))
	}
	if len(lines) > 0 {
		diags.AddWarning(fmt.Sprintf("Instance group %q has settings to correct", group.Name), strings.Join(lines, "\n")+
			"\nThe import changes none of them. To correct one, set its key in spark_conf, or set it to \"\" to remove it.")
	}
}
