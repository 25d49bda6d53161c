package eventlog

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// Environment describes the executors of a run. A field is zero if the run does not state a valid value.
type Environment struct {
	SparkVersion string
	JavaVersion  string
	// HeapSize is spark.executor.memory, or spark.driver.memory in local mode: digits and an optional unit.
	HeapSize string
	// RegionBytes is the size of an executor's unified memory region.
	RegionBytes      int64
	MemoryFraction   float64
	StorageFraction  float64
	TasksPerExecutor int64
	// ExecutorCount is the peak number of concurrent executors.
	ExecutorCount int64
}

const (
	driverExecutorID     = "driver"
	unknownApplicationID = "unknown"
	// minFraction replaces a storage fraction of 0, which Spark permits, because 0 means unknown in an Environment.
	minFraction = 0.01
)

var (
	versionPrefixPattern = regexp.MustCompile(`^\d{1,3}(?:\.\d{1,3}){0,2}(?:_\d{1,4})?`)
	heapSizePattern      = regexp.MustCompile(`^\d{1,16}(?:[kmgtp]?b?)$`)
	identifierPattern    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$`)
)

// IsValidID reports whether text has the syntax of an application ID or an attempt ID.
func IsValidID(text string) bool { return identifierPattern.MatchString(text) }

func sanitizeApplicationID(text string) string {
	if IsValidID(text) {
		return text
	}
	return unknownApplicationID
}

// environmentBuilder collects an Environment from events or from REST responses.
type environmentBuilder struct {
	environment      Environment
	isRDDCompressed  bool
	configuredCores  int64
	cpusPerTask      int64
	reportedCores    int64
	hasWorkerRegions bool
}

func (b *environmentBuilder) setSparkVersion(text string) {
	b.environment.SparkVersion = versionPrefixPattern.FindString(text)
}

// setProperties parses an allowlist of properties. Any other property may contain a secret.
func (b *environmentBuilder) setProperties(javaVersion string, properties map[string]string) {
	getProperty := func(key string) string { return strings.ToLower(strings.TrimSpace(properties[key])) }
	master := getProperty("spark.master")
	heapKey := "spark.executor.memory"
	if master == "local" || strings.HasPrefix(master, "local[") {
		heapKey = "spark.driver.memory"
	}
	b.environment.JavaVersion = versionPrefixPattern.FindString(javaVersion)
	b.environment.HeapSize = heapSizePattern.FindString(getProperty(heapKey))
	b.environment.MemoryFraction = parseFraction(getProperty("spark.memory.fraction"))
	b.environment.StorageFraction = parseFraction(getProperty("spark.memory.storageFraction"))
	b.configuredCores = parseCount(getProperty("spark.executor.cores"))
	b.cpusPerTask = parseCount(getProperty("spark.task.cpus"))
	b.isRDDCompressed = getProperty("spark.rdd.compress") == "true"
}

// addRegion uses the driver's memory region only if there is no other executor, as in local mode.
func (b *environmentBuilder) addRegion(executorID string, regionBytes int64) {
	isWorker := executorID != driverExecutorID
	if isWorker || !b.hasWorkerRegions {
		b.environment.RegionBytes = regionBytes
		b.hasWorkerRegions = isWorker
	}
}

func (b *environmentBuilder) addExecutor(coreCount uint16, liveExecutorCount int) {
	b.reportedCores = max(b.reportedCores, int64(coreCount))
	b.environment.ExecutorCount = max(b.environment.ExecutorCount, int64(liveExecutorCount))
}

func (b *environmentBuilder) buildEnvironment() Environment {
	environment := b.environment
	environment.TasksPerExecutor = cmp.Or(b.reportedCores, b.configuredCores) / max(b.cpusPerTask, 1)
	return environment
}

func parseFraction(text string) float64 {
	fraction, err := strconv.ParseFloat(text, 64)
	if err == nil && fraction >= 0 && fraction <= 1 {
		return max(fraction, minFraction)
	}
	return 0
}

func parseCount(text string) int64 {
	count, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0
	}
	return int64(count)
}
