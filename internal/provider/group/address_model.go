package group

import (
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/settings"
)

const (
	portsDescription = "The group's ports: `master`, `master_web_ui`, `master_rest`, `shuffle_service`, `history_ui` and `log_service`. " +
		"Each is null if it is not known."
	masterURLDescription     = "The batch master's `spark://` URL. Null while the master is down."
	masterRESTURLDescription = "The batch master's REST URL. Null while the master is down."
	outputsDescription       = "The group's master URLs that have a value, by Conductor's names for them, and any other output that matches the provider's `public_keys`."
)

var portTypes = func() map[string]attr.Type {
	fields := map[string]attr.Type{}
	for _, port := range instancegroup.PortSettings {
		fields[port.Name] = types.Int64Type
	}
	return fields
}()

// addressModel describes where a group's services are, for the resource and the data sources alike.
type addressModel struct {
	Ports         types.Object `tfsdk:"ports"`
	MasterURL     types.String `tfsdk:"master_url"`
	MasterRESTURL types.String `tfsdk:"master_rest_url"`
	Outputs       types.Map    `tfsdk:"outputs"`
}

// buildAddress takes the ports from lastKnown where the server does not return the group's settings.
func buildAddress(group *conductor.Group, lastKnown settings.Map, policy settings.Policy) addressModel {
	source := group.Settings
	if source == nil {
		source = lastKnown
	}
	ports := make(map[string]attr.Value, len(portTypes))
	for _, setting := range instancegroup.PortSettings {
		ports[setting.Name] = types.Int64Null()
		if port := setting.GetPort(source); port != 0 {
			ports[setting.Name] = types.Int64Value(int64(port))
		}
	}
	outputs := settings.Map{}
	publicOutputs, _ := splitByName(group.Outputs, policy, isDocumentedOutput)
	maps.Copy(outputs, publicOutputs)
	return addressModel{
		Ports:         types.ObjectValueMust(portTypes, ports),
		MasterURL:     attrvalue.ToStringOrNull(outputs[masterURLOutput]),
		MasterRESTURL: attrvalue.ToStringOrNull(outputs[masterRESTURLOutput]),
		Outputs:       attrvalue.ToStringMap(outputs),
	}
}

const (
	masterURLOutput         = "one_batch_master_url"
	masterRESTURLOutput     = "one_batch_master_rest_url"
	notebookMasterURLOutput = "one_notebook_master_url"
)

func isDocumentedOutput(name string) bool {
	return slices.Contains([]string{
		masterURLOutput, masterRESTURLOutput, notebookMasterURLOutput, "one_batch_master_web_submission_url", "batch_master_rest_urls",
	}, name)
}

// splitByName is policy.SplitSettings for a map in which isPublicName selects further public entries.
func splitByName(values map[string]string, policy settings.Policy, isPublicName func(string) bool) (publicValues map[string]string, hiddenNames []string) {
	isDeclaredPublic := policy.IsPublicKey
	policy.IsPublicKey = func(name string) bool {
		return isPublicName(name) || (isDeclaredPublic != nil && isDeclaredPublic(name))
	}
	return policy.SplitSettings(values)
}

// refreshAddress keeps the known URLs while a master that has just started publishes them without a port.
func (m *addressModel) refreshAddress(group *conductor.Group, policy settings.Policy) {
	current := buildAddress(group, m.getPortSettings(), policy)
	if group.HasIncompleteOutputs && !m.MasterURL.IsNull() {
		m.Ports = current.Ports
		return
	}
	*m = current
}

// getPortSettings returns the known ports as settings.
func (m addressModel) getPortSettings() settings.Map {
	values, ports := settings.Map{}, m.Ports.Attributes()
	for _, setting := range instancegroup.PortSettings {
		if port, _ := ports[setting.Name].(types.Int64); port.ValueInt64() != 0 {
			values[setting.Key] = strconv.FormatInt(port.ValueInt64(), 10)
		}
	}
	return values
}

func (m *addressModel) resolveAddress(result addressModel) {
	attrvalue.SetIfUnknown(&m.Ports, result.Ports)
	attrvalue.SetIfUnknown(&m.MasterURL, result.MasterURL)
	attrvalue.SetIfUnknown(&m.MasterRESTURL, result.MasterRESTURL)
	m.Outputs = resolveMap(m.Outputs, result.Outputs)
}
