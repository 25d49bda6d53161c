// Package fastpath handles calls about unchanged resources, and plans in-place updates, without the plugin framework, which traverses every element
// of every map many times in each call. In a drift check nearly every resource is unchanged.
//
// The fast path calls the same resource methods as the framework. If a validation or refresh returns a diagnostic or changes
// anything, or a plan requires a replacement or changes private state, it discards the result and passes the whole call to the framework.
package fastpath

import (
	"context"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// Server is every call that Terraform can make to the provider.
type Server interface {
	tfprotov6.ProviderServer
	tfprotov6.ListResourceServer
	tfprotov6.ActionServer
}

// Provider is the provider that the framework serves.
type Provider interface {
	Resources(context.Context) []func() resource.Resource
	// BuildConfigureRequest returns what the framework would now pass to a resource's Configure method.
	BuildConfigureRequest() resource.ConfigureRequest
}

type server struct {
	Server
	provider      Provider
	resourceTypes map[string]*resourceType
	normalizers   map[string]func() resource.Resource
}

// NewServer wraps framework, which must serve provider. Only a Resource that passes CheckSupport uses the fast path.
func NewServer(ctx context.Context, framework Server, provider Provider) Server {
	s := &server{
		Server:        framework,
		provider:      provider,
		resourceTypes: map[string]*resourceType{},
		normalizers:   map[string]func() resource.Resource{},
	}
	for _, create := range provider.Resources(ctx) {
		if r, isEnrolled := create().(Resource); isEnrolled && CheckSupport(ctx, r) == nil {
			s.resourceTypes[getTypeName(ctx, r)] = describeResourceType(ctx, create)
		}
		if r, isNormalizer := create().(StateNormalizer); isNormalizer {
			s.normalizers[getTypeName(ctx, r)] = create
		}
	}
	return s
}

func getTypeName(ctx context.Context, r resource.Resource) string {
	var resp resource.MetadataResponse
	r.Metadata(ctx, resource.MetadataRequest{}, &resp)
	return resp.TypeName
}

// createResource returns a configured resource, and whether Configure returned no diagnostic.
func (s *server) createResource(ctx context.Context, t *resourceType) (Resource, bool) {
	r := t.newResource().(Resource)
	var resp resource.ConfigureResponse
	r.Configure(ctx, s.provider.BuildConfigureRequest(), &resp)
	return r, len(resp.Diagnostics) == 0
}

func (s *server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	if s.isValidConfig(ctx, req) {
		return &tfprotov6.ValidateResourceConfigResponse{}, nil
	}
	return s.Server.ValidateResourceConfig(ctx, req)
}

func (s *server) isValidConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) bool {
	t := s.resourceTypes[req.TypeName]
	if t == nil {
		return false
	}
	config, isDecoded := t.decodeObject(req.Config)
	if !isDecoded || !isValidObject(ctx, t.schema.Attributes, config) {
		return false
	}
	r, isConfigured := s.createResource(ctx, t)
	if !isConfigured {
		return false
	}
	var resp resource.ValidateConfigResponse
	r.ValidateConfig(ctx, resource.ValidateConfigRequest{Config: tfsdk.Config{Schema: t.schema, Raw: config}}, &resp)
	return len(resp.Diagnostics) == 0
}

func (s *server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	identity := s.readUnchangedResource(ctx, req)
	if identity == nil {
		return s.Server.ReadResource(ctx, req)
	}
	return &tfprotov6.ReadResourceResponse{NewState: req.CurrentState, Private: req.Private, NewIdentity: identity}, nil
}

// readUnchangedResource returns the identity of the resource, or nil if the framework must handle req.
func (s *server) readUnchangedResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) *tfprotov6.ResourceIdentityData {
	t := s.resourceTypes[req.TypeName]
	if t == nil {
		return nil
	}
	state, isDecoded := t.decodeObject(req.CurrentState)
	r, isConfigured := s.createResource(ctx, t)
	if !isDecoded || !isConfigured {
		return nil
	}
	resp := resource.ReadResponse{
		State:    tfsdk.State{Schema: t.schema},
		Identity: &tfsdk.ResourceIdentity{Schema: t.identitySchema},
	}
	readRequest := resource.ReadRequest{State: tfsdk.State{Schema: t.schema, Raw: state}}
	priorPrivate := resp.Private
	if !decodePrivateState(ctx, req.Private, &priorPrivate, &readRequest.Private, &resp.Private) {
		return nil
	}
	r.Read(ctx, readRequest, &resp)
	isChanged := resp.State.Raw.Type() != nil || !reflect.DeepEqual(priorPrivate, resp.Private)
	if isChanged || len(resp.Diagnostics) > 0 || resp.Deferred != nil {
		return nil
	}
	return encodeUnchangedIdentity(resp.Identity.Raw, req.CurrentIdentity)
}
