package anaconda

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/condafile"
	"terraform-provider-spectrumconductor/internal/provider/attrvalidator"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
)

type environmentResource struct {
	baseResource
}

var (
	_ resource.ResourceWithConfigure      = (*environmentResource)(nil)
	_ resource.ResourceWithValidateConfig = (*environmentResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*environmentResource)(nil)
	_ resource.ResourceWithImportState    = (*environmentResource)(nil)
)

func (*environmentResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_conda_environment"
}

func (*environmentResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Creates a conda environment in an Anaconda instance from an environment file.\n\n" +
			"A change to the file's meaning replaces the environment, and the plan names the groups that are known to use it. " +
			"A refresh detects a removed environment. It does not detect changed packages, because no call is known that lists them.",
		Attributes: map[string]schema.Attribute{
			"anaconda_instance_id": schema.StringAttribute{
				Required: true, Validators: attrvalidator.NotBlank, MarkdownDescription: "The UUID of the Anaconda instance.",
			},
			yamlName: schema.StringAttribute{
				Optional: true, Computed: true,
				MarkdownDescription: "The text of a conda environment file, of at most 1 MiB, with `name` and usually `channels` and `dependencies`. " +
					"Comments, spacing, line endings and the order of conda dependencies are ignored in a comparison. " +
					"A credential is rejected here; use `" + secretValuesName + "`. Required to create an environment, not to import one.",
			},
			secretValuesName: schema.MapAttribute{
				Optional: true, WriteOnly: true, Sensitive: true, ElementType: types.StringType,
				MarkdownDescription: "Values for the `${NAME}` placeholders in `" + yamlName + "`, such as the token of a private channel. " +
					"They are stored in no state, and are percent-encoded inside a URL. Needs Terraform or OpenTofu 1.11.",
			},
			secretValuesName + "_version": newSecretVersionAttribute(secretValuesName, "environment"),
			"name":                        schema.StringAttribute{Computed: true, MarkdownDescription: "The `name` in the file."},
			"id":                          schema.StringAttribute{Computed: true, MarkdownDescription: "The instance's UUID and the name, joined by a slash."},
			"endpoint":                    endpointAttribute,
			"timeouts":                    newTimeoutsAttribute(ctx, false),
		},
	}
}

func (r *environmentResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan environmentModel
	var secrets types.Map
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root(secretValuesName), &secrets)...)
	state := r.getState(&resp.Diagnostics)
	operationCtx, cancel := rolloutschema.WithOperationTimeout(ctx, "create", plan.Timeouts.Create, &resp.Diagnostics)
	defer cancel()
	if resp.Diagnostics.HasError() {
		return
	}
	secretValues := attrvalue.ToPartialMap(secrets).Values
	r.data.Client.RegisterSecrets(slices.Collect(maps.Values(secretValues))...)
	var upload []byte
	file, err := condafile.ParseFile(plan.YAML.ValueString())
	if err == nil {
		upload, err = file.RenderFile(secretValues)
	}
	if err != nil {
		resp.Diagnostics.AddAttributeError(path.Root(yamlName), "Invalid "+yamlName, diagnostics.FormatError(err))
		return
	}
	plan.Name = types.StringValue(file.Name)
	environment := plan.getEnvironment()
	plan.ID = types.StringValue(environment.InstanceID + "/" + environment.Name)

	// Terraform taints a resource that is saved with an error, so the next apply deletes the environment and creates it again.
	mayExist, err := state.CreateEnvironment(operationCtx, environment, upload)
	if err != nil {
		addOperationError(&resp.Diagnostics, "Creation", plan.describeEnvironment(), err, mayExist)
	}
	if mayExist {
		state.createdIDs.Store(plan.ID.ValueString(), true)
		plan.Endpoint = r.getEndpoint()
		resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
	}
}

func (r *environmentResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if r.data.IsConfigUnknown() {
		return
	}
	var model environmentModel
	resp.Diagnostics.Append(req.State.Get(ctx, &model)...)
	state := r.getState(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	exists, err := state.HasEnvironment(ctx, model.getEnvironment())
	if r.checkLookup(ctx, model.Endpoint, model.describeEnvironment(), exists, err, resp) {
		model.Endpoint = r.getEndpoint()
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

// Update records attributes that the server does not store. ModifyPlan requires a replacement for any other change.
func (*environmentResource) Update(_ context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
}

func (r *environmentResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var model environmentModel
	resp.Diagnostics.Append(req.State.Get(ctx, &model)...)
	state := r.getState(&resp.Diagnostics)
	ctx, cancel := rolloutschema.WithOperationTimeout(ctx, "delete", model.Timeouts.Delete, &resp.Diagnostics)
	defer cancel()
	if resp.Diagnostics.HasError() {
		return
	}
	if _, isRecreated := state.createdIDs.Load(model.ID.ValueString()); isRecreated {
		return
	}
	checkExistence := func() (bool, error) { return state.HasEnvironment(ctx, model.getEnvironment()) }
	if !r.canDelete(model.Endpoint, model.describeEnvironment(), checkExistence, &resp.Diagnostics) {
		return
	}
	if err := state.DeleteEnvironment(ctx, model.getEnvironment()); err != nil {
		addOperationError(&resp.Diagnostics, "Removal", model.describeEnvironment(), err, false)
	}
}

func (r *environmentResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	segments := splitImportID(req.ID, "INSTANCE/NAME", &resp.Diagnostics)
	state := r.getState(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	instance, err := state.FindInstance(ctx, segments[0])
	if err != nil {
		resp.Diagnostics.AddError("Cannot import the conda environment", diagnostics.FormatError(err))
		return
	}
	name := segments[1]
	setAttributes(ctx, &resp.State, map[string]string{"id": instance.ID + "/" + name, "anaconda_instance_id": instance.ID, "name": name}, &resp.Diagnostics)
}
