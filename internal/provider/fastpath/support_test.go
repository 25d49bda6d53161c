package fastpath_test

import (
	"context"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"

	"terraform-provider-spectrumconductor/internal/provider"
	"terraform-provider-spectrumconductor/internal/provider/fastpath"
)

func TestEnrolledResourcesUseOnlySupportedFeatures(t *testing.T) {
	enrolledCount := 0
	for _, create := range provider.New("test").Resources(t.Context()) {
		enrolled, isEnrolled := create().(fastpath.Resource)
		if !isEnrolled {
			continue
		}
		enrolledCount++
		if err := fastpath.CheckSupport(t.Context(), enrolled); err != nil {
			t.Errorf("%T: %v", enrolled, err)
		}
	}
	if enrolledCount == 0 {
		t.Error("no resource is enrolled")
	}
}

// schemaResource implements only Schema.
type schemaResource struct {
	fastpath.Resource
	schema schema.Schema
}

func (r schemaResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = r.schema
}

type configValidatorsResource struct{ schemaResource }

func (configValidatorsResource) ConfigValidators(context.Context) []resource.ConfigValidator {
	return nil
}

func newAttributeResource(attribute schema.Attribute) schemaResource {
	return schemaResource{schema: schema.Schema{Attributes: map[string]schema.Attribute{"outer": attribute}}}
}

func TestCheckSupportNamesEachUnsupportedFeature(t *testing.T) {
	modified := schema.StringAttribute{PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()}}
	for expected, r := range map[string]fastpath.Resource{
		"the resource has ConfigValidators":    configValidatorsResource{},
		"the schema has a deprecation message": schemaResource{schema: schema.Schema{DeprecationMessage: "old"}},
		"the schema has blocks":                schemaResource{schema: schema.Schema{Blocks: map[string]schema.Block{"b": schema.SingleNestedBlock{}}}},
		"outer has a deprecation message":      newAttributeResource(schema.BoolAttribute{DeprecationMessage: "old"}),
		"outer has plan modifiers":             newAttributeResource(modified),
		"outer has a default":                  newAttributeResource(schema.Int64Attribute{Default: int64default.StaticInt64(1)}),
		"outer has the type":                   newAttributeResource(schema.DynamicAttribute{}),
		"outer.inner has a default": newAttributeResource(schema.SingleNestedAttribute{
			Attributes: map[string]schema.Attribute{"inner": schema.BoolAttribute{Default: booldefault.StaticBool(true)}},
		}),
		"outer.inner has plan modifiers": newAttributeResource(schema.ListNestedAttribute{
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{"inner": modified}},
		}),
	} {
		t.Run(expected, func(t *testing.T) {
			err := fastpath.CheckSupport(t.Context(), r)
			if err == nil || !strings.Contains(err.Error(), expected) {
				t.Errorf("CheckSupport returned %v", err)
			}
		})
	}
}
