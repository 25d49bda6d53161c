package group_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-spectrumconductor/internal/provider"
	"terraform-provider-spectrumconductor/internal/provider/acctest"
	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	sparkConfigType   = "spectrumconductor_spark_config"
	instanceGroupType = "spectrumconductor_instance_group"
	// unknownValue represents a value that is not known until apply.
	unknownValue = "(unknown)"
)

// protocolSession calls the provider as a CLI would, for cases that do not need a real CLI. Configurations are JSON members.
type protocolSession struct {
	t       *testing.T
	server  provider.Server
	schemas *tfprotov6.GetProviderSchemaResponse
}

func newProtocolSession(t *testing.T) protocolSession {
	s := protocolSession{t: t, server: provider.NewServer("test")}
	s.schemas = mustSucceed(s.server.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{}))
	return s
}

// mustSucceed panics on err. It is for calls that cannot fail in a test.
func mustSucceed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// openSession returns a session that is configured for the fixture's cluster.
func (f *fixture) openSession(t *testing.T) protocolSession {
	s := newProtocolSession(t)
	s.configureProvider(fmt.Sprintf(`"endpoint": %q, %s`, f.url, credentialMembers)).assertErrors()
	return s
}

var credentialMembers = fmt.Sprintf(`"username": %q, "password": %q`, simulator.Username, simulator.Password)

func encodeMembers(schema *tfprotov6.Schema, members string) *tfprotov6.DynamicValue {
	value := mustSucceed(tfprotov6.DynamicValue{JSON: []byte("{" + members + "}")}.Unmarshal(schema.ValueType()))
	value = mustSucceed(tftypes.Transform(value, func(_ *tftypes.AttributePath, v tftypes.Value) (tftypes.Value, error) {
		if v.Type().Is(tftypes.String) && v.Equal(tftypes.NewValue(tftypes.String, unknownValue)) {
			return tftypes.NewValue(tftypes.String, tftypes.UnknownValue), nil
		}
		return v, nil
	}))
	return new(mustSucceed(tfprotov6.NewDynamicValue(schema.ValueType(), value)))
}

func (s protocolSession) configureProvider(members string) diagnosticsResult {
	return diagnosticsResult{s.t, mustSucceed(s.server.ConfigureProvider(s.t.Context(), &tfprotov6.ConfigureProviderRequest{
		TerraformVersion: "1.2.3", Config: encodeMembers(s.schemas.Provider, members),
	})).Diagnostics}
}

func (s protocolSession) validateResource(typeName, members string) diagnosticsResult {
	return diagnosticsResult{s.t, mustSucceed(s.server.ValidateResourceConfig(s.t.Context(), &tfprotov6.ValidateResourceConfigRequest{
		TypeName: typeName, Config: encodeMembers(s.schemas.ResourceSchemas[typeName], members),
		ClientCapabilities: &tfprotov6.ValidateResourceConfigClientCapabilities{WriteOnlyAttributesAllowed: true},
	})).Diagnostics}
}

// planCreation validates a new resource and, if that passes, plans it.
func (s protocolSession) planCreation(typeName, members string) diagnosticsResult {
	validated := s.validateResource(typeName, members)
	if len(acctest.FormatDiagnostics(validated.diagnostics, tfprotov6.DiagnosticSeverityError)) > 0 {
		return validated
	}
	schema := s.schemas.ResourceSchemas[typeName]
	config := encodeMembers(schema, members)
	return diagnosticsResult{s.t, append(validated.diagnostics, mustSucceed(s.server.PlanResourceChange(s.t.Context(), &tfprotov6.PlanResourceChangeRequest{
		TypeName: typeName, Config: config, ProposedNewState: config, PriorState: &tfprotov6.DynamicValue{JSON: []byte("null")},
	})).Diagnostics...)}
}

func (s protocolSession) readDataSource(typeName, members string) diagnosticsResult {
	return diagnosticsResult{s.t, mustSucceed(s.server.ReadDataSource(s.t.Context(), &tfprotov6.ReadDataSourceRequest{
		TypeName: typeName, Config: encodeMembers(s.schemas.DataSourceSchemas[typeName], members),
	})).Diagnostics}
}

type diagnosticsResult struct {
	t           *testing.T
	diagnostics []*tfprotov6.Diagnostic
}

// assertErrors checks that the errors are exactly these. Each is given as phrases separated by " … ", starting with its attribute's path.
func (r diagnosticsResult) assertErrors(errors ...string) diagnosticsResult {
	r.t.Helper()
	actual := acctest.FormatDiagnostics(r.diagnostics, tfprotov6.DiagnosticSeverityError)
	if len(actual) != len(errors) {
		r.t.Errorf("got %d errors, expected %d:\n%s", len(actual), len(errors), strings.Join(actual, "\n"))
	}
	return r.assertMessages(actual, errors)
}

// assertWarnings checks that these are among the warnings.
func (r diagnosticsResult) assertWarnings(warnings ...string) {
	r.t.Helper()
	r.assertMessages(acctest.FormatDiagnostics(r.diagnostics, tfprotov6.DiagnosticSeverityWarning), warnings)
}

func (r diagnosticsResult) assertMessages(actual, expected []string) diagnosticsResult {
	r.t.Helper()
	for _, expected := range expected {
		if err := checkAnyMessageMatches(actual, splitPhrases(expected)); err != nil {
			r.t.Error(err)
		}
	}
	if all := strings.Join(actual, "\n"); strings.Contains(all, secretMarker) {
		r.t.Errorf("a secret appears in %s", all)
	}
	return r
}

func splitPhrases(text string) []string { return strings.Split(text, " … ") }
