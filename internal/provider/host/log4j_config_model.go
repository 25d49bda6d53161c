package host

import (
	"context"
	slashpath "path"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/standalone"
)

type log4jConfigModel struct {
	sharedModel
	Path          types.String `tfsdk:"path"`
	LogLevel      types.String `tfsdk:"log_level"`
	SparkVersion  types.String `tfsdk:"spark_version"`
	Encoding      types.String `tfsdk:"encoding"`
	OriginalLevel types.String `tfsdk:"original_log_level"`
}

func (m *log4jConfigModel) cloneModel() resourceModel { return new(*m) }
func (m *log4jConfigModel) getEncodings() attr.Value  { return m.Encoding }
func (*log4jConfigModel) canDeferWhenBusy() bool      { return false }
func (m *log4jConfigModel) getPath() *types.String    { return &m.Path }

func (*log4jConfigModel) getEffectiveCores() *types.Int64 { return new(types.Int64) }

func (*log4jConfigModel) getSecrets() (*types.Map, *types.String) {
	return new(types.Map), new(types.String)
}

func (m *log4jConfigModel) describeFiles() standalone.Service {
	filePath := normalizePath(m.Path.ValueString())
	name := slashpath.Base(filePath)
	encoding, _ := remote.ParseEncoding(m.Encoding.ValueString())
	return standalone.Service{
		Directory: slashpath.Dir(filePath), Log4jFile: name, SparkVersion: m.getSparkVersion(), Encodings: map[string]remote.Encoding{name: encoding},
	}
}

func (m *log4jConfigModel) getSparkVersion() *string {
	return attrvalue.GetIfKnown(m.SparkVersion, m.SparkVersion.ValueString())
}

func (m *log4jConfigModel) buildBusyPolicy() rollout.BusyPolicy {
	return rollout.BusyPolicy{WhenBusy: rollout.Interrupt, Window: m.BuildWindow()}
}

func (m *log4jConfigModel) getNamedValues() attrvalue.PartialMap {
	named := attrvalue.PartialMap{Values: settings.Map{}}
	named.AddEntry(standalone.LogLevelKey, m.LogLevel)
	if level, isValid := conffile.NormalizeLevel(m.LogLevel.ValueString()); isValid {
		named.Values[standalone.LogLevelKey] = level
	}
	return named
}

func (m *log4jConfigModel) setValues(values settings.Map) {
	if level, hasLevel := values[standalone.LogLevelKey]; hasLevel {
		m.LogLevel = types.StringValue(level)
	}
}

func (m *log4jConfigModel) keepEquivalentValues(prior resourceModel) {
	if !m.LogLevel.IsUnknown() && hasEqualValues(m.getNamedValues().Values, prior.getNamedValues().Values) {
		m.LogLevel = prior.(*log4jConfigModel).LogLevel
	}
}

func (m *log4jConfigModel) getOwnership() ([]string, settings.Map) {
	level, isOwned := attrvalue.GetString(m.OriginalLevel)
	if !isOwned {
		return []string{}, settings.Map{}
	}
	return []string{standalone.LogLevelKey}, settings.Map{standalone.LogLevelKey: level}
}

func (m *log4jConfigModel) setOwnership(_ []string, originalValues settings.Map) {
	level, isOwned := originalValues[standalone.LogLevelKey]
	switch {
	case originalValues == nil:
		m.OriginalLevel = types.StringUnknown()
	case isOwned:
		m.OriginalLevel = types.StringValue(level)
	default:
		m.OriginalLevel = types.StringNull()
	}
}

func (m *log4jConfigModel) buildFileRequest(context.Context, attrvalue.PartialMap) conffile.Request {
	return conffile.Request{OnHost: true, LogLevel: attrvalue.GetIfKnown(m.LogLevel, m.LogLevel.ValueString()), SparkVersion: m.getSparkVersion()}
}

func (*log4jConfigModel) getAttributePath(string, attrvalue.PartialMap) path.Path {
	return path.Root(standalone.LogLevelKey)
}

// validateKeys has nothing to add to conffile's check of the level.
func (*log4jConfigModel) validateKeys(attrvalue.PartialMap, *diag.Diagnostics) {}
