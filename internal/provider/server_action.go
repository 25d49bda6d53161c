package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// InvokeAction marks the action as running until its last event has been sent.
func (s *frameworkServer) InvokeAction(ctx context.Context, req *tfprotov6.InvokeActionRequest) (*tfprotov6.InvokeActionServerStream, error) {
	s.actionLock.RLock()
	stream, err := s.Server.InvokeAction(ctx, req)
	if err != nil {
		s.actionLock.RUnlock()
		return nil, err
	}
	return &tfprotov6.InvokeActionServerStream{Events: func(send func(tfprotov6.InvokeActionEvent) bool) {
		defer s.actionLock.RUnlock()
		stream.Events(send)
	}}, nil
}

// StopProvider cancels all work after Ctrl-C, and then waits for the actions. Once it returns, the plugin library
// drops their errors, and Terraform reports them as complete.
func (s *frameworkServer) StopProvider(ctx context.Context, req *tfprotov6.StopProviderRequest) (*tfprotov6.StopProviderResponse, error) {
	resp, err := s.Server.StopProvider(ctx, req)
	s.actionLock.Lock()
	defer s.actionLock.Unlock()
	return resp, err
}
