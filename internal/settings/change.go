package settings

import (
	"maps"
	"slices"

	"terraform-provider-spectrumconductor/internal/spark"
)

// Change contains the settings that one resource requires of a target.
type Change struct {
	// Values contains the keys to set, other than secrets.
	Values Map
	// RestoredKeys lists the keys of Values that are no longer named and return to their original value.
	RestoredKeys []string
	// RemovedKeys lists the keys that are no longer named and had no original value. The server may substitute its default.
	RemovedKeys []string
	// Secrets are sent with every save, because a mask cannot be sent back.
	Secrets Map
	// AppliedSecretKeys lists the secrets that an earlier apply wrote. They cause a save only if they are missing.
	AppliedSecretKeys []string
	// MaskedKeys lists the secrets for which the target returns a mask that IsMask does not detect.
	MaskedKeys []string
	// RotateSecrets makes every secret cause a save.
	RotateSecrets bool
	// LastKnownValues is used for keys whose live value is unreadable.
	LastKnownValues Map
	// FallbackValues is sent for keys that the live settings lack.
	FallbackValues Map
}

func (c Change) isMasked(key string, live Map) bool {
	value, isPresent := live[key]
	return isPresent && (IsMask(key, value) || slices.Contains(c.MaskedKeys, key))
}

// getCurrentValue returns the value of key on the target, and whether that is known.
func (c Change) getCurrentValue(key string, live Map) (string, bool) {
	if live != nil && !c.isMasked(key, live) {
		return live[key], true
	}
	value, isKnown := c.LastKnownValues[key]
	contradictsMask := live != nil && IsUnset(value)
	return value, isKnown && !contradictsMask
}

// ListChangedKeys returns, sorted, the keys that need a save. If live is nil, as in a plan, it uses LastKnownValues.
func (c Change) ListChangedKeys(live Map) []string {
	var keys []string
	addIfDifferent := func(key, desired string) {
		current, isKnown := c.getCurrentValue(key, live)
		if !isKnown || !EqualValues(key, current, desired) {
			keys = append(keys, key)
		}
	}
	for key, desired := range c.Values {
		addIfDifferent(key, desired)
	}
	for _, key := range c.RemovedKeys {
		addIfDifferent(key, "")
	}
	for key := range c.Secrets {
		if c.isSecretChanged(key, live) {
			keys = append(keys, key)
		}
	}
	return sortUnique(keys)
}

func (c Change) isSecretChanged(key string, live Map) bool {
	switch {
	case c.RotateSecrets:
		return true
	case slices.Contains(c.AppliedSecretKeys, key):
		return live != nil && !hasKey(live, key)
	default:
		return !EqualValues(key, live[key], c.Secrets[key])
	}
}

// PreserveAppliedSecrets returns the change with the live value of each applied secret, where that is readable.
// A value that differs on every run, as a generated one does, is then sent only when its version changes.
func (c Change) PreserveAppliedSecrets(live Map) Change {
	if c.RotateSecrets {
		return c
	}
	c.Secrets = maps.Clone(c.Secrets)
	for _, key := range c.AppliedSecretKeys {
		isReadable := !IsUnset(live[key]) && !c.isMasked(key, live)
		if isReadable && hasKey(c.Secrets, key) {
			c.Secrets[key] = live[key]
		}
	}
	return c
}

// GetDesiredValues returns every key of the change with the value to send, which is "" for a removal.
func (c Change) GetDesiredValues() Map {
	desired := make(Map, len(c.Values)+len(c.Secrets)+len(c.RemovedKeys))
	for _, key := range c.RemovedKeys {
		desired[key] = ""
	}
	for key, value := range c.Values {
		desired[key] = spark.NormalizeValue(key, value)
	}
	maps.Copy(desired, c.Secrets)
	return desired
}

// ListUnsuppliedMaskedKeys returns, sorted, the masked keys that a save could erase because the change does not supply them.
func (c Change) ListUnsuppliedMaskedKeys(live Map) []string {
	var keys []string
	desired := c.GetDesiredValues()
	for key, value := range live {
		if !hasKey(desired, key) && value != "" && c.isMasked(key, live) {
			keys = append(keys, key)
		}
	}
	// An empty secret counts as masked once the target is known to return secrets empty.
	if slices.ContainsFunc(c.MaskedKeys, func(key string) bool { return hasKey(live, key) && live[key] == "" }) {
		keys = append(keys, c.ListUnsuppliedEmptySecretKeys(live)...)
	}
	return sortUnique(keys)
}

