package group

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/settings"
)

// isDocumentedParameter reports whether name is a registration parameter that is known to contain no credential.
func isDocumentedParameter(name string) bool {
	return strings.HasSuffix(name, "_rg_param") || strings.HasSuffix(name, "_consumer_param") || slices.Contains([]string{
		executionUser, deployHome, "impersonate", "web_url_protocol", "web_ui_protocol",
		"executor_fairshare_scheduling", "executor_fairshare_autocreate_consumers",
	}, name)
}

func splitParameters(group *conductor.Group, policy settings.Policy) (publicValues map[string]string, hiddenNames []string) {
	return splitByName(group.Parameters, policy, isDocumentedParameter)
}

// importRegistration returns the public values that the server returns of a group's registration.
func importRegistration(group *conductor.Group, policy settings.Policy) registrationModel {
	parameters, _ := splitParameters(group, policy)
	m := registrationModel{
		Name:          types.StringValue(group.Name),
		SparkVersion:  attrvalue.ToStringOrNull(group.SparkVersion),
		ConsumerPath:  attrvalue.ToStringOrNull(group.ConsumerPath),
		ExecutionUser: attrvalue.ToStringOrNull(parameters[executionUser]),
		DeployHome:    attrvalue.ToStringOrNull(parameters[deployHome]),
		Notebooks:     types.ListNull(notebookObject.Type()),
		Anaconda:      types.ObjectNull(anacondaAttribute.GetType().(types.ObjectType).AttrTypes),
	}
	delete(parameters, executionUser)
	delete(parameters, deployHome)
	if parameters[notebookConsumer] == parameters[driverConsumer] {
		delete(parameters, notebookConsumer)
	}
	// resource_group is that of the batch master, if the server returns all four parameters.
	isMissing := func(name string) bool { return parameters[name] == "" }
	if !slices.ContainsFunc(resourceGroupParameters, isMissing) {
		resourceGroup := parameters[resourceGroupParameters[0]]
		m.ResourceGroup = types.StringValue(resourceGroup)
		maps.DeleteFunc(parameters, func(name, value string) bool {
			return value == resourceGroup && (name == notebookResourceGroup || slices.Contains(resourceGroupParameters, name))
		})
	}
	for name, defaultValue := range defaultParameters {
		if isSameField(group, parameterField+name, defaultValue, parameters[name]) {
			delete(parameters, name)
		}
	}
	m.Parameters = attrvalue.ToStringMapOrNull(parameters)
	return m
}

// refreshRegistration stores the fields that the server returns differently from the model, or that the model lacks.
func (m *registrationModel) refreshRegistration(group *conductor.Group) {
	live := getLiveFields(group)
	refreshField := func(value *types.String, field string) {
		current := live[field]
		if current != "" && !isSameField(group, field, attrvalue.GetTrimmedString(*value), current) {
			*value = types.StringValue(current)
		}
	}
	refreshField(&m.Name, nameField)
	refreshField(&m.SparkVersion, versionField)
	refreshField(&m.ConsumerPath, consumerField)
	refreshField(&m.ExecutionUser, parameterField+executionUser)
	refreshField(&m.DeployHome, parameterField+deployHome)
	parameters := m.Parameters.Elements()
	for name, element := range parameters {
		value, _ := element.(types.String)
		if !value.IsNull() {
			refreshField(&value, parameterField+strings.TrimSpace(name))
			parameters[name] = value
		}
	}
	if len(parameters) > 0 {
		m.Parameters = types.MapValueMust(types.StringType, parameters)
	}

	// resource_group represents the parameters that are not overridden, and is null while those differ.
	var resourceGroups []string
	for _, name := range resourceGroupParameters {
		_, isOverridden := attrvalue.GetString(parameters[name])
		if !isOverridden && live[parameterField+name] != "" {
			resourceGroups = append(resourceGroups, live[parameterField+name])
		}
	}
	resourceGroups = slices.Compact(resourceGroups)
	if len(resourceGroups) > 1 {
		m.ResourceGroup = types.StringNull()
	} else if len(resourceGroups) == 1 && resourceGroups[0] != attrvalue.GetTrimmedString(m.ResourceGroup) {
		m.ResourceGroup = types.StringValue(resourceGroups[0])
	}
}
