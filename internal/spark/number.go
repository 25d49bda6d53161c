package spark

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// parseInteger implements Java's Integer.parseInt and Long.parseLong, which accept the digits of any script.
func parseInteger(text string, bits int) (int64, error) {
	number, err := strconv.ParseInt(convertDigitsToASCII(text), 10, bits)
	switch {
	case err == nil:
		return number, nil
	case errors.Is(err, strconv.ErrRange) && number > 0:
		return 0, newOverflowError("the number exceeds the maximum of its type", "use at most "+strconv.FormatInt(number, 10))
	case errors.Is(err, strconv.ErrRange):
		return 0, newOverflowError("the number is below the minimum of its type", "use at least "+strconv.FormatInt(number, 10))
	}
	cause := newParseError(quoteNumber(text)+" is not a whole number"+describeUnexpectedCharacters(text), "write digits only, with no unit or separator")
	fraction, err := strconv.ParseFloat(text, 64)
	if err == nil && math.Abs(fraction) <= math.MaxInt32 && !hasThousandsSeparator(text) {
		// Rounding away from zero avoids 0, which often disables a feature.
		cause.suggestion = strconv.Itoa(int(math.Copysign(math.Ceil(math.Abs(fraction)), fraction)))
	}
	return 0, cause
}

// hasThousandsSeparator matches a number such as 2.000, which is 2 or 2000 depending on the locale.
var hasThousandsSeparator = newMatcher(`^[-+]?[1-9]\d{0,2}\.\d{3}$`)

func convertDigitsToASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII {
			return r
		}
		// Java converts one UTF-16 code unit at a time, and each script's digits are consecutive from its zero.
		for _, digits := range unicode.Nd.R16 {
			if rune(digits.Lo) <= r && r <= rune(digits.Hi) {
				return '0' + (r-rune(digits.Lo))%10
			}
		}
		return r
	}, text)
}

// parseDouble implements Java's Double.parseDouble. Go's differs in its keywords, its underscores and the suffixes f and d.
func parseDouble(text string) (float64, error) {
	digits := strings.TrimLeft(text, "+-")
	switch {
	case len(text)-len(digits) > 1 || digits == "":
		return 0, newDoubleError(text)
	case digits == "NaN":
		return math.NaN(), nil
	case digits == "Infinity":
		return strconv.ParseFloat(text, 64)
	case (isDigit(digits[0]) || digits[0] == '.') && !strings.Contains(digits, "_"):
		literal := text
		if strings.IndexByte("fFdD", text[len(text)-1]) >= 0 {
			literal = text[:len(text)-1]
		}
		if number, err := strconv.ParseFloat(literal, 64); err == nil || errors.Is(err, strconv.ErrRange) {
			return number, nil
		}
	}
	return 0, newDoubleError(text)
}

func newDoubleError(text string) parseError {
	cause := newParseError(quoteNumber(text)+" is not a number"+describeUnexpectedCharacters(text), "write a number with a decimal point and no unit")
	cause.example = "0.6"
	if !isNumericLiteral(text) {
		return cause
	}
	digits, isPercentage := strings.CutSuffix(strings.Replace(text, ",", ".", 1), "%")
	number, err := strconv.ParseFloat(trimSpace(digits), 64)
	if err != nil || hasThousandsSeparator(digits) {
		return cause
	}
	if isPercentage {
		number /= 100
	}
	return cause.withSuggestion(strconv.FormatFloat(number, 'g', 10, 64))
}

var getNumericPattern = compileLazily(`^[-+]?\d{0,11}(?:[.,]\d{1,4})? ?(?i:%|[kmgtp]?b?|[um]?s|min|[hd])$`)

func isNumericLiteral(text string) bool {
	return strings.ContainsAny(text, "0123456789") && getNumericPattern().MatchString(text)
}

// quoteNumber quotes text only if it is a short number with an optional unit. Any other text could be a secret.
func quoteNumber(text string) string {
	if isNumericLiteral(text) {
		return strconv.Quote(text)
	}
	return "the value"
}
