package host

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/spark"
	"terraform-provider-spectrumconductor/internal/standalone"
)

type standaloneConfigModel struct {
	sharedModel
	rolloutschema.BusyModel
	ConfDirectory  types.String `tfsdk:"conf_directory"`
	DefaultCores   types.Int64  `tfsdk:"default_cores"`
	ExecutorMemory types.String `tfsdk:"executor_memory"`
	SparkConf      types.Map    `tfsdk:"spark_conf"`
	SparkEnv       types.Map    `tfsdk:"spark_env"`
	Secrets        types.Map    `tfsdk:"secret_spark_conf_wo"`
	SecretsVersion types.String `tfsdk:"secret_spark_conf_wo_version"`
	SparkVersion   types.String `tfsdk:"spark_version"`
	UncheckedKeys  types.List   `tfsdk:"unchecked_keys"`
	FileEncodings  types.Map    `tfsdk:"file_encodings"`

	OwnedKeys      types.List  `tfsdk:"owned_keys"`
	OriginalValues types.Map   `tfsdk:"original_spark_conf"`
	EffectiveCores types.Int64 `tfsdk:"effective_default_cores"`
}

func (m *standaloneConfigModel) cloneModel() resourceModel       { return new(*m) }
func (m *standaloneConfigModel) getEncodings() attr.Value        { return m.FileEncodings }
func (m *standaloneConfigModel) getPath() *types.String          { return &m.ConfDirectory }
func (m *standaloneConfigModel) getEffectiveCores() *types.Int64 { return &m.EffectiveCores }

func (m *standaloneConfigModel) getSecrets() (*types.Map, *types.String) {
	return &m.Secrets, &m.SecretsVersion
}

func (m *standaloneConfigModel) describeFiles() standalone.Service {
	service := standalone.Service{Directory: normalizePath(m.ConfDirectory.ValueString()), Encodings: map[string]remote.Encoding{}}
	for name, encoding := range attrvalue.ToPartialMap(m.FileEncodings).Values {
		service.Encodings[name], _ = remote.ParseEncoding(encoding)
	}
	return service
}

func (m *standaloneConfigModel) canDeferWhenBusy() bool {
	return m.WhenBusy.IsUnknown() || m.BuildBusyPolicy().WhenBusy == rollout.Defer
}

func (m *standaloneConfigModel) buildBusyPolicy() rollout.BusyPolicy {
	policy := m.BuildBusyPolicy()
	policy.Window = m.BuildWindow()
	return policy
}

// getProperties returns spark_conf with executor_memory.
func (m *standaloneConfigModel) getProperties() attrvalue.PartialMap {
	properties := attrvalue.ToPartialMap(m.SparkConf)
	properties.AddEntry(spark.ExecutorMemory, m.ExecutorMemory)
	return properties
}

func (m *standaloneConfigModel) getNamedValues() attrvalue.PartialMap {
	named := m.getProperties()
	named.AddEntry(standalone.DefaultCoresKey, m.DefaultCores)
	for name, value := range m.SparkEnv.Elements() {
		named.AddEntry(name, value)
	}
	named.HasUnknownKeySet = named.HasUnknownKeySet || m.SparkEnv.IsUnknown()
	return named
}

func (m *standaloneConfigModel) setValues(values settings.Map) {
	if cores, hasCores := values[standalone.DefaultCoresKey]; hasCores {
		m.DefaultCores = types.Int64PointerValue(standalone.ParseCoreCount(cores))
	}
	_, isInSparkConf := attrvalue.GetString(m.SparkConf.Elements()[spark.ExecutorMemory])
	if memory, hasMemory := values[spark.ExecutorMemory]; hasMemory && !isInSparkConf {
		m.ExecutorMemory = types.StringValue(memory)
	}
	m.SparkConf = mergeIntoMap(m.SparkConf, values, func(key string) bool {
		return strings.Contains(key, ".") && (key != spark.ExecutorMemory || m.ExecutorMemory.IsNull())
	})
	m.SparkEnv = mergeIntoMap(m.SparkEnv, values, standalone.IsVariable)
}

// mergeIntoMap returns target with each entry of values whose key belongs to it.
func mergeIntoMap(target types.Map, values settings.Map, belongsToTarget func(key string) bool) types.Map {
	elements := target.Elements()
	for key, value := range values {
		if belongsToTarget(key) {
			elements[key] = types.StringValue(value)
		}
	}
	if len(elements) == 0 {
		return target
	}
	return types.MapValueMust(types.StringType, elements)
}

func (m *standaloneConfigModel) keepEquivalentValues(priorModel resourceModel) {
	prior := priorModel.(*standaloneConfigModel)
	memory, isKnown := attrvalue.GetString(m.ExecutorMemory)
	if isKnown && !prior.ExecutorMemory.IsNull() && settings.EqualValues(spark.ExecutorMemory, memory, prior.ExecutorMemory.ValueString()) {
		m.ExecutorMemory = prior.ExecutorMemory
	}
	m.SparkConf = keepEquivalentMap(m.SparkConf, prior.SparkConf)
	m.SparkEnv = keepEquivalentMap(m.SparkEnv, prior.SparkEnv)
}

// keepEquivalentMap returns one of its arguments, since Terraform accepts the whole prior map or none of it.
func keepEquivalentMap(planned, prior types.Map) types.Map {
	values := attrvalue.ToPartialMap(planned)
	if planned.IsNull() || prior.IsNull() || !values.IsKnown() || !hasEqualValues(values.Values, attrvalue.ToPartialMap(prior).Values) {
		return planned
	}
	return prior
}

