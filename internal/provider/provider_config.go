package provider

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/provider/providerdata"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/spark"
)

type providerModel struct {
	Endpoint              types.String `tfsdk:"endpoint"`
	FailoverEndpoints     types.List   `tfsdk:"failover_endpoints"`
	Username              types.String `tfsdk:"username"`
	Password              types.String `tfsdk:"password"`
	Token                 types.String `tfsdk:"token"`
	CACertificate         types.String `tfsdk:"ca_certificate"`
	CACertificateFile     types.String `tfsdk:"ca_certificate_file"`
	TLSServerName         types.String `tfsdk:"tls_server_name"`
	InsecureSkipVerify    types.Bool   `tfsdk:"insecure_skip_verify"`
	AllowHTTP             types.Bool   `tfsdk:"allow_http"`
	MaxConcurrentRestarts types.Int64  `tfsdk:"max_concurrent_restarts"`
	SSH                   types.Object `tfsdk:"ssh"`
	CanaryPeriod          types.String `tfsdk:"canary_period"`
	PublicKeys            types.List   `tfsdk:"public_keys"`
}

// formatArguments returns the arguments that the provider block sets, in the format of their environment variables.
func (m providerModel) formatArguments() attrvalue.PartialMap {
	arguments := attrvalue.PartialMap{Values: map[string]string{}}
	for name, value := range map[string]attr.Value{
		"endpoint":                m.Endpoint,
		"username":                m.Username,
		"password":                m.Password,
		"token":                   m.Token,
		"ca_certificate":          m.CACertificate,
		"ca_certificate_file":     m.CACertificateFile,
		"tls_server_name":         m.TLSServerName,
		"insecure_skip_verify":    m.InsecureSkipVerify,
		"allow_http":              m.AllowHTTP,
		"max_concurrent_restarts": m.MaxConcurrentRestarts,
	} {
		arguments.AddEntry(name, value)
	}
	if !isFullyKnown(m.FailoverEndpoints) || !isFullyKnown(m.PublicKeys) {
		arguments.HasUnknownKeySet = true
	}
	// The trailing comma makes an empty list override the environment variable.
	if !m.FailoverEndpoints.IsNull() {
		arguments.Values["failover_endpoints"] = strings.Join(attrvalue.ListKnownStrings(m.FailoverEndpoints.Elements()), ",") + ","
	}
	return arguments
}

func isFullyKnown(list types.List) bool {
	return !list.IsUnknown() && !slices.ContainsFunc(list.Elements(), attr.Value.IsUnknown)
}

// buildData sends no request. An invalid argument is an error now, and a missing one is an error on the first call.
func (m providerModel) buildData(userAgent string, diags *diag.Diagnostics) *providerdata.Data {
	configured := m.formatArguments()
	arguments := conductor.Arguments{Values: configured.Values, Getenv: os.Getenv}
	data := &providerdata.Data{
		PublicKeys: m.parsePublicKeys(),
		Engine: rollout.NewEngine(rollout.Options{
			MaxConcurrentRestarts: arguments.ParseLimit("max_concurrent_restarts"),
			CanaryPeriod:          m.parseCanaryPeriod(diags),
		}),
	}
	if !configured.IsKnown() {
		data.ConfigError = providerdata.ErrConfigUnknown
		return data
	}
	config, err := arguments.BuildConfig()
	for _, argumentError := range arguments.Errors {
		err = argumentError.Cause
		diags.AddAttributeError(path.Root(argumentError.Argument), "Invalid "+argumentError.Source, diagnostics.FormatError(err))
	}
	if err != nil {
		data.ConfigError = err
		return data
	}
	config.UserAgent = userAgent
	config.Redact = spark.RedactSecrets
	data.Client = conductor.NewClient(config)
	data.Groups = instancegroup.NewManagerWithEngine(data.Client, data.Engine)
	return data
}

// parsePublicKeys skips a glob that is unknown, or that the attribute's validator rejects, so that its keys stay hidden.
func (m providerModel) parsePublicKeys() []rollout.Glob {
	var globs []rollout.Glob
	for _, pattern := range attrvalue.ListKnownStrings(m.PublicKeys.Elements()) {
		if glob, err := rollout.ParseGlob(pattern); err == nil {
			globs = append(globs, glob)
		}
	}
	return globs
}

func (m providerModel) parseCanaryPeriod(diags *diag.Diagnostics) time.Duration {
	source := "canary_period"
	value := m.CanaryPeriod
	if attrvalue.GetTrimmedString(value) == "" {
		source = conductor.GetEnvVarName(source)
		value = types.StringValue(os.Getenv(source))
	}
	if attrvalue.GetTrimmedString(value) == "" {
		return rollout.DefaultCanaryPeriod
	}
	period, err := rolloutschema.ParseDuration(value)
	if err != nil {
		diags.AddAttributeError(path.Root("canary_period"), "Invalid "+source, diagnostics.FormatError(err))
	}
	return period
}
