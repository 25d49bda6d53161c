package fastpath

import (
	"bytes"
	"context"
	"maps"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

func (s *server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	if response := s.planInPlace(ctx, req); response != nil {
		return response, nil
	}
	return s.Server.PlanResourceChange(ctx, req)
}

// planInPlace plans a no-op or an in-place update, and returns nil if the framework must handle req.
func (s *server) planInPlace(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) *tfprotov6.PlanResourceChangeResponse {
	t := s.resourceTypes[req.TypeName]
	if t == nil {
		return nil
	}
	planRequest, isUnchanged, isDecoded := t.decodePlanRequest(req)
	if !isDecoded {
		return nil
	}
	r, isConfigured := s.createResource(ctx, t)
	resp := resource.ModifyPlanResponse{Plan: tfsdk.Plan{Schema: t.schema}}
	if !isUnchanged {
		resp.Plan = planRequest.Plan
	}
	priorPrivate := resp.Private
	if !isConfigured || !decodePrivateState(ctx, req.PriorPrivate, &priorPrivate, &planRequest.Private, &resp.Private) {
		return nil
	}
	r.ModifyPlan(ctx, planRequest, &resp)
	diagnostics, isConverted := convertDiagnostics(resp.Diagnostics)
	if !isConverted || len(resp.RequiresReplace) > 0 || resp.Deferred != nil || !reflect.DeepEqual(priorPrivate, resp.Private) {
		return nil
	}

	response := &tfprotov6.PlanResourceChangeResponse{
		PlannedState:    req.PriorState,
		PlannedPrivate:  req.PriorPrivate,
		PlannedIdentity: req.PriorIdentity,
		Diagnostics:     diagnostics,
	}
	if resp.Plan.Raw.Type() != nil {
		planned, err := tfprotov6.NewDynamicValue(t.objectType, resp.Plan.Raw)
		if err != nil {
			return nil
		}
		response.PlannedState = &planned
	}
	return response
}

// decodePlanRequest prepares the plan as the framework does: it applies the defaults, clears the write-only attributes and,
// unless the result equals the prior state, marks the computed attributes that the configuration omits as unknown.
func (t *resourceType) decodePlanRequest(req *tfprotov6.PlanResourceChangeRequest) (planRequest resource.ModifyPlanRequest, isUnchanged, isDecoded bool) {
	state, hasState := t.decodeObject(req.PriorState)
	if !hasState {
		return planRequest, false, false
	}
	config, hasConfig := t.decodeObject(req.Config)
	isProposedUnchanged := hasEqualEncoding(req.PriorState, req.ProposedNewState)
	plan, hasPlan := state, true
	if !isProposedUnchanged {
		plan, hasPlan = t.decodeObject(req.ProposedNewState)
	}
	var configured, planned map[string]tftypes.Value
	if !hasConfig || !hasPlan || config.As(&configured) != nil || plan.As(&planned) != nil {
		return planRequest, false, false
	}

	isUnchanged = isProposedUnchanged && containsDefaults(t.defaults, config, state)
	if !isUnchanged {
		planned = maps.Clone(planned)
		t.applyDefaults(planned, configured)
		isUnchanged = tftypes.NewValue(t.objectType, planned).Equal(state)
		if !isUnchanged {
			t.markComputedUnknown(planned, configured)
		}
		plan = tftypes.NewValue(t.objectType, planned)
	}
	return resource.ModifyPlanRequest{
		Config: tfsdk.Config{Schema: t.schema, Raw: config},
		State:  tfsdk.State{Schema: t.schema, Raw: state},
		Plan:   tfsdk.Plan{Schema: t.schema, Raw: plan},
	}, isUnchanged, true
}

func (t *resourceType) applyDefaults(planned, configured map[string]tftypes.Value) {
	for name, attribute := range t.schema.Attributes {
		defaultValue, hasDefault := t.defaults[name]
		if attribute.IsWriteOnly() {
			planned[name] = tftypes.NewValue(planned[name].Type(), nil)
		} else if hasDefault && configured[name].IsNull() {
			planned[name] = defaultValue
		}
	}
}

func (t *resourceType) markComputedUnknown(planned, configured map[string]tftypes.Value) {
	for name, attribute := range t.schema.Attributes {
		_, hasDefault := t.defaults[name]
		if attribute.IsComputed() && !hasDefault && configured[name].IsNull() {
			planned[name] = tftypes.NewValue(planned[name].Type(), tftypes.UnknownValue)
		}
	}
}

func hasEqualEncoding(a, b *tfprotov6.DynamicValue) bool {
	return a != nil && b != nil && a.MsgPack != nil && bytes.Equal(a.MsgPack, b.MsgPack)
}

// convertDiagnostics returns false if a path contains a set element, which only the framework can encode.
func convertDiagnostics(diags diag.Diagnostics) (converted []*tfprotov6.Diagnostic, ok bool) {
	for _, d := range diags {
		diagnostic := &tfprotov6.Diagnostic{Severity: tfprotov6.DiagnosticSeverityWarning, Summary: d.Summary(), Detail: d.Detail()}
		if d.Severity() == diag.SeverityError {
			diagnostic.Severity = tfprotov6.DiagnosticSeverityError
		}
		if withPath, hasPath := d.(diag.DiagnosticWithPath); hasPath {
			diagnostic.Attribute = convertPath(withPath.Path())
			if diagnostic.Attribute == nil {
				return nil, false
			}
		}
		converted = append(converted, diagnostic)
	}
	return converted, true
}

func convertPath(attributePath path.Path) *tftypes.AttributePath {
	converted := tftypes.NewAttributePath()
	for _, step := range attributePath.Steps() {
		switch step := step.(type) {
		case path.PathStepAttributeName:
			converted = converted.WithAttributeName(string(step))
		case path.PathStepElementKeyString:
			converted = converted.WithElementKeyString(string(step))
		case path.PathStepElementKeyInt:
			converted = converted.WithElementKeyInt(int(step))
		default:
			return nil
		}
	}
	return converted
}
