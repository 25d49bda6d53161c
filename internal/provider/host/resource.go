package host

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/provider/fastpath"
	"terraform-provider-spectrumconductor/internal/provider/providerdata"
	"terraform-provider-spectrumconductor/internal/remote"
)

// resourceKind contains what differs between the two resources, besides their models.
type resourceKind struct {
	typeSuffix string
	// pathName is the attribute that contains the directory or the file.
	pathName    string
	buildSchema func() schema.Schema
	decodeModel modelDecoder
	// importDefaults contains the defaults of the attributes that sharedModel lacks.
	importDefaults map[string]string
}

// hostResource implements both resources.
type hostResource struct {
	resourceKind
	provider *providerState
}

var (
	_ fastpath.Resource                = (*hostResource)(nil)
	_ fastpath.StateNormalizer         = (*hostResource)(nil)
	_ resource.ResourceWithImportState = (*hostResource)(nil)
)

type identityModel struct {
	ID types.String `tfsdk:"id"`
}

func (*hostResource) EnableFastPath() {}

// NormalizeState resets rollout, so that the diff of each update shows it.
func (*hostResource) NormalizeState(attributes map[string]jsontext.Value) {
	attributes["rollout"] = jsontext.Value(`"none"`)
}

func (r *hostResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = providerdata.TypeName + r.typeSuffix
}

func (r *hostResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = r.buildSchema()
}

func (r *hostResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"id": identityschema.StringAttribute{RequiredForImport: true, Description: "`host` and `" + r.pathName + "`, separated by a colon."},
	}}
}

func (r *hostResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	data, _ := req.ProviderData.(*providerdata.Data)
	r.provider = getProviderState(data)
}

func storeModel(ctx context.Context, model resourceModel, state *tfsdk.State, identity *tfsdk.ResourceIdentity, diags *diag.Diagnostics) {
	diags.Append(state.Set(ctx, model)...)
	diags.Append(identity.Set(ctx, identityModel{model.getSharedModel().ID})...)
}

func (r *hostResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	diags := &resp.Diagnostics
	config := r.decodeModel(ctx, req.Config.Raw, diags)
	if diags.HasError() {
		return
	}
	shared, secrets := config.getSharedModel(), getSecretValues(config)
	if shared.Restart.IsNull() && len(shared.RestartTriggers.Elements()) > 0 {
		diags.AddAttributeError(path.Root("restart_triggers"), "restart_triggers requires restart", "Set restart, or remove restart_triggers.")
	}
	for operation, limit := range shared.Timeouts.Attributes() {
		text, isKnown := attrvalue.GetString(limit)
		if _, err := parsePositiveDuration(text); isKnown && err != nil {
			diags.AddAttributeError(path.Root("timeouts").AtName(operation), "Invalid timeouts."+operation, diagnostics.FormatError(err))
		}
	}
	config.validateKeys(secrets, diags)
	// The rules across files need the files, so they run at plan.
	request := config.buildFileRequest(ctx, secrets)
	request.Incomplete = true
	_, problems := conffile.RenderFiles(request)
	r.addProblems(diags, problems, config, secrets)
}

func (r *hostResource) addProblems(diags *diag.Diagnostics, problems conffile.Problems, model resourceModel, secrets attrvalue.PartialMap) {
	diagnostics.AddProblems(diags, problems.Inputs, func(input string) path.Path {
		if slices.Contains([]string{conffile.InputSparkEnv, conffile.InputSparkDefaults, conffile.InputLog4j}, input) {
			return path.Root(r.pathName)
		}
		return path.Root(input)
	})
	diagnostics.AddProblems(diags, slices.Concat(problems.Settings, problems.Variables), func(key string) path.Path {
		return model.getAttributePath(key, secrets)
	})
}

// addReadError uses the summaries by which the drift check distinguishes an outage from a configuration error.
func addReadError(diags *diag.Diagnostics, model resourceModel, err error) {
	_, isConfigError := errors.AsType[*remote.ConfigError](err)
	summary := "Cannot read the files on the host"
	switch {
	case isConfigError, errors.Is(err, providerdata.ErrConfigUnknown):
		summary = "Invalid ssh attribute"
	case errors.Is(err, remote.ErrUntrustedHost):
		summary = "No trusted connection to the SSH host"
	case errors.Is(err, remote.ErrLoginRejected):
		summary = "SSH host rejected the login"
	case errors.Is(err, remote.ErrCannotConnect), errors.Is(err, remote.ErrConnectionLost), errors.Is(err, remote.ErrTimeout):
		summary = "SSH host is unreachable"
	}
	diags.AddError(summary, diagnostics.FormatError(err)+"\n\nThe resource is "+computeID(model).ValueString()+".")
}
