package settings

import (
	"maps"
	"slices"
)

// Config contains the settings that a resource's configuration names.
type Config struct {
	Values Map
	// Secrets contains the write-only values, which are never stored.
	Secrets Map
	// UnknownKeys lists the named keys whose values are unknown until apply.
	UnknownKeys []string
	// HasUnknownKeySet is true if further keys may be named at apply.
	HasUnknownKeySet bool
	// RotateSecrets is true if the version of the secrets has changed.
	RotateSecrets bool
}

// ListKeys returns every named key, sorted.
func (c Config) ListKeys() []string {
	return sortUnique(slices.Concat(c.UnknownKeys, listKeys(c.Values), listKeys(c.Secrets)))
}

// IsKnown reports whether every key and value is known.
func (c Config) IsKnown() bool { return !c.HasUnknownKeySet && len(c.UnknownKeys) == 0 }

// Record is what a resource stores about its target's settings between runs. The zero value is a new resource.
// Functions that return a Record never modify the maps of their input.
type Record struct {
	// Values contains the named keys other than secrets, as last applied or refreshed.
	Values Map `json:"values,omitzero"`
	// PublicValues and HiddenKeys are all settings of the target. Both are nil if it does not return them.
	PublicValues Map      `json:"public_values,omitzero"`
	HiddenKeys   []string `json:"hidden_keys,omitzero"`
	// OwnedKeys lists the keys that the last apply named, except secrets that have drifted since.
	OwnedKeys []string `json:"owned_keys,omitzero"`
	// OriginalValues contains the value of each owned key from before the resource first named it:
	// "" or no entry if it was unset, and RedactedPlaceholder if it is unknown or must not be stored.
	OriginalValues Map                   `json:"original_values,omitzero"`
	SecretHashes   map[string]SecretHash `json:"secret_hashes,omitzero"`
}

// ListManagedKeys returns, sorted, OwnedKeys and the secrets that have drifted.
func (r Record) ListManagedKeys() []string {
	return sortUnique(slices.Concat(r.OwnedKeys, listKeys(r.OriginalValues)))
}

func (r Record) listSecretKeys() []string {
	return slices.DeleteFunc(r.ListManagedKeys(), func(key string) bool { return hasKey(r.Values, key) })
}

// isAppliedSecret reports whether an earlier apply wrote key as a secret, and no refresh has found it changed.
func (r Record) isAppliedSecret(key string) bool {
	return !hasKey(r.Values, key) && slices.Contains(r.OwnedKeys, key)
}

func hasKey(values Map, key string) bool {
	_, found := values[key]
	return found
}

func listKeys(values Map) []string {
	return slices.AppendSeq(make([]string, 0, len(values)), maps.Keys(values))
}

func sortUnique(keys []string) []string {
	slices.Sort(keys)
	return slices.Compact(keys)
}

// mergeMaps returns a new map with the entries of all sources. A later source overrides an earlier one.
func mergeMaps(sources ...Map) Map {
	merged := Map{}
	for _, source := range sources {
		maps.Copy(merged, source)
	}
	return merged
}
