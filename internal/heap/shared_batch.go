package heap

import (
	"math"
	"strconv"
	"strings"

	"terraform-provider-spectrumconductor/internal/spark"
)

// Conductor's defaults, from which the advice doubles.
const (
	defaultRDDWaitTimeoutMS = 60_000
	defaultMaxJobs          = 100
)

const (
	// A build's duration varies with the cluster's load.
	buildDurationFactor  = 3
	jobConcurrencyFactor = 2
)

// SharedBatch contains values for the shared batch settings. A nil field has no value.
type SharedBatch struct {
	CachedExecutorIdleTimeout *int64
	MaxJobs                   *int64
	RDDWaitTimeoutMS          *int64
}

func parseSharedBatch(settings map[string]string) SharedBatch {
	parseSetting := func(key string) *int64 {
		value, err := strconv.ParseInt(strings.TrimSpace(settings[key]), 10, 64)
		if err != nil {
			return nil
		}
		return &value
	}
	return SharedBatch{
		CachedExecutorIdleTimeout: parseSetting(spark.CachedExecutorIdleTimeout),
		MaxJobs:                   parseSetting(spark.SharedContextMaxJobs),
		RDDWaitTimeoutMS:          parseSetting(spark.SharedRDDWaitTimeout),
	}
}

func computeSharedBatch(run MeasuredWorkload, scaleFactor float64, current SharedBatch) SharedBatch {
	buildMS := float64(run.LongestBuild.Milliseconds()) * scaleFactor
	return SharedBatch{
		CachedExecutorIdleTimeout: new(int64(math.MaxInt32)),
		MaxJobs:                   scaleByPowerOfTwo(defaultMaxJobs, jobConcurrencyFactor*float64(run.PeakJobConcurrency), current.MaxJobs),
		RDDWaitTimeoutMS:          scaleByPowerOfTwo(defaultRDDWaitTimeoutMS, buildDurationFactor*buildMS, current.RDDWaitTimeoutMS),
	}
}

// scaleByPowerOfTwo doubles value until it reaches minValue. The result is never below currentValue, so it cannot oscillate.
func scaleByPowerOfTwo(value int64, minValue float64, currentValue *int64) *int64 {
	for float64(value) < minValue && value < math.MaxInt32 {
		value = min(2*value, math.MaxInt32)
	}
	if currentValue != nil {
		value = max(value, *currentValue)
	}
	return &value
}
