package anaconda

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
)

const defaultConsumerPath = "/"

// instanceInputsModel contains the attributes that the resource and the data source share.
type instanceInputsModel struct {
	ID             types.String `tfsdk:"id"`
	State          types.String `tfsdk:"state"`
	Name           types.String `tfsdk:"name"`
	DistributionID types.String `tfsdk:"distribution_id"`
	DeployHome     types.String `tfsdk:"deploy_home"`
	ExecutionUser  types.String `tfsdk:"execution_user"`
	ConsumerPath   types.String `tfsdk:"consumer_path"`
	ResourceGroup  types.String `tfsdk:"resource_group"`
}

type instanceModel struct {
	instanceInputsModel
	protectionModel
	Variables           types.Map      `tfsdk:"environment_variables"`
	SecretVariables     types.Map      `tfsdk:"secret_environment_variables_wo"`
	SecretVersion       types.String   `tfsdk:"secret_environment_variables_wo_version"`
	SecretVariableNames types.List     `tfsdk:"secret_environment_variable_names"`
	Endpoint            types.String   `tfsdk:"endpoint"`
	Timeouts            timeouts.Value `tfsdk:"timeouts"`
}

func newInstanceInputsModel(instance conductor.AnacondaInstance) instanceInputsModel {
	return instanceInputsModel{
		ID:             types.StringValue(instance.ID),
		State:          types.StringValue(string(instance.State)),
		Name:           types.StringValue(instance.Name),
		DistributionID: attrvalue.ToStringOrNull(instance.DistributionID),
		DeployHome:     attrvalue.ToStringOrNull(instance.DeployHome),
		ExecutionUser:  attrvalue.ToStringOrNull(instance.ExecutionUser),
		ConsumerPath:   attrvalue.ToStringOrNull(instance.ConsumerPath),
		ResourceGroup:  attrvalue.ToStringOrNull(instance.ResourceGroup),
	}
}

func (m *instanceModel) describeInstance() string {
	return fmt.Sprintf("Anaconda instance %q", attrvalue.GetTrimmedString(m.Name))
}

func normalizePath(value attr.Value) string {
	if attrvalue.GetTrimmedString(value) == "" {
		return ""
	}
	return path.Clean(attrvalue.GetTrimmedString(value))
}

// stringInput is an attribute that only a registration can set.
type stringInput struct {
	name               string
	value              *types.String
	normalize          func(attr.Value) string
	isRequiredToCreate bool
}

func (m *instanceModel) listStringInputs() []stringInput {
	return []stringInput{
		{"name", &m.Name, attrvalue.GetTrimmedString, true},
		{"distribution_id", &m.DistributionID, attrvalue.GetTrimmedString, true},
		{"deploy_home", &m.DeployHome, normalizePath, true},
		{"execution_user", &m.ExecutionUser, attrvalue.GetTrimmedString, true},
		{"consumer_path", &m.ConsumerPath, normalizePath, false},
		{"resource_group", &m.ResourceGroup, attrvalue.GetTrimmedString, false},
	}
}

// inputChange is an input whose planned value has another meaning than its prior value.
type inputChange struct {
	name        string
	isPriorNull bool
}

// listChangedInputs compares the planned model m with prior. An unknown value counts as changed.
func (m *instanceModel) listChangedInputs(prior *instanceModel) []inputChange {
	var changes []inputChange
	priorInputs := prior.listStringInputs()
	for i, input := range m.listStringInputs() {
		priorValue := *priorInputs[i].value
		if input.value.IsUnknown() || input.normalize(*input.value) != input.normalize(priorValue) {
			changes = append(changes, inputChange{input.name, priorValue.IsNull()})
		}
	}
	variables := attrvalue.ToPartialMap(m.Variables)
	if !variables.IsKnown() || !maps.Equal(variables.Values, attrvalue.ToPartialMap(prior.Variables).Values) {
		changes = append(changes, inputChange{variablesName, prior.Variables.IsNull()})
	}
	if !m.SecretVariableNames.Equal(prior.SecretVariableNames) {
		changes = append(changes, inputChange{"secret_environment_variable_names", prior.SecretVariableNames.IsNull()})
	}
	if isNewSecretVersion(m.SecretVersion, prior.SecretVersion) {
		changes = append(changes, inputChange{secretVariablesName + "_version", prior.SecretVersion.IsNull()})
	}
	return changes
}

// isNewSecretVersion is false for a version that is only removed from the configuration.
func isNewSecretVersion(planned, prior types.String) bool {
	return !planned.IsNull() && !planned.Equal(prior)
}

// listSecretNames returns the sorted keys of a write-only map, or null if it has none.
func listSecretNames(secrets types.Map) types.List {
	entries := attrvalue.ToPartialMap(secrets)
	names := slices.Sorted(slices.Values(entries.ListKeys()))
	switch {
	case entries.HasUnknownKeySet:
		return types.ListUnknown(types.StringType)
	case len(names) == 0:
		return types.ListNull(types.StringType)
	}
	return types.ListValueMust(types.StringType, attrvalue.ToStringValues(names))
}

func (m *instanceModel) buildSpec() conductor.AnacondaSpec {
	return conductor.AnacondaSpec{
		Name:           attrvalue.GetTrimmedString(m.Name),
		DistributionID: attrvalue.GetTrimmedString(m.DistributionID),
		DeployHome:     normalizePath(m.DeployHome),
		ExecutionUser:  attrvalue.GetTrimmedString(m.ExecutionUser),
		ConsumerPath:   normalizePath(m.ConsumerPath),
		ResourceGroup:  attrvalue.GetTrimmedString(m.ResourceGroup),
	}
}
