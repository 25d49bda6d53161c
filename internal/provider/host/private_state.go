package host

import (
	"context"
	"encoding/json/v2"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

const privateKey = "host"

// privateData is the private state of a resource. A killed apply erases it, so no field is needed for safety.
type privateData struct {
	SecretHashes map[string]settings.SecretHash `json:"secret_hashes,omitempty"`
	// BeforeDeferral is set after a deferred apply, which had to store the planned values.
	BeforeDeferral *triggerValues `json:"before_deferral,omitzero"`
	// DestroyAction passes from the plan of a destroy to Delete. A replacement has none, and keeps the settings.
	DestroyAction rollout.Action `json:"destroy_action,omitzero"`
}

// triggerValues contains the attributes that cause a rollout and that a refresh cannot read from the host.
type triggerValues struct {
	RestartTriggers map[string]string `json:"restart_triggers,omitempty"`
	SecretsVersion  string            `json:"secrets_version,omitzero"`
}

// privateState is the framework's type, which is not exported.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

func loadPrivateData(ctx context.Context, state privateState, diags *diag.Diagnostics) privateData {
	var data privateData
	encoded, keyDiags := state.GetKey(ctx, privateKey)
	diags.Append(keyDiags...)
	if len(encoded) > 0 && json.Unmarshal(encoded, &data) != nil {
		return privateData{}
	}
	return data
}

func storePrivateData(ctx context.Context, state privateState, data privateData, diags *diag.Diagnostics) {
	encoded, err := json.Marshal(data, json.Deterministic(true))
	if err != nil {
		diags.AddError("Cannot encode the private state", err.Error())
		return
	}
	diags.Append(state.SetKey(ctx, privateKey, encoded)...)
}
