// Package rolloutschema contains the attributes that control a rollout, for every resource that restarts a target.
package rolloutschema

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/provider/attrvalidator"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/rollout"
)

// DefaultIdleTimeout is the default of idle_timeout.
const DefaultIdleTimeout = "10m"

// The descriptions of the attributes in BusyModel.
const (
	WhenBusyDescription = "What to do about running or queued applications before a stop. `\"wait\"` (default) waits for at most " +
		"`idle_timeout`, and then fails without changing anything. `\"fail\"` fails immediately. " +
		"`\"defer\"` skips the change with a warning, and the next plan shows it again. `\"interrupt\"` terminates the applications."
	IdleTimeoutDescription   = "How long `when_busy = \"wait\"` waits, as a duration such as `90s` or `1h30m`. Default `" + DefaultIdleTimeout + "`."
	InterruptibleDescription = "Globs (`*`, `?`, `[abc]`) for the whole names of applications that a stop may terminate without waiting. " +
		"A shared context never finishes by itself, so name it here. Default: none."
)

// The validators of the attributes in BusyModel.
var (
	WhenBusyValidators      = attrvalidator.RequireOneOf(rollout.Wait, rollout.Fail, rollout.Defer, rollout.Interrupt)
	IdleTimeoutValidators   = requireParsable(func(text string) (time.Duration, error) { return ParseDuration(types.StringValue(text)) })
	InterruptibleValidators = []validator.List{listvalidator.ValueStringsAre(attrvalidator.StringFunc(attrvalidator.ValidateGlob))}
)

// requireParsable accepts the strings for which parse returns no error.
func requireParsable[T any](parse func(string) (T, error)) []validator.String {
	return attrvalidator.CheckString(func(value types.String) error {
		_, err := parse(value.ValueString())
		return err
	})
}

// BusyModel contains the attributes that determine how a stop treats applications.
type BusyModel struct {
	WhenBusy      types.String `tfsdk:"when_busy"`
	IdleTimeout   types.String `tfsdk:"idle_timeout"`
	Interruptible types.List   `tfsdk:"interruptible_applications"`
}

var (
	// Spark's unit "min" is accepted, because these attributes are written next to Spark's timeouts.
	minutesPattern = regexp.MustCompile(`min(ute)?s?`)
	hoursPattern   = regexp.MustCompile(`hours?`)
	// A space between two digits is not matched, so it remains an error.
	spacedUnitPattern = regexp.MustCompile(` *([a-z]+) *`)
)

// ParseDurationText parses a non-negative Go duration. It ignores letter case and spaces around units.
func ParseDurationText(text string) (time.Duration, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	duration, err := time.ParseDuration(text)
	if err != nil {
		text = hoursPattern.ReplaceAllString(minutesPattern.ReplaceAllString(text, "m"), "h")
		duration, err = time.ParseDuration(spacedUnitPattern.ReplaceAllString(text, "$1"))
	}
	if err != nil || duration < 0 {
		return 0, errors.New(`the value must be a duration with its unit, such as "90s", "10m" or "1h30m"`)
	}
	return duration, nil
}

// ParseDuration is ParseDurationText for idle_timeout, whose default replaces an empty value.
func ParseDuration(value types.String) (time.Duration, error) {
	return ParseDurationText(cmp.Or(attrvalue.GetTrimmedString(value), DefaultIdleTimeout))
}

// BuildBusyPolicy assumes validated attributes. An invalid idle_timeout becomes 0 and an invalid glob is ignored,
// so neither permits an additional stop.
func (m BusyModel) BuildBusyPolicy() rollout.BusyPolicy {
	policy := rollout.BusyPolicy{WhenBusy: cmp.Or(rollout.WhenBusy(attrvalue.NormalizeEnum(m.WhenBusy)), rollout.Wait)}
	policy.IdleTimeout, _ = ParseDuration(m.IdleTimeout)
	for _, pattern := range attrvalue.ListKnownStrings(m.Interruptible.Elements()) {
		if glob, err := rollout.ParseGlob(pattern); err == nil {
			policy.Interruptible = append(policy.Interruptible, glob)
		}
	}
	return policy
}
