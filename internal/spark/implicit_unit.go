package spark

import (
	"slices"
	"strconv"
	"strings"
)

// typicalValues gives the expected magnitude of the sizes and times whose default is computed, zero or absent.
var typicalValues = map[string]string{
	"spark.executor.memoryOverhead":                   "1g",
	"spark.driver.memoryOverhead":                     "1g",
	"spark.yarn.executor.memoryOverhead":              "1g",
	"spark.yarn.driver.memoryOverhead":                "1g",
	"spark.yarn.am.memoryOverhead":                    "1g",
	"spark.executor.pyspark.memory":                   "1g",
	"spark.memory.offHeap.size":                       "1g",
	"spark.sql.adaptive.autoBroadcastJoinThreshold":   "10m",
	"spark.rpc.askTimeout":                            "120s",
	"spark.rpc.lookupTimeout":                         "120s",
	"spark.core.connection.ack.wait.timeout":          "120s",
	"spark.shuffle.io.connectionTimeout":              "120s",
	"spark.rpc.io.connectionTimeout":                  "120s",
	"spark.network.timeoutInterval":                   "60s",
	"spark.blacklist.timeout":                         "1h",
	"spark.excludeOnFailure.timeout":                  "1h",
	"spark.executor.failuresValidityInterval":         "1h",
	"spark.dynamicAllocation.shuffleTracking.timeout": "1h",
	"spark.speculation.task.duration.threshold":       "60s",
	"spark.task.reaper.killTimeout":                   "60s",
}

// getTypicalValue returns a realistic positive value of key, or "" if none is known.
func getTypicalValue(key string) string {
	if value, isListed := typicalValues[key]; isListed {
		return value
	}
	// A longer default is a sentinel such as Long.MAX_VALUE.
	const maxLength = len("134217728b")
	for _, value := range slices.Backward(getCatalogue().settings[key].defaults) {
		isPositive := value[0] != '-' && strings.ContainsAny(value, "123456789")
		if isPositive && len(value) <= maxLength {
			return value
		}
	}
	return ""
}

// checkUnit warns about a valid size or time that Spark probably reads in another unit than intended.
func (r *report) checkUnit(key, text string, d *definition) {
	// The minimum heap rule covers heap sizes. The catalogue has no factor for nanoseconds.
	isNanoseconds := d.kind == timeKind && d.unit == 1
	if !d.isQuantity() || d.isHeapSize() || isNanoseconds {
		return
	}
	value, err := d.parseValue(text)
	if err != nil || value.quantity.count <= 0 {
		return
	}
	unitName := unitNames[d.getUnitSuffix()]
	if value.number == 0 {
		r.addProblem(key, Warning, key+" is rounded down to 0", "Spark reads this setting in whole "+unitName+", so "+
			quoteNumber(text)+" is 0. Write at least 1"+d.getUnitSuffix()+", or 0 if that is intended.")
		return
	}
	if !isDigit(text[len(text)-1]) || hasUnitInName(key) {
		return
	}
	intendedSuffix := inferIntendedUnit(key, value, d)
	if intendedSuffix == "" {
		return
	}
	digits := strconv.FormatInt(value.quantity.count, 10)
	fix := "Add the unit that you intend."
	if !r.isValidatingCandidate {
		suggestion := r.selectPortableSpelling(key, digits+intendedSuffix)
		if r.isValidCandidate(key, suggestion) {
			fix = "Use " + strconv.Quote(suggestion) + " if you intend " + unitNames[intendedSuffix] + ", or add the unit that you intend."
		}
	}
	r.addProblem(key, Warning, "No unit in "+key, "A number without a unit is in "+unitName+" for this setting, so Spark reads "+
		strconv.Quote(digits)+" as "+digits+d.getUnitSuffix()+". "+fix)
}

var unitNames = map[string]string{
	"b": "bytes", "k": "KiB", "m": "MiB", "g": "GiB",
	"us": "microseconds", "ms": "milliseconds", "s": "seconds", "min": "minutes",
}

func hasUnitInName(key string) bool {
	return slices.ContainsFunc(splitWords(key), func(word string) bool { return containsWord("ms seconds kb mb", word) })
}

// inferIntendedUnit returns the suffix of the unit in which value is much closer to the key's typical value, or "".
func inferIntendedUnit(key string, value parsedValue, d *definition) string {
	typicalValue, err := d.parseValue(getTypicalValue(key))
	if err != nil {
		return ""
	}
	number, typicalNumber := value.number, typicalValue.number
	isMuchTooLarge := number >= 500*typicalNumber
	switch d.getUnitSuffix() {
	case "ms":
		if typicalNumber >= 1000 && number < 1000 && 10*number < typicalNumber {
			return "s"
		}
	case "s":
		if isMuchTooLarge && number >= 1000 {
			return "ms"
		}
	case "b":
		isMuchTooSmall := number <= 65536 && 1000*number <= typicalNumber
		switch {
		case isMuchTooSmall && number <= 64 && typicalNumber >= float64(GiB):
			return "g"
		case isMuchTooSmall && typicalNumber >= float64(MiB):
			return "m"
		case isMuchTooSmall && number > 1:
			return "k"
		}
	case "k", "m":
		if isMuchTooLarge {
			return "b"
		}
		if d.unit == MiB && number <= 32 && typicalNumber >= 384 {
			return "g"
		}
	}
	return ""
}
