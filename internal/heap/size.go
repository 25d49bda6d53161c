package heap

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const maxSizeLength = 64

var (
	sizePattern = regexp.MustCompile(`^\+? ?([0-9.,](?:[0-9.,'’_ ]*[0-9.])?)(e[+-]?[0-9]{1,2})?[ -]?([a-z][a-z -]*)?$`)
	unitPattern = regexp.MustCompile(`^(?:b|bytes?|(?:[kmgtp]i?|kilo|mega|giga|tera|peta|kibi|mebi|gibi|tebi|pebi)(?:bs?|[ -]?bytes?)|[kmgtp]i?|(?:meg|gig)s?)$`)

	// In "1.536" and "1,536", the separator is a decimal separator in some locales and a thousands separator in others.
	ambiguousNumberPattern = regexp.MustCompile(`^([1-9][0-9]{0,2})([.,])([0-9]{3})$`)
	ungroupedNumberPattern = regexp.MustCompile(`^([0-9]*)[.,]?([0-9]*)$`)
	// Each alternative captures the integer part, with one kind of thousands separator, and the fractional part.
	groupedNumberPattern = regexp.MustCompile(`^(?:([1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.([0-9]+))?` +
		`|([1-9][0-9]{0,2}(?:\.[0-9]{3})+)(?:,([0-9]+))?` +
		`|([1-9][0-9]{0,2}(?:['’_ ][0-9]{3})+)(?:[.,]([0-9]+))?)$`)
	nonDigitPattern = regexp.MustCompile(`[^0-9]`)

	errInvalidSize = errors.New(`write a number and a unit from B, KB, MB, GB, TB and PB, such as "1.5GB", "1.5 GiB" or "1536m"`)
)

// ParseMiB parses a human-readable size, such as "1.5GB", "1,5 GB" or "1 536 MBytes". Every unit is binary, as in Spark.
func ParseMiB(text string) (float64, error) {
	if len(text) > maxSizeLength {
		return 0, errInvalidSize
	}
	tokens := strings.FieldsFunc(strings.ToLower(width.Fold.String(text)), isSpaceOrInvisible)
	text = strings.Join(tokens, " ")
	if strings.HasPrefix(text, "-") {
		return 0, errors.New("a size cannot be negative, so remove the minus sign")
	}
	match := sizePattern.FindStringSubmatch(text)
	if match == nil {
		return 0, errInvalidSize
	}
	mantissa, exponent, unit := match[1], match[2], match[3]
	if unit == "" {
		return 0, fmt.Errorf(`a bare number may mean bytes, MB or GB, so add the unit, as in "%[1]sMB" or "%[1]sGB"`, text)
	}
	if !unitPattern.MatchString(unit) {
		return 0, errInvalidSize
	}
	number, err := parseLocalizedNumber(mantissa, exponent)
	if err != nil {
		return 0, err
	}
	return math.Ldexp(number, 10*(strings.IndexByte("bkmgtp", unit[0])-2)), nil
}

// isSpaceOrInvisible also matches format characters, such as a byte-order mark or a zero-width space.
func isSpaceOrInvisible(character rune) bool {
	return unicode.IsSpace(character) || unicode.Is(unicode.Cf, character)
}

// parseLocalizedNumber accepts either decimal separator, and thousands separators, if only one value is possible.
func parseLocalizedNumber(mantissa, exponent string) (float64, error) {
	if match := ambiguousNumberPattern.FindStringSubmatch(mantissa); match != nil && exponent == "" {
		separator := map[string]string{".": "point", ",": "comma"}[match[2]]
		return 0, fmt.Errorf("a %s before exactly three digits may be a thousands separator or a decimal separator, "+
			"so write the number as %[2]s%[3]s or as %[2]s.%[3]s0", separator, match[1], match[3])
	}
	var integerPart, fractionalPart string
	if match := ungroupedNumberPattern.FindStringSubmatch(mantissa); match != nil {
		integerPart, fractionalPart = match[1], match[2]
	} else if match := groupedNumberPattern.FindStringSubmatch(mantissa); match != nil {
		integerPart = nonDigitPattern.ReplaceAllString(match[1]+match[3]+match[5], "")
		fractionalPart = match[2] + match[4] + match[6]
	}
	number, err := strconv.ParseFloat(integerPart+"."+fractionalPart+exponent, 64)
	if err != nil {
		return 0, errInvalidSize
	}
	return number, nil
}
