package group

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"

	"terraform-provider-spectrumconductor/internal/provider/fastpath"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

var (
	_ fastpath.Resource        = (*sparkConfigResource)(nil)
	_ fastpath.Resource        = (*instanceGroupResource)(nil)
	_ fastpath.StateNormalizer = (*sparkConfigResource)(nil)
	_ fastpath.StateNormalizer = (*instanceGroupResource)(nil)
)

func (*baseResource) EnableFastPath() {}

// NormalizeState resets rollout, so that each restart shows in the diff. It also removes the values that are
// no longer public from effective_spark_conf, which a refresh would print as drift.
func (r *baseResource) NormalizeState(attributes map[string]jsontext.Value) {
	attributes["rollout"] = jsontext.Value(`"` + rollout.None + `"`)

	var stored settings.Map
	if json.Unmarshal(attributes["effective_spark_conf"], &stored) != nil {
		return // Terraform reports an attribute of the wrong type
	}
	var policy settings.Policy
	if r.provider != nil {
		policy = r.provider.policy
	}
	publicValues, hiddenKeys := policy.SplitSettings(stored)
	if len(publicValues) == len(stored) {
		return
	}
	var storedHiddenKeys []string
	_ = json.Unmarshal(attributes["hidden_keys"], &storedHiddenKeys) // a state from version 0.1 has none
	hiddenKeys = append(hiddenKeys, storedHiddenKeys...)
	slices.Sort(hiddenKeys)
	// Strings that were decoded from JSON can be encoded again.
	attributes["effective_spark_conf"], _ = json.Marshal(publicValues)
	attributes["hidden_keys"], _ = json.Marshal(slices.Compact(hiddenKeys))
}
