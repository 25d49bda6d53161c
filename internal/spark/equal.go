package spark

import (
	"slices"
	"strconv"
	"strings"
)

// EqualValues reports whether two values of a key are equivalent to Spark.
func EqualValues(key, a, b string) bool {
	if a == b {
		return true
	}
	a, b = trimValue(key, a), trimValue(key, b)
	if a == b || a == "" || b == "" {
		return a == b
	}
	s := getCatalogue().settings[key]
	if s == nil || s.definitions[0].kind == untypedKind {
		// Every reader of a boolean property ignores letter case. A reader of an environment variable may not.
		word := toLower(a)
		isSameBoolean := (word == "true" || word == "false") && word == toLower(b)
		return isSameBoolean && isProperty(key) && !strings.Contains(key, "Env.")
	}
	// A definition is skipped if it rejects a or b, or if it is text that an older release parses outside its registry.
	hasComparison := false
	for _, d := range s.definitions {
		valueA, errA := d.parseValue(a)
		valueB, errB := d.parseValue(b)
		if errA != nil || errB != nil || d.kind == textKind {
			continue
		}
		if !valueA.isEqual(valueB) {
			return false
		}
		hasComparison = true
	}
	return hasComparison
}

// NormalizeValue returns the form of a value to send: as written, unless a reader would reject that spelling.
func NormalizeValue(key, value string) string {
	value = trimValue(key, value)
	s := getCatalogue().settings[key]
	if s == nil {
		return value
	}
	switch d := s.definitions[0]; {
	case s.format == textFormats["maven"] || s.format == textFormats["maven-exclusion"]:
		// spark-submit does not trim the items.
		if items := s.format.splitItems(value); len(items) > 0 {
			return strings.Join(items, ",")
		}
	case d.isInteger():
		if ascii := convertDigitsToASCII(value); strings.Trim(ascii, "+-0123456789") == "" {
			return ascii
		}
	case d.kind == booleanKind && !isProperty(key):
		// A shell script may be the reader.
		if word, err := d.parseValue(value); err == nil {
			return word.text
		}
	case d.kind == xmxKind:
		if size, err := d.parseAndValidate(value); err == nil {
			return formatJVMSize(value, size.quantity)
		}
	}
	return value
}

// formatJVMSize formats size for -Xmx, which accepts only k, m, g, t or no unit.
func formatJVMSize(text string, size quantity) string {
	switch unit := strings.TrimLeft(text, "0123456789"); {
	case containsWord("k m g t K M G T", unit):
		return text
	case size.factor == 1:
		return strconv.FormatInt(size.count, 10)
	}
	factor := min(size.factor, TiB)
	count, _ := size.convertToUnit(factor)
	return strconv.FormatInt(count, 10) + sizeScale.getSuffix(factor)
}

// IsDefault reports whether a value is equivalent to a default that IBM or any Spark version documents for its key.
func IsDefault(key, value string) bool {
	s := getCatalogue().settings[key]
	return s != nil && slices.ContainsFunc(s.defaults, func(documented string) bool { return EqualValues(key, documented, value) })
}
