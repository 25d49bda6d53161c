package group

import (
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/provider/attrvalidator"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/spark"
)

const (
	idDescription        = "The group's UUID."
	stateDescription     = "The group's state by Conductor's name for it, such as `STARTED` or `READY` (stopped)."
	effectiveDescription = "The group's settings whose values cannot be secret: sizes, durations, numbers, switches and paths that the provider knows, " +
		"and the keys in the provider's `public_keys`. Null when the server returns no settings."
	hiddenKeysDescription = "The keys of the group's other settings, whose values are not stored. Null when the server returns no settings."
	secretsName           = "secret_spark_conf_wo"
)

// sharedBatchFields are the attributes of shared_batch, with the keys that they set.
var sharedBatchFields = []struct{ name, key, description string }{
	{"cached_executor_idle_timeout", spark.CachedExecutorIdleTimeout,
		"How long an idle executor with cached blocks lives. The unit is probably seconds, but IBM does not confirm it. " +
			"Conductor's default is 2147483647, the highest value, which IBM advises."},
	{"context_pool_size", spark.SharedContextPoolSize,
		"Prestarted contexts, from 0. When the pool is full the least recently used one is stopped. Conductor's default is 5."},
	{"max_jobs", spark.SharedContextMaxJobs,
		"Concurrent jobs in a context, from 1. Further ones are rejected. Conductor's default is 100."},
	{"rdd_wait_timeout_ms", spark.SharedRDDWaitTimeout,
		"How long others wait while a shared RDD is built, in milliseconds, from 1. Conductor's default is 60000."},
}

var sharedBatchAttribute = func() schema.SingleNestedAttribute {
	fields := map[string]schema.Attribute{}
	for _, field := range sharedBatchFields {
		fields[field.name] = schema.Int64Attribute{Optional: true, MarkdownDescription: "`" + field.key + "`. " + field.description}
	}
	return schema.SingleNestedAttribute{Optional: true, Attributes: fields,
		MarkdownDescription: "The settings for shared batch applications, passed on unconverted. An omitted attribute is not managed. " +
			"Spark 1.5.2 and 3.0.0 do not support them."}
}()

// addSettingsAttributes adds the attributes that both resources share to attributes, and returns it.
func addSettingsAttributes(attributes map[string]schema.Attribute) map[string]schema.Attribute {
	maps.Copy(attributes, valueAttributes)
	maps.Copy(attributes, rolloutAttributes)
	maps.Copy(attributes, computedAttributes)
	return attributes
}

var valueAttributes = map[string]schema.Attribute{
	"executor_memory": schema.StringAttribute{Optional: true,
		MarkdownDescription: "`spark.executor.memory`: a whole number with a unit, such as `6582m` or `8g`, from `450m`. Default: not managed."},
	"shared_batch": sharedBatchAttribute,
	"spark_conf": schema.MapAttribute{Optional: true, ElementType: types.StringType,
		MarkdownDescription: "Any setting by its own key: `spark.*` properties, variables such as `SPARK_EGO_SLOTS_MAX`, and `additionalEnv_<NAME>`. " +
			"Settings that are not named keep their values. `null` is the same as omitting the key, and `\"\"` means that it must be unset. " +
			"Dropping a key that is in `owned_keys` restores the value that it had before this resource first named it. Default: none."},
	secretsName: schema.MapAttribute{Optional: true, WriteOnly: true, Sensitive: true, ElementType: types.StringType,
		MarkdownDescription: "Settings whose values must reach no state, under any key except a port. Give ephemeral values to keep them out of saved plans too. " +
			"If the server returns them in clear, an edit in the console is detected as drift. Needs Terraform or OpenTofu 1.11."},
	secretsName + "_version": schema.StringAttribute{Optional: true,
		MarkdownDescription: "Required with `secret_spark_conf_wo`. Terraform cannot detect a change to a secret, so change this number or text to roll it out. " +
			"If the server masks secrets, every save must send them again, so take them from a source that returns the same value on each run."},
	"unchecked_keys": schema.ListAttribute{Optional: true, ElementType: types.StringType,
		MarkdownDescription: "Keys that validation skips. The rule against secrets in `spark_conf` still applies. Default: none."},
}

