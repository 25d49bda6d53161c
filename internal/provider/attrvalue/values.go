// Package attrvalue converts between Terraform attribute values and Go values.
package attrvalue

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// The conversions are explicit because the framework's reflection costs more per element than everything else in a plan.

// GetString returns a string value, and whether it is known and not null.
func GetString(value attr.Value) (string, bool) {
	text, isString := value.(types.String)
	return text.ValueString(), isString && !text.IsNull() && !text.IsUnknown()
}

// GetTrimmedString returns the string without surrounding whitespace, or "" if value is null or unknown.
func GetTrimmedString(value attr.Value) string {
	text, _ := GetString(value)
	return strings.TrimSpace(text)
}

// NormalizeEnum returns an enumeration value trimmed and in lower case.
func NormalizeEnum(value types.String) string { return strings.ToLower(GetTrimmedString(value)) }

// ListKnownStrings returns the elements that are neither null nor unknown.
func ListKnownStrings(elements []attr.Value) []string {
	texts := make([]string, 0, len(elements))
	for _, element := range elements {
		if text, known := GetString(element); known {
			texts = append(texts, text)
		}
	}
	return texts
}

// ToStringOrNull returns null for "".
func ToStringOrNull(text string) types.String {
	if text == "" {
		return types.StringNull()
	}
	return types.StringValue(text)
}

// ToStringValues converts texts to the elements of a list.
func ToStringValues(texts []string) []attr.Value {
	elements := make([]attr.Value, len(texts))
	for i, text := range texts {
		elements[i] = types.StringValue(text)
	}
	return elements
}

// ToStringMap returns null for a nil map.
func ToStringMap(texts map[string]string) types.Map {
	if texts == nil {
		return types.MapNull(types.StringType)
	}
	elements := make(map[string]attr.Value, len(texts))
	for key, text := range texts {
		elements[key] = types.StringValue(text)
	}
	return types.MapValueMust(types.StringType, elements)
}

// ToStringMapOrNull returns null for an empty map too.
func ToStringMapOrNull(texts map[string]string) types.Map {
	if len(texts) == 0 {
		texts = nil
	}
	return ToStringMap(texts)
}

// SetIfUnknown sets *planned to result, unless the plan already has a known value.
func SetIfUnknown[T attr.Value](planned *T, result T) {
	if (*planned).IsUnknown() {
		*planned = result
	}
}

// PartialMap is a map of strings from the configuration, of which parts may not be known yet.
type PartialMap struct {
	Values map[string]string
	// UnknownKeys lists the keys whose values are unknown.
	UnknownKeys []string
	// HasUnknownKeySet is true if the whole map is unknown, so that it may have further keys.
	HasUnknownKeySet bool
}

// ToPartialMap omits the null elements.
func ToPartialMap(value types.Map) PartialMap {
	elements := value.Elements()
	e := PartialMap{Values: make(map[string]string, len(elements)), HasUnknownKeySet: value.IsUnknown()}
	for key, element := range elements {
		e.AddEntry(key, element)
	}
	return e
}

// AddEntry adds a string, number or boolean as text. It ignores a null value.
func (e *PartialMap) AddEntry(key string, value attr.Value) {
	switch text, isText := GetString(value); {
	case isText:
		e.Values[key] = text
	case value.IsUnknown():
		e.UnknownKeys = append(e.UnknownKeys, key)
	case !value.IsNull():
		e.Values[key] = value.String()
	}
}

// IsKnown reports whether every key and every value is known.
func (e PartialMap) IsKnown() bool { return !e.HasUnknownKeySet && len(e.UnknownKeys) == 0 }

// ListKeys returns every key that is named, in no order.
func (e PartialMap) ListKeys() []string {
	keys := append(make([]string, 0, len(e.Values)+len(e.UnknownKeys)), e.UnknownKeys...)
	for key := range e.Values {
		keys = append(keys, key)
	}
	return keys
}

// GetIfKnown returns a pointer to value, or nil if attribute is null or unknown.
func GetIfKnown[T string | int64 | float64](attribute attr.Value, value T) *T {
	if attribute.IsNull() || attribute.IsUnknown() {
		return nil
	}
	return &value
}
