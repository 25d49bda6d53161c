package fastpath

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Resource is a resource that opts in to the fast path. When nothing differs, its Read must set only the identity,
// and its ModifyPlan must set nothing. On the fast path neither gets the prior identity.
type Resource interface {
	resource.ResourceWithConfigure
	resource.ResourceWithValidateConfig
	resource.ResourceWithModifyPlan
	resource.ResourceWithIdentity
	// EnableFastPath is a marker, and is never called.
	EnableFastPath()
}

// resourceType caches what the fast path needs to know about an enrolled Resource.
type resourceType struct {
	newResource    func() resource.Resource
	schema         schema.Schema
	identitySchema identityschema.Schema
	objectType     tftypes.Type
	defaults       map[string]tftypes.Value
}

func describeResourceType(ctx context.Context, create func() resource.Resource) *resourceType {
	r := create().(Resource)
	var identity resource.IdentitySchemaResponse
	r.IdentitySchema(ctx, resource.IdentitySchemaRequest{}, &identity)
	resourceSchema := getSchema(ctx, r)
	return &resourceType{
		newResource:    create,
		schema:         resourceSchema,
		identitySchema: identity.IdentitySchema,
		objectType:     resourceSchema.Type().TerraformType(ctx),
		defaults:       collectDefaults(ctx, resourceSchema.Attributes),
	}
}

func getSchema(ctx context.Context, r resource.Resource) schema.Schema {
	var resp resource.SchemaResponse
	r.Schema(ctx, resource.SchemaRequest{}, &resp)
	return resp.Schema
}

// decodeObject returns the decoded value, and whether it is a known object that is not null.
func (t *resourceType) decodeObject(encoded *tfprotov6.DynamicValue) (tftypes.Value, bool) {
	if encoded == nil {
		return tftypes.Value{}, false
	}
	value, err := encoded.Unmarshal(t.objectType)
	return value, err == nil && value.IsKnown() && !value.IsNull()
}

// encodeUnchangedIdentity returns nil if identity is unset or differs from prior, which the framework reports as errors.
func encodeUnchangedIdentity(identity tftypes.Value, prior *tfprotov6.ResourceIdentityData) *tfprotov6.ResourceIdentityData {
	if identity.Type() == nil || identity.IsFullyNull() {
		return nil
	}
	if prior != nil && prior.IdentityData != nil {
		priorIdentity, err := prior.IdentityData.Unmarshal(identity.Type())
		if err != nil || !priorIdentity.Equal(identity) {
			return nil
		}
	}
	encoded, err := tfprotov6.NewDynamicValue(identity.Type(), identity)
	if err != nil {
		return nil
	}
	return &tfprotov6.ResourceIdentityData{IdentityData: &encoded}
}
