package group

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/provider/attrvalidator"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
)

var (
	namePattern    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]{0,79}$`)
	nameValidators = attrvalidator.CheckString(func(value types.String) error {
		if !namePattern.MatchString(value.ValueString()) {
			return errors.New("a group's name is a letter followed by letters, digits and hyphens, with no spaces and 80 characters at most")
		}
		return nil
	})
	directoryValidators = attrvalidator.CheckString(validateDirectory)
	deployDirValidators = attrvalidator.CheckString(func(value types.String) error {
		if attrvalue.GetTrimmedString(value) == "" {
			return nil
		}
		return validateDirectory(value)
	})
	consumerPathValidators = attrvalidator.CheckString(func(value types.String) error {
		if !strings.HasPrefix(attrvalue.GetTrimmedString(value), "/") {
			return errors.New(`a consumer path starts with a slash, such as "/" or "/Analytics"`)
		}
		return nil
	})
)

// validateDirectory requires an unambiguous path, because a removal erases the directory.
func validateDirectory(value types.String) error {
	directory := cleanDirectory(value)
	if !strings.HasPrefix(directory, "/") || directory == "/" {
		return errors.New(`write the absolute path of a directory below /, such as "/opt/spark/analytics"`)
	}
	return nil
}

func newOptionalString(description string) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, Validators: attrvalidator.NotBlank, MarkdownDescription: description}
}

var notebookObject = schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
	"name":           schema.StringAttribute{Required: true, Validators: attrvalidator.NotBlank, MarkdownDescription: "The notebook type, such as `Jupyter`."},
	"version":        schema.StringAttribute{Required: true, Validators: attrvalidator.NotBlank, MarkdownDescription: "Its version, as the cluster has it."},
	"resource_group": newOptionalString("Where it runs. Default: the group's `resource_group`."),
	"consumer":       newOptionalString("Its consumer. Default: that of the group's drivers."),
	"execution_user": newOptionalString("The account that runs it. Default: the group's `execution_user`."),
	"deploy_dir": schema.StringAttribute{Optional: true, Validators: deployDirValidators,
		MarkdownDescription: "Where it is deployed; `\"\"` lets Conductor choose. Default: `<deploy_home>/<name>-<version>`."},
	"data_dir": schema.StringAttribute{Optional: true, Validators: directoryValidators,
		MarkdownDescription: "Where users' notebooks are kept. Conductor's default is under the deployment directory, which removing the group probably erases."},
	"conda_environment":    newOptionalString("The conda environment that it runs in. Default: none."),
	"anaconda_instance_id": newOptionalString("The UUID of the Anaconda instance that contains that environment. Default: the group's `anaconda.instance_id`."),
}}

var anacondaAttribute = schema.SingleNestedAttribute{Optional: true,
	MarkdownDescription: "The conda environment of the group's applications. Default: none.",
	Attributes: map[string]schema.Attribute{
		"instance_name":     newOptionalString("The Anaconda instance's name."),
		"instance_id":       newOptionalString("The Anaconda instance's UUID."),
		"conda_environment": newOptionalString("The environment's name."),
	},
}

func (r *instanceGroupResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	const toCreate = " Required to create a group, not to import one."
	resp.Schema = schema.Schema{
		MarkdownDescription: "Owns an instance group from its registration to its removal. Settings change by a restart, as with " +
			"`spectrumconductor_spark_config`.\n\n" +
			"No call is known that changes a registration field (`name`, `spark_version`, `execution_user`, `deploy_home`, `consumer_path`, " +
			"`resource_group`, `parameters`, `monitoring_ttl`, `notebooks`, `anaconda`, `extra_registration_json`), so changing one replaces the group, " +
			"which `deletion_protection` rejects. Their defaults apply at creation only. A field that the configuration omits, " +
			"or that an import could not read, is never compared and never causes a replacement.",
		Attributes: addSettingsAttributes(map[string]schema.Attribute{
			"name": schema.StringAttribute{Required: true, Validators: nameValidators,
				MarkdownDescription: "A letter followed by letters, digits and hyphens, 80 characters at most."},
			"spark_version": schema.StringAttribute{Optional: true, Computed: true, Validators: attrvalidator.NotBlank,
				MarkdownDescription: "A Spark version that the cluster has, such as `2.4.3`." + toCreate +
					" To upgrade and keep the group's data, upgrade it in the console and then change this."},
			"execution_user": schema.StringAttribute{Optional: true, Computed: true, Validators: attrvalidator.NotBlank,
				MarkdownDescription: "The operating system account that runs the group." + toCreate},
			"deploy_home": schema.StringAttribute{Optional: true, Computed: true, Validators: directoryValidators,
				MarkdownDescription: "The deployment directory: an absolute path that no other group uses. Removing the group probably erases it." + toCreate},
			"consumer_path": schema.StringAttribute{Optional: true, Computed: true, Validators: consumerPathValidators,
				MarkdownDescription: "The top-level consumer. Default `" + defaultConsumerPath + "`."},
			"resource_group": schema.StringAttribute{Optional: true, Computed: true, Validators: attrvalidator.NotBlank,
				MarkdownDescription: "The resource group of the batch master, the history service, the drivers, the executors and, if there are notebooks, the notebook master. Default `" + defaultResourceGroup + "`."},
			"parameters": schema.MapAttribute{Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Conductor's registration parameters by their own names, such as `executor_gpu_rg_param` or `impersonate`. " +
					"They override `resource_group`, and the default `" + defaultConsumer + "` of `driver_consumer_param` and `executor_consumer_param`. Default: none."},
			"monitoring_ttl": newOptionalString("How long monitoring data is kept, such as `14d`. Default: Conductor's."),
			"notebooks":      schema.ListNestedAttribute{Optional: true, NestedObject: notebookObject, MarkdownDescription: "The group's notebook services. Default: none."},
			"anaconda":       anacondaAttribute,
			"extra_registration_json": schema.StringAttribute{Optional: true, Validators: attrvalidator.CheckString(validateExtraSections),
				MarkdownDescription: "A JSON object, of at most 1 MiB, with further top-level sections of the registration, such as `dockerparameters`, " +
					"`dataconnectorparameters` or `dependentpkgs`. They are passed through, and may contain no secret. Default: none."},
			"deletion_protection": schema.BoolAttribute{Optional: true, Computed: true, Default: booldefault.StaticBool(true),
				MarkdownDescription: "Reject a destroy or replacement of the group, since that probably erases the deployment directory, where notebooks live. " +
					"Default `true`. Apply `false` before the destroy. After a failed creation, the next apply finishes the same group."},

			"ports": schema.ObjectAttribute{Computed: true, AttributeTypes: portTypes,
				MarkdownDescription: portsDescription + " Those that `spark_conf` does not set are picked free at creation, and then stay. The ownership guide lists their keys."},
			"master_url":      schema.StringAttribute{Computed: true, MarkdownDescription: masterURLDescription},
			"master_rest_url": schema.StringAttribute{Computed: true, MarkdownDescription: masterRESTURLDescription},
			"outputs": schema.MapAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: outputsDescription +
				" After a restart, it is updated by the next refresh; `master_url` and `master_rest_url` are updated immediately."},
		}),
	}
}
