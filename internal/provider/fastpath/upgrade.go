package fastpath

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// StateNormalizer is a resource that edits its stored state each time Terraform loads it, whether or not it is enrolled.
// Terraform measures drift from the edited state, so such an edit is never reported as drift.
type StateNormalizer interface {
	resource.ResourceWithConfigure
	// NormalizeState edits the top-level attributes in place. The provider may be unconfigured.
	NormalizeState(attributes map[string]jsontext.Value)
}

// UpgradeResourceState normalizes the state. An enrolled resource's state of the current version skips the framework.
func (s *server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	if req.RawState == nil || len(req.RawState.JSON) == 0 {
		return s.Server.UpgradeResourceState(ctx, req)
	}
	if create := s.normalizers[req.TypeName]; create != nil {
		normalized, err := s.normalizeState(ctx, create().(StateNormalizer), req.RawState.JSON)
		if err != nil {
			return nil, fmt.Errorf("the stored state of %s is not a JSON object: %w", req.TypeName, err)
		}
		req = &tfprotov6.UpgradeResourceStateRequest{TypeName: req.TypeName, Version: req.Version, RawState: &tfprotov6.RawState{JSON: normalized}}
	}
	t := s.resourceTypes[req.TypeName]
	if t == nil || req.Version != t.schema.Version {
		return s.Server.UpgradeResourceState(ctx, req)
	}
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: &tfprotov6.DynamicValue{JSON: req.RawState.JSON}}, nil
}

func (s *server) normalizeState(ctx context.Context, r StateNormalizer, state []byte) ([]byte, error) {
	var attributes map[string]jsontext.Value
	if err := json.Unmarshal(state, &attributes); err != nil {
		return nil, err
	}
	r.Configure(ctx, s.provider.BuildConfigureRequest(), &resource.ConfigureResponse{})
	r.NormalizeState(attributes)
	return json.Marshal(attributes)
}