func (m *standaloneConfigModel) getOwnership() ([]string, settings.Map) {
	return attrvalue.ListKnownStrings(m.OwnedKeys.Elements()), attrvalue.ToPartialMap(m.OriginalValues).Values
}

func (m *standaloneConfigModel) setOwnership(ownedKeys []string, originalValues settings.Map) {
	m.OwnedKeys, m.OriginalValues = types.ListUnknown(types.StringType), types.MapUnknown(types.StringType)
	if ownedKeys != nil {
		m.OwnedKeys = types.ListValueMust(types.StringType, attrvalue.ToStringValues(ownedKeys))
	}
	if originalValues != nil {
		m.OriginalValues = attrvalue.ToStringMap(originalValues)
	}
}

func (m *standaloneConfigModel) buildFileRequest(ctx context.Context, secrets attrvalue.PartialMap) conffile.Request {
	properties, variables := m.getProperties(), attrvalue.ToPartialMap(m.SparkEnv)
	request := conffile.Request{
		OnHost:          true,
		CheckRestored:   true,
		SparkConf:       properties.Values,
		SparkEnv:        variables.Values,
		SecretSparkConf: maps.Clone(secrets.Values),
		UnknownKeys:     slices.DeleteFunc(slices.Concat(properties.UnknownKeys, secrets.UnknownKeys), standalone.IsVariable),
		SparkVersion:    attrvalue.GetIfKnown(m.SparkVersion, m.SparkVersion.ValueString()),
		DefaultCores:    attrvalue.GetIfKnown(m.DefaultCores, m.DefaultCores.ValueInt64()),
		Incomplete:      !m.getNamedValues().IsKnown() || secrets.HasUnknownKeySet || m.SparkVersion.IsUnknown(),
	}
	maps.DeleteFunc(request.SecretSparkConf, func(key, _ string) bool { return !strings.Contains(key, ".") })
	for _, key := range attrvalue.ListKnownStrings(m.UncheckedKeys.Elements()) {
		request.UncheckedKeys = append(request.UncheckedKeys, strings.TrimSpace(key))
	}
	// Any key may turn out to be listed. Validation runs again once that is known.
	if !isFullyKnown(ctx, m.UncheckedKeys) {
		request.UncheckedKeys, request.Incomplete = slices.Concat(m.getNamedValues().ListKeys(), secrets.ListKeys()), true
	}
	return request
}

func (m *standaloneConfigModel) getAttributePath(key string, secrets attrvalue.PartialMap) path.Path {
	_, isSecret := secrets.Values[key]
	switch {
	case isSecret || slices.Contains(secrets.UnknownKeys, key):
		return path.Root(secretsName)
	case key == spark.ExecutorMemory && !m.ExecutorMemory.IsNull():
		return path.Root("executor_memory")
	case !strings.HasPrefix(key, "spark.") && m.SparkEnv.Elements()[key] != nil:
		return path.Root("spark_env").AtMapKey(key)
	default:
		return path.Root("spark_conf").AtMapKey(key)
	}
}

var variableNamePattern = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (m *standaloneConfigModel) validateKeys(secrets attrvalue.PartialMap, diags *diag.Diagnostics) {
	properties, variables := attrvalue.ToPartialMap(m.SparkConf), attrvalue.ToPartialMap(m.SparkEnv)
	for _, key := range properties.ListKeys() {
		if !strings.Contains(key, ".") {
			diags.AddAttributeError(path.Root("spark_conf").AtMapKey(key), "Not a Spark property",
				`spark-defaults.conf contains only properties, whose keys start with "spark.". Put a variable in spark_env.`)
		}
	}
	for _, name := range []string{standalone.DefaultCoresKey, standalone.LogLevelKey} {
		if slices.Contains(variables.ListKeys(), name) {
			diags.AddAttributeError(path.Root("spark_env").AtMapKey(name), "Not a Spark variable", name+" is the name of an attribute, and Spark reads no such variable.")
		}
	}
	_, isInSparkConf := properties.Values[spark.ExecutorMemory]
	if _, isTyped := attrvalue.GetString(m.ExecutorMemory); isTyped && isInSparkConf {
		diags.AddAttributeError(path.Root("executor_memory"), spark.ExecutorMemory+" is set twice", "spark_conf sets it too. Remove one of the two.")
	}

	named := m.getNamedValues().Values
	for _, key := range slices.Sorted(maps.Keys(secrets.Values)) {
		_, isNamed := named[key]
		switch {
		case isNamed:
			diags.AddAttributeError(path.Root(secretsName), key+" is set twice", "Another attribute of this resource sets it too. Remove one of the two.")
		case secrets.Values[key] == "":
			diags.AddAttributeError(path.Root(secretsName), "Empty secret for "+key, `Give its value. To remove the key, set it to "" in spark_conf or spark_env.`)
		case !strings.Contains(key, ".") && !(standalone.IsVariable(key) && variableNamePattern.MatchString(key)):
			diags.AddAttributeError(path.Root(secretsName), "Invalid key in "+secretsName, "Each key must be a Spark property or the name of a variable.")
		case key == "SPARK_MASTER_OPTS" && !m.DefaultCores.IsNull():
			diags.AddAttributeError(path.Root(secretsName), key+" is set twice", "default_cores edits it too. Remove default_cores, and add its option to the secret value.")
		}
	}
	if len(secrets.Values) > 0 && m.SecretsVersion.IsNull() {
		diags.AddAttributeError(path.Root(secretsName), "Missing "+secretsName+"_version",
			"Terraform cannot detect a change of a write-only value. Add "+secretsName+"_version = 1, and increase it whenever a secret changes.")
	}
}
