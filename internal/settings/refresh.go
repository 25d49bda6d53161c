package settings

import (
	"maps"
	"slices"

	"terraform-provider-spectrumconductor/internal/spark"
)

// Refresh returns record updated from the live settings, which are nil if unreadable.
// A drifted value shows in Values. A drifted secret leaves OwnedKeys, which makes the next plan send it again.
func (p Policy) Refresh(record Record, live Map) Record {
	next := record
	secretKeys := record.listSecretKeys()
	next.PublicValues, next.HiddenKeys = p.SplitSettings(live, secretKeys...)
	if live == nil {
		return next
	}
	for key, value := range next.PublicValues {
		if stored, found := record.PublicValues[key]; found && EqualValues(key, stored, value) {
			next.PublicValues[key] = stored
		}
	}
	next.Values = make(Map, len(record.Values))
	for key, stored := range record.Values {
		next.Values[key] = RefreshValue(key, stored, live)
	}

	next.SecretHashes = maps.Clone(record.SecretHashes)
	for _, key := range secretKeys {
		if record.isAppliedSecret(key) {
			next.refreshSecret(key, live)
		}
	}
	return next
}

func (r *Record) refreshSecret(key string, live Map) {
	hash, hasHash := r.SecretHashes[key]
	value, isPresent := live[key]
	var isIntact bool
	switch {
	case IsUnset(value):
		isIntact = isPresent && hash.IsReturnedEmpty
	case hash.IsMasked, IsMask(key, value):
		isIntact = true
	case hasHash:
		isIntact = hash.matchesValue(value)
	default:
		// State without a hash can only detect changes from now on.
		isIntact = true
		hash = hashSecret(value)
		hash.IsFromRefresh = true
		r.setSecretHash(key, hash)
	}
	if !isIntact {
		r.markDrifted(key)
	}
}

// markDrifted removes key from OwnedKeys. Its entry in OriginalValues keeps it managed.
func (r *Record) markDrifted(key string) {
	r.OwnedKeys = slices.DeleteFunc(slices.Clone(r.OwnedKeys), func(owned string) bool { return owned == key })
	r.OriginalValues = mergeMaps(Map{key: ""}, r.OriginalValues)
}

// RefreshValue returns the value to store for key: stored while its meaning is unchanged or unreadable, otherwise the live value.
func RefreshValue(key, stored string, live Map) string {
	value := live[key]
	isMasked := stored != "" && IsMask(key, value)
	// A stored value is the evidence that the user regards the values of key as public.
	hasNoEvidence := IsUnset(stored) || stored == RedactedPlaceholder
	switch {
	case live == nil, isMasked, EqualValues(key, stored, value):
		return stored
	case IsHidden(key, value), hasNoEvidence && !IsUnset(value) && !spark.IsPublic(key, value):
		return RedactedPlaceholder
	default:
		return value
	}
}

// GetReplacedValues returns the value in r of each key that differs in refreshed.
// The value is "" if the key was unset, and RedactedPlaceholder if it was hidden.
func (r Record) GetReplacedValues(refreshed Record) Map {
	if r.PublicValues == nil || refreshed.PublicValues == nil {
		return nil
	}
	earlier, current := r.getStoredValues(), refreshed.getStoredValues()
	replaced := Map{}
	for key := range mergeMaps(earlier, current) {
		isDriftedSecret := r.isAppliedSecret(key) && !refreshed.isAppliedSecret(key)
		if isDriftedSecret || earlier[key] != current[key] {
			replaced[key] = earlier[key]
		}
	}
	return replaced
}

func (r Record) getStoredValues() Map {
	hidden := make(Map, len(r.HiddenKeys))
	for _, key := range r.HiddenKeys {
		hidden[key] = RedactedPlaceholder
	}
	return mergeMaps(hidden, r.PublicValues, r.Values)
}

// WasSaved reports whether a refresh that replaced the given values found this change already saved.
// On a stopped target, that is the signature of an apply that was killed after its save.
func (c Change) WasSaved(replacedValues Map) bool {
	if len(replacedValues) == 0 {
		return false
	}
	for key, desired := range c.GetDesiredValues() {
		replaced, wasReplaced := replacedValues[key]
		current, isKnown := c.LastKnownValues[key]
		var isSaved bool
		switch {
		case hasKey(c.Secrets, key):
			isSaved = c.RotateSecrets || replaced == ""
		case isKnown:
			isSaved = EqualValues(key, current, desired)
		default:
			isSaved = replaced == ""
		}
		if wasReplaced && isSaved {
			return true
		}
	}
	return false
}
