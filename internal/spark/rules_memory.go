package spark

import (
	"strconv"
	"strings"
)

const (
	driverMemory   = "spark.driver.memory"
	legacyMemory   = "spark.memory.useLegacyMode"
	memoryFraction = "spark.memory.fraction"
	offHeapEnabled = "spark.memory.offHeap.enabled"
	offHeapSize    = "spark.memory.offHeap.size"

	minHeapSize = 450 * MiB
	// Under ParallelGC, Runtime.maxMemory is 8/9 of the heap size.
	minParallelGCHeapSize = 505 * MiB
)

var memoryRules = []rule{
	newMinHeapRule(ExecutorMemory, executorOptions),
	newMinHeapRule(driverMemory, driverOptions),
	newMinHeapRule("SPARK_EXECUTOR_MEMORY", executorOptions),
	newMinHeapRule("SPARK_DRIVER_MEMORY", driverOptions),
	newDaemonMemoryRule("SPARK_WORKER_MEMORY"),
	newDaemonMemoryRule(daemonMemory),
	{[]string{offHeapSize, offHeapEnabled}, checkOffHeapSize},
	{[]string{memoryFraction}, checkMemoryFraction},
	newLegacyFractionRule("spark.storage.memoryFraction"),
	newLegacyFractionRule("spark.storage.unrollFraction"),
	newLegacyFractionRule("spark.storage.safetyFraction"),
	newLegacyFractionRule("spark.shuffle.memoryFraction"),
	newLegacyFractionRule("spark.shuffle.safetyFraction"),
}

func newMinHeapRule(key, optionsKey string) rule {
	return rule{[]string{key}, func(c *ruleContext) *violation {
		// A variable has its own rule, so a key that falls back to it is skipped.
		if c.resolveKey(key) != key {
			return nil
		}
		size := c.getNumberOrNaN(key)
		if !(size < float64(minParallelGCHeapSize)) {
			return nil
		}
		if size >= float64(minHeapSize) {
			if strings.Contains(c.getText(optionsKey), "+UseG1GC") {
				return nil
			}
			return newWarning("Little memory in "+key, "Spark starts on this heap under G1, but not under ParallelGC, which is Java 8's default. "+
				`Use at least "505m", or add -XX:+UseG1GC to `+optionsKey+".")
		}
		text := c.getText(key)
		summary := "Too little memory in " + key
		if isDigit(text[len(text)-1]) && size > 0 {
			return newError(summary, "A number without a unit counts bytes here, so "+strconv.Quote(text)+
				" is less than the 450m that Spark needs to start. "+suggestHeapSize(int64(size)))
		}
		// The legacy memory manager has no minimum. It was removed in 3.0.
		if c.mayBeEnabled(legacyMemory) && !c.version.IsAtLeast(3, 0) && size >= float64(MiB) {
			return nil
		}
		return newError(summary, "Spark does not start on a heap of "+strconv.Quote(text)+
			`. Use at least "450m" under G1, or "505m" under ParallelGC, which is Java 8's default.`)
	}}
}

// newDaemonMemoryRule returns the rule for a memory size of a master or worker, which does not start with less than 1 MiB.
func newDaemonMemoryRule(variable string) rule {
	return rule{[]string{variable}, func(c *ruleContext) *violation {
		size := c.getNumberOrNaN(variable)
		if !(size < float64(MiB)) {
			return nil
		}
		return newError("Too little memory in "+variable, "A number without a unit counts bytes here, and the daemon does not start with "+
			c.formatSetting(variable, "")+". "+suggestHeapSize(int64(size)))
	}}
}

// suggestHeapSize returns the fix for a heap size without a unit. It infers the unit only if one is plausible.
func suggestHeapSize(number int64) string {
	digits := strconv.FormatInt(number, 10)
	switch {
	case 1 <= number && number <= 128:
		return "Use " + strconv.Quote(digits+"g") + "."
	case minHeapSize/MiB <= number && number < MiB:
		return "Use " + strconv.Quote(digits+"m") + "."
	}
	return `Write a size with a unit, such as "4g".`
}

func checkOffHeapSize(c *ruleContext) *violation {
	minSize, minSizeLabel := 1.0, "more than 0"
	if c.version.IsAtLeast(3, 5) {
		minSize, minSizeLabel = float64(MiB), `at least "1m"`
	}
	if !c.isEnabled(offHeapEnabled, false) || c.getNumber(offHeapSize, 0) >= minSize {
		return nil
	}
	return newError("Off-heap memory needs a size", offHeapEnabled+" is true, but "+c.formatSetting(offHeapSize, "0")+" allocates none."+startupFailureNote+
		" Set that to "+minSizeLabel+`, such as "1g".`)
}

func checkMemoryFraction(c *ruleContext) *violation {
	if !c.version.IsAtLeast(3, 0) || c.getNumberOrNaN(memoryFraction) != 0 {
		return nil
	}
	return newError("Invalid number for "+memoryFraction+" on Spark "+c.version.String(), "0 leaves no memory for tasks."+startupFailureNote+" Use more than 0 and at most 1.")
}

// newLegacyFractionRule returns the rule for a range of Spark 2. Later versions do not read the key.
func newLegacyFractionRule(key string) rule {
	return rule{[]string{key}, func(c *ruleContext) *violation {
		fraction := c.getNumberOrNaN(key)
		if !c.isVersionBefore(Version{3, 0, 0}) || !(fraction < 0 || fraction > 1) {
			return nil
		}
		return newError("Invalid number for "+key+" on Spark "+c.version.String(), c.formatSetting(key, "")+" is a fraction."+startupFailureNote+" Use at least 0 and at most 1.")
	}}
}
