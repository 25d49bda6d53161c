package rolloutschema

import (
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/rollout"
)

// MaintenanceWindowAttribute is the schema of maintenance_window.
var MaintenanceWindowAttribute = schema.SingleNestedAttribute{
	Optional: true,
	MarkdownDescription: "The recurring period in which a stop may begin, by the clock of the machine that applies. " +
		"Outside it, a change that needs a stop is deferred: the apply writes nothing, warns and succeeds, and the next plan shows the change again. " +
		"A restart that begins inside the window runs to its end. Default: any time.",
	Attributes: map[string]schema.Attribute{
		"start_time": schema.StringAttribute{
			Required:            true,
			Validators:          requireParsable(rollout.ParseStartTime),
			MarkdownDescription: "The 24-hour time in `time_zone` at which the window opens, such as `22:00`.",
		},
		"duration": schema.StringAttribute{
			Required:   true,
			Validators: requireParsable(parseWindowDuration),
			MarkdownDescription: "How long the window stays open, such as `6h`, from `1m` to `168h`. It may cross midnight. " +
				"It is elapsed time, also on a night when the clocks change.",
		},
		"time_zone": schema.StringAttribute{
			Required:            true,
			Validators:          requireParsable(rollout.ParseTimeZone),
			MarkdownDescription: "An IANA time zone name, such as `Europe/Berlin` or `UTC`.",
		},
		"days": schema.ListAttribute{
			Optional:    true,
			ElementType: types.StringType,
			Validators: []validator.List{
				listvalidator.SizeAtLeast(1),
				listvalidator.NoNullValues(),
				listvalidator.ValueStringsAre(requireParsable(rollout.ParseWeekday)...),
			},
			MarkdownDescription: "The days on which the window opens, such as `[\"saturday\", \"sunday\"]`. Default: every day.",
		},
	},
}

// NullWindow is the value of an omitted maintenance_window.
var NullWindow = types.ObjectNull(MaintenanceWindowAttribute.GetType().(types.ObjectType).AttrTypes)

// WindowModel contains maintenance_window.
type WindowModel struct {
	MaintenanceWindow types.Object `tfsdk:"maintenance_window"`
}

func parseWindowDuration(text string) (time.Duration, error) {
	duration, err := ParseDurationText(text)
	if err != nil || duration < time.Minute || duration > rollout.MaxWindowDuration {
		return 0, errors.New(`the value must be a duration from "1m" to "168h", such as "6h"`)
	}
	return duration, nil
}

// BuildWindow returns nil if maintenance_window is omitted or, during a plan, not yet known.
// It assumes validated attributes; Terraform validates them again before the apply.
func (m WindowModel) BuildWindow() *rollout.Window {
	attributes := m.MaintenanceWindow.Attributes()
	startTime, startTimeErr := rollout.ParseStartTime(attrvalue.GetTrimmedString(attributes["start_time"]))
	duration, durationErr := parseWindowDuration(attrvalue.GetTrimmedString(attributes["duration"]))
	if startTimeErr != nil || durationErr != nil {
		return nil
	}
	location, err := rollout.ParseTimeZone(attrvalue.GetTrimmedString(attributes["time_zone"]))
	days, _ := attributes["days"].(types.List)
	if err != nil || days.IsUnknown() {
		return nil
	}
	window := &rollout.Window{StartTime: startTime, Duration: duration, Location: location}
	for _, element := range days.Elements() {
		day, err := rollout.ParseWeekday(attrvalue.GetTrimmedString(element))
		if err != nil {
			return nil
		}
		window.Days = append(window.Days, day)
	}
	return window
}
