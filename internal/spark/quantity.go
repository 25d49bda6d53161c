package spark

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// Spark's size units, which are all binary.
const (
	KiB int64 = 1 << 10
	MiB int64 = 1 << 20
	GiB int64 = 1 << 30
	TiB int64 = 1 << 40

	pib int64 = 1 << 50
)

const (
	microsecond = int64(time.Microsecond)
	millisecond = int64(time.Millisecond)
	second      = int64(time.Second)
	minute      = int64(time.Minute)
	hour        = int64(time.Hour)
	day         = 24 * hour
)

// unit is one unit of a unitScale. Spark accepts its suffixes; its aliases are only used to suggest a fix.
type unit struct {
	factor   int64
	suffixes string
	aliases  string
}

// unitScale is the grammar of sizes or of times: a whole number, then optionally a unit.
type unitScale struct {
	units      []unit // Largest first.
	formatHint string
	example    string
}

var (
	sizeScale = unitScale{
		units: []unit{
			{pib, "p pb", "pi pib"},
			{TiB, "t tb", "ti tib terabyte terabytes"},
			{GiB, "g gb", "gi gib gig gigs gigabyte gigabytes"},
			{MiB, "m mb", "mi mib meg megs megabyte megabytes"},
			{KiB, "k kb", "ki kib kilobyte kilobytes"},
			{1, "b", "byte bytes"},
		},
		formatHint: `write a whole number and one of the units b, k, m, g, t or p`,
		example:    "4g",
	}
	timeScale = unitScale{
		units: []unit{
			{day, "d", "day days"},
			{hour, "h", "hr hrs hour hours"},
			{minute, "min m", "mins minute minutes"},
			{second, "s", "sec secs second seconds"},
			{millisecond, "ms", "msec millis millisecond milliseconds"},
			{microsecond, "us", "µs micros microseconds"},
		},
		formatHint: `write a whole number and one of the units us, ms, s, min, h or d`,
		example:    "120s",
	}
)

// quantity is a size in bytes or a time in nanoseconds. It is not multiplied out, because the product may overflow.
type quantity struct{ count, factor int64 }

// convertToUnit converts q as Spark does: it truncates toward zero and saturates on overflow.
func (q quantity) convertToUnit(factor int64) (count int64, fits bool) {
	if q.factor <= factor {
		return q.count / (factor / q.factor), true
	}
	ratio := q.factor / factor
	switch {
	case q.count > math.MaxInt64/ratio:
		return math.MaxInt64, false
	case q.count < -(math.MaxInt64 / ratio):
		return math.MinInt64, false
	}
	return q.count * ratio, true
}

func (q quantity) isEqual(other quantity) bool {
	if q == other {
		return true
	}
	smallerFactor := min(q.factor, other.factor)
	a, fitsA := q.convertToUnit(smallerFactor)
	b, fitsB := other.convertToUnit(smallerFactor)
	return fitsA && fitsB && a == b
}

// ParseSize reads a size exactly as Spark does and returns bytes. A number without a unit counts defaultUnit bytes.
// The error names the fix.
func ParseSize(text string, defaultUnit int64) (bytes int64, err error) {
	size, err := sizeScale.parseQuantity(trimSpace(text), defaultUnit, false)
	if err != nil {
		return 0, err
	}
	bytes, fits := size.convertToUnit(1)
	if !fits {
		return 0, errSizeOverflow
	}
	return bytes, nil
}

var errSizeOverflow = newOverflowError("the size exceeds the 64-bit maximum", "use a size below 8192 PiB")

func (s unitScale) parseQuantity(text string, defaultUnit int64, signed bool) (quantity, error) {
	digits := text
	if signed {
		digits = strings.TrimPrefix(text, "-")
	}
	suffix := strings.TrimLeft(digits, "0123456789")
	factor := defaultUnit
	if suffix != "" {
		factor = s.getFactor(suffix, false)
	}
	count, err := strconv.ParseInt(text[:len(text)-len(suffix)], 10, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return quantity{}, newOverflowError("the number exceeds the 64-bit maximum", "use a smaller number")
	case err != nil || factor <= 0:
		return quantity{}, s.buildParseError(text, defaultUnit, signed)
	}
	return quantity{count, factor}, nil
}

// getFactor returns the factor of the unit called name, or zero if there is none.
func (s unitScale) getFactor(name string, includeAliases bool) int64 {
	name = toLower(name)
	for _, u := range s.units {
		if containsWord(u.suffixes, name) || includeAliases && containsWord(u.aliases, name) {
			return u.factor
		}
	}
	return 0
}

// getSuffix returns the preferred suffix of the unit with factor, or "".
func (s unitScale) getSuffix(factor int64) string {
	for _, u := range s.units {
		if u.factor == factor {
			name, _, _ := strings.Cut(u.suffixes, " ")
			return name
		}
	}
	return ""
}

var getLenientQuantityPattern = compileLazily(`^([-+]?)(\d{1,19}(?:\.\d{0,9})?|\.\d{1,9})[ \x{a0}]?(\pL{0,12})$`)

// buildParseError explains why Spark rejects text. It quotes text only if that is a number with a recognised unit.
func (s unitScale) buildParseError(text string, defaultUnit int64, signed bool) parseError {
	cause := newParseError("Spark cannot parse the value"+describeUnexpectedCharacters(text), s.formatHint).withExample(s.example)
	match := getLenientQuantityPattern().FindStringSubmatch(text)
	if match == nil {
		return cause
	}
	sign, number, suffix := strings.TrimPrefix(match[1], "+"), match[2], match[3]
	factor := defaultUnit
	if suffix != "" {
		factor = s.getFactor(suffix, true)
	}
	amount, isNumber := new(big.Rat).SetString(number)
	switch {
	case !isNumber || factor <= 0:
		return cause
	case sign != "" && !signed:
		cause.reason = "a size cannot be negative, as " + strconv.Quote(text) + " is"
		return cause
	case strings.Contains(number, "."):
		cause.reason = "Spark accepts only whole numbers, so it rejects " + strconv.Quote(text)
	default:
		cause.reason = "Spark does not accept the spelling " + strconv.Quote(text)
	}
	// Without a unit, a fraction such as 1.5 is rarely meant in the key's unit, and a number is rarely meant as bytes.
	isUnitAmbiguous := suffix == "" && (factor == 1 || !amount.IsInt())
	isAmbiguous := isUnitAmbiguous || hasThousandsSeparator(number)
	if formatted := s.formatAmount(amount, factor, defaultUnit); formatted != "" && !isAmbiguous {
		cause.suggestion = sign + formatted
	}
	return cause
}

// formatAmount formats amount units of factor as an integer, in the largest unit in which rounding up adds at most 1%.
// It uses no unit below smallestUnit, to which Spark would truncate the result. It returns "" on overflow.
func (s unitScale) formatAmount(amount *big.Rat, factor, smallestUnit int64) string {
	for i, u := range s.units {
		if u.factor > factor {
			continue
		}
		scaled := new(big.Rat).Mul(amount, big.NewRat(factor, u.factor))
		count := new(big.Int).Quo(scaled.Num(), scaled.Denom())
		if !scaled.IsInt() {
			if count.Cmp(big.NewInt(100)) < 0 && u.factor > smallestUnit && i < len(s.units)-1 {
				continue
			}
			count.Add(count, big.NewInt(1))
		}
		if _, fits := (quantity{count.Int64(), u.factor}).convertToUnit(smallestUnit); !count.IsInt64() || !fits {
			break
		}
		return count.String() + s.getSuffix(u.factor)
	}
	return ""
}
