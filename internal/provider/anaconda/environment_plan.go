package anaconda

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/condafile"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
)

// maxFileWarnings limits the warnings about one file.
const maxFileWarnings = 10

func (*environmentResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config environmentModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	text, isKnown := attrvalue.GetString(config.YAML)
	if !isKnown {
		return
	}
	file, err := condafile.ParseFile(text)
	if err != nil {
		resp.Diagnostics.AddAttributeError(path.Root(yamlName), "Invalid "+yamlName, diagnostics.FormatError(err))
		return
	}
	for _, warning := range file.Warnings[:min(len(file.Warnings), maxFileWarnings)] {
		resp.Diagnostics.AddAttributeWarning(path.Root(yamlName), "Unknown key in "+yamlName, diagnostics.FormatError(warning))
	}
	placeholders := file.ListPlaceholders()
	for _, name := range slices.Sorted(slices.Values(attrvalue.ToPartialMap(config.SecretValues).ListKeys())) {
		if !slices.Contains(placeholders, name) {
			resp.Diagnostics.AddAttributeError(path.Root(secretValuesName), "Unused key in "+secretValuesName,
				yamlName+" contains no ${"+name+"}. Add the placeholder, which a Terraform string spells $${"+name+"}, or remove the key.")
		}
	}
}

func (r *environmentResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var prior, plan *environmentModel
	resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.HasError() {
		return
	}
	if plan == nil {
		r.addUsageWarning(ctx, prior, "destroyed", &resp.Diagnostics)
		return
	}
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root(yamlName), &plan.YAML)...)
	file := plan.parseKnownFile()
	// The name is known at plan, so that a replacement does not make the groups that refer to it unknown.
	plan.Name = types.StringUnknown()
	if file != nil {
		plan.Name = types.StringValue(file.Name)
	}
	if prior == nil && plan.YAML.IsNull() {
		resp.Diagnostics.AddAttributeError(path.Root(yamlName), "Missing "+yamlName, yamlName+" is required to create a conda environment.")
	}
	if prior != nil {
		resp.RequiresReplace = planEnvironmentUpdate(prior, plan, file, &resp.Diagnostics)
	}
	if len(resp.RequiresReplace) > 0 {
		r.addUsageWarning(ctx, prior, "deleted and created again", &resp.Diagnostics)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

// planEnvironmentUpdate keeps the prior values whose meaning is unchanged, and returns the attributes that require a replacement.
func planEnvironmentUpdate(prior, plan *environmentModel, file *condafile.File, diags *diag.Diagnostics) (replacing path.Paths) {
	plan.ID = prior.ID
	plan.Endpoint = prior.Endpoint
	if strings.EqualFold(attrvalue.GetTrimmedString(plan.InstanceID), attrvalue.GetTrimmedString(prior.InstanceID)) {
		plan.InstanceID = prior.InstanceID
	} else {
		replacing.Append(path.Root("anaconda_instance_id"))
	}
	isImported := prior.YAML.IsNull()
	if !isImported && isNewSecretVersion(plan.SecretVersion, prior.SecretVersion) {
		replacing.Append(path.Root(secretValuesName + "_version"))
	}
	priorFile := prior.parseKnownFile()
	isEquivalent := file != nil && priorFile != nil && file.IsEquivalent(priorFile)
	switch {
	case plan.YAML.IsNull() || plan.YAML.Equal(prior.YAML) || isEquivalent:
		plan.YAML = prior.YAML
		plan.Name = prior.Name
	case !isImported || !plan.Name.Equal(prior.Name):
		replacing.Append(path.Root(yamlName))
	case len(replacing) == 0:
		diags.AddWarning(prior.describeEnvironment()+" is not changed", "Conductor does not return an environment's packages, so the apply records "+
			yamlName+" without sending it. If the environment has other packages, rebuild it with -replace.")
	}
	return replacing
}

// addUsageWarning says that the environment will be removed, and names the groups that are known to use it.
func (r *environmentResource) addUsageWarning(ctx context.Context, prior *environmentModel, action string, diags *diag.Diagnostics) {
	usage := "Conductor reports no instance group that uses it, but may not report every use."
	if r.canCallServer() {
		names, err := r.getState(diags).ListGroupsUsingEnvironment(ctx, prior.getEnvironment())
		if err != nil {
			usage = "The instance groups that use it could not be listed. " + diagnostics.FormatError(err)
		} else if len(names) > 0 {
			usage = "These instance groups are known to use it: " + diagnostics.FormatList(names) + "."
		}
	} else {
		usage = "The instance groups that use it cannot be listed until the provider is configured."
	}
	diags.AddWarning(prior.describeEnvironment()+" will be "+action,
		usage+" Applications and notebooks fail while their environment is missing, and packages that were added outside Terraform are lost.")
}
