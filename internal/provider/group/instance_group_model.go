package group

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/settings"
)

type instanceGroupModel struct {
	registrationModel
	DeletionProtection types.Bool `tfsdk:"deletion_protection"`
	settingsModel
	addressModel
}

var instanceGroupCodec attrvalue.ModelCodec[instanceGroupModel]

func (m *instanceGroupModel) getName() string { return attrvalue.GetTrimmedString(m.Name) }

func (m *instanceGroupModel) isProtected() bool {
	return !m.DeletionProtection.Equal(types.BoolValue(false))
}

func buildImportedModel(group *conductor.Group, imported settingsModel, policy settings.Policy) instanceGroupModel {
	return instanceGroupModel{
		registrationModel:  importRegistration(group, policy),
		DeletionProtection: types.BoolValue(true),
		settingsModel:      imported,
		addressModel:       buildAddress(group, nil, policy),
	}
}

func importInstanceGroup(ctx context.Context, p *providerState, group *conductor.Group, state *tfsdk.State) (diags diag.Diagnostics) {
	model := buildImportedModel(group, p.importSettings(group, &diags), p.policy)
	_, hiddenParameters := splitParameters(group, p.policy)
	for index, name := range hiddenParameters {
		hiddenParameters[index] = parameterField + name
	}
	addOmittedKeysWarning(group, hiddenParameters, &diags)
	return append(diags, state.Set(ctx, model)...)
}
