package settings

import (
	"maps"
	"slices"
)

// Policy contains the ownership and visibility rules that depend on the target or the provider's configuration.
// Either function may be nil.
type Policy struct {
	// IsPublicKey reports whether the user has declared the values of key public.
	IsPublicKey func(key string) bool
	// IsRequiredKey reports whether key must keep a value when it is dropped from the configuration.
	IsRequiredKey func(key string) bool
}

// PlanChange returns the change from record to config and, sorted, the dropped keys that keep their current value.
// isStale means that a failed apply may have left other values on the target than record contains.
func (p Policy) PlanChange(config Config, record Record, isStale bool) (change Change, retainedKeys []string) {
	change = Change{Values: mergeMaps(config.Values), Secrets: config.Secrets, RotateSecrets: config.RotateSecrets}
	// ignore_changes copies the placeholder from state to the configuration. The target keeps the real value.
	maps.DeleteFunc(change.Values, func(_, value string) bool { return value == RedactedPlaceholder })
	for key, hash := range record.SecretHashes {
		if hash.IsMasked {
			change.MaskedKeys = append(change.MaskedKeys, key)
		}
	}
	if !isStale {
		change.LastKnownValues = record.getLastKnownValues()
		for key := range config.Secrets {
			if record.isAppliedSecret(key) {
				change.AppliedSecretKeys = append(change.AppliedSecretKeys, key)
			}
		}
	}
	if config.HasUnknownKeySet {
		return change, nil
	}

	namedKeys, managedKeys := config.ListKeys(), record.ListManagedKeys()
	for key, value := range record.Values {
		isDroppedImport := !containsSorted(managedKeys, key) && !containsSorted(namedKeys, key)
		if isDroppedImport && !IsUnset(value) {
			retainedKeys = append(retainedKeys, key)
		}
	}
	for _, key := range managedKeys {
		if containsSorted(namedKeys, key) {
			continue
		}
		original := record.OriginalValues[key]
		isRequired := p.IsRequiredKey != nil && p.IsRequiredKey(key)
		switch {
		case original == RedactedPlaceholder, original == "" && isRequired:
			retainedKeys = append(retainedKeys, key)
		case original == "":
			change.RemovedKeys = append(change.RemovedKeys, key)
		default:
			change.Values[key] = original
			change.RestoredKeys = append(change.RestoredKeys, key)
		}
	}
	return change, sortUnique(retainedKeys)
}

func containsSorted(sortedKeys []string, key string) bool {
	_, found := slices.BinarySearch(sortedKeys, key)
	return found
}

func (r Record) getLastKnownValues() Map {
	values := mergeMaps(r.PublicValues, r.Values)
	for key := range r.OriginalValues {
		isMissingSecret := !hasKey(values, key) && !slices.Contains(r.OwnedKeys, key) && !slices.Contains(r.HiddenKeys, key)
		if isMissingSecret && r.PublicValues != nil {
			values[key] = ""
		}
	}
	return values
}

// Commit returns the record after config was applied. before and after are the target's settings, or nil if unreadable.
func (p Policy) Commit(config Config, record Record, before, after Map) Record {
	next := Record{
		Values:         mergeMaps(config.Values),
		OwnedKeys:      config.ListKeys(),
		OriginalValues: p.captureOriginalValues(config, record, before),
	}
	next.PublicValues, next.HiddenKeys = p.SplitSettings(after, listKeys(config.Secrets)...)
	for key, value := range config.Secrets {
		hash, isNeeded := record.SecretHashes[key]
		wasPreserved := record.isAppliedSecret(key) && !config.RotateSecrets && after[key] == before[key]
		if !wasPreserved || EqualValues(key, value, after[key]) {
			hash, isNeeded = hashAppliedSecret(key, value, after)
		}
		if !isNeeded {
			continue
		}
		next.setSecretHash(key, hash)
		mayHaveHadValue := hash.IsReturnedEmpty && hasKey(before, key)
		if mayHaveHadValue && !slices.Contains(record.ListManagedKeys(), key) {
			next.OriginalValues[key] = RedactedPlaceholder
		}
	}
	return next
}

// CommitPartial returns the record after a failed apply whose save may not have been rolled back.
// The resource then owns the keys of config too, so that reverting the configuration restores them.
func (p Policy) CommitPartial(config Config, record Record, before Map) Record {
	record.OriginalValues = mergeMaps(record.OriginalValues, p.captureOriginalValues(config, record, before))
	record.OwnedKeys = sortUnique(slices.Concat(record.OwnedKeys, config.ListKeys()))
	return record
}

// CommitUnrestoredKeys returns the record after a rollback that could not restore keys. They count as drifted,
// so that the next plan sends the configured values, whichever those are.
func (p Policy) CommitUnrestoredKeys(config Config, record Record, before Map, keys []string) Record {
	captured := p.captureOriginalValues(config, record, before)
	for _, key := range keys {
		if original, isNamed := captured[key]; isNamed {
			record.OriginalValues = mergeMaps(record.OriginalValues, Map{key: original})
		}
		if slices.Contains(record.OwnedKeys, key) {
			record.markDrifted(key)
		}
	}
	return record
}

// KeepsOriginalValues reports whether applying config leaves OriginalValues as it is, whatever the target contains.
func (r Record) KeepsOriginalValues(config Config) bool {
	return config.IsKnown() && maps.Equal(r.OriginalValues, Policy{}.captureOriginalValues(config, r, nil))
}

// captureOriginalValues returns the original value of each key of config, reading those of newly named keys from before.
func (p Policy) captureOriginalValues(config Config, record Record, before Map) Map {
	originals, managedKeys := Map{}, record.ListManagedKeys()
	for _, key := range config.ListKeys() {
		isSecret := hasKey(config.Secrets, key)
		original := record.OriginalValues[key]
		if !containsSorted(managedKeys, key) {
			original = before[key]
			// Unsetting a key is no evidence that its values are public.
			isUnsetHidden := original != "" && IsUnset(config.Values[key]) && !p.IsPublic(key, original)
			if isUnsetHidden || (before == nil && isSecret) {
				original = RedactedPlaceholder
			}
		}
		if original != "" && (isSecret || IsHidden(key, original)) {
			original = RedactedPlaceholder
		}
		originals[key] = original
	}
	return originals
}
