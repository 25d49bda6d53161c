package fastpath_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"

	"terraform-provider-spectrumconductor/internal/provider"
	"terraform-provider-spectrumconductor/internal/provider/acctest"
	"terraform-provider-spectrumconductor/internal/provider/fastpath"
	"terraform-provider-spectrumconductor/internal/simulator"
)

// countingServer counts the validations, refreshes and plans that reach the framework.
type countingServer struct {
	fastpath.Server
	callCount int
}

func (s *countingServer) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	s.callCount++
	return s.Server.ValidateResourceConfig(ctx, req)
}

func (s *countingServer) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	s.callCount++
	return s.Server.ReadResource(ctx, req)
}

func (s *countingServer) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	s.callCount++
	return s.Server.PlanResourceChange(ctx, req)
}

// session sends one resource's calls to a configured provider, in the order in which Terraform sends them.
type session struct {
	t         *testing.T
	server    fastpath.Server
	framework *countingServer
	// upgradeServer normalizes the stored state, which the framework alone cannot do.
	upgradeServer fastpath.Server
	typeName      string
	schema        *tfprotov6.Schema
}

// storedResource is what Terraform keeps of a resource between runs.
type storedResource struct {
	stateJSON []byte
	private   []byte
	identity  *tfprotov6.ResourceIdentityData
}

func mustSucceed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openSession(t *testing.T, endpoint, typeName string, usesFastPath bool) session {
	p := provider.New("test")
	s := session{t: t, typeName: typeName}
	s.framework = &countingServer{Server: providerserver.NewProtocol6(p)().(fastpath.Server)}
	s.server = fastpath.NewServer(t.Context(), s.framework, p)
	s.upgradeServer = s.server
	if !usesFastPath {
		s.server = s.framework
	}
	schemas := mustSucceed(s.server.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{}))
	s.schema = schemas.ResourceSchemas[typeName]
	members := fmt.Sprintf(`"endpoint": %q, "username": %q, "password": %q`, endpoint, simulator.Username, simulator.Password)
	config := encodeValue(decodeMembers(schemas.Provider, members))
	s.assertNoError(mustSucceed(s.server.ConfigureProvider(t.Context(), &tfprotov6.ConfigureProviderRequest{Config: config})).Diagnostics)
	return s
}

func (s session) assertNoError(diagnostics []*tfprotov6.Diagnostic) {
	if messages := acctest.FormatDiagnostics(diagnostics, tfprotov6.DiagnosticSeverityError); len(messages) > 0 {
		s.t.Fatal(messages)
	}
}

func decodeMembers(schema *tfprotov6.Schema, members string) tftypes.Value {
	return mustSucceed(tfprotov6.DynamicValue{JSON: []byte("{" + members + "}")}.Unmarshal(schema.ValueType()))
}

func encodeValue(value tftypes.Value) *tfprotov6.DynamicValue {
	return new(mustSucceed(tfprotov6.NewDynamicValue(value.Type(), value)))
}

// getCtyType returns the type of the resource as Terraform itself represents it.
func (s session) getCtyType() cty.Type {
	return mustSucceed(ctyjson.UnmarshalType(mustSucceed(json.Marshal(s.schema.ValueType()))))
}

// normalizeState decodes state and encodes it again as Terraform does, with map keys in sorted order.
func (s session) normalizeState(state *tfprotov6.DynamicValue) *tfprotov6.DynamicValue {
	if state == nil {
		return nil
	}
	encoded := encodeValue(mustSucceed(state.Unmarshal(s.schema.ValueType())))
	value := mustSucceed(msgpack.Unmarshal(encoded.MsgPack, s.getCtyType()))
	return &tfprotov6.DynamicValue{MsgPack: mustSucceed(msgpack.Marshal(value, s.getCtyType()))}
}

