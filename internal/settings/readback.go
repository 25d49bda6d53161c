package settings

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-spectrumconductor/internal/spark"
)

// Mismatch describes how a target's settings differ from what was just saved.
type Mismatch struct {
	// IgnoredKeys did not take their new value.
	IgnoredKeys []string
	// UnremovedKeys were to be removed and are still set.
	UnremovedKeys []string
	// LostKeys were sent unchanged and are no longer set.
	LostKeys []string
}

// VerifyReadBack compares the settings after a save with the change. It returns nil if they agree or after is unreadable.
// sentEmptyValues means that removals were sent as "", after which no other form can be tried.
func (c Change) VerifyReadBack(before, after Map, sentEmptyValues bool) *Mismatch {
	if after == nil {
		return nil
	}
	var m Mismatch
	desired := c.GetDesiredValues()
	for key, value := range desired {
		actual := after[key]
		if EqualValues(key, actual, value) {
			continue
		}
		if value != "" {
			if !c.isReadBackMasked(key, before, after) {
				m.IgnoredKeys = append(m.IgnoredKeys, key)
			}
			continue
		}
		isReplaced := !c.isMasked(key, after) && !EqualValues(key, actual, before[key])
		isServerDefault := isReplaced || (sentEmptyValues && spark.IsDefault(key, actual))
		if !isServerDefault || !slices.Contains(c.RemovedKeys, key) {
			m.UnremovedKeys = append(m.UnremovedKeys, key)
		}
	}
	for key, old := range before {
		wasSentUnchanged := !hasKey(desired, key) && !IsUnset(old) && !c.isMasked(key, before)
		if wasSentUnchanged && after[key] == "" {
			m.LostKeys = append(m.LostKeys, key)
		}
	}
	if m.IgnoredKeys == nil && m.UnremovedKeys == nil && m.LostKeys == nil {
		return nil
	}
	return &m
}

// isReadBackMasked reports whether the value of key in after, which differs from the one sent, is a mask.
// A secret that reads back empty, or as neither its old nor its new value, is masked in a form that IsMask does not detect.
func (c Change) isReadBackMasked(key string, before, after Map) bool {
	if c.isMasked(key, after) {
		return true
	}
	actual, isPresent := after[key]
	return isPresent && hasKey(c.Secrets, key) && (actual == "" || actual != before[key])
}

// Error names only keys, because any value could be a secret.
func (m *Mismatch) Error() string {
	sentences := []string{"Conductor accepted the save, but the settings that it returns differ from it."}
	addSentence := func(keys []string, format string) {
		if len(keys) > 0 {
			sentences = append(sentences, fmt.Sprintf(format, strings.Join(slices.Sorted(slices.Values(keys)), ", ")))
		}
	}
	addSentence(m.IgnoredKeys, "It did not store %s: set that in the console, because the API cannot.")
	addSentence(m.UnremovedKeys, "It did not remove %s, or substituted its default: configure an explicit value, or remove it in the console.")
	addSentence(m.LostKeys, "It dropped %s, which was sent unchanged: check that in the console.")
	return strings.Join(sentences, " ")
}
