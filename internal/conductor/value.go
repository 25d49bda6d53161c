package conductor

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxExactInteger is the limit below which a float64 represents every integer.
const maxExactInteger = 1 << 53

// wireValue is a value of any JSON type, bare or inside {"value": ...}.
type wireValue struct {
	// text is the value in NFC, the form in which Terraform compares strings. It is empty for null and for an entry without a value.
	text string
	// original is the value as it was returned, or nil if that is the JSON string of text.
	original jsontext.Value
	// isInvalid is true if the value is not valid Unicode, and so cannot be sent back.
	isInvalid bool
}

func (v *wireValue) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		var wrapper struct {
			Value json.RawMessage `json:"value"`
		}
		if err := json.Unmarshal(data, &wrapper); err != nil || wrapper.Value == nil {
			return err
		}
		data = wrapper.Value
	}
	if data[0] == 'n' {
		return nil
	}
	// Most values are strings without escapes, and a list contains tens of thousands of them.
	if data[0] == '"' && bytes.IndexByte(data, '\\') < 0 && utf8.Valid(data) && norm.NFC.IsNormal(data[1:len(data)-1]) {
		v.text = string(data[1 : len(data)-1])
		return nil
	}
	v.original = bytes.Clone(data)
	v.isInvalid = !v.original.IsValid()
	v.text = norm.NFC.String(formatValue(data))
	return nil
}

// formatValue returns the text that Spark would be given for a valid JSON value.
func formatValue(data []byte) string {
	switch data[0] {
	case '"':
		var text string
		_ = json.Unmarshal(data, &text) // data is a JSON string
		return text
	case '[':
		return formatArray(data)
	case '{', 't', 'f', 'n':
		return string(data)
	}
	return formatNumber(string(data))
}

// formatArray joins scalar elements with commas, which is Spark's list syntax. It returns any other array as JSON.
func formatArray(data []byte) string {
	var elements []json.RawMessage
	if json.Unmarshal(data, &elements) != nil || len(elements) == 0 {
		return string(data)
	}
	texts := make([]string, len(elements))
	for i, element := range elements {
		if element[0] == '{' || element[0] == '[' {
			return string(data)
		}
		texts[i] = formatValue(element)
	}
	return strings.Join(texts, ",")
}

// formatNumber writes an integer that was returned as a double, such as 7077.0 or 2.147483647E9, without a fraction or exponent.
func formatNumber(literal string) string {
	number, err := strconv.ParseFloat(literal, 64)
	isInteger := err == nil && number == math.Trunc(number) && math.Abs(number) < maxExactInteger
	if isInteger && strings.ContainsAny(literal, ".eE") {
		return strconv.FormatInt(int64(number), 10)
	}
	return literal
}

// wireEntry is a member of a map as the server returned it.
type wireEntry struct {
	key string
	// value is nil if it is the JSON string of the entry's text.
	value jsontext.Value
}

// flattenValues converts values to strings, with keys in NFC. originals contains the entries that this conversion alters.
// texts is nil if values is empty, since every group has settings and parameters, or if an entry cannot be sent back intact.
func flattenValues(values map[string]wireValue) (texts map[string]string, originals map[string]wireEntry) {
	if len(values) == 0 {
		return nil, nil
	}
	texts = make(map[string]string, len(values))
	originals = map[string]wireEntry{}
	for key, value := range values {
		if value.isInvalid || strings.ContainsRune(key, utf8.RuneError) {
			return nil, nil
		}
		normalizedKey := norm.NFC.String(key)
		texts[normalizedKey] = value.text
		if value.original != nil || normalizedKey != key {
			originals[normalizedKey] = wireEntry{key: key, value: value.original}
		}
	}
	if len(texts) < len(values) {
		return nil, nil
	}
	return texts, originals
}
