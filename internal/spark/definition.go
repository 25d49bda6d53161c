package spark

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// valueKind identifies a grammar. supplement.tsv documents each.
type valueKind string

const (
	untypedKind           valueKind = ""
	booleanKind           valueKind = "boolean"
	intKind               valueKind = "int"
	longKind              valueKind = "long"
	doubleKind            valueKind = "double"
	sizeKind              valueKind = "size"
	heapKind              valueKind = "heap"
	xmxKind               valueKind = "xmx"
	timeKind              valueKind = "time"
	textKind              valueKind = "text"
	listKind              valueKind = "list"
	longListKind          valueKind = "longs"
	enumKind              valueKind = "word"
	caseSensitiveEnumKind valueKind = "exact"
	classKind             valueKind = "class"
)

// definition is the grammar of a key in a set of releases.
type definition struct {
	kind       valueKind
	unit       int64  // Bytes or nanoseconds in a number without a unit.
	constraint string // Enumeration values or ranges, in the catalogue's notation.
	ranges     numberRanges
	releases   releaseSet
}

// parsedValue is the canonical form of a value.
type parsedValue struct {
	text     string   // Set for any kind but a number, size or time.
	quantity quantity // Set for an integer, size or time.
	number   float64  // Set for any number; a size or time is truncated to the key's unit.
}

func (m parsedValue) isEqual(other parsedValue) bool {
	return m.text == other.text && m.number == other.number && m.quantity.isEqual(other.quantity)
}

func (d definition) withConstraint(constraint string) definition {
	d.constraint = constraint
	if constraint != "" && d.isNumeric() {
		d.ranges = parseRanges(constraint)
	}
	return d
}

// parseAndValidate parses trimmed text and checks it against the definition's ranges.
func (d definition) parseAndValidate(text string) (parsedValue, error) {
	value, err := d.parseValue(text)
	switch {
	case err != nil:
		return parsedValue{}, d.addLimitsToOverflowError(err)
	case d.isHeapSize() && value.quantity.count*value.quantity.factor/MiB > math.MaxInt32:
		return parsedValue{}, newParseError("Spark stores a heap size as a 32-bit count of MiB, so "+strconv.Quote(text)+" would overflow", heapOverflowFix)
	case d.ranges != nil && !d.ranges.containsNumber(value.number):
		return parsedValue{}, newParseError(quoteNumber(text)+" is out of range", "use "+d.ranges.formatLimits(d.getUnitSuffix()))
	}
	return value, nil
}

// addLimitsToOverflowError replaces the limit of the value's type with that of the key, which may be lower.
func (d definition) addLimitsToOverflowError(err error) error {
	cause, _ := errors.AsType[parseError](err)
	switch {
	case !cause.isOverflow:
		return err
	case d.isHeapSize():
		cause.fix = heapOverflowFix
	case d.ranges != nil && d.isInteger():
		cause.fix = "use " + d.ranges.limitToBits(d.getBitCount()).formatLimits("")
	case d.ranges != nil:
		cause.fix = "use a smaller value that is " + d.ranges.formatLimits(d.getUnitSuffix())
	}
	return cause
}

const heapOverflowFix = "use a size below 2 PiB"

func (d definition) getBitCount() int {
	if d.kind == intKind {
		return 32
	}
	return 64
}

func (d definition) parseValue(text string) (parsedValue, error) {
	switch d.kind {
	case booleanKind:
		return parseBoolean(text)
	case intKind, longKind:
		number, err := parseInteger(text, d.getBitCount())
		return parsedValue{quantity: quantity{number, 1}, number: float64(number)}, err
	case doubleKind:
		number, err := parseDouble(text)
		return parsedValue{number: number}, err
	case sizeKind, heapKind, xmxKind, timeKind:
		return d.parseQuantity(text)
	case listKind, longListKind:
		return d.parseList(text)
	case enumKind, caseSensitiveEnumKind, classKind:
		return d.parseEnum(text)
	}
	return parsedValue{text: text}, nil
}

