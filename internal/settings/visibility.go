package settings

import (
	"fmt"
	"slices"
	"strconv"

	"terraform-provider-spectrumconductor/internal/spark"
)

// IsPublic reports whether a value that was read from a target may be stored and printed.
func (p Policy) IsPublic(key, value string) bool {
	if p.IsPublicKey != nil && p.IsPublicKey(key) {
		return !IsHidden(key, value)
	}
	return spark.IsPublic(key, value) && !IsMask(key, value)
}

// SplitSettings returns the public values and, sorted, the keys of the other settings. Both are nil if live is nil.
// Each of secretKeys that is present is hidden, even if the target returns it empty.
func (p Policy) SplitSettings(live Map, secretKeys ...string) (publicValues Map, hiddenKeys []string) {
	if live == nil {
		return nil, nil
	}
	publicValues, hiddenKeys = make(Map, len(live)), []string{}
	for key, value := range live {
		isSecret := slices.Contains(secretKeys, key)
		if IsUnset(value) && !isSecret {
			continue
		}
		if !isSecret && p.IsPublic(key, value) {
			publicValues[key] = value
		} else {
			hiddenKeys = append(hiddenKeys, key)
		}
	}
	return publicValues, sortUnique(hiddenKeys)
}

// PredictSettings returns the PublicValues and HiddenKeys that record will have once change is applied.
func (p Policy) PredictSettings(record Record, change Change) (publicValues Map, hiddenKeys []string) {
	if record.PublicValues == nil {
		return nil, nil
	}
	desired, changed := change.GetDesiredValues(), Map{}
	for _, key := range change.ListChangedKeys(nil) {
		changed[key] = desired[key]
	}
	publicValues, hiddenKeys = p.SplitSettings(changed, listKeys(change.Secrets)...)
	for key, value := range record.PublicValues {
		if !hasKey(changed, key) {
			publicValues[key] = value
		}
	}
	for _, key := range record.HiddenKeys {
		if !hasKey(changed, key) {
			hiddenKeys = append(hiddenKeys, key)
		}
	}
	return publicValues, sortUnique(hiddenKeys)
}

// DescribeChange returns one line for each key that change modifies, with its old and new value where those are public.
// If live is nil, the old values are the last known ones.
func (p Policy) DescribeChange(change Change, live Map) []string {
	desired := change.GetDesiredValues()
	var lines []string
	for _, key := range change.ListChangedKeys(live) {
		if hasKey(change.Secrets, key) {
			lines = append(lines, key+": (secret)")
			continue
		}
		current, isKnown := change.getCurrentValue(key, live)
		// A removed key that has no stored value was a secret.
		wasSecret := slices.Contains(change.RemovedKeys, key) && !hasKey(change.LastKnownValues, key)
		oldValue := hiddenValueLabel
		if isKnown && !wasSecret {
			oldValue = p.formatValue(key, current)
		}
		newValue := p.formatValue(key, desired[key])
		// An original value is recorded only if it may be shown.
		if slices.Contains(change.RestoredKeys, key) {
			newValue = strconv.Quote(desired[key]) + " (restored)"
		}
		lines = append(lines, fmt.Sprintf("%s: %s -> %s", key, oldValue, newValue))
	}
	return lines
}

const hiddenValueLabel = "(not shown)"

func (p Policy) formatValue(key, value string) string {
	switch {
	case IsUnset(value):
		return "(unset)"
	case p.IsPublic(key, value):
		return strconv.Quote(value)
	default:
		return hiddenValueLabel
	}
}
