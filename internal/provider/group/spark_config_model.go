package group

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalidator"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/settings"
)

// The values of on_destroy.
const (
	keepOnDestroy    = "keep"
	restoreOnDestroy = "restore"
	unsetOnDestroy   = "unset"
)

var instanceGroupPath = path.Root("instance_group")

type sparkConfigModel struct {
	InstanceGroup types.String `tfsdk:"instance_group"`
	OnDestroy     types.String `tfsdk:"on_destroy"`
	settingsModel
}

var sparkConfigCodec attrvalue.ModelCodec[sparkConfigModel]

func buildSparkConfigSchema() schema.Schema {
	return schema.Schema{
		MarkdownDescription: "Manages settings of an existing instance group. It owns only the keys that it names, and never deletes the group. " +
			"A change to a started group restarts it, which loses its cached RDDs; the plan warns of that.",
		Attributes: addSettingsAttributes(map[string]schema.Attribute{
			"instance_group": schema.StringAttribute{
				Required:   true,
				Validators: attrvalidator.NotBlank,
				MarkdownDescription: "The group's name or UUID; switching between the two changes nothing. For a group that Terraform manages, give its `id`. " +
					"Naming another group moves the resource, and `on_destroy` decides what happens to the old group.",
			},
			"on_destroy": schema.StringAttribute{
				Optional:   true,
				Computed:   true,
				Default:    stringdefault.StaticString(keepOnDestroy),
				Validators: attrvalidator.RequireOneOf(keepOnDestroy, restoreOnDestroy, unsetOnDestroy),
				MarkdownDescription: "What happens to the owned keys when the resource is destroyed or moves to another group. " +
					"`\"keep\"` (default) leaves them, `\"restore\"` gives them their values from `original_spark_conf`, and `\"unset\"` removes all except ports. " +
					"The last two restart a started group. Apply a change to this attribute before the destroy. A taint or `-replace` keeps the keys that the resource still names.",
			},
		}),
	}
}

func importSparkConfig(ctx context.Context, p *providerState, group *conductor.Group, state *tfsdk.State) (diags diag.Diagnostics) {
	model := sparkConfigModel{
		InstanceGroup: types.StringValue(group.Name),
		OnDestroy:     types.StringValue(keepOnDestroy),
		settingsModel: p.importSettings(group, &diags),
	}
	return append(diags, state.Set(ctx, model)...)
}

// buildReleaseRecord returns the record whose keys on_destroy changes, and false if it changes none.
func (m *sparkConfigModel) buildReleaseRecord() (settings.Record, bool) {
	record := m.getBaseline().Record
	managedKeys := record.ListManagedKeys()
	switch attrvalue.NormalizeEnum(m.OnDestroy) {
	case restoreOnDestroy:
		return record, len(managedKeys) > 0
	case unsetOnDestroy:
		record.OriginalValues = settings.Map{}
		for _, key := range managedKeys {
			record.OriginalValues[key] = ""
		}
		return record, len(managedKeys) > 0
	default:
		return record, false
	}
}
