package spark

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// numberRanges is the set of numbers that a key accepts.
type numberRanges []interval

// interval includes both its ends.
type interval struct{ minValue, maxValue float64 }

// parseRanges reads "1..9", "1..", "..9" and "5", separated by "|". The catalogue's tests check the syntax.
func parseRanges(text string) (ranges numberRanges) {
	for item := range strings.SplitSeq(text, "|") {
		from, to, isRange := strings.Cut(item, "..")
		if !isRange {
			to = from
		}
		low, _ := strconv.ParseFloat(cmp.Or(from, "-Inf"), 64)
		high, _ := strconv.ParseFloat(cmp.Or(to, "Inf"), 64)
		ranges = append(ranges, interval{low, high})
	}
	return ranges
}

func (r numberRanges) containsNumber(number float64) bool {
	return slices.ContainsFunc(r, func(i interval) bool { return i.minValue <= number && number <= i.maxValue })
}

// limitToBits closes the open ends of r at the limits of a 32-bit integer. A float64 cannot represent those of 64 bits.
func (r numberRanges) limitToBits(bitCount int) numberRanges {
	if bitCount != 32 {
		return r
	}
	limited := slices.Clone(r)
	for i := range limited {
		limited[i] = interval{max(r[i].minValue, math.MinInt32), min(r[i].maxValue, math.MaxInt32)}
	}
	return limited
}

func (r numberRanges) formatLimits(suffix string) string {
	formatLimit := func(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) + suffix }
	var choices []string
	for _, i := range r {
		low, high := i.minValue, i.maxValue
		var limits []string
		// An exclusive bound is stored as the nearest double inside it.
		if low == math.SmallestNonzeroFloat64 {
			limits = append(limits, "more than 0")
		} else if !math.IsInf(low, 0) {
			limits = append(limits, "at least "+formatLimit(low))
		}
		if high == math.Nextafter(1, 0) {
			limits = append(limits, "less than 1")
		} else if !math.IsInf(high, 0) {
			limits = append(limits, "at most "+formatLimit(high))
		}
		if low == high {
			limits = []string{formatLimit(low)}
		}
		choices = append(choices, strings.Join(limits, " and "))
	}
	return joinChoices(choices)
}
