package provider

import (
	"context"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// callScopedContext has the values of a call only until the call returns. The framework retains every call's context
// until the process exits, and the loggers and buffers in those values would be most of the memory of a large plan.
type callScopedContext struct {
	context.Context
	values atomic.Pointer[context.Context]
}

func (c *callScopedContext) Value(key any) any {
	if values := c.values.Load(); values != nil {
		return (*values).Value(key)
	}
	return nil
}

func callWithScopedContext[Request, Response any](ctx context.Context, call func(context.Context, Request) (Response, error), req Request) (Response, error) {
	valueless, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	scoped := &callScopedContext{Context: valueless}
	scoped.values.Store(&ctx)
	defer scoped.values.Store(nil)
	return call(scoped, req)
}

// Terraform makes the following calls once for each resource or data source.

func (s *frameworkServer) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	return callWithScopedContext(ctx, s.Server.ApplyResourceChange, req)
}

func (s *frameworkServer) ImportResourceState(ctx context.Context, req *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	return callWithScopedContext(ctx, s.Server.ImportResourceState, req)
}

func (s *frameworkServer) UpgradeResourceIdentity(ctx context.Context, req *tfprotov6.UpgradeResourceIdentityRequest) (*tfprotov6.UpgradeResourceIdentityResponse, error) {
	return callWithScopedContext(ctx, s.Server.UpgradeResourceIdentity, req)
}

func (s *frameworkServer) ValidateDataResourceConfig(ctx context.Context, req *tfprotov6.ValidateDataResourceConfigRequest) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	return callWithScopedContext(ctx, s.Server.ValidateDataResourceConfig, req)
}

func (s *frameworkServer) ReadDataSource(ctx context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	return callWithScopedContext(ctx, s.Server.ReadDataSource, req)
}

func (s *frameworkServer) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	return callWithScopedContext(ctx, s.Server.ValidateResourceConfig, req)
}

func (s *frameworkServer) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	return callWithScopedContext(ctx, s.Server.ReadResource, req)
}

func (s *frameworkServer) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	return callWithScopedContext(ctx, s.Server.PlanResourceChange, req)
}
