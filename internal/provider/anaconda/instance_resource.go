package anaconda

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/onboarding"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
)

type instanceResource struct {
	baseResource
}

var (
	_ resource.ResourceWithConfigure      = (*instanceResource)(nil)
	_ resource.ResourceWithValidateConfig = (*instanceResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*instanceResource)(nil)
	_ resource.ResourceWithImportState    = (*instanceResource)(nil)
)

func (*instanceResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_anaconda_instance"
}

func (r *instanceResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan instanceModel
	var secrets types.Map
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root(secretVariablesName), &secrets)...)
	state := r.getState(&resp.Diagnostics)
	operationCtx, cancel := rolloutschema.WithOperationTimeout(ctx, "create", plan.Timeouts.Create, &resp.Diagnostics)
	defer cancel()
	if resp.Diagnostics.HasError() {
		return
	}
	attrvalue.SetIfUnknown(&plan.SecretVariableNames, listSecretNames(secrets))
	secretValues := attrvalue.ToPartialMap(secrets).Values
	r.data.Client.RegisterSecrets(slices.Collect(maps.Values(secretValues))...)
	request := onboarding.InstanceRequest{
		AnacondaSpec:         plan.buildSpec(),
		EnvironmentVariables: attrvalue.ToPartialMap(plan.Variables).Values,
		SecretVariables:      secretValues,
	}

	// result is what the state must contain: the unfinished instance until it is deleted or finished.
	var result *instanceModel
	if released, isUnfinished := state.unfinishedInstances.LoadAndDelete(request.Name); isUnfinished {
		result = resolveUnfinishedInstance(operationCtx, state, released.(*instanceModel), &plan, &resp.Diagnostics)
	}
	if result != nil {
		request.UnfinishedID = result.ID.ValueString()
	}
	if !resp.Diagnostics.HasError() {
		instance, isUnverified, err := state.CreateInstance(operationCtx, request)
		if isUnverified {
			resp.Diagnostics.AddWarning(plan.describeInstance()+" was already registered", "An undeployed instance had this name and deploy_home, "+
				"so the apply continued with it. Conductor may not return its other inputs. If you changed them since the failed apply, use -replace.")
		}
		if instance.ID != "" {
			state.createdIDs.Store(instance.ID, true)
			plan.ID = types.StringValue(instance.ID)
			plan.State = types.StringValue(string(instance.State))
			plan.CreationPending = types.BoolValue(err != nil)
			result = &plan
		}
		if err != nil {
			addOperationError(&resp.Diagnostics, "Creation", plan.describeInstance(), err, result != nil)
		}
	}
	if result != nil {
		result.Endpoint = r.getEndpoint()
		resp.Diagnostics.Append(resp.State.Set(ctx, result)...)
	}
}

// resolveUnfinishedInstance deletes an unfinished instance whose inputs differ from plan, if plan permits that.
// It returns unfinished if the instance remains, and otherwise nil.
func resolveUnfinishedInstance(ctx context.Context, state *familyState, unfinished, plan *instanceModel, diags *diag.Diagnostics) *instanceModel {
	var changedNames []string
	for _, change := range plan.listChangedInputs(unfinished) {
		changedNames = append(changedNames, change.name)
	}
	if len(changedNames) == 0 {
		return unfinished
	}
	if plan.DeletionProtection.ValueBool() {
		diags.AddAttributeError(path.Root("deletion_protection"), plan.describeInstance()+" is protected from deletion", fmt.Sprintf(
			"An earlier apply registered it with another %s, and no call is known that changes an instance. "+
				"Set deletion_protection = false, and the next apply deletes it and registers it again.", strings.Join(changedNames, " and ")))
		return unfinished
	}
	if !deleteInstance(ctx, state, unfinished, diags) {
		return unfinished
	}
	return nil
}

