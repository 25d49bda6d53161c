package attrvalue_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
)

var testSchema = schema.Schema{Attributes: map[string]schema.Attribute{
	"name":   schema.StringAttribute{Optional: true},
	"values": schema.MapAttribute{Optional: true, ElementType: types.StringType},
}}

type embeddedModel struct {
	Values types.Map `tfsdk:"values"`
}

type testModel struct {
	embeddedModel
	Name types.String `tfsdk:"name"`
}

func buildPlan(t *testing.T, model *testModel) tfsdk.Plan {
	plan := tfsdk.Plan{Schema: testSchema, Raw: tftypes.NewValue(testSchema.Type().TerraformType(t.Context()), nil)}
	if diags := plan.Set(t.Context(), model); diags.HasError() {
		t.Fatal(diags)
	}
	return plan
}

func TestCodecEqualsTheFrameworksGetAndSet(t *testing.T) {
	var codec attrvalue.ModelCodec[testModel]
	for name, model := range map[string]*testModel{
		"null object":        nil,
		"null attributes":    {embeddedModel{types.MapNull(types.StringType)}, types.StringNull()},
		"unknown attributes": {embeddedModel{types.MapUnknown(types.StringType)}, types.StringUnknown()},
		"known attributes":   {embeddedModel{attrvalue.ToStringMap(map[string]string{"a": "1"})}, types.StringValue("x")},
	} {
		t.Run(name, func(t *testing.T) {
			plan := buildPlan(t, model)
			var expected *testModel
			diags := plan.Get(t.Context(), &expected)
			actual := codec.DecodeModel(t.Context(), plan.Schema, plan.Raw, &diags)
			if diags.HasError() || !reflect.DeepEqual(actual, expected) {
				t.Errorf("got %+v, expected %+v: %v", actual, expected, diags)
			}
			if model == nil {
				return
			}
			encoded := tfsdk.Plan{Schema: testSchema}
			if codec.SetPlan(t.Context(), &encoded, model, &diags); diags.HasError() || !encoded.Raw.Equal(plan.Raw) {
				t.Errorf("encoded %s, expected %s: %v", encoded.Raw, plan.Raw, diags)
			}
		})
	}
}

func TestDecodeModelRejectsAModelThatLacksAnAttribute(t *testing.T) {
	plan := buildPlan(t, &testModel{embeddedModel: embeddedModel{types.MapNull(types.StringType)}})
	var codec attrvalue.ModelCodec[embeddedModel]
	var diags diag.Diagnostics
	model := codec.DecodeModel(t.Context(), plan.Schema, plan.Raw, &diags)
	if model != nil || !diags.HasError() || !strings.Contains(diags[0].Detail(), "the attribute name") {
		t.Errorf("got %+v: %v", model, diags)
	}
}
