package heap

import (
	"fmt"
	"strings"

	"terraform-provider-spectrumconductor/internal/spark"
)

const maxExpansionFactor = 100

// fieldParser accumulates problems, so that one validation reports every invalid field.
type fieldParser struct {
	problems []spark.Problem
}

func (p *fieldParser) addError(key, detail string) {
	p.problems = append(p.problems, newError(key, detail))
}

func newError(key, detail string) spark.Problem {
	return spark.Problem{Key: key, Severity: spark.Error, Summary: "Invalid " + key, Detail: detail}
}

func (p *fieldParser) parseSize(key string, text *string, defaultMiB float64) float64 {
	if text == nil {
		return defaultMiB
	}
	sizeMiB, err := ParseMiB(*text)
	if err != nil {
		p.addError(key, fmt.Sprintf("%s is not a valid size: %s.", key, err))
	} else if sizeMiB < convertToMiB(1) {
		p.addError(key, key+` must be at least one byte, for example "1.5GB".`)
	}
	return sizeMiB
}

func (p *fieldParser) parseFraction(key string, value *float64, defaultValue float64) float64 {
	if value == nil {
		return defaultValue
	}
	isInRange := *value > 0 && *value <= 1
	if !isInRange {
		p.addError(key, key+" must be a fraction above 0 and at most 1, not a percentage: write 0.25 for 25%.")
	}
	return *value
}

func (p *fieldParser) parseExpansionFactor(value *float64) float64 {
	if value == nil {
		return DefaultExpansionFactor
	}
	isInRange := *value > 0 && *value <= maxExpansionFactor
	if !isInRange {
		p.addError("expansion_factor", "expansion_factor is the in-memory size divided by data_size, "+
			"and must be above 0 and at most 100. IBM gives 1 to 2 for Db2 data.")
	}
	return *value
}

func (p *fieldParser) parseCount(key string, value *int64, defaultValue int64) int64 {
	if value == nil {
		return defaultValue
	}
	if *value < 1 || *value > maxCount {
		p.addError(key, fmt.Sprintf("%s must be an integer from 1 to %d. Omit it to use the default.", key, maxCount))
	}
	return *value
}

func (p *fieldParser) parseVersion(text *string) spark.Version {
	if text == nil {
		return spark.Version{}
	}
	version, err := spark.ParseVersion(*text)
	if err != nil {
		p.addError("spark_version", `spark_version must be a Spark version such as "2.4.3". Omit it for 2.0 and later.`)
	}
	return version
}

func (p *fieldParser) parseCollector(text *string) Collector {
	if text == nil {
		return Parallel
	}
	name := strings.ToLower(strings.TrimSpace(*text))
	collector := Collector(strings.TrimSuffix(name, "gc"))
	if collector != Parallel && collector != G1 {
		p.addError("garbage_collector", `garbage_collector must be "parallel" or "g1". `+
			`For any other collector use "parallel", which gives the larger heap.`)
	}
	return collector
}

func (p *fieldParser) parseExecutorLayout(executorCount *int64, heapLimit *string) executorLayout {
	if executorCount != nil && heapLimit != nil {
		p.addError(keyHeapLimit, "The number of executors is computed from max_executor_memory. Remove either max_executor_memory or executors.")
	}
	return executorLayout{
		executorCount: p.parseCount("executors", executorCount, 1),
		heapLimitMiB:  p.parseSize(keyHeapLimit, heapLimit, 0),
	}
}

func (p *fieldParser) parseMemoryModel(version spark.Version, memoryFraction, storageFraction *float64) memoryModel {
	model := getMemoryModel(version)
	model.memoryFraction = p.parseFraction("memory_fraction", memoryFraction, model.memoryFraction)
	model.storageFraction = p.parseFraction(keyStorageFraction, storageFraction, model.storageFraction)
	if storageFraction != nil && !model.isUnified {
		p.addError(keyStorageFraction, "Spark has no such setting before 1.6, where a shuffle never evicts the cache. Remove storage_fraction.")
	}
	if model.storageFraction == 1 && version.IsAtLeast(3, 0) {
		p.addError(keyStorageFraction, "From 3.0, Spark does not start with a storage fraction of 1. Use a smaller value, such as 0.9.")
	}
	return model
}

// parseNumber accepts a value from minValue to maxValue. meaning completes the sentence "key is ...".
func (p *fieldParser) parseNumber(key string, value *float64, defaultValue, minValue, maxValue float64, meaning string) float64 {
	if value == nil {
		return defaultValue
	}
	isInRange := *value >= minValue && *value <= maxValue
	if !isInRange {
		p.addError(key, fmt.Sprintf("%s is %s, and must be from %g to %g.", key, meaning, minValue, maxValue))
	}
	return *value
}
