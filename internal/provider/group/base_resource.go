package group

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/providerdata"
)

// baseResource is what the two resources and their list resources share.
type baseResource struct {
	typeName string
	// importGroup writes the state of a resource that describes the group as it is.
	importGroup func(context.Context, *providerState, *conductor.Group, *tfsdk.State) diag.Diagnostics
	// canChangeGroup is true if an update can move the resource to another group.
	canChangeGroup bool
	provider       *providerState
}

var identitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
	"id": identityschema.StringAttribute{RequiredForImport: true, Description: idDescription},
}}

type identityModel struct {
	ID types.String `tfsdk:"id"`
}

func (r *baseResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.typeName
	resp.ResourceBehavior.MutableIdentity = r.canChangeGroup
}

func (r *baseResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	data, _ := req.ProviderData.(*providerdata.Data)
	r.provider = getProviderState(data)
}

func (r *baseResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identitySchema
}

func (r *baseResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	var identity identityModel
	if req.ID == "" && req.Identity != nil {
		resp.Diagnostics.Append(req.Identity.Get(ctx, &identity)...)
	}
	group := r.provider.findGroup(ctx, cmp.Or(req.ID, identity.ID.ValueString()), path.Empty(), &resp.Diagnostics)
	if group == nil {
		return
	}
	resp.Diagnostics.Append(r.importGroup(ctx, r.provider, group, &resp.State)...)
	setIdentity(ctx, resp.Identity, types.StringValue(group.ID), &resp.Diagnostics)
}

func setIdentity(ctx context.Context, identity *tfsdk.ResourceIdentity, id types.String, diags *diag.Diagnostics) {
	diags.Append(identity.Set(ctx, identityModel{id})...)
}

// resourceModel is a pointer to the model of either resource.
type resourceModel interface{ getSettingsModel() *settingsModel }

func (m *settingsModel) getSettingsModel() *settingsModel { return m }

// stateWriter contains the parts of a create or update response that store a resource.
type stateWriter struct {
	state    *tfsdk.State
	identity *tfsdk.ResourceIdentity
	private  privateStore
	diags    *diag.Diagnostics
}

func (w stateWriter) storeModel(ctx context.Context, model resourceModel) {
	w.diags.Append(w.state.Set(ctx, model)...)
	model.getSettingsModel().storePrivateState(ctx, w.private, w.diags)
	setIdentity(ctx, w.identity, model.getSettingsModel().ID, w.diags)
}