// ListUnsuppliedEmptySecretKeys returns, sorted, the keys of secrets that live contains without a value and the change does not supply.
// Each is either unset or masked, and a save omits it.
func (c Change) ListUnsuppliedEmptySecretKeys(live Map) []string {
	var keys []string
	for key, value := range live {
		isSupplied := hasKey(c.Values, key) || hasKey(c.Secrets, key) || slices.Contains(c.RemovedKeys, key)
		if value == "" && !isSupplied && spark.IsSecretKey(key) {
			keys = append(keys, key)
		}
	}
	return sortUnique(keys)
}

// BuildPayload returns the whole map to send. A key to remove is omitted or, if sendsEmptyValues is true,
// sent as "", which a server that keeps omitted keys requires.
func (c Change) BuildPayload(live Map, sendsEmptyValues bool) Map {
	payload := mergeMaps(c.FallbackValues, live)
	// An empty value may be a mask too. If it is not, omitting it has the same meaning.
	maps.DeleteFunc(payload, func(key, value string) bool { return value == "" || c.isMasked(key, live) })
	for key, desired := range c.GetDesiredValues() {
		current, isKnown := c.getCurrentValue(key, live)
		mayBeSet := !isKnown || !IsUnset(current)
		// A read-back cannot reveal that the server kept an omitted key that it returns empty.
		isReturnedEmpty := c.isMasked(key, live) && live[key] == ""
		if desired != "" || isReturnedEmpty || (sendsEmptyValues && mayBeSet) {
			payload[key] = desired
		} else {
			delete(payload, key)
		}
	}
	return payload
}

// MergeChange returns one change with the effect of c and other.
func (c Change) MergeChange(other Change) Change {
	merged := Change{
		Values:            mergeMaps(c.Values, other.Values),
		RestoredKeys:      slices.Concat(c.RestoredKeys, other.RestoredKeys),
		Secrets:           mergeMaps(c.Secrets, other.Secrets),
		AppliedSecretKeys: slices.Concat(c.AppliedSecretKeys, other.AppliedSecretKeys),
		MaskedKeys:        slices.Concat(c.MaskedKeys, other.MaskedKeys),
		RotateSecrets:     c.RotateSecrets || other.RotateSecrets,
		LastKnownValues:   mergeMaps(other.LastKnownValues, c.LastKnownValues),
		FallbackValues:    mergeMaps(c.FallbackValues, other.FallbackValues),
	}
	merged.RemovedKeys = slices.DeleteFunc(slices.Concat(c.RemovedKeys, other.RemovedKeys), func(key string) bool {
		return hasKey(merged.Values, key) || hasKey(merged.Secrets, key)
	})
	return merged
}

// BuildRollbackChange returns the change that restores the settings in before and, sorted,
// the keys that it cannot restore because their old values are unknown.
func (c Change) BuildRollbackChange(before Map) (rollback Change, unrestorableKeys []string) {
	desired := c.GetDesiredValues()
	rollback = Change{
		Values:          Map{},
		Secrets:         Map{},
		MaskedKeys:      c.MaskedKeys,
		LastKnownValues: desired,
		FallbackValues:  Change{FallbackValues: c.FallbackValues, MaskedKeys: c.MaskedKeys}.BuildPayload(before, false),
	}
	changedKeys := c.ListChangedKeys(before)
	for key, value := range desired {
		old, isKnown := c.getCurrentValue(key, before)
		isSecret := hasKey(c.Secrets, key)
		mayBeEmptyMask := isSecret && old == "" && hasKey(before, key)
		switch {
		case !isKnown, old == RedactedPlaceholder, mayBeEmptyMask:
			if value != "" {
				rollback.Secrets[key] = value
				rollback.AppliedSecretKeys = append(rollback.AppliedSecretKeys, key)
			}
			if containsSorted(changedKeys, key) {
				unrestorableKeys = append(unrestorableKeys, key)
			}
		case IsUnset(old):
			rollback.RemovedKeys = append(rollback.RemovedKeys, key)
		case isSecret, IsHidden(key, old):
			rollback.Secrets[key] = old
		default:
			rollback.Values[key] = old
		}
	}
	return rollback, sortUnique(unrestorableKeys)
}
