package eventlog

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	enableBlockUpdatesAdvice = "Run the application with spark.eventLog.logBlockUpdates.enabled=true"
	largerHeapAdvice         = "Run the application with a larger heap or smaller partitions"
)

var errCacheTooLarge = errors.New("the cache size exceeds 8 PiB, so the input is corrupt")

// newEvidenceError reports that the size of an RDD is unknown. It never names the RDD: names contain paths and literals.
func newEvidenceError(rddID int64, cause, remedy string) error {
	return fmt.Errorf("the size of RDD %d is unknown, because %s. %s, or exclude the RDD with rdd_name_pattern", rddID, cause, remedy)
}

// isDiskSizeUsable reports whether a block has about the same size on disk as in memory.
func (r *trackedRDD) isDiskSizeUsable(isRDDCompressed bool) bool {
	// spark.rdd.compress applies to a serialized block in memory too.
	return !r.level.IsDeserialized || r.isDataFrame && !isRDDCompressed
}

// estimateSize sums the observed blocks and extrapolates the others. blockSource is empty for a default log.
func (r *trackedRDD) estimateSize(blockSource EvidenceSource, isRDDCompressed bool) (CachedRDD, error) {
	isDiskSizeUsable := r.isDiskSizeUsable(isRDDCompressed)
	if blockSource == "" && r.level.UsesDisk && !isDiskSizeUsable {
		return CachedRDD{}, newEvidenceError(r.id, "its blocks can be on disk, where they are smaller, "+
			"and a default log does not distinguish a read from disk from a read from memory", enableBlockUpdatesAdvice)
	}
	size := CachedRDD{
		ID:             r.id,
		StorageLevel:   r.level.formatName(),
		PartitionCount: r.partitionCount,
		EvidenceSource: cmp.Or(blockSource, InputMetrics),
	}
	observedBytes := make([]float64, len(r.partitions))
	for index, block := range r.partitions {
		if blockSource == "" {
			observedBytes[index] = float64(r.findHitBytes(index))
		} else if !block.isDiskSize || isDiskSizeUsable {
			observedBytes[index] = float64(block.blockBytes)
		}
		if observedBytes[index] > 0 {
			size.ObservedPartitionCount++
		}
	}
	if size.ObservedPartitionCount == 0 {
		return CachedRDD{}, r.newUnobservedError(blockSource)
	}

	partitionBytes := observedBytes
	if size.IsExtrapolated() {
		var err error
		partitionBytes, size.EstimateSpread, err = r.extrapolateSizes(observedBytes, size.ObservedPartitionCount, blockSource)
		if err != nil {
			return CachedRDD{}, err
		}
	}
	totalBytes := sumValues(partitionBytes) * float64(max(r.level.Replication, 1))
	if totalBytes > maxMetricValue {
		return CachedRDD{}, errCacheTooLarge
	}
	size.InMemoryBytes = int64(math.Round(totalBytes))
	size.LargestPartitionBytes = int64(math.Round(slices.Max(partitionBytes)))
	return size, nil
}

func (r *trackedRDD) newUnobservedError(blockSource EvidenceSource) error {
	if blockSource != "" {
		return newEvidenceError(r.id, "none of its blocks was stored in memory", largerHeapAdvice)
	}
	if r.mayReadUnmeasuredAncestor(0) && r.partitions[0].readBytes[0] > 0 {
		return newEvidenceError(r.id, "a default log does not distinguish a read of its blocks from a read of its persisted ancestor's",
			enableBlockUpdatesAdvice)
	}
	return newEvidenceError(r.id, "no task is known to have read one of its blocks from the cache: it was never read after its build, "+
		"no block fitted in memory, or it was accessed through take, coalesce, union or zip", enableBlockUpdatesAdvice)
}

// extrapolateSizes scales the observed blocks by their build tasks' records and by their bytes, and returns the larger
// result. Either measure alone underestimates some data: records if row widths vary, and bytes for a JDBC source.
func (r *trackedRDD) extrapolateSizes(observedBytes []float64, observedCount int64, blockSource EvidenceSource) (
	partitionBytes []float64, spread float64, err error,
) {
	for index, block := range r.partitions {
		if observedBytes[index] == 0 && !block.isBuilt {
			cause := fmt.Sprintf("only %d of its %d partitions were observed, and some of the others have no successful build task",
				observedCount, r.partitionCount)
			return nil, 0, newEvidenceError(r.id, cause, "Measure a run that computes every partition, for example with count")
		}
	}
	meanBytes := sumValues(observedBytes) / float64(observedCount)
	var totals []float64
	for _, getWeight := range []func(inputSize) int64{
		func(input inputSize) int64 { return input.recordCount },
		func(input inputSize) int64 { return input.byteCount },
	} {
		scaledBytes := r.scaleByWeight(observedBytes, meanBytes, getWeight)
		if scaledBytes == nil {
			continue
		}
		totals = append(totals, sumValues(scaledBytes))
		if totals[len(totals)-1] == slices.Max(totals) {
			partitionBytes = scaledBytes
		}
	}
	if partitionBytes == nil {
		remedy := largerHeapAdvice
		if blockSource == "" {
			remedy = enableBlockUpdatesAdvice
		}
		cause := fmt.Sprintf("only %d of its %d partitions were observed, and their build tasks report no input from which to scale the others",
			observedCount, r.partitionCount)
		return nil, 0, newEvidenceError(r.id, cause, remedy)
	}
	return partitionBytes, slices.Max(totals)/slices.Min(totals) - 1, nil
}

// scaleByWeight returns the size of every partition, or nil if the observed partitions have no weight.
func (r *trackedRDD) scaleByWeight(observedBytes []float64, meanBytes float64, getWeight func(inputSize) int64) []float64 {
	var sampleBytes, sampleWeight float64
	for index, block := range r.partitions {
		if observedBytes[index] > 0 && block.isBuilt && !block.isAmbiguous {
			sampleBytes += observedBytes[index]
			sampleWeight += float64(getWeight(block.buildInput))
		}
	}
	if sampleWeight == 0 {
		return nil
	}
	scaledBytes := slices.Clone(observedBytes)
	for index, block := range r.partitions {
		if observedBytes[index] > 0 {
			continue
		}
		if block.isAmbiguous {
			// If buildInput is a cache hit, it is the block's size and not a weight.
			scaledBytes[index] = max(meanBytes, float64(block.buildInput.byteCount))
		} else {
			scaledBytes[index] = float64(getWeight(block.buildInput)) * sampleBytes / sampleWeight
		}
	}
	return scaledBytes
}

func sumValues(values []float64) float64 {
	var total float64
	for _, value := range values {
		total += value
	}
	return total
}
