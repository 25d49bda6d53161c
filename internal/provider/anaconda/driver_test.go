package anaconda_test

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/provider/acctest"
	"terraform-provider-spectrumconductor/internal/provider/anaconda"
	"terraform-provider-spectrumconductor/internal/provider/providerdata"
	"terraform-provider-spectrumconductor/internal/simulator"
)

// The driver makes the calls that Terraform makes, in process and on virtual time, so that thousands of cases are cheap.
// The tests in e2e check the same flows with the real CLIs.

// familyProvider serves this family with a client that reaches a simulator without a socket.
type familyProvider struct {
	data *providerdata.Data
}

func (familyProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = providerdata.TypeName
}

func (familyProvider) Schema(context.Context, provider.SchemaRequest, *provider.SchemaResponse) {}

func (p familyProvider) Configure(_ context.Context, _ provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	resp.ResourceData = p.data
}

func (familyProvider) Resources(context.Context) []func() resource.Resource {
	return anaconda.Resources
}

func (familyProvider) DataSources(context.Context) []func() datasource.DataSource { return nil }

type attributes = map[string]tftypes.Value

func newString(text string) tftypes.Value { return tftypes.NewValue(tftypes.String, text) }

func newStringMap(key, value string) tftypes.Value {
	return tftypes.NewValue(tftypes.Map{ElementType: tftypes.String}, attributes{key: newString(value)})
}

// block is one resource, with its configuration and its state.
type block struct {
	typeName string
	config   attributes
	// instance is the block whose id is this block's anaconda_instance_id.
	instance *block

	state     *tfprotov6.DynamicValue
	private   []byte
	isTainted bool
}

type driver struct {
	*simulator.Simulator
	t        *testing.T
	endpoint string
	blocks   []*block
	server   tfprotov6.ProviderServer
	schemas  map[string]*tfprotov6.Schema
	// diagnostics are those of the last command.
	diagnostics []*tfprotov6.Diagnostic
}

var defaultDelays = simulator.Delays{Deploy: 150 * time.Millisecond, Remove: 150 * time.Millisecond, Stale: 250 * time.Millisecond, EmptyList: 200 * time.Millisecond}

// runWithDriver runs test on a cluster with a started group, team, that has two notebook types.
func runWithDriver(t *testing.T, dialect simulator.Dialect, test func(*driver)) {
	t.Helper()
	runWithOptions(t, simulator.Options{Dialect: dialect, Delays: defaultDelays}, test)
}

func runWithOptions(t *testing.T, options simulator.Options, test func(*driver)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		d := &driver{Simulator: simulator.New(options), t: t, endpoint: "first.test"}
		d.AddGroup(simulator.Group{Name: "team", NotebookTypes: []simulator.NotebookType{{Name: "Jupyter", Version: "5.4.0"}, {Name: "Zeppelin", Version: "0.8"}}})
		test(d)
	})
}

