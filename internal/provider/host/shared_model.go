package host

import (
	"cmp"
	"context"
	"maps"
	"net"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/standalone"
)

// resourceModel is a pointer to the model of either resource. It maps the attributes to the flat settings of a standalone.Service.
type resourceModel interface {
	cloneModel() resourceModel
	getSharedModel() *sharedModel
	getEncodings() attr.Value
	canDeferWhenBusy() bool
	// getPath returns conf_directory or path.
	getPath() *types.String
	// describeFiles returns a Service without its Host and Restart.
	describeFiles() standalone.Service
	buildBusyPolicy() rollout.BusyPolicy
	// getSecrets returns the write-only map and its version, which are null for a resource without them.
	getSecrets() (secrets *types.Map, version *types.String)

	// getNamedValues returns the settings other than secrets.
	getNamedValues() attrvalue.PartialMap
	// setValues stores values in the attributes that name their keys.
	setValues(values settings.Map)
	// keepEquivalentValues keeps the spelling of prior where the meaning is unchanged.
	keepEquivalentValues(prior resourceModel)
	getOwnership() (ownedKeys []string, originalValues settings.Map)
	// setOwnership marks a nil argument as unknown.
	setOwnership(ownedKeys []string, originalValues settings.Map)
	// getEffectiveCores returns a discarded value for a resource without that attribute.
	getEffectiveCores() *types.Int64

	// buildFileRequest returns what the rules of conffile check.
	buildFileRequest(ctx context.Context, secrets attrvalue.PartialMap) conffile.Request
	// getAttributePath returns the attribute that names the key of a setting.
	getAttributePath(key string, secrets attrvalue.PartialMap) path.Path
	// validateKeys adds the errors that conffile cannot see.
	validateKeys(secrets attrvalue.PartialMap, diags *diag.Diagnostics)
}

// sharedModel contains the attributes that both resources have.
type sharedModel struct {
	Host            types.String   `tfsdk:"host"`
	WriteMethod     types.String   `tfsdk:"write_method"`
	Restart         types.Object   `tfsdk:"restart"`
	RestartTriggers types.Map      `tfsdk:"restart_triggers"`
	OnDestroy       types.String   `tfsdk:"on_destroy"`
	Timeouts        timeouts.Value `tfsdk:"timeouts"`
	rolloutschema.WindowModel

	ID             types.String `tfsdk:"id"`
	Rollout        types.String `tfsdk:"rollout"`
	PendingRollout types.String `tfsdk:"pending_rollout"`
}

func (m *sharedModel) getSharedModel() *sharedModel { return m }

func (m *sharedModel) setRestartPending(isPending bool) {
	m.PendingRollout = types.StringNull()
	if isPending {
		m.PendingRollout = types.StringValue(string(rollout.Restart))
	}
}

func (m *sharedModel) getTriggers() map[string]string {
	return attrvalue.ToPartialMap(m.RestartTriggers).Values
}

func isFullyKnown(ctx context.Context, values ...attr.Value) bool {
	for _, value := range values {
		raw, err := value.ToTerraformValue(ctx)
		if err != nil || !raw.IsFullyKnown() {
			return false
		}
	}
	return true
}

// formatID normalizes host and filePath. It returns "" if host is invalid.
func formatID(host, filePath string) string {
	name, port, err := remote.ParseAddress(host)
	if err != nil {
		return ""
	}
	if port != 0 {
		name = net.JoinHostPort(name, strconv.Itoa(port))
	}
	return name + ":" + normalizePath(filePath)
}

// computeID is unknown while the host or the path is.
func computeID(model resourceModel) types.String {
	host, filePath := model.getSharedModel().Host, model.getPath()
	if host.IsUnknown() || filePath.IsUnknown() {
		return types.StringUnknown()
	}
	return types.StringValue(formatID(host.ValueString(), filePath.ValueString()))
}

