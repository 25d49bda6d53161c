package fastpath

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/defaults"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// isValidObject reports whether a configured object is certain to pass the schema's own validation.
// It returns false for every case that it cannot decide. It skips the validators of null attributes, and passes the
// others only their value, so an enrolled schema must not use validators that compare attributes.
func isValidObject(ctx context.Context, attributes map[string]schema.Attribute, object tftypes.Value) bool {
	var values map[string]tftypes.Value
	if object.As(&values) != nil {
		return false
	}
	for name, attribute := range attributes {
		value := values[name]
		if value.IsNull() && !attribute.IsRequired() {
			continue
		}
		isConfigurable := attribute.IsRequired() || attribute.IsOptional()
		if value.IsNull() || !isConfigurable || attribute.IsWriteOnly() || !passesValidators(ctx, attribute, value) {
			return false
		}
	}
	return true
}

func passesValidators(ctx context.Context, attribute schema.Attribute, raw tftypes.Value) bool {
	switch a := attribute.(type) {
	case schema.BoolAttribute:
		return a.Validators == nil
	case schema.Int64Attribute:
		// The conversion rejects a fraction, and a number beyond 64 bits.
		_, err := a.GetType().ValueFromTerraform(ctx, raw)
		return err == nil && a.Validators == nil
	case schema.MapAttribute:
		return a.Validators == nil
	case schema.SingleNestedAttribute:
		return a.Validators == nil && isValidObject(ctx, a.Attributes, raw)
	}
	value, err := attribute.GetType().ValueFromTerraform(ctx, raw)
	if err != nil {
		return false
	}
	switch a := attribute.(type) {
	case schema.StringAttribute:
		var resp validator.StringResponse
		for _, each := range a.Validators {
			each.ValidateString(ctx, validator.StringRequest{ConfigValue: value.(types.String)}, &resp)
		}
		return len(resp.Diagnostics) == 0
	case schema.ListAttribute:
		var resp validator.ListResponse
		for _, each := range a.Validators {
			each.ValidateList(ctx, validator.ListRequest{ConfigValue: value.(types.List)}, &resp)
		}
		return len(resp.Diagnostics) == 0
	}
	return false
}

func collectDefaults(ctx context.Context, attributes map[string]schema.Attribute) map[string]tftypes.Value {
	values := map[string]tftypes.Value{}
	for name, attribute := range attributes {
		if a, isString := attribute.(schema.StringAttribute); isString && a.Default != nil {
			var resp defaults.StringResponse
			a.Default.DefaultString(ctx, defaults.StringRequest{}, &resp)
			values[name] = tftypes.NewValue(tftypes.String, resp.PlanValue.ValueString())
		}
		if a, isBool := attribute.(schema.BoolAttribute); isBool && a.Default != nil {
			var resp defaults.BoolResponse
			a.Default.DefaultBool(ctx, defaults.BoolRequest{}, &resp)
			values[name] = tftypes.NewValue(tftypes.Bool, resp.PlanValue.ValueBool())
		}
	}
	return values
}

// containsDefaults reports whether state has the default of each attribute that config omits.
// For such an attribute Terraform proposes the prior value, even if that is not the default.
func containsDefaults(defaultValues map[string]tftypes.Value, config, state tftypes.Value) bool {
	var configured, stored map[string]tftypes.Value
	if config.As(&configured) != nil || state.As(&stored) != nil {
		return false
	}
	for name, defaultValue := range defaultValues {
		if configured[name].IsNull() && !defaultValue.Equal(stored[name]) {
			return false
		}
	}
	return true
}