func (s session) createResource(members string) storedResource {
	config := encodeValue(decodeMembers(s.schema, members))
	absent := encodeValue(tftypes.NewValue(s.schema.ValueType(), nil))
	plan := mustSucceed(s.server.PlanResourceChange(s.t.Context(), &tfprotov6.PlanResourceChangeRequest{
		TypeName: s.typeName, Config: config, ProposedNewState: config, PriorState: absent,
	}))
	s.assertNoError(plan.Diagnostics)
	applied := mustSucceed(s.server.ApplyResourceChange(s.t.Context(), &tfprotov6.ApplyResourceChangeRequest{
		TypeName: s.typeName, Config: config, PlannedState: plan.PlannedState, PriorState: absent, PlannedPrivate: plan.PlannedPrivate,
	}))
	s.assertNoError(applied.Diagnostics)
	state := mustSucceed(msgpack.Unmarshal(applied.NewState.MsgPack, s.getCtyType()))
	return storedResource{mustSucceed(ctyjson.Marshal(state, s.getCtyType())), applied.Private, applied.NewIdentity}
}

// proposeState merges config and prior as Terraform does: a computed attribute that config omits keeps its prior value.
func (s session) proposeState(config tftypes.Value, prior *tfprotov6.DynamicValue) *tfprotov6.DynamicValue {
	var configured, stored map[string]tftypes.Value
	if err := errors.Join(config.As(&configured), mustSucceed(prior.Unmarshal(config.Type())).As(&stored)); err != nil {
		s.t.Fatal(err)
	}
	proposed := maps.Clone(configured)
	for _, attribute := range s.schema.Block.Attributes {
		if attribute.WriteOnly || (attribute.Computed && configured[attribute.Name].IsNull()) {
			proposed[attribute.Name] = stored[attribute.Name]
		}
	}
	return s.normalizeState(encodeValue(tftypes.NewValue(config.Type(), proposed)))
}

// planResponses contains the responses to the calls of one plan, in a form that does not depend on map order.
type planResponses struct {
	Validate *tfprotov6.ValidateResourceConfigResponse
	Upgrade  *tfprotov6.UpgradeResourceStateResponse
	Read     *tfprotov6.ReadResourceResponse
	Plan     *tfprotov6.PlanResourceChangeResponse
}

func (s session) runPlan(stored storedResource, members string) (r planResponses) {
	ctx := s.t.Context()
	config := decodeMembers(s.schema, members)
	r.Validate = mustSucceed(s.server.ValidateResourceConfig(ctx, &tfprotov6.ValidateResourceConfigRequest{
		TypeName: s.typeName, Config: encodeValue(config),
		ClientCapabilities: &tfprotov6.ValidateResourceConfigClientCapabilities{WriteOnlyAttributesAllowed: true},
	}))
	if len(acctest.FormatDiagnostics(r.Validate.Diagnostics, tfprotov6.DiagnosticSeverityError)) > 0 {
		return r
	}
	upgradeRequest := &tfprotov6.UpgradeResourceStateRequest{
		TypeName: s.typeName, Version: s.schema.Version, RawState: &tfprotov6.RawState{JSON: stored.stateJSON},
	}
	upgradeRequest.RawState.JSON = mustSucceed(s.upgradeServer.UpgradeResourceState(ctx, upgradeRequest)).UpgradedState.JSON
	r.Upgrade = mustSucceed(s.server.UpgradeResourceState(ctx, upgradeRequest))
	r.Upgrade.UpgradedState = s.normalizeState(r.Upgrade.UpgradedState)
	r.Read = mustSucceed(s.server.ReadResource(ctx, &tfprotov6.ReadResourceRequest{
		TypeName: s.typeName, CurrentState: r.Upgrade.UpgradedState, Private: stored.private, CurrentIdentity: stored.identity,
	}))
	r.Read.NewState = s.normalizeState(r.Read.NewState)
	r.Plan = mustSucceed(s.server.PlanResourceChange(ctx, &tfprotov6.PlanResourceChangeRequest{
		TypeName: s.typeName, Config: encodeValue(config), ProposedNewState: s.proposeState(config, r.Read.NewState),
		PriorState: r.Read.NewState, PriorPrivate: r.Read.Private, PriorIdentity: r.Read.NewIdentity,
	}))
	r.Plan.PlannedState = s.normalizeState(r.Plan.PlannedState)
	return r
}
