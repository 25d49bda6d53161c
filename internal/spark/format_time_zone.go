package spark

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var (
	//go:embed catalogue/time_zones.tsv
	timeZoneRows string

	// listTimeZones returns the JVM's IDs, sorted. They differ from the tz database that Go's time package reads.
	listTimeZones = sync.OnceValue(func() (zones []string) {
		for r := range parseRows(timeZoneRows) {
			zones = append(zones, r[keyColumn])
		}
		return zones
	})

	// isZoneIDOffset matches the offsets of java.time.ZoneId, with the one-digit hours and minutes that Spark pads.
	isZoneIDOffset = newMatcher(`^(Z|UT|(UTC|GMT|UT)?[+-](` +
		`(0?\d|1[0-7])(:([0-5]\d(:[0-5]\d)?|\d))?|(0\d|1[0-7])([0-5]\d){1,2}|18(:0|(:00){1,2}|(00){1,2})?))$`)
	// hasOneDigitMinute matches an offset that Spark 3.0 does not pad.
	hasOneDigitMinute = newMatcher(`:\d$`)
	// isLegacyOffset matches the offsets of java.util.TimeZone, which Spark 2 uses.
	isLegacyOffset = newMatcher(`^GMT[+-](([01]?\d|2[0-3]):[0-5]\d|0*([01]?\d|2[0-3])([0-5]\d)?)$`)
	// isZeroOffset matches offsets for which Spark 2's fallback to GMT is correct.
	isZeroOffset = newMatcher(`^(Z|UT|(UTC|GMT|UT)?[+-][0:]+)$`)
)

func validateTimeZone(zone string, target formatTarget) error {
	if _, isRegion := slices.BinarySearch(listTimeZones(), zone); isRegion {
		return nil
	}
	isSpark30 := target.version.IsAtLeast(3, 0) && !target.version.IsAtLeast(3, 1)
	isValidFromSpark3 := isZoneIDOffset(zone) && !(isSpark30 && hasOneDigitMinute(zone))
	isValidOnSpark2 := isLegacyOffset(zone) || isValidFromSpark3 && isZeroOffset(zone)
	isSpark3 := target.version.IsAtLeast(3, 0)
	isSpark2 := target.version.IsKnown() && !isSpark3
	if isValidFromSpark3 && !isSpark2 || isValidOnSpark2 && !isSpark3 {
		return nil
	}
	fix := `use a region ID, such as "Europe/Berlin", or an offset, such as "GMT+02:00"`
	if suggestion := suggestTimeZone(zone); suggestion != "" {
		fix = "use " + strconv.Quote(suggestion)
	}
	return newParseError("the JVM does not recognize this time zone, so Spark 2 silently uses GMT and later versions fail", fix)
}

func suggestTimeZone(zone string) string {
	zone = strings.ReplaceAll(zone, " ", "_")
	if strings.ContainsAny(zone, "+-0123456789") {
		return "" // Etc/GMT+2 has the opposite sign of GMT+2, so a similar ID can be a different zone.
	}
	if containsWord("east west north south eastern central mountain pacific atlantic", toLower(zone)) {
		return "" // Many countries have such a zone, and Brazil/East is rarely the intended one.
	}
	if suggestion := findMisspelledName(zone, listTimeZones()); suggestion != "" {
		return suggestion
	}
	for _, region := range listTimeZones() {
		if strings.EqualFold(region[strings.LastIndex(region, "/")+1:], zone) {
			return region
		}
	}
	return ""
}
