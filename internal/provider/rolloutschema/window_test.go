package rolloutschema

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
)

func buildDayList(days ...string) types.List {
	return types.ListValueMust(types.StringType, attrvalue.ToStringValues(days))
}

func buildWindowModel(t *testing.T, overrides map[string]attr.Value) WindowModel {
	t.Helper()
	attributes := map[string]attr.Value{
		"start_time": types.StringValue(" 2:30"),
		"duration":   types.StringValue("6 Hours"),
		"time_zone":  types.StringValue("europe/berlin\n"),
		"days":       buildDayList("SAT", " Sunday", "tues"),
	}
	maps.Copy(attributes, overrides)
	return WindowModel{types.ObjectValueMust(NullWindow.AttributeTypes(t.Context()), attributes)}
}

func validateWindow(t *testing.T, model WindowModel) diag.Diagnostics {
	t.Helper()
	var stringResponse validator.StringResponse
	var listResponse validator.ListResponse
	for name, value := range model.MaintenanceWindow.Attributes() {
		switch attribute := MaintenanceWindowAttribute.Attributes[name].(type) {
		case schema.StringAttribute:
			for _, check := range attribute.Validators {
				check.ValidateString(t.Context(), validator.StringRequest{Path: path.Root(name), ConfigValue: value.(types.String)}, &stringResponse)
			}
		case schema.ListAttribute:
			for _, check := range attribute.Validators {
				check.ValidateList(t.Context(), validator.ListRequest{Path: path.Root(name), ConfigValue: value.(types.List)}, &listResponse)
			}
		}
	}
	return slices.Concat(stringResponse.Diagnostics, listResponse.Diagnostics)
}

func TestBuildWindowAcceptsCommonSpellings(t *testing.T) {
	model := buildWindowModel(t, nil)
	if diags := validateWindow(t, model); diags.HasError() {
		t.Fatal(diags)
	}
	window := model.BuildWindow()
	hasExpectedTimes := window.StartTime == 150*time.Minute && window.Duration == 6*time.Hour
	hasExpectedDays := slices.Equal(window.Days, []time.Weekday{time.Saturday, time.Sunday, time.Tuesday})
	if !hasExpectedTimes || !hasExpectedDays || !strings.EqualFold(window.Location.String(), "Europe/Berlin") {
		t.Errorf("got %+v", window)
	}
	if daily := buildWindowModel(t, map[string]attr.Value{"days": types.ListNull(types.StringType)}).BuildWindow(); daily.Days != nil {
		t.Errorf("without days, got %+v", daily)
	}
}

func TestBuildWindowIsNilIfOmittedOrUnknown(t *testing.T) {
	for name, model := range map[string]WindowModel{
		"omitted":      {NullWindow},
		"unknown":      {types.ObjectUnknown(NullWindow.AttributeTypes(t.Context()))},
		"unknown zone": buildWindowModel(t, map[string]attr.Value{"time_zone": types.StringUnknown()}),
		"unknown days": buildWindowModel(t, map[string]attr.Value{"days": types.ListUnknown(types.StringType)}),
	} {
		if window := model.BuildWindow(); window != nil {
			t.Errorf("%s: got %+v", name, window)
		}
	}
}

func TestInvalidWindowIsAnErrorOnItsAttribute(t *testing.T) {
	for name, values := range map[string][]attr.Value{
		"start_time": attrvalue.ToStringValues([]string{"", "22", "24:00", "22:60", "10pm", "22.00"}),
		"duration":   attrvalue.ToStringValues([]string{"", "6", "0s", "6s", "-1h", "169h", "1d"}),
		"time_zone":  attrvalue.ToStringValues([]string{"", "Local", "CEST", "+02:00"}),
		"days": {
			types.ListValueMust(types.StringType, []attr.Value{}), types.ListValueMust(types.StringType, []attr.Value{types.StringNull()}),
			buildDayList("mon-fri"), buildDayList("s"), buildDayList("mon", ""),
		},
	} {
		for _, value := range values {
			diags := validateWindow(t, buildWindowModel(t, map[string]attr.Value{name: value}))
			if len(diags) != 1 || !strings.HasPrefix(diags[0].(diag.DiagnosticWithPath).Path().String(), name) {
				t.Errorf("%s = %s: got %v, expected one error on the attribute", name, value, diags)
			}
		}
	}
}
