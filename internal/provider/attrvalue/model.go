package attrvalue

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Schema is the schema of a configuration, a plan or a state.
type Schema interface {
	Type() attr.Type
}

// modelField is the struct field that contains one attribute.
type modelField struct {
	index         []int
	attributeName string
	attributeType attr.Type
}

// ModelCodec replaces the framework's Get and Set in the calls that every plan makes for every resource. Those compile a
// regular expression for each field in each call. Every tagged field of M must have the attr.Value type of its attribute,
// and every call must pass the same schema.
type ModelCodec[M any] struct {
	once       sync.Once
	objectType tftypes.Type
	fields     []modelField
	err        error
}

// convertFields calls convert with each field of model, and reports whether every call succeeded.
func (c *ModelCodec[M]) convertFields(ctx context.Context, schema Schema, model *M, diags *diag.Diagnostics, convert func(modelField, reflect.Value) error) bool {
	c.once.Do(func() {
		c.objectType = schema.Type().TerraformType(ctx)
		c.fields, c.err = listModelFields(ctx, reflect.TypeFor[M](), schema)
	})
	err := c.err
	for _, field := range c.fields {
		err = errors.Join(err, convert(field, reflect.ValueOf(model).Elem().FieldByIndex(field.index)))
	}
	if err != nil {
		diags.AddError("Cannot convert the resource's attributes", err.Error())
	}
	return err == nil
}

// DecodeModel returns nil if raw is null or unknown, and after adding an error to diags.
func (c *ModelCodec[M]) DecodeModel(ctx context.Context, schema Schema, raw tftypes.Value, diags *diag.Diagnostics) *M {
	var attributes map[string]tftypes.Value
	if raw.IsNull() || raw.As(&attributes) != nil {
		return nil
	}
	model := new(M)
	isDecoded := c.convertFields(ctx, schema, model, diags, func(field modelField, target reflect.Value) error {
		value, err := field.attributeType.ValueFromTerraform(ctx, attributes[field.attributeName])
		if err == nil {
			target.Set(reflect.ValueOf(value))
		}
		return err
	})
	if !isDecoded {
		return nil
	}
	return model
}

// SetPlan stores model in plan. No field of model may be a zero value, which lacks its element types.
func (c *ModelCodec[M]) SetPlan(ctx context.Context, plan *tfsdk.Plan, model *M, diags *diag.Diagnostics) {
	attributes := map[string]tftypes.Value{}
	isEncoded := c.convertFields(ctx, plan.Schema, model, diags, func(field modelField, source reflect.Value) (err error) {
		attributes[field.attributeName], err = source.Interface().(attr.Value).ToTerraformValue(ctx)
		return err
	})
	if isEncoded {
		plan.Raw = tftypes.NewValue(c.objectType, attributes)
	}
}

func listModelFields(ctx context.Context, modelType reflect.Type, schema Schema) ([]modelField, error) {
	structFields := reflect.VisibleFields(modelType)
	var fields []modelField
	for name, attributeType := range schema.Type().(attr.TypeWithAttributeTypes).AttributeTypes() {
		valueType := reflect.TypeOf(attributeType.ValueType(ctx))
		index := slices.IndexFunc(structFields, func(field reflect.StructField) bool { return field.Tag.Get("tfsdk") == name })
		if index < 0 || structFields[index].Type != valueType {
			return nil, fmt.Errorf("%s has no field of type %s for the attribute %s", modelType, valueType, name)
		}
		fields = append(fields, modelField{structFields[index].Index, name, attributeType})
	}
	return fields, nil
}