func (r *instanceResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if r.data.IsConfigUnknown() {
		return
	}
	var model instanceModel
	resp.Diagnostics.Append(req.State.Get(ctx, &model)...)
	state := r.getState(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	instance, err := state.GetInstance(ctx, model.ID.ValueString())
	if !r.checkLookup(ctx, model.Endpoint, model.describeInstance(), instance != nil, err, resp) {
		return
	}
	model.Endpoint = r.getEndpoint()
	model.State = types.StringValue(string(instance.State))
	if instance.Name != "" && instance.Name != attrvalue.GetTrimmedString(model.Name) {
		model.Name = types.StringValue(instance.Name)
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func (r *instanceResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var prior, plan instanceModel
	resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	state := r.getState(&resp.Diagnostics)
	operationCtx, cancel := rolloutschema.WithOperationTimeout(ctx, "update", plan.Timeouts.Update, &resp.Diagnostics)
	defer cancel()
	if resp.Diagnostics.HasError() {
		return
	}
	if !plan.State.Equal(prior.State) {
		observedState, err := state.DeployInstance(operationCtx, plan.ID.ValueString())
		if err != nil {
			// The other attributes are saved, so that deletion_protection can be disabled on an instance that cannot be deployed.
			plan.State = types.StringValue(string(observedState))
			plan.CreationPending = prior.CreationPending
			addOperationError(&resp.Diagnostics, "Deployment", plan.describeInstance(), err, true)
		}
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
}

func (r *instanceResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var model instanceModel
	resp.Diagnostics.Append(req.State.Get(ctx, &model)...)
	state := r.getState(&resp.Diagnostics)
	ctx, cancel := rolloutschema.WithOperationTimeout(ctx, "delete", model.Timeouts.Delete, &resp.Diagnostics)
	defer cancel()
	if resp.Diagnostics.HasError() {
		return
	}
	if _, isFinished := state.createdIDs.Load(model.ID.ValueString()); isFinished {
		return
	}
	if model.isReleasedOnDelete() {
		state.unfinishedInstances.Store(attrvalue.GetTrimmedString(model.Name), &model)
		addReleaseWarning(&resp.Diagnostics, model.describeInstance())
		return
	}
	checkExistence := func() (bool, error) {
		instance, err := state.GetInstance(ctx, model.ID.ValueString())
		return instance != nil, err
	}
	description := model.describeInstance()
	if model.checkDeletionPermitted(description, "destroyed or replaced", &resp.Diagnostics) && r.canDelete(model.Endpoint, description, checkExistence, &resp.Diagnostics) {
		deleteInstance(ctx, state, &model, &resp.Diagnostics)
	}
}

func deleteInstance(ctx context.Context, state *familyState, model *instanceModel, diags *diag.Diagnostics) (isDeleted bool) {
	keepFilesReason, err := state.DeleteInstance(ctx, model.ID.ValueString())
	if err != nil {
		addOperationError(diags, "Removal", model.describeInstance(), err, false)
	} else if keepFilesReason != "" {
		diags.AddWarning(model.describeInstance()+" was removed, and its files remain",
			"The deployment directory was not erased, because "+keepFilesReason+". Remove the instance's files on the hosts.")
	}
	return err == nil
}

func (r *instanceResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	state := r.getState(&resp.Diagnostics)
	if state == nil {
		return
	}
	instance, err := state.FindInstance(ctx, strings.TrimSpace(req.ID))
	if err != nil {
		resp.Diagnostics.AddError("Cannot import the Anaconda instance", diagnostics.FormatError(err))
		return
	}
	model := instanceModel{instanceInputsModel: newInstanceInputsModel(instance)}
	values := map[string]string{"id": instance.ID}
	for _, input := range model.listStringInputs() {
		values[input.name] = input.value.ValueString()
	}
	setAttributes(ctx, &resp.State, values, &resp.Diagnostics)
	setImportedProtection(ctx, &resp.State, &resp.Diagnostics)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, importedKey, []byte("true"))...)
}
