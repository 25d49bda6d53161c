package anaconda

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/onboarding"
	"terraform-provider-spectrumconductor/internal/provider/attrvalidator"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
)

// earlierServicesKey is the private state key of Notebook.EarlierServiceNames, after a creation whose result is unknown.
const earlierServicesKey = "earlier_services"

type notebookResource struct {
	baseResource
}

var (
	_ resource.ResourceWithConfigure   = (*notebookResource)(nil)
	_ resource.ResourceWithModifyPlan  = (*notebookResource)(nil)
	_ resource.ResourceWithImportState = (*notebookResource)(nil)
)

func (*notebookResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_user_notebook"
}

func (*notebookResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	newInput := func(description string) schema.Attribute {
		return schema.StringAttribute{Required: true, Validators: attrvalidator.NotBlank, MarkdownDescription: description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Creates a notebook service for one user on a started instance group. The service starts by itself.\n\n" +
			"A change to any input replaces the notebook. Conductor does not list the type of a user's notebook, " +
			"so an import cannot verify `notebook` and `version`.",
		Attributes: addProtectionAttributes(map[string]schema.Attribute{
			"instance_group":    newInput("The group's name or UUID. Use the `id` of a `spectrumconductor_instance_group`, so that Terraform orders the two."),
			"username":          newInput("An existing Conductor user."),
			"notebook":          newInput("A notebook type that is in the group's `notebooks`, such as `Jupyter`."),
			"version":           newInput("The version of that type, such as `5.4.0`."),
			"id":                schema.StringAttribute{Computed: true, MarkdownDescription: "The group's UUID, the user, the type and the version, joined by slashes."},
			"instance_group_id": schema.StringAttribute{Computed: true, MarkdownDescription: "The group's UUID."},
			"service_name": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "The name of the notebook's EGO service. Null after an import for a user who has several notebooks on the group.",
			},
			"endpoint": endpointAttribute,
			"timeouts": newTimeoutsAttribute(ctx, false),
		}, "which terminates the user's kernels and may erase the user's notebook files"),
	}
}

func (r *notebookResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan notebookModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	state := r.getState(&resp.Diagnostics)
	operationCtx, cancel := rolloutschema.WithOperationTimeout(ctx, "create", plan.Timeouts.Create, &resp.Diagnostics)
	defer cancel()
	if resp.Diagnostics.HasError() {
		return
	}
	group := r.findGroup(operationCtx, attrvalue.GetTrimmedString(plan.InstanceGroup), &resp.Diagnostics)
	if group == nil {
		return
	}
	plan.InstanceGroupID = types.StringValue(group.ID)
	notebook := plan.getNotebook()
	mayExist, err := createOrFinishNotebook(operationCtx, state, &notebook)
	if err != nil {
		addOperationError(&resp.Diagnostics, "Creation", plan.describeNotebook(), err, mayExist)
	}
	if !mayExist {
		return
	}
	state.createdIDs.Store(notebook.FormatID(), true)
	plan.ID = types.StringValue(notebook.FormatID())
	plan.ServiceName = attrvalue.ToStringOrNull(notebook.ServiceName)
	plan.CreationPending = types.BoolValue(err != nil)
	if err != nil {
		encoded, _ := json.Marshal(notebook.EarlierServiceNames) // strings always have a JSON form
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, earlierServicesKey, encoded)...)
	}
	plan.Endpoint = r.getEndpoint()
	resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
}

func createOrFinishNotebook(ctx context.Context, state *familyState, notebook *onboarding.Notebook) (mayExist bool, err error) {
	if serviceName, isUnfinished := state.unfinishedNotebooks.LoadAndDelete(notebook.FormatID()); isUnfinished {
		notebook.ServiceName = serviceName.(string)
		if exists, err := state.FindUnfinishedNotebook(ctx, notebook); exists || err != nil {
			return true, err
		}
		notebook.ServiceName = ""
	}
	return state.CreateNotebook(ctx, notebook)
}

func (r *notebookResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if r.data.IsConfigUnknown() {
		return
	}
	var model notebookModel
	resp.Diagnostics.Append(req.State.Get(ctx, &model)...)
	state := r.getState(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	notebook := model.getNotebook()
	encoded, _ := req.Private.GetKey(ctx, earlierServicesKey)
	_ = json.Unmarshal(encoded, &notebook.EarlierServiceNames) // the key is usually absent
	exists, err := state.RefreshNotebook(ctx, &notebook)
	if r.checkLookup(ctx, model.Endpoint, model.describeNotebook(), exists, err, resp) {
		model.Endpoint = r.getEndpoint()
		model.ServiceName = attrvalue.ToStringOrNull(notebook.ServiceName)
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

// Update records attributes that the server does not store. ModifyPlan requires a replacement for any other change.
func (*notebookResource) Update(_ context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
}

func (r *notebookResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var model notebookModel
	resp.Diagnostics.Append(req.State.Get(ctx, &model)...)
	state := r.getState(&resp.Diagnostics)
	ctx, cancel := rolloutschema.WithOperationTimeout(ctx, "delete", model.Timeouts.Delete, &resp.Diagnostics)
	defer cancel()
	if resp.Diagnostics.HasError() {
		return
	}
	notebook := model.getNotebook()
	if _, isRecreated := state.createdIDs.Load(notebook.FormatID()); isRecreated {
		return
	}
	if model.isReleasedOnDelete() {
		state.unfinishedNotebooks.Store(notebook.FormatID(), notebook.ServiceName)
		addReleaseWarning(&resp.Diagnostics, model.describeNotebook())
		return
	}
	description := model.describeNotebook()
	checkExistence := func() (bool, error) { return state.RefreshNotebook(ctx, &notebook) }
	if !model.checkDeletionPermitted(description, "destroyed or replaced", &resp.Diagnostics) || !r.canDelete(model.Endpoint, description, checkExistence, &resp.Diagnostics) {
		return
	}
	if err := state.DeleteNotebook(ctx, notebook); err != nil {
		addOperationError(&resp.Diagnostics, "Removal", description, err, false)
	}
}

func (r *notebookResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	segments := splitImportID(req.ID, "GROUP/USERNAME/NOTEBOOK/VERSION", &resp.Diagnostics)
	if resp.Diagnostics.HasError() || !r.data.CheckConfigured(&resp.Diagnostics) {
		return
	}
	group := r.findGroup(ctx, segments[0], &resp.Diagnostics)
	if group == nil {
		return
	}
	notebook := onboarding.Notebook{GroupID: group.ID, Username: segments[1], Type: conductor.NotebookType{Name: segments[2], Version: segments[3]}}
	setAttributes(ctx, &resp.State, map[string]string{
		"id":                notebook.FormatID(),
		"instance_group":    segments[0],
		"instance_group_id": group.ID,
		"username":          notebook.Username,
		"notebook":          notebook.Type.Name,
		"version":           notebook.Type.Version,
	}, &resp.Diagnostics)
	setImportedProtection(ctx, &resp.State, &resp.Diagnostics)
}
