package anaconda

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
)

// importedKey is the private state key that marks an imported instance, whose null inputs are unknown rather than unset.
const importedKey = "imported"

func (*instanceResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var prior, config, plan *instanceModel
	resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.HasError() {
		return
	}
	if plan == nil {
		prior.checkDestroyPlan(prior.describeInstance(), &resp.Diagnostics)
		return
	}
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	plan.CreationPending = types.BoolValue(false)
	plan.SecretVariableNames = listSecretNames(config.SecretVariables)
	if prior == nil {
		planInstanceCreation(config, plan, &resp.Diagnostics)
	} else {
		marker, _ := req.Private.GetKey(ctx, importedKey)
		planInstanceUpdate(config, prior, plan, marker != nil, resp)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

func planInstanceCreation(config, plan *instanceModel, diags *diag.Diagnostics) {
	for _, input := range config.listStringInputs() {
		if input.isRequiredToCreate && input.value.IsNull() {
			diags.AddAttributeError(path.Root(input.name), "Missing "+input.name, input.name+" is required to create an Anaconda instance.")
		}
	}
	planDefaults(config, plan)
}

func planDefaults(config, plan *instanceModel) {
	if config.ResourceGroup.IsNull() {
		plan.ResourceGroup = types.StringNull()
	}
	if config.ConsumerPath.IsNull() {
		plan.ConsumerPath = types.StringValue(defaultConsumerPath)
	}
}

func planInstanceUpdate(config, prior, plan *instanceModel, isImported bool, resp *resource.ModifyPlanResponse) {
	priorInputs := prior.listStringInputs()
	plannedInputs := plan.listStringInputs()
	for i, input := range config.listStringInputs() {
		priorValue := *priorInputs[i].value
		isEquivalent := !input.value.IsUnknown() && input.normalize(*input.value) == input.normalize(priorValue)
		if input.value.IsNull() || isEquivalent {
			*plannedInputs[i].value = priorValue
		}
	}
	// An imported instance keeps the inputs that the configuration omits.
	if !isImported {
		planDefaults(config, plan)
	}
	plan.ID = prior.ID
	plan.Endpoint = prior.Endpoint
	plan.State = prior.State
	state := conductor.State(attrvalue.GetTrimmedString(prior.State))
	if state == conductor.StateRegistered || state.IsFailed() || prior.CreationPending.ValueBool() {
		plan.State = types.StringValue(string(conductor.StateReady))
	}

	var replacing, recorded []string
	for _, change := range plan.listChangedInputs(prior) {
		if isImported && change.isPriorNull {
			recorded = append(recorded, change.name)
		} else {
			replacing = append(replacing, change.name)
			resp.RequiresReplace.Append(path.Root(change.name))
		}
	}
	if len(replacing) > 0 {
		prior.checkReplacementPermitted(plan.protectionModel, prior.describeInstance(), replacing, &resp.Diagnostics)
	} else if len(recorded) > 0 {
		resp.Diagnostics.AddWarning(prior.describeInstance()+" is not changed", fmt.Sprintf(
			"The import could not read %s. The apply records the configured values without sending them to Conductor. "+
				"If the instance has other values, replace it with -replace.", strings.Join(recorded, ", ")))
	}
}