// buildService assumes validated attributes. It opens no connection.
func (p *providerState) buildService(model resourceModel) (*standalone.Service, error) {
	pool, err := p.getPool()
	if err != nil {
		return nil, err
	}
	shared, service := model.getSharedModel(), model.describeFiles()
	service.IsInPlace = attrvalue.NormalizeEnum(shared.WriteMethod) == writeInPlace
	service.Host, err = pool.GetHost(shared.Host.ValueString())
	if err != nil || shared.Restart.IsNull() {
		return &service, err
	}
	service.Restart, err = buildRestart(shared.Restart.Attributes(), pool, service.Host)
	return &service, err
}

func buildRestart(attributes map[string]attr.Value, pool *remote.Pool, host *remote.Host) (*standalone.Restart, error) {
	getText := func(name string) string { return attrvalue.GetTrimmedString(attributes[name]) }
	// A configuration that was saved with CRLF would end each line of a heredoc with a carriage return.
	getCommand := func(name string) string { return strings.ReplaceAll(getText(name), "\r\n", "\n") }
	timeout, err := parsePositiveDuration(cmp.Or(getText("start_timeout"), defaultStartTimeout))
	restart := &standalone.Restart{
		StopCommand:         getCommand("stop_command"),
		StartCommand:        getCommand("start_command"),
		StartWorkersCommand: getCommand("start_workers_command"),
		HealthCheckCommand:  getCommand("health_check_command"),
		Timeout:             timeout,
	}
	if err != nil || restart.HealthCheckCommand != "" {
		return restart, err
	}
	dial := pool.Dial
	if types.BoolValue(true).Equal(attributes["tunnel_master_ui"]) {
		dial = host.DialTunnel
	}
	restart.Master, err = standalone.NewMasterUI(getText("master_ui_url"), getText("ca_certificate"), dial)
	return restart, err
}

// getSecretValues removes the spaces around each secret, such as the line break that ends a file.
func getSecretValues(config resourceModel) attrvalue.PartialMap {
	secretMap, _ := config.getSecrets()
	secrets := attrvalue.ToPartialMap(*secretMap)
	for key, value := range secrets.Values {
		secrets.Values[key] = strings.TrimSpace(strings.TrimPrefix(value, "\ufeff"))
	}
	return secrets
}

// buildSettingsConfig takes the secrets from the configuration, since a plan has none. prior is nil for a new resource.
func buildSettingsConfig(plan, prior resourceModel, secrets attrvalue.PartialMap) settings.Config {
	named := plan.getNamedValues()
	config := settings.Config{
		Values:           named.Values,
		Secrets:          secrets.Values,
		UnknownKeys:      append(named.UnknownKeys, secrets.UnknownKeys...),
		HasUnknownKeySet: named.HasUnknownKeySet || secrets.HasUnknownKeySet,
	}
	if prior != nil {
		_, version := plan.getSecrets()
		_, priorVersion := prior.getSecrets()
		config.RotateSecrets = !version.Equal(*priorVersion)
	}
	return config
}

// buildRecord returns the zero Record if state is nil.
func buildRecord(state resourceModel, private privateData) settings.Record {
	if state == nil {
		return settings.Record{}
	}
	record := settings.Record{Values: state.getNamedValues().Values, SecretHashes: private.SecretHashes}
	record.OwnedKeys, record.OriginalValues = state.getOwnership()
	// default_cores is null after drift to anything but a number.
	_, isOwned := record.OriginalValues[standalone.DefaultCoresKey]
	if _, isSet := record.Values[standalone.DefaultCoresKey]; isOwned && !isSet {
		record.Values[standalone.DefaultCoresKey] = standalone.UnresolvedValue
	}
	return record
}

func (p *providerState) getPolicy() settings.Policy {
	return settings.Policy{IsPublicKey: func(key string) bool {
		return key == standalone.DefaultCoresKey || key == standalone.LogLevelKey || p.data.IsPublicKey(key)
	}}
}

// hasEqualValues reports whether two maps have the same keys, with values of the same meaning.
func hasEqualValues(first, second settings.Map) bool {
	differences := maps.Clone(first)
	maps.DeleteFunc(differences, func(key, value string) bool {
		other, hasKey := second[key]
		return hasKey && settings.EqualValues(key, value, other)
	})
	return len(first) == len(second) && len(differences) == 0
}
