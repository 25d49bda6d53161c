// Package settings decides which settings a resource owns, what a save must contain, and which values may be stored.
package settings

import (
	"golang.org/x/text/unicode/norm"

	"terraform-provider-spectrumconductor/internal/spark"
)

// Map contains settings by key. An empty value means unset. As the live settings of a target, nil means unreadable.
type Map = map[string]string

// IsUnset reports whether value means that its key is not set. A line break is a value, such as a delimiter.
func IsUnset(value string) bool { return spark.IsBlank(value) }

// EqualValues reports whether two values of key are equivalent.
func EqualValues(key, a, b string) bool {
	switch {
	case a == b:
		return true
	case IsUnset(a), IsUnset(b):
		return IsUnset(a) == IsUnset(b)
	default:
		// Terraform converts every string to NFC.
		return spark.EqualValues(key, norm.NFC.String(a), norm.NFC.String(b))
	}
}
