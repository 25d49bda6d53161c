package anaconda

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/onboarding"
	"terraform-provider-spectrumconductor/internal/provider/attrvalidator"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/spark"
)

const (
	variablesName       = "environment_variables"
	secretVariablesName = "secret_environment_variables_wo"

	instanceIDDescription    = "The instance's UUID, which groups and conda environments refer to."
	instanceStateDescription = "The instance's state, such as `READY` or `DEPLOY_ERROR`."
)

var variableNamePattern = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func validateDeployHome(value types.String) error {
	directory := normalizePath(value)
	if !strings.HasPrefix(directory, "/") || directory == "/" {
		return errors.New(`the value must be the absolute path of a directory below /, such as "/opt/anaconda/analytics"`)
	}
	return nil
}

func validateConsumerPath(value types.String) error {
	if !strings.HasPrefix(normalizePath(value), "/") {
		return errors.New(`the value must begin with a slash, such as "/" or "/Analytics"`)
	}
	return nil
}

func (*instanceResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	const requiredToCreate = " Required to create an instance, not to import one."
	newInput := func(validators []validator.String, description string) schema.Attribute {
		return schema.StringAttribute{Optional: true, Computed: true, Validators: validators, MarkdownDescription: description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Registers and deploys an Anaconda distribution, in which conda environments are created.\n\n" +
			"No call is known that changes an instance, so a change to any input replaces it and all of its environments. " +
			"After an import, the first value of an input that Conductor does not return is recorded without a replacement.",
		Attributes: addProtectionAttributes(map[string]schema.Attribute{
			"name": schema.StringAttribute{Required: true, Validators: attrvalidator.NotBlank, MarkdownDescription: "A name that no other Anaconda instance has."},
			"distribution_id": newInput(attrvalidator.NotBlank,
				"A distribution that the cluster has, such as `Anaconda2019.03-Python3-Linux-x86_64` or `Anaconda4.8.3-Python3-Linux-ppc64le`."+requiredToCreate),
			"deploy_home": newInput(attrvalidator.CheckString(validateDeployHome),
				"The deployment directory, as an absolute path. An environment's Python is `<deploy_home>/anaconda/envs/<name>/bin/python`."+requiredToCreate),
			"execution_user": newInput(attrvalidator.NotBlank, "The operating system account that owns the deployment."+requiredToCreate),
			"consumer_path":  newInput(attrvalidator.CheckString(validateConsumerPath), "An existing consumer. Default `"+defaultConsumerPath+"`."),
			"resource_group": newInput(attrvalidator.NotBlank, "The resource group on whose hosts the instance is deployed. Default: all hosts."),
			variablesName: schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Environment variables of the deployment. `PATH` defaults to `" + onboarding.DefaultPath + "`, as in IBM's scripts. " +
					"A credential is rejected here; use `" + secretVariablesName + "`.",
			},
			secretVariablesName: schema.MapAttribute{
				Optional: true, WriteOnly: true, Sensitive: true, ElementType: types.StringType,
				MarkdownDescription: "Environment variables whose values are stored in no state. Use ephemeral values to keep them out of saved plans too. " +
					"Needs Terraform or OpenTofu 1.11.",
			},
			secretVariablesName + "_version": newSecretVersionAttribute(secretVariablesName, "instance"),
			"secret_environment_variable_names": schema.ListAttribute{
				Computed: true, ElementType: types.StringType, MarkdownDescription: "The sorted keys of `" + secretVariablesName + "`.",
			},
			"id":       schema.StringAttribute{Computed: true, MarkdownDescription: instanceIDDescription},
			"state":    schema.StringAttribute{Computed: true, MarkdownDescription: instanceStateDescription + " An apply deploys an instance that is registered or has failed."},
			"endpoint": endpointAttribute,
			"timeouts": newTimeoutsAttribute(ctx, true),
		}, "which erases the deployment directory with every conda environment in it"),
	}
}

func newSecretVersionAttribute(secretName, objectName string) schema.Attribute {
	return schema.StringAttribute{
		Optional: true,
		MarkdownDescription: "Terraform cannot detect a new value in `" + secretName + "`. Change this number or text to replace the " + objectName +
			" with the new values. Default: none.",
	}
}

func (*instanceResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config instanceModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	variables := attrvalue.ToPartialMap(config.Variables)
	secrets := attrvalue.ToPartialMap(config.SecretVariables)
	validateVariableNames(variablesName, variables, &resp.Diagnostics)
	validateVariableNames(secretVariablesName, secrets, &resp.Diagnostics)

	secretNames := secrets.ListKeys()
	for _, name := range slices.Sorted(slices.Values(variables.ListKeys())) {
		attribute := path.Root(variablesName).AtMapKey(name)
		value, isKnown := variables.Values[name]
		isCredential := (value != "" && spark.IsSecret(name, value)) || (!isKnown && spark.IsSecretKey(name))
		if isCredential {
			resp.Diagnostics.AddAttributeError(attribute, "Credential in "+variablesName,
				"The value of "+name+" would be stored in the state and printed in plans. Move it to "+secretVariablesName+".")
		} else if slices.Contains(secretNames, name) {
			resp.Diagnostics.AddAttributeError(attribute, "Duplicate environment variable", name+" is also in "+secretVariablesName+". Remove one of the two.")
		}
	}
}

func validateVariableNames(attributeName string, variables attrvalue.PartialMap, diags *diag.Diagnostics) {
	isInvalid := func(name string) bool { return !variableNamePattern.MatchString(name) }
	// The name is not printed, because "NAME=secret" is a common mistake.
	if slices.ContainsFunc(variables.ListKeys(), isInvalid) {
		diags.AddAttributeError(path.Root(attributeName), "Invalid environment variable name",
			"Each key of "+attributeName+" must begin with a letter or an underscore, and contain only letters, digits and underscores.")
	}
}
