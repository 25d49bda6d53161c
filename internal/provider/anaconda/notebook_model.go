package anaconda

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/onboarding"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
)

type notebookModel struct {
	protectionModel
	ID              types.String   `tfsdk:"id"`
	InstanceGroup   types.String   `tfsdk:"instance_group"`
	InstanceGroupID types.String   `tfsdk:"instance_group_id"`
	Username        types.String   `tfsdk:"username"`
	Notebook        types.String   `tfsdk:"notebook"`
	Version         types.String   `tfsdk:"version"`
	ServiceName     types.String   `tfsdk:"service_name"`
	Endpoint        types.String   `tfsdk:"endpoint"`
	Timeouts        timeouts.Value `tfsdk:"timeouts"`
}

func (m *notebookModel) getNotebook() onboarding.Notebook {
	return onboarding.Notebook{
		GroupID:     m.InstanceGroupID.ValueString(),
		Username:    attrvalue.GetTrimmedString(m.Username),
		Type:        conductor.NotebookType{Name: attrvalue.GetTrimmedString(m.Notebook), Version: attrvalue.GetTrimmedString(m.Version)},
		ServiceName: m.ServiceName.ValueString(),
	}
}

func (m *notebookModel) describeNotebook() string {
	notebook := m.getNotebook()
	return fmt.Sprintf("%s %s notebook of user %q", notebook.Type.Name, notebook.Type.Version, notebook.Username)
}
