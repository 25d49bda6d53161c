package group

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

// The keys of private state. Terraform erases it when an update is killed, and passes none to the Delete of a replacement,
// so a missing key must always select the safer behavior.
const (
	settingsKey = "settings"
	// registeredKey contains the registrationFields that were sent.
	registeredKey = "registered"
	// destroyActionKey passes the planned action of a destroy to Delete.
	destroyActionKey = "announced"
	// protectLaterKey is in states from version 0.1 whose failed creation stored deletion_protection = false.
	protectLaterKey = "protect_later"
)

// privateStore is the framework's private state, whose type is not exported.
type privateStore interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// privateSettings is the value of settingsKey.
type privateSettings struct {
	SecretHashes map[string]settings.SecretHash `json:"secret_hashes,omitempty"`
	// Deferred overrides the attributes after a deferral, because those must contain the planned values.
	Deferred     *baseline    `json:"deferred,omitzero"`
	Interruption interruption `json:"interruption,omitzero"`
}

// interruption records the settings that refreshes found changed while the group was not started.
// If they match the configuration, an apply was killed after its save.
type interruption struct {
	ReplacedValues settings.Map `json:"replaced_values,omitzero"`
	WasRunning     bool         `json:"was_running,omitzero"`
}

func (m *settingsModel) loadPrivateState(ctx context.Context, store privateStore, diags *diag.Diagnostics) {
	encoded, getDiags := store.GetKey(ctx, settingsKey)
	diags.Append(getDiags...)
	if len(encoded) == 0 {
		return
	}
	if err := json.Unmarshal(encoded, &m.private); err != nil {
		diags.AddError("Invalid private state", "The private state of this resource cannot be decoded. Restore the state file from a backup.")
	}
}

func (m *settingsModel) storePrivateState(ctx context.Context, store privateStore, diags *diag.Diagnostics) {
	encoded, err := json.Marshal(m.private, json.Deterministic(true))
	if err != nil {
		diags.AddError("Cannot encode private state", err.Error())
		return
	}
	if string(encoded) == "{}" {
		encoded = nil
	}
	if stored, _ := store.GetKey(ctx, settingsKey); !bytes.Equal(stored, encoded) {
		diags.Append(store.SetKey(ctx, settingsKey, encoded)...)
	}
}

// storeDestroyAction records the action from the plan of a destroy. Such a plan decides from the live group,
// because it has no planned values and Terraform 1.11 passes it the state from before the refresh.
func storeDestroyAction(ctx context.Context, action rollout.Action, resp *resource.ModifyPlanResponse) {
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, destroyActionKey, []byte(strconv.Quote(string(action))))...)
}

// loadDestroyAction returns "" in a replacement.
func loadDestroyAction(ctx context.Context, req resource.DeleteRequest) rollout.Action {
	quoted, _ := req.Private.GetKey(ctx, destroyActionKey)
	return rollout.Action(strings.Trim(string(quoted), `"`))
}
