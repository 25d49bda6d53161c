package fastpath

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
)

// CheckSupport returns an error that names each feature of r that only the framework implements.
func CheckSupport(ctx context.Context, r Resource) error {
	resourceSchema := getSchema(ctx, r)
	_, hasConfigValidators := r.(resource.ResourceWithConfigValidators)
	return errors.Join(
		rejectFeature(hasConfigValidators, "the resource", "ConfigValidators"),
		rejectFeature(len(resourceSchema.Blocks) > 0, "the schema", "blocks"),
		rejectFeature(resourceSchema.DeprecationMessage != "", "the schema", "a deprecation message"),
		checkAttributeSupport(resourceSchema.Attributes, ""),
	)
}

func rejectFeature(isUsed bool, subject, feature string) error {
	if !isUsed {
		return nil
	}
	return fmt.Errorf("%s has %s, which the fast path does not support", subject, feature)
}

func checkAttributeSupport(attributes map[string]schema.Attribute, pathPrefix string) error {
	var errs []error
	for name, attribute := range attributes {
		path := pathPrefix + name
		features, isKnownType := describeAttribute(attribute)
		isDefaultSupported := pathPrefix == "" && features.canHaveDefault
		errs = append(errs,
			rejectFeature(!isKnownType, path, fmt.Sprintf("the type %T", attribute)),
			rejectFeature(attribute.GetDeprecationMessage() != "", path, "a deprecation message"),
			rejectFeature(features.planModifierCount > 0, path, "plan modifiers"),
			rejectFeature(features.hasDefault && !isDefaultSupported, path, "a default"),
			rejectFeature(pathPrefix != "" && (attribute.IsComputed() || attribute.IsWriteOnly()), path, "a nested computed or write-only value"),
			rejectFeature(features.hasCustomType, path, "a custom type"),
			checkAttributeSupport(features.nestedAttributes, path+"."),
		)
	}
	return errors.Join(errs...)
}

type attributeFeatures struct {
	planModifierCount          int
	hasDefault, canHaveDefault bool
	hasCustomType              bool
	nestedAttributes           map[string]schema.Attribute
}

func describeAttribute(attribute schema.Attribute) (features attributeFeatures, isKnownType bool) {
	switch a := attribute.(type) {
	case schema.StringAttribute:
		return attributeFeatures{len(a.PlanModifiers), a.Default != nil, true, a.CustomType != nil, nil}, true
	case schema.BoolAttribute:
		return attributeFeatures{len(a.PlanModifiers), a.Default != nil, true, a.CustomType != nil, nil}, true
	case schema.Int64Attribute:
		return attributeFeatures{len(a.PlanModifiers), a.Default != nil, false, a.CustomType != nil, nil}, true
	case schema.ListAttribute:
		return attributeFeatures{len(a.PlanModifiers), a.Default != nil, false, a.CustomType != nil, nil}, true
	case schema.SetAttribute:
		return attributeFeatures{len(a.PlanModifiers), a.Default != nil, false, a.CustomType != nil, nil}, true
	case schema.MapAttribute:
		return attributeFeatures{len(a.PlanModifiers), a.Default != nil, false, a.CustomType != nil, nil}, true
	case schema.ObjectAttribute:
		return attributeFeatures{len(a.PlanModifiers), a.Default != nil, false, a.CustomType != nil, nil}, true
	case schema.SingleNestedAttribute:
		// The timeouts library uses a custom object type, which has no validation or equality of its own.
		_, isTimeouts := a.CustomType.(timeouts.Type)
		hasCustomType := a.CustomType != nil && !isTimeouts
		return attributeFeatures{len(a.PlanModifiers), a.Default != nil, false, hasCustomType, a.Attributes}, true
	case schema.ListNestedAttribute:
		planModifierCount := len(a.PlanModifiers) + len(a.NestedObject.PlanModifiers)
		hasCustomType := a.CustomType != nil || a.NestedObject.CustomType != nil
		return attributeFeatures{planModifierCount, a.Default != nil, false, hasCustomType, a.NestedObject.Attributes}, true
	}
	return attributeFeatures{}, false
}
