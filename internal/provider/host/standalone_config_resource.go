package host

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/provider/attrvalidator"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/standalone"
)

const secretsName = "secret_spark_conf_wo"

var standaloneConfigKind = resourceKind{
	typeSuffix:  "_standalone_config",
	pathName:    "conf_directory",
	buildSchema: buildStandaloneConfigSchema,
	decodeModel: newModelDecoder[standaloneConfigModel](buildStandaloneConfigSchema),
	importDefaults: map[string]string{
		"when_busy": string(rollout.Wait), "idle_timeout": rolloutschema.DefaultIdleTimeout,
	},
}

func buildMasterRestartAttribute() schema.Attribute {
	return buildRestartAttribute("the master", map[string]schema.Attribute{
		"start_workers_command": schema.StringAttribute{Optional: true, Validators: attrvalidator.NotBlank,
			MarkdownDescription: "The command that starts the workers once the master is up. Set it if `stop_command` ends them. Default: they register again by themselves."},
		"master_ui_url": schema.StringAttribute{Required: true,
			Validators: attrvalidator.CheckString(func(value types.String) error {
				_, err := standalone.ParseMasterURL(value.ValueString())
				return err
			}),
			MarkdownDescription: "The master's web UI, such as `http://spark1:8080`. It shows the applications, and proves the stop and the start. It must respond without a login."},
		"tunnel_master_ui": schema.BoolAttribute{Optional: true,
			MarkdownDescription: "Connect to `master_ui_url` from the host, through SSH. z/OS prohibits that by default. Default `false`."},
		"ca_certificate": schema.StringAttribute{Optional: true,
			Validators: attrvalidator.CheckString(func(value types.String) error {
				_, err := standalone.ParseCertificates(value.ValueString())
				return err
			}),
			MarkdownDescription: "PEM certificates to trust for an `https` URL, in place of the system's."},
	})
}

func buildStandaloneConfigSchema() schema.Schema {
	const description = "Edits `spark-defaults.conf` and `spark-env.sh` of standalone Spark on a Linux or z/OS host, over SSH, and restarts the master when a change needs it. " +
		"It owns only the keys that it names, and preserves the rest of each file. A restart ends the running applications: the plan warns of that. " +
		"Use one resource for each configuration directory."
	return buildSchema(description, map[string]schema.Attribute{
		"conf_directory": schema.StringAttribute{Required: true, Validators: pathValidators,
			MarkdownDescription: "The absolute path of `SPARK_CONF_DIR`, which must exist. Another directory replaces the resource, and leaves the old files as they are."},
		"default_cores": schema.Int64Attribute{Optional: true,
			MarkdownDescription: "The cores of an application that sets no `spark.cores.max`, from 1. It is written as `-Dspark.deploy.defaultCores` in " +
				"`SPARK_MASTER_OPTS`, and a change needs a restart. Default: not managed."},
		"executor_memory": schema.StringAttribute{Optional: true,
			MarkdownDescription: "`spark.executor.memory`: a whole number with a unit, such as `6582m` or `8g`, from `450m`. " +
				"It applies to the applications that are submitted afterwards, and needs no restart. Default: not managed."},
		"spark_conf": schema.MapAttribute{Optional: true, ElementType: types.StringType,
			MarkdownDescription: "Properties for `spark-defaults.conf`. `\"\"` removes a key, and dropping a key restores its entry in `original_spark_conf`. " +
				"Only a change to `spark.deploy.*`, `spark.master.*`, `spark.dead.worker.*` or `spark.worker.timeout` needs a restart. Default: none."},
		"spark_env": schema.MapAttribute{Optional: true, ElementType: types.StringType,
			MarkdownDescription: "Variables for `spark-env.sh`, such as `SPARK_WORKER_MEMORY`. A value is literal text, so `$` is not expanded. " +
				"`\"\"` removes a variable, and dropping one restores it. A change needs a restart. Default: none."},
		secretsName: schema.MapAttribute{Optional: true, WriteOnly: true, Sensitive: true, ElementType: types.StringType,
			MarkdownDescription: "Settings whose values reach no state: a key with a dot goes to `spark-defaults.conf`, and any other to `spark-env.sh`. " +
				"Give ephemeral values to keep them out of saved plans too. Needs Terraform or OpenTofu 1.11."},
		secretsName + "_version": schema.StringAttribute{Optional: true,
			MarkdownDescription: "Required with `secret_spark_conf_wo`. Terraform cannot see a secret change, so change this number or text to write the new values."},
		"spark_version": schema.StringAttribute{Optional: true,
			MarkdownDescription: "The host's Spark version, such as `2.4.3`, for the rules that depend on it. Default: only the rules that apply to every version."},
		"unchecked_keys": schema.ListAttribute{Optional: true, ElementType: types.StringType,
			MarkdownDescription: "Keys and variables that are not validated. The rule against secrets in `spark_conf` and `spark_env` still applies. Default: none."},
		"file_encodings": schema.MapAttribute{Optional: true, ElementType: types.StringType,
			Validators: []validator.Map{
				mapvalidator.KeysAre(stringvalidator.OneOf(standalone.DefaultsFile, standalone.EnvFile)),
				mapvalidator.ValueStringsAre(attrvalidator.StringFunc(validateEncoding)),
			},
			MarkdownDescription: "The encoding of `spark-defaults.conf` and of `spark-env.sh`, by file name: " + encodingDescription},
		"restart": buildMasterRestartAttribute(),

		"when_busy": schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString(string(rollout.Wait)),
			Validators: rolloutschema.WhenBusyValidators, MarkdownDescription: rolloutschema.WhenBusyDescription},
		"idle_timeout": schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString(rolloutschema.DefaultIdleTimeout),
			Validators: rolloutschema.IdleTimeoutValidators, MarkdownDescription: rolloutschema.IdleTimeoutDescription},
		"interruptible_applications": schema.ListAttribute{Optional: true, ElementType: types.StringType,
			Validators: rolloutschema.InterruptibleValidators, MarkdownDescription: rolloutschema.InterruptibleDescription},
		"on_destroy": schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString(keepOnDestroy),
			Validators: attrvalidator.RequireOneOf(keepOnDestroy, restoreOnDestroy, unsetOnDestroy),
			MarkdownDescription: "What a destroy does: `\"keep\"` (default) leaves the files as they are, `\"restore\"` gives the `owned_keys` their original values, " +
				"and `\"unset\"` removes them. The last two restart the master if a key needs it, and none deletes a file. " +
				"Apply a change to this attribute before the destroy. A replacement always keeps the settings."},

		"owned_keys": schema.ListAttribute{Computed: true, ElementType: types.StringType,
			MarkdownDescription: "The keys, variables and secrets that the last apply named, with `default_cores` for that attribute. " +
				"A secret that was changed on the host leaves the list. An import owns none."},
		"original_spark_conf": schema.MapAttribute{Computed: true, Sensitive: true, ElementType: types.StringType,
			MarkdownDescription: "The value of each owned key from before this resource first named it, or `\"\"` if it was unset. " +
				"The earlier value of a secret is not stored, so dropping that secret leaves it in the file."},
		"effective_default_cores": schema.Int64Attribute{Computed: true,
			MarkdownDescription: "The default cores of the running master, from its UI on Spark 4.1 and else from its process arguments. " +
				"Null if it has none, if they cannot be read, or without `restart`."},
	})
}