func parseBoolean(text string) (parsedValue, error) {
	word := toLower(text)
	fix := "use true or false"
	switch {
	case word == "true" || word == "false":
		return parsedValue{text: word}, nil
	case containsWord("yes y on 1 t enable enabled", word):
		fix = `use "true"`
	case containsWord("no n off 0 f disable disabled", word):
		fix = `use "false"`
	}
	return parsedValue{}, newParseError("Spark accepts only true and false, and rejects this value"+describeUnexpectedCharacters(text), fix)
}

func (d definition) parseQuantity(text string) (parsedValue, error) {
	// The registry accepts negative sizes: it removes the sign, and the parser then trims again.
	isNegativeSize := d.kind == sizeKind && strings.HasPrefix(text, "-")
	if isNegativeSize {
		text = trimSpace(text[1:])
	}
	amount, err := d.getUnitScale().parseQuantity(text, d.unit, d.kind == timeKind)
	if err != nil {
		return parsedValue{}, err
	}
	count, fits := amount.convertToUnit(d.unit)
	if !fits && d.kind != timeKind {
		return parsedValue{}, errSizeOverflow
	}
	if isNegativeSize {
		amount.count, count = -amount.count, -count
	}
	return parsedValue{quantity: amount, number: float64(count)}, nil
}

func (d definition) parseList(text string) (parsedValue, error) {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		item = trimSpace(item)
		if item == "" {
			continue
		}
		if d.kind == longListKind {
			number, err := parseInteger(item, 64)
			if err != nil {
				return parsedValue{}, newParseError("one of the items is not a whole number"+describeUnexpectedCharacters(item), `write comma-separated whole numbers, such as "1,2,4"`)
			}
			item = strconv.FormatInt(number, 10)
		}
		items = append(items, item)
	}
	return parsedValue{text: strings.Join(items, ",")}, nil
}

func (d definition) parseEnum(text string) (parsedValue, error) {
	lowerText := toLower(text)
	for word := range strings.SplitSeq(d.constraint, "|") {
		if word == text || d.kind != caseSensitiveEnumKind && toLower(word) == lowerText {
			return parsedValue{text: word}, nil
		}
		if toLower(word) == lowerText {
			return parsedValue{}, newParseError("the value is case-sensitive", "use "+strconv.Quote(word))
		}
	}
	choices := joinChoices(strings.Split(d.constraint, "|"))
	if d.kind != classKind {
		return parsedValue{}, newParseError("Spark does not support this value"+describeUnexpectedCharacters(text), "use "+choices)
	}
	if strings.Contains(text, ".") && !strings.ContainsAny(text, `"' #`) {
		return parsedValue{text: text}, nil
	}
	if choices != "" {
		choices += ", or "
	}
	return parsedValue{}, newParseError("Spark finds no class by this name"+describeUnexpectedCharacters(text), "use "+choices+"a class name with its package")
}

func (d definition) getUnitScale() unitScale {
	if d.kind == timeKind {
		return timeScale
	}
	return sizeScale
}

func (d definition) isNumeric() bool { return d.getTypeName() != "value" }

func (d definition) isInteger() bool { return d.kind == intKind || d.kind == longKind }

func (d definition) isQuantity() bool {
	return d.kind == sizeKind || d.kind == timeKind || d.isHeapSize()
}

func (d definition) isFreeText() bool {
	return d.kind == untypedKind || d.kind == textKind || d.kind == listKind
}

func (d definition) isHeapSize() bool { return d.kind == heapKind || d.kind == xmxKind }

// getTypeName returns the name of the kind in a diagnostic.
func (d definition) getTypeName() string {
	switch d.kind {
	case sizeKind, heapKind, xmxKind:
		return "size"
	case timeKind:
		return "time"
	case intKind, longKind, doubleKind:
		return "number"
	}
	return "value"
}

// getUnitSuffix returns the suffix of the unit that applies to a number without one, or "".
func (d definition) getUnitSuffix() string {
	if d.getTypeName() == "number" {
		return ""
	}
	return d.getUnitScale().getSuffix(d.unit)
}
