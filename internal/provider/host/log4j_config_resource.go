package host

import (
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/provider/attrvalidator"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
)

var log4jConfigKind = resourceKind{
	typeSuffix:  "_log4j_config",
	pathName:    "path",
	buildSchema: buildLog4jConfigSchema,
	decodeModel: newModelDecoder[log4jConfigModel](buildLog4jConfigSchema),
}

func validateFilePath(value types.String) error {
	if strings.HasSuffix(attrvalue.GetTrimmedString(value), "/") {
		return errors.New(`expected the path of a file, such as "/etc/spark/conf/log4j.properties", not of a directory`)
	}
	return validatePath(value.ValueString())
}

func buildLog4jConfigSchema() schema.Schema {
	const description = "Sets the level of the root logger in a Log4j 1 or Log4j 2 properties file on a Linux or z/OS host, over SSH, and restarts the service " +
		"that reads it, such as the Liberty scoring server of WML for z/OS. The appenders and the rest of the file are preserved."
	return buildSchema(description, map[string]schema.Attribute{
		"path": schema.StringAttribute{Required: true, Validators: attrvalidator.CheckString(validateFilePath),
			MarkdownDescription: "The absolute path of the file. A missing file is created with a console appender, in Log4j 2's format if it is named `log4j2.properties`. " +
				"Another path replaces the resource, and leaves the old file as it is."},
		"log_level": schema.StringAttribute{Required: true,
			MarkdownDescription: "`ALL`, `TRACE`, `DEBUG`, `INFO`, `WARN`, `ERROR`, `FATAL` or `OFF`, in any letter case. IBM advises `WARN` or a less verbose level."},
		"spark_version": schema.StringAttribute{Optional: true,
			MarkdownDescription: "The version of the Spark that reads the file, such as `3.5.5`. A plan that sets the level then warns if that Spark ignores the file's format. " +
				"It also selects the format of a new file whose name does not. Omit it for another reader, such as Liberty. Default: the format is not checked."},
		"encoding": schema.StringAttribute{Optional: true, Validators: attrvalidator.CheckString(validateEncoding),
			MarkdownDescription: "The file's encoding: " + encodingDescription},
		"restart": buildRestartAttribute("the service", map[string]schema.Attribute{
			"health_check_command": schema.StringAttribute{Required: true, Validators: attrvalidator.NotBlank,
				MarkdownDescription: "A command that exits with status 0 only while the service is up. It is repeated to prove the stop and the start, so it must change nothing. " +
					"The provider cannot see whether the service is busy, so do not use this `restart` for a Spark master."},
		}),
		"on_destroy": schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString(keepOnDestroy),
			Validators: attrvalidator.RequireOneOf(keepOnDestroy, restoreOnDestroy),
			MarkdownDescription: "What a destroy does: `\"keep\"` (default) leaves the file as it is, and `\"restore\"` writes `original_log_level` and restarts the service. " +
				"Neither deletes the file. Apply a change to this attribute before the destroy."},
		"original_log_level": schema.StringAttribute{Computed: true,
			MarkdownDescription: "The level from before this resource first set it, or `\"\"` if the file had none. Null after an import."},
	})
}
