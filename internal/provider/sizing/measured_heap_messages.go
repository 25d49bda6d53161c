package sizing

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"terraform-provider-spectrumconductor/internal/eventlog"
	"terraform-provider-spectrumconductor/internal/spark"
)

const (
	// maxDescribedRDDs bounds the RDDs that one explanation or warning describes.
	maxDescribedRDDs = 5
	// maxEstimateSpread is the difference between the two extrapolations above which the warning reports it.
	maxEstimateSpread = 0.1
)

func explainMeasurement(measurement *eventlog.Measurement) string {
	subject := measurement.ApplicationIDs[0]
	if runCount := len(measurement.ApplicationIDs); runCount > 1 {
		subject = fmt.Sprintf("the largest cache of %d runs, of which the latest is %s", runCount, subject)
	}
	lines := append([]string{"Measured " + subject + "."}, describeRDDs(measurement.RDDs)...)
	if measurement.Tasks == nil {
		lines = append(lines, "Execution memory is not measured on a running application. If it shuffles, use eviction_safe_memory.")
	}
	return strings.Join(lines, "\n")
}

func describeRDDs(rdds []eventlog.CachedRDD) []string {
	var lines []string
	for _, rdd := range selectLargestRDDs(rdds, maxDescribedRDDs) {
		// The rest of the explanation rounds up too.
		sizeMiB := math.Ceil(100*float64(rdd.InMemoryBytes)/float64(spark.MiB)) / 100
		line := fmt.Sprintf("RDD %d (%s): %.2f MiB, from %d of %d partitions.",
			rdd.ID, rdd.StorageLevel, sizeMiB, rdd.ObservedPartitionCount, rdd.PartitionCount)
		if rdd.EstimateSpread > maxEstimateSpread {
			line += fmt.Sprintf(" Scaling by records and by bytes differs by %.0f%%, and this is the larger result.", rdd.EstimateSpread*100)
		}
		lines = append(lines, line)
	}
	if len(rdds) > maxDescribedRDDs {
		lines = append(lines, fmt.Sprintf("%d smaller RDDs are not shown.", len(rdds)-maxDescribedRDDs))
	}
	return lines
}

// listMeasurementWarnings puts the application in each summary, because Terraform merges warnings with equal summaries.
func listMeasurementWarnings(measurement *eventlog.Measurement, sourceKey string) []spark.Problem {
	var warnings []spark.Problem
	addWarning := func(summaryFormat, detail string) {
		summary := fmt.Sprintf(summaryFormat, measurement.ApplicationIDs[0])
		warnings = append(warnings, spark.Problem{Key: sourceKey, Severity: spark.Warning, Summary: summary, Detail: detail})
	}
	extrapolatedRDDs := slices.DeleteFunc(slices.Clone(measurement.RDDs), func(rdd eventlog.CachedRDD) bool { return !rdd.IsExtrapolated() })
	if len(extrapolatedRDDs) > 0 {
		addWarning("The cache size of %s is extrapolated", strings.Join(describeRDDs(extrapolatedRDDs), "\n")+
			"\nFor an exact size, measure a run with the recommended heap, preferably with spark.eventLog.logBlockUpdates.enabled=true.")
	}
	if evictedCount := measurement.EvictedBlockCount; evictedCount != nil && *evictedCount > 0 {
		addWarning("Spark evicted cached blocks of %s", fmt.Sprintf("%d blocks were evicted from memory, and their sizes are included. "+
			"If evictions continue with executor_memory, use eviction_safe_memory.", *evictedCount))
	}
	if tasks := measurement.Tasks; tasks != nil {
		if !measurement.IsComplete {
			addWarning("The event log of %s is still in progress",
				"The application may cache more data later, which would change the result. For a constant result, measure a completed run.")
		}
		if tasks.FailedJobCount > 0 {
			addWarning("Jobs failed in the measured runs of %s",
				fmt.Sprintf("%d jobs failed, so a successful run may cache more data.", tasks.FailedJobCount))
		}
	}
	if skipReasons := measurement.SkipReasons; len(skipReasons) > 0 {
		addWarning("Logs were skipped while measuring %s", fmt.Sprintf("%d were skipped. The first is %s.", len(skipReasons), skipReasons[0]))
	}
	return warnings
}
