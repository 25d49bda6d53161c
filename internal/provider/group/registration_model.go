package group

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	tfpath "github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/spark"
)

const (
	defaultConsumerPath  = "/"
	defaultResourceGroup = "ComputeHosts"
	defaultConsumer      = "sparkapp"

	// These two parameters have attributes of the same names.
	executionUser = "execution_user"
	deployHome    = "deploy_home"

	driverConsumer        = "driver_consumer_param"
	notebookConsumer      = "sparkms_notebook_consumer_param"
	notebookResourceGroup = "sparkms_notebook_rg_param"
)

var defaultParameters = map[string]string{driverConsumer: defaultConsumer, "executor_consumer_param": defaultConsumer}

// resourceGroupParameters are the ones that resource_group fills.
var resourceGroupParameters = []string{"sparkms_batch_rg_param", "sparkhs_rg_param", "driver_rg_param", "executor_rg_param"}

// registrationModel contains the attributes that only a registration can set.
type registrationModel struct {
	Name          types.String `tfsdk:"name"`
	SparkVersion  types.String `tfsdk:"spark_version"`
	ExecutionUser types.String `tfsdk:"execution_user"`
	DeployHome    types.String `tfsdk:"deploy_home"`
	ConsumerPath  types.String `tfsdk:"consumer_path"`
	ResourceGroup types.String `tfsdk:"resource_group"`
	Parameters    types.Map    `tfsdk:"parameters"`
	MonitoringTTL types.String `tfsdk:"monitoring_ttl"`
	Notebooks     types.List   `tfsdk:"notebooks"`
	Anaconda      types.Object `tfsdk:"anaconda"`
	ExtraJSON     types.String `tfsdk:"extra_registration_json"`
}

// listComputedAttributes returns the attributes that keep their value when the configuration omits them.
func (m *registrationModel) listComputedAttributes() []*types.String {
	return []*types.String{&m.SparkVersion, &m.ExecutionUser, &m.DeployHome, &m.ConsumerPath, &m.ResourceGroup}
}

func cleanDirectory(value types.String) string {
	if attrvalue.GetTrimmedString(value) == "" {
		return ""
	}
	return path.Clean(attrvalue.GetTrimmedString(value))
}

// getParameters returns the parameters that any attribute sets.
func (m *registrationModel) getParameters() map[string]string {
	parameters := map[string]string{executionUser: attrvalue.GetTrimmedString(m.ExecutionUser), deployHome: cleanDirectory(m.DeployHome)}
	for _, name := range resourceGroupParameters {
		parameters[name] = attrvalue.GetTrimmedString(m.ResourceGroup)
	}
	for name, value := range attrvalue.ToPartialMap(m.Parameters).Values {
		parameters[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	maps.DeleteFunc(parameters, func(_, value string) bool { return value == "" })
	return parameters
}

// buildRegistration returns what to send, except the settings.
func (m *registrationModel) buildRegistration() conductor.Registration {
	anaconda := m.Anaconda.Attributes()
	registration := conductor.Registration{
		Name:          attrvalue.GetTrimmedString(m.Name),
		SparkVersion:  attrvalue.GetTrimmedString(m.SparkVersion),
		ConsumerPath:  attrvalue.GetTrimmedString(m.ConsumerPath),
		MonitoringTTL: attrvalue.GetTrimmedString(m.MonitoringTTL),
		Parameters:    maps.Clone(defaultParameters),
		Anaconda: conductor.Anaconda{
			InstanceName: attrvalue.GetTrimmedString(anaconda["instance_name"]),
			InstanceID:   attrvalue.GetTrimmedString(anaconda["instance_id"]),
			Environment:  attrvalue.GetTrimmedString(anaconda["conda_environment"]),
		},
	}
	parameters := registration.Parameters
	maps.Copy(parameters, m.getParameters())
	// The validator has rejected what does not parse.
	registration.Extra, _ = parseExtraSections(m.ExtraJSON)
	for _, element := range m.Notebooks.Elements() {
		object, _ := element.(types.Object)
		registration.Notebooks = append(registration.Notebooks, m.buildNotebook(object.Attributes(), registration))
	}
	if len(registration.Notebooks) > 0 {
		parameters[notebookResourceGroup] = cmp.Or(parameters[notebookResourceGroup], attrvalue.GetTrimmedString(m.ResourceGroup))
		parameters[notebookConsumer] = cmp.Or(parameters[notebookConsumer], parameters[driverConsumer])
	}
	return registration
}

// buildNotebook takes the defaults of omitted attributes from m and registration.
func (m *registrationModel) buildNotebook(attributes map[string]attr.Value, registration conductor.Registration) conductor.Notebook {
	getText := func(name string) string { return attrvalue.GetTrimmedString(attributes[name]) }
	notebook := conductor.Notebook{
		Name:          getText("name"),
		Version:       getText("version"),
		ResourceGroup: cmp.Or(getText("resource_group"), attrvalue.GetTrimmedString(m.ResourceGroup)),
		Consumer:      cmp.Or(getText("consumer"), registration.Parameters[driverConsumer]),
		ExecutionUser: cmp.Or(getText("execution_user"), registration.Parameters[executionUser]),
		DeployDir:     getText("deploy_dir"),
		DataDir:       getText("data_dir"),
		Anaconda:      conductor.NotebookAnaconda{Environment: getText("conda_environment"), InstanceID: getText("anaconda_instance_id")},
	}
	if _, isSet := attrvalue.GetString(attributes["deploy_dir"]); !isSet {
		notebook.DeployDir = path.Join(registration.Parameters[deployHome], notebook.Name+"-"+notebook.Version)
	}
	if notebook.Anaconda.Environment != "" {
		notebook.Anaconda.InstanceID = cmp.Or(notebook.Anaconda.InstanceID, registration.Anaconda.InstanceID)
	}
	return notebook
}

func (m *registrationModel) validateRegistration(diags *diag.Diagnostics) {
	parameters := attrvalue.ToPartialMap(m.Parameters).Values
	for _, key := range slices.Sorted(maps.Keys(parameters)) {
		attributePath := tfpath.Root("parameters").AtMapKey(key)
		name, value := strings.TrimSpace(key), strings.TrimSpace(parameters[key])
		switch {
		case name == executionUser || name == deployHome:
			diags.AddAttributeError(attributePath, name+" has its own attribute", "Move it out of parameters.")
		case name == "" || value == "":
			diags.AddAttributeError(attributePath, "Empty registration parameter", "Give it a name and a value, or omit it.")
		case spark.IsSecret(name, value):
			diags.AddAttributeError(attributePath, "Secret in the parameter "+name, registrationSecretAdvice)
		}
	}
}

const registrationSecretAdvice = "It would be stored in the state. Omit it, and set it in the console."