var rolloutAttributes = map[string]schema.Attribute{
	"desired_state": schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString(string(rollout.Started)),
		Validators: attrvalidator.RequireOneOf(rollout.Started, rollout.Stopped, rollout.Unchanged),
		MarkdownDescription: "The state to leave the group in: `\"started\"` (default), `\"stopped\"`, or `\"unchanged\"` (as found). " +
			"Generated configuration takes it from the group. To import a stopped group manually, write `\"stopped\"`, or the apply starts it."},
	"when_busy": schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString(string(rollout.Wait)),
		Validators: rolloutschema.WhenBusyValidators, MarkdownDescription: rolloutschema.WhenBusyDescription},
	"idle_timeout": schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString(rolloutschema.DefaultIdleTimeout),
		Validators: rolloutschema.IdleTimeoutValidators, MarkdownDescription: rolloutschema.IdleTimeoutDescription},
	"interruptible_applications": schema.ListAttribute{Optional: true, ElementType: types.StringType,
		Validators: rolloutschema.InterruptibleValidators, MarkdownDescription: rolloutschema.InterruptibleDescription},
	"maintenance_window": rolloutschema.MaintenanceWindowAttribute,
	"restart_triggers": schema.MapAttribute{Optional: true, ElementType: types.StringType,
		MarkdownDescription: "Any values. A change to them restarts the group if it is started. Default: none."},
	"allow_blind_save": schema.BoolAttribute{Optional: true, Computed: true, Default: booldefault.StaticBool(false),
		MarkdownDescription: "Accept a save that could lose a setting, because the server does not return the group's settings or masks a secret " +
			"that this resource does not supply. It also lets a refresh pass, with a warning, when the settings cannot be read; " +
			"on a resource that exists, apply once with `-refresh=false` to store it. Default `false`."},
	"timeouts": rolloutschema.TimeoutsAttribute,
}

var computedAttributes = map[string]schema.Attribute{
	"id": schema.StringAttribute{Computed: true, MarkdownDescription: idDescription},
	"endpoint": schema.StringAttribute{Computed: true,
		MarkdownDescription: "The address at which the group was last found. If another address does not list the group, the plan fails " +
			"instead of treating the group as deleted."},
	"state": schema.StringAttribute{Computed: true, MarkdownDescription: stateDescription},
	"effective_spark_conf": schema.MapAttribute{Computed: true, ElementType: types.StringType,
		MarkdownDescription: effectiveDescription + " An update changes only this resource's keys in it; the next refresh adds other changes."},
	"hidden_keys": schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: hiddenKeysDescription},
	"owned_keys": schema.ListAttribute{Computed: true, ElementType: types.StringType,
		MarkdownDescription: "The keys, including those of secrets, that this resource named in its last apply. A secret that has drifted leaves the list " +
			"until it is repaired. An import owns none."},
	"original_spark_conf": schema.MapAttribute{Computed: true, Sensitive: true, ElementType: types.StringType,
		MarkdownDescription: "The value that each owned key had before this resource first named it, and gets back when it is dropped. " +
			"`\"\"` means that the key was unset, so dropping it removes it, unless it is a port. An earlier secret is not stored, so that key keeps its value."},
	"rollout": schema.StringAttribute{Computed: true,
		MarkdownDescription: "The most disruptive action that the apply can take, for reviewers and policy tools: `restart`, `start`, `stop`, `deploy` or `none` (no write). " +
			"It follows from the configuration and the prior state alone, and is unknown while a value that decides it is unknown. " +
			"Every plan starts from `none`, so each restart shows in the diff."},
	"pending_rollout": schema.StringAttribute{Computed: true,
		MarkdownDescription: "What the next apply must still do: `restart` or `stop` after a deferral; `deploy`, `start` or `restart` (both) after a failed " +
			"rollback or removal; `create` after a failed creation. Otherwise null."},
}