func (d *driver) requireNoError(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// startProvider replaces the provider, as Terraform does between a plan and an apply.
func (d *driver) startProvider() {
	root, err := conductor.ParseEndpoint(d.endpoint, false)
	d.requireNoError(err)
	client := conductor.NewClient(conductor.Config{Endpoints: []*url.URL{root}, Token: simulator.Token, Transport: d.Simulator})
	d.server = providerserver.NewProtocol6(familyProvider{&providerdata.Data{Client: client, Groups: instancegroup.NewManager(client, 0)}})()
	schemas, err := d.server.GetProviderSchema(d.t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	d.requireNoError(err)
	d.schemas = schemas.ResourceSchemas
	_, err = d.server.ConfigureProvider(d.t.Context(), &tfprotov6.ConfigureProviderRequest{Config: d.encodeObject(schemas.Provider, attributes{})})
	d.requireNoError(err)
}

// encodeObject sets the attributes that values omits to null. It returns a null object for a nil map.
func (d *driver) encodeObject(schema *tfprotov6.Schema, values attributes) *tfprotov6.DynamicValue {
	object := tftypes.NewValue(schema.ValueType(), nil)
	if values != nil {
		complete := attributes{}
		for _, attribute := range schema.Block.Attributes {
			complete[attribute.Name] = tftypes.NewValue(attribute.ValueType(), nil)
		}
		maps.Copy(complete, values)
		object = tftypes.NewValue(schema.ValueType(), complete)
	}
	encoded, err := tfprotov6.NewDynamicValue(schema.ValueType(), object)
	d.requireNoError(err)
	return &encoded
}

// decodeObject returns nil for a null object.
func (d *driver) decodeObject(b *block, encoded *tfprotov6.DynamicValue) attributes {
	if encoded == nil {
		return nil
	}
	object, err := encoded.Unmarshal(d.schemas[b.typeName].ValueType())
	d.requireNoError(err)
	if object.IsNull() {
		return nil
	}
	var values attributes
	d.requireNoError(object.As(&values))
	return values
}

func (d *driver) getStateString(b *block, name string) (text string) {
	d.requireNoError(d.decodeObject(b, b.state)[name].As(&text))
	return text
}

func (d *driver) storeState(b *block, state *tfprotov6.DynamicValue, private []byte) {
	b.state, b.private = state, private
	if d.decodeObject(b, state) == nil {
		b.state, b.private, b.isTainted = nil, nil, false
	}
}

// recordDiagnostics returns the errors among diagnostics as one error.
func (d *driver) recordDiagnostics(diagnostics []*tfprotov6.Diagnostic, err error) error {
	d.requireNoError(err)
	d.diagnostics = append(d.diagnostics, diagnostics...)
	if messages := acctest.FormatDiagnostics(diagnostics, tfprotov6.DiagnosticSeverityError); len(messages) > 0 {
		return errors.New(strings.Join(messages, "\n"))
	}
	return nil
}

func (d *driver) formatWarnings() string {
	return strings.Join(acctest.FormatDiagnostics(d.diagnostics, tfprotov6.DiagnosticSeverityWarning), "\n")
}

func (d *driver) refreshState(ctx context.Context) error {
	d.diagnostics = nil
	d.startProvider()
	for _, b := range d.blocks {
		if b.state == nil {
			continue
		}
		resp, err := d.server.ReadResource(ctx, &tfprotov6.ReadResourceRequest{TypeName: b.typeName, CurrentState: b.state, Private: b.private})
		if err := d.recordDiagnostics(resp.Diagnostics, err); err != nil {
			return err
		}
		d.storeState(b, resp.NewState, resp.Private)
	}
	return nil
}

// planBlock returns the request that applies config, which is nil for a destroy, to the prior state, which is nil for a creation.
func (d *driver) planBlock(ctx context.Context, b *block, prior, config attributes) (change *tfprotov6.ApplyResourceChangeRequest, isReplacement bool, err error) {
	schema := d.schemas[b.typeName]
	proposed := maps.Clone(config)
	for _, attribute := range schema.Block.Attributes {
		if _, isSet := config[attribute.Name]; attribute.Computed && !isSet && config != nil && prior != nil {
			proposed[attribute.Name] = prior[attribute.Name]
		}
		if attribute.WriteOnly {
			delete(proposed, attribute.Name)
		}
	}
	change = &tfprotov6.ApplyResourceChangeRequest{TypeName: b.typeName, PriorState: d.encodeObject(schema, prior), Config: d.encodeObject(schema, config)}
	if config != nil {
		capabilities := &tfprotov6.ValidateResourceConfigClientCapabilities{WriteOnlyAttributesAllowed: true}
		resp, err := d.server.ValidateResourceConfig(ctx, &tfprotov6.ValidateResourceConfigRequest{TypeName: b.typeName, Config: change.Config, ClientCapabilities: capabilities})
		if err := d.recordDiagnostics(resp.Diagnostics, err); err != nil {
			return nil, false, err
		}
	}
	request := &tfprotov6.PlanResourceChangeRequest{TypeName: b.typeName, PriorState: change.PriorState, Config: change.Config, ProposedNewState: d.encodeObject(schema, proposed)}
	if prior != nil {
		request.PriorPrivate = b.private
	}
	resp, err := d.server.PlanResourceChange(ctx, request)
	change.PlannedState, change.PlannedPrivate = resp.PlannedState, resp.PlannedPrivate
	return change, len(resp.RequiresReplace) > 0, d.recordDiagnostics(resp.Diagnostics, err)
}

func (d *driver) applyChange(ctx context.Context, b *block, change *tfprotov6.ApplyResourceChangeRequest) error {
	isCreation := b.state == nil
	resp, err := d.server.ApplyResourceChange(ctx, change)
	err = d.recordDiagnostics(resp.Diagnostics, err)
	b.isTainted = b.isTainted || (isCreation && err != nil)
	d.storeState(b, resp.NewState, resp.Private)
	return err
}

func (d *driver) buildConfig(b *block) attributes {
	config := maps.Clone(b.config)
	if b.instance != nil && b.instance.state == nil {
		config["anaconda_instance_id"] = tftypes.NewValue(tftypes.String, tftypes.UnknownValue)
	} else if b.instance != nil {
		config["anaconda_instance_id"] = newString(d.getStateString(b.instance, "id"))
	}
	return config
}

// planAction returns "create", "replace", "update" or "none", and the change unless it is a replacement.
func (d *driver) planAction(ctx context.Context, b *block) (string, *tfprotov6.ApplyResourceChangeRequest, error) {
	if b.isTainted {
		return "replace", nil, nil
	}
	prior := d.decodeObject(b, b.state)
	change, isReplacement, err := d.planBlock(ctx, b, prior, d.buildConfig(b))
	switch {
	case err != nil:
		return "", nil, err
	case prior == nil:
		return "create", change, nil
	case isReplacement:
		return "replace", nil, nil
	case maps.EqualFunc(prior, d.decodeObject(b, change.PlannedState), tftypes.Value.Equal):
		return "none", change, nil
	}
	return "update", change, nil
}

// runPlan returns the action for each block, separated by spaces.
func (d *driver) runPlan() (string, error) {
	if err := d.refreshState(d.t.Context()); err != nil {
		return "", err
	}
	var actions []string
	for _, b := range d.blocks {
		action, _, err := d.planAction(d.t.Context(), b)
		if err != nil {
			return "", err
		}
		actions = append(actions, action)
	}
	return strings.Join(actions, " "), nil
}

func (d *driver) runApply(ctx context.Context) error {
	if err := d.refreshState(ctx); err != nil {
		return err
	}
	return d.runApplyWithoutRefresh(ctx)
}

func (d *driver) runApplyWithoutRefresh(ctx context.Context) error {
	d.startProvider()
	for _, b := range d.blocks {
		action, change, err := d.planAction(ctx, b)
		if action == "replace" {
			// Terraform neither plans the destroy of a replacement nor passes it the private state.
			null := d.encodeObject(d.schemas[b.typeName], nil)
			err = d.applyChange(ctx, b, &tfprotov6.ApplyResourceChangeRequest{TypeName: b.typeName, PriorState: b.state, PlannedState: null, Config: null})
			if err == nil {
				_, change, err = d.planAction(ctx, b)
			}
		}
		if err == nil && action != "none" {
			err = d.applyChange(ctx, b, change)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) runDestroy(ctx context.Context) error {
	if err := d.refreshState(ctx); err != nil {
		return err
	}
	return d.runDestroyWithoutRefresh(ctx)
}

func (d *driver) runDestroyWithoutRefresh(ctx context.Context) error {
	d.startProvider()
	for _, b := range slices.Backward(d.blocks) {
		if b.state == nil {
			continue
		}
		change, _, err := d.planBlock(ctx, b, d.decodeObject(b, b.state), nil)
		if err == nil {
			err = d.applyChange(ctx, b, change)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) runImport(b *block, id string) error {
	d.startProvider()
	resp, err := d.server.ImportResourceState(d.t.Context(), &tfprotov6.ImportResourceStateRequest{TypeName: b.typeName, ID: id})
	if err := d.recordDiagnostics(resp.Diagnostics, err); err != nil {
		return err
	}
	d.storeState(b, resp.ImportedResources[0].State, resp.ImportedResources[0].Private)
	return d.refreshState(d.t.Context())
}
