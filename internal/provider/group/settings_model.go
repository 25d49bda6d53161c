package group

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/spark"
)

var secretsPath = path.Root(secretsName)

// settingsModel contains the attributes that both resources share.
type settingsModel struct {
	ExecutorMemory types.String `tfsdk:"executor_memory"`
	SharedBatch    types.Object `tfsdk:"shared_batch"`
	SparkConf      types.Map    `tfsdk:"spark_conf"`
	Secrets        types.Map    `tfsdk:"secret_spark_conf_wo"`
	SecretsVersion types.String `tfsdk:"secret_spark_conf_wo_version"`
	UncheckedKeys  types.List   `tfsdk:"unchecked_keys"`

	rolloutschema.BusyModel
	rolloutschema.WindowModel
	DesiredState    types.String   `tfsdk:"desired_state"`
	RestartTriggers types.Map      `tfsdk:"restart_triggers"`
	AllowBlindSave  types.Bool     `tfsdk:"allow_blind_save"`
	Timeouts        timeouts.Value `tfsdk:"timeouts"`

	computedModel

	// configuredSecrets is separate from Secrets, so that storing the model cannot store them.
	configuredSecrets types.Map
	private           privateSettings
}

type computedModel struct {
	ID             types.String `tfsdk:"id"`
	Endpoint       types.String `tfsdk:"endpoint"`
	State          types.String `tfsdk:"state"`
	Effective      types.Map    `tfsdk:"effective_spark_conf"`
	HiddenKeys     types.List   `tfsdk:"hidden_keys"`
	OwnedKeys      types.List   `tfsdk:"owned_keys"`
	OriginalValues types.Map    `tfsdk:"original_spark_conf"`
	Rollout        types.String `tfsdk:"rollout"`
	PendingRollout types.String `tfsdk:"pending_rollout"`
}

// loadSecrets reads the write-only values, which only the configuration contains.
func (m *settingsModel) loadSecrets(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) {
	if !m.SecretsVersion.IsNull() {
		diags.Append(config.GetAttribute(ctx, secretsPath, &m.configuredSecrets)...)
	}
}

// getTypedSettings returns the settings that have their own attributes.
func (m *settingsModel) getTypedSettings() attrvalue.PartialMap {
	typed := attrvalue.PartialMap{Values: settings.Map{}, HasUnknownKeySet: m.SharedBatch.IsUnknown()}
	typed.AddEntry(spark.ExecutorMemory, m.ExecutorMemory)
	attributes := m.SharedBatch.Attributes()
	for _, field := range sharedBatchFields {
		if value, found := attributes[field.name]; found {
			typed.AddEntry(field.key, value)
		}
	}
	return typed
}

// getConfiguredSettings returns every setting except the secrets, as one flat map.
func (m *settingsModel) getConfiguredSettings() attrvalue.PartialMap {
	configured, typed := attrvalue.ToPartialMap(m.SparkConf), m.getTypedSettings()
	maps.Copy(configured.Values, typed.Values)
	configured.UnknownKeys = append(configured.UnknownKeys, typed.UnknownKeys...)
	configured.HasUnknownKeySet = configured.HasUnknownKeySet || typed.HasUnknownKeySet
	return configured
}

// getConfiguredSecrets trims each value, because one that was read from a file usually ends in a line break.
func (m *settingsModel) getConfiguredSecrets() attrvalue.PartialMap {
	secrets := attrvalue.ToPartialMap(m.configuredSecrets)
	for key, value := range secrets.Values {
		secrets.Values[key] = strings.TrimSpace(strings.TrimPrefix(value, "\ufeff"))
	}
	return secrets
}

func (m *settingsModel) buildSettingsConfig() settings.Config {
	configured, secrets := m.getConfiguredSettings(), m.getConfiguredSecrets()
	return settings.Config{
		Values:           configured.Values,
		Secrets:          secrets.Values,
		UnknownKeys:      slices.Concat(configured.UnknownKeys, secrets.UnknownKeys),
		HasUnknownKeySet: configured.HasUnknownKeySet || secrets.HasUnknownKeySet,
	}
}

// buildPathResolver returns a function from a key to the attribute that names it.
func (m *settingsModel) buildPathResolver() func(key string) path.Path {
	paths := map[string]path.Path{}
	for _, key := range m.getConfiguredSecrets().ListKeys() {
		paths[key] = secretsPath
	}
	for _, key := range m.getTypedSettings().ListKeys() {
		paths[key] = path.Root("executor_memory")
		for _, field := range sharedBatchFields {
			if field.key == key {
				paths[key] = path.Root("shared_batch").AtName(field.name)
			}
		}
	}
	return func(key string) path.Path {
		if attributePath, found := paths[key]; found {
			return attributePath
		}
		return path.Root("spark_conf").AtMapKey(key)
	}
}

// buildSparkConf returns the input of validation, which contains only the keys of secrets.
func (m *settingsModel) buildSparkConf() spark.Conf {
	configured := m.getConfiguredSettings()
	conf := spark.Conf{
		Settings:    configured.Values,
		UnknownKeys: append(configured.UnknownKeys, m.getConfiguredSecrets().ListKeys()...),
		SharedBatch: !m.SharedBatch.IsNull(),
	}
	for _, key := range attrvalue.ListKnownStrings(m.UncheckedKeys.Elements()) {
		conf.UncheckedKeys = append(conf.UncheckedKeys, strings.TrimSpace(key))
	}
	// An unknown list could contain any key. Validation runs again once it is known.
	if m.UncheckedKeys.IsUnknown() || slices.ContainsFunc(m.UncheckedKeys.Elements(), attr.Value.IsUnknown) {
		conf.UncheckedKeys = slices.AppendSeq(slices.Clone(conf.UnknownKeys), maps.Keys(conf.Settings))
	}
	return conf
}

func (m *settingsModel) buildStopPolicy() rollout.BusyPolicy {
	policy := m.BuildBusyPolicy()
	policy.Window = m.BuildWindow()
	return policy
}

// canDefer reports whether an apply of this configuration can be deferred.
func (m *settingsModel) canDefer() bool {
	return !m.MaintenanceWindow.IsNull() || m.WhenBusy.IsUnknown() || attrvalue.NormalizeEnum(m.WhenBusy) == string(rollout.Defer)
}

// keepEquivalentMemory keeps the prior spelling of executor_memory if its meaning is unchanged.
func (m *settingsModel) keepEquivalentMemory(prior *settingsModel) {
	priorValue, hadValue := attrvalue.GetString(prior.ExecutorMemory)
	value, hasValue := attrvalue.GetString(m.ExecutorMemory)
	if hadValue && hasValue && settings.EqualValues(spark.ExecutorMemory, priorValue, value) {
		m.ExecutorMemory = prior.ExecutorMemory
	}
}

// hasEquivalentSparkConf reports whether spark_conf differs from prior at most in spelling.
func (m *settingsModel) hasEquivalentSparkConf(prior *settingsModel) bool {
	if m.SparkConf.IsNull() || prior.SparkConf.IsNull() {
		return false
	}
	priorValues, configured := attrvalue.ToPartialMap(prior.SparkConf).Values, attrvalue.ToPartialMap(m.SparkConf)
	if !configured.IsKnown() || len(priorValues) != len(configured.Values) {
		return false
	}
	for key, value := range configured.Values {
		priorValue, found := priorValues[key]
		if !found || !settings.EqualValues(key, priorValue, value) {
			return false
		}
	}
	return true
}
