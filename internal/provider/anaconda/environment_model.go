package anaconda

import (
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/condafile"
	"terraform-provider-spectrumconductor/internal/onboarding"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
)

const (
	yamlName         = "environment_yaml"
	secretValuesName = "secret_values_wo"
)

type environmentModel struct {
	ID            types.String   `tfsdk:"id"`
	InstanceID    types.String   `tfsdk:"anaconda_instance_id"`
	YAML          types.String   `tfsdk:"environment_yaml"`
	Name          types.String   `tfsdk:"name"`
	SecretValues  types.Map      `tfsdk:"secret_values_wo"`
	SecretVersion types.String   `tfsdk:"secret_values_wo_version"`
	Endpoint      types.String   `tfsdk:"endpoint"`
	Timeouts      timeouts.Value `tfsdk:"timeouts"`
}

func (m *environmentModel) getEnvironment() onboarding.Environment {
	return onboarding.Environment{InstanceID: strings.ToLower(attrvalue.GetTrimmedString(m.InstanceID)), Name: m.Name.ValueString()}
}

func (m *environmentModel) describeEnvironment() string {
	return fmt.Sprintf("Conda environment %q", m.Name.ValueString())
}

// parseKnownFile returns nil if environment_yaml is null, unknown or invalid. ValidateConfig reports the last case.
func (m *environmentModel) parseKnownFile() *condafile.File {
	text, isKnown := attrvalue.GetString(m.YAML)
	if !isKnown {
		return nil
	}
	file, _ := condafile.ParseFile(text)
	return file
}
