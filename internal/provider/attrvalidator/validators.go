// Package attrvalidator contains attribute validators that never quote their input.
package attrvalidator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/rollout"
)

// StringFunc validates a known string. The library's validators quote their input, which may be sensitive.
type StringFunc func(types.String) error

// Description implements validator.Describer.
func (StringFunc) Description(context.Context) string { return "" }

// MarkdownDescription implements validator.Describer.
func (StringFunc) MarkdownDescription(context.Context) string { return "" }

// ValidateString implements validator.String.
func (check StringFunc) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if req.ConfigValue.IsNull() || req.ConfigValue.IsUnknown() {
		return
	}
	if err := check(req.ConfigValue); err != nil {
		attribute, _, _ := strings.Cut(req.Path.String(), "[")
		resp.Diagnostics.AddAttributeError(req.Path, "Invalid "+attribute, diagnostics.FormatError(err))
	}
}

// CheckString returns the validators of an attribute that must pass check.
func CheckString(check StringFunc) []validator.String { return []validator.String{check} }

// RequireOneOf accepts any of choices, in any letter case.
func RequireOneOf[T ~string](choices ...T) []validator.String {
	return CheckString(func(value types.String) error {
		if slices.Contains(choices, T(attrvalue.NormalizeEnum(value))) {
			return nil
		}
		quoted := make([]string, len(choices))
		for i, choice := range choices {
			quoted[i] = strconv.Quote(string(choice))
		}
		last := len(quoted) - 1
		return fmt.Errorf("the value must be %s or %s", strings.Join(quoted[:last], ", "), quoted[last])
	})
}

// NotBlank rejects a string that is empty or contains only whitespace.
var NotBlank = CheckString(func(value types.String) error {
	if attrvalue.GetTrimmedString(value) == "" {
		return errors.New("the value must not be empty")
	}
	return nil
})

// ValidateGlob rejects a malformed glob pattern.
func ValidateGlob(value types.String) error {
	_, err := rollout.ParseGlob(value.ValueString())
	return err
}
