package host

import (
	"errors"
	"maps"
	"path"
	"strings"
	"time"
	"unicode"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/provider/attrvalidator"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
	"terraform-provider-spectrumconductor/internal/remote"
)

const (
	writeByRename = "rename"
	writeInPlace  = "in_place"

	keepOnDestroy    = "keep"
	restoreOnDestroy = "restore"
	unsetOnDestroy   = "unset"

	defaultStartTimeout = "5m"

	encodingDescription = "`IBM-1047`, `IBM-037`, `IBM-1140`, `ISO8859-1` or `UTF-8`. Default: on z/OS the code set of the file's tag, or `IBM-1047` " +
		"for an untagged file; elsewhere `UTF-8`. It is required to create a file on z/OS."
)

var (
	positiveDurationValidators = attrvalidator.CheckString(func(value types.String) error {
		_, err := parsePositiveDuration(value.ValueString())
		return err
	})
	hostValidators = attrvalidator.CheckString(func(value types.String) error {
		_, _, err := remote.ParseAddress(value.ValueString())
		return err
	})
	pathValidators = attrvalidator.CheckString(func(value types.String) error { return validatePath(value.ValueString()) })
)

func validateEncoding(value types.String) error {
	_, err := remote.ParseEncoding(value.ValueString())
	return err
}

func parsePositiveDuration(text string) (time.Duration, error) {
	duration, err := rolloutschema.ParseDurationText(text)
	if err != nil || duration <= 0 {
		return 0, errors.New(`expected a positive duration with its unit, such as "90s" or "5m"`)
	}
	return duration, nil
}

func normalizePath(text string) string { return path.Clean(strings.TrimSpace(text)) }

func validatePath(text string) error {
	text = strings.TrimSpace(text)
	if !path.IsAbs(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return errors.New(`expected an absolute path on the host, such as "/etc/spark/conf". Neither ~ nor a variable is expanded`)
	}
	return nil
}

// buildRestartAttribute adds the attributes that both kinds of restart have to attributes.
func buildRestartAttribute(service string, attributes map[string]schema.Attribute) schema.Attribute {
	attributes["stop_command"] = schema.StringAttribute{Required: true, Validators: attrvalidator.NotBlank,
		MarkdownDescription: "The command that stops " + service + "."}
	attributes["start_command"] = schema.StringAttribute{Required: true, Validators: attrvalidator.NotBlank,
		MarkdownDescription: "The command that starts " + service + " in the background."}
	attributes["start_timeout"] = schema.StringAttribute{Optional: true, Validators: positiveDurationValidators,
		MarkdownDescription: "The time limit for each command, and for each wait for its effect. Default `" + defaultStartTimeout + "`."}
	return schema.SingleNestedAttribute{Optional: true, Attributes: attributes,
		MarkdownDescription: "How to restart " + service + " after a change that needs it. Without this attribute, an apply writes the files and warns that " +
			"a restart is due. Each command runs once in the SSH user's shell, with no terminal and no login profile. Commands are stored in state, so keep secrets out of them."}
}

// buildSchema adds the attributes that both resources have to attributes.
func buildSchema(description string, attributes map[string]schema.Attribute) schema.Schema {
	maps.Copy(attributes, map[string]schema.Attribute{
		"host": schema.StringAttribute{Required: true, Validators: hostValidators,
			MarkdownDescription: "The SSH server, as `HOST` or `HOST:PORT`. Another host replaces the resource, and leaves the old files as they are."},
		"write_method": schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString(writeByRename),
			Validators: attrvalidator.RequireOneOf(writeByRename, writeInPlace),
			MarkdownDescription: "`\"rename\"` (default) replaces a file atomically with an edited copy. `\"in_place\"` overwrites it, for a user who does not own " +
				"the file or cannot write its directory, and keeps the provider's work files in `~/.terraform-spectrumconductor`."},
		"maintenance_window": rolloutschema.MaintenanceWindowAttribute,
		"restart_triggers": schema.MapAttribute{Optional: true, ElementType: types.StringType,
			MarkdownDescription: "Any values. A change to them causes a restart. Requires `restart`. Default: none."},
		"timeouts": rolloutschema.TimeoutsAttribute,

		"id": schema.StringAttribute{Computed: true, MarkdownDescription: "The host and the path, separated by a colon."},
		"rollout": schema.StringAttribute{Computed: true,
			MarkdownDescription: "The most disruptive action that the apply can take, for reviewers and policy tools: `restart`, `write` or `none`. " +
				"It is `none` on a no-op, and unknown while a value that decides it is unknown."},
		"pending_rollout": schema.StringAttribute{Computed: true,
			MarkdownDescription: "`restart` if an apply deferred a restart or did not finish one, or if a master runs with other default cores than its files set. " +
				"The next apply does it. Otherwise null."},
	})
	return schema.Schema{MarkdownDescription: description, Attributes: attributes}
}
