// Package provider contains the provider's schema and its list of types. Only it and its subpackages import Terraform.
package provider

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/anaconda"
	"terraform-provider-spectrumconductor/internal/provider/attrvalidator"
	"terraform-provider-spectrumconductor/internal/provider/fastpath"
	"terraform-provider-spectrumconductor/internal/provider/group"
	"terraform-provider-spectrumconductor/internal/provider/host"
	"terraform-provider-spectrumconductor/internal/provider/providerdata"
	"terraform-provider-spectrumconductor/internal/provider/sizing"
	"terraform-provider-spectrumconductor/internal/provider/sparkfiles"
)

type frameworkProvider struct {
	version string
	data    atomic.Pointer[providerdata.Data]
}

var (
	_ provider.ProviderWithFunctions     = (*frameworkProvider)(nil)
	_ provider.ProviderWithListResources = (*frameworkProvider)(nil)
	_ provider.ProviderWithActions       = (*frameworkProvider)(nil)
)

// Provider is a provider for the plugin framework that the fast path can serve too.
type Provider interface {
	provider.Provider
	fastpath.Provider
}

// New returns an unconfigured provider.
func New(version string) Provider {
	return &frameworkProvider{version: version}
}

func (p *frameworkProvider) BuildConfigureRequest() resource.ConfigureRequest {
	return resource.ConfigureRequest{ProviderData: p.data.Load()}
}

func (p *frameworkProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = providerdata.TypeName
	resp.Version = p.version
}

func (p *frameworkProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	describeArgument := func(argument, text string) string {
		return text + " Environment variable: `" + conductor.GetEnvVarName(argument) + "`."
	}
	attributes := map[string]schema.Attribute{
		"ssh": host.SSHAttribute,
		"failover_endpoints": schema.ListAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: describeArgument("failover_endpoints",
			"The other management hosts, written like `endpoint` and tried in order when a connection fails. In the variable, separate them with commas.")},
		"public_keys": schema.ListAttribute{Optional: true, ElementType: types.StringType,
			Validators: []validator.List{listvalidator.ValueStringsAre(attrvalidator.StringFunc(attrvalidator.ValidateGlob))},
			MarkdownDescription: "Globs (`*`, `?`, `[abc]`) for further keys whose values may be stored in state and printed, such as `additionalEnv_TZ`. " +
				"By default a value read from a server is shown only if its key has a type that cannot contain a credential. " +
				"A value that looks like a secret stays hidden even if its key matches. Default: none."},
		"max_concurrent_restarts": schema.Int64Attribute{Optional: true, MarkdownDescription: describeArgument("max_concurrent_restarts",
			"The maximum number of groups and hosts that are stopped concurrently, at least 1. Waiting for one to become idle does not use a slot. Default: no limit other than Terraform's parallelism.")},
	}
	for argument, text := range map[string]string{
		"endpoint": "The REST server: a URL with no path, or one that ends in `/platform/rest` or `/platform/rest/conductor/v1`. " +
			"A bare host means HTTPS on port 8643; a URL keeps its own port. Needed only where a call is made.",
		"canary_period": "How long the first restarted group or host must keep running before a second one is stopped, as a duration such as `30s`. " +
			"If it fails in that time, its change is rolled back and nothing else is stopped. An apply with one restart does not wait, unless that restart drops a key or uses `allow_blind_save`. " +
			"Default `10s`; `0s` disables the wait.",
		"username":            "The account, for Basic authentication with `password`.",
		"password":            "The account's password. Use the variable or an ephemeral value, since a saved plan contains the configuration.",
		"token":               "An EGO credential, in place of `username` and `password`.",
		"ca_certificate":      "PEM certificates to trust in place of the system's.",
		"ca_certificate_file": "A file of such certificates, in place of `ca_certificate`.",
		"tls_server_name":     "The name to expect in the server's certificate. Default: the endpoint's host.",
	} {
		attributes[argument] = schema.StringAttribute{
			Optional: true, Sensitive: argument == "password" || argument == "token", MarkdownDescription: describeArgument(argument, text),
		}
	}
	for argument, text := range map[string]string{
		"insecure_skip_verify": "Accept any certificate, which lets anyone on the path read the credentials. Default `false`.",
		"allow_http":           "Allow plain HTTP to hosts other than loopback. Default `false`.",
	} {
		attributes[argument] = schema.BoolAttribute{Optional: true, MarkdownDescription: describeArgument(argument, text)}
	}
	resp.Schema = schema.Schema{MarkdownDescription: "Manages Spark instance groups on IBM Spectrum Conductor, and standalone Spark on z/OS and Linux hosts.", Attributes: attributes}
}

func (p *frameworkProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var model providerModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	userAgent := "terraform-provider-" + providerdata.TypeName + "/" + p.version + " Terraform/" + req.TerraformVersion
	data := model.buildData(userAgent, &resp.Diagnostics)
	host.ConfigureSSH(ctx, model.SSH, data, &resp.Diagnostics)
	p.data.Store(data)
	resp.ResourceData = data
	resp.DataSourceData = data
	resp.ListResourceData = data
	resp.ActionData = data
}

func (*frameworkProvider) Resources(context.Context) []func() resource.Resource {
	return slices.Concat(group.Resources, host.Resources, anaconda.Resources)
}

func (*frameworkProvider) ListResources(context.Context) []func() list.ListResource {
	return group.ListResources
}

func (*frameworkProvider) DataSources(context.Context) []func() datasource.DataSource {
	return slices.Concat(group.DataSources, sizing.DataSources, sparkfiles.DataSources, anaconda.DataSources)
}

func (*frameworkProvider) Actions(context.Context) []func() action.Action {
	return group.Actions
}

func (*frameworkProvider) Functions(context.Context) []func() function.Function {
	return slices.Concat(sizing.Functions, sparkfiles.Functions)
}
