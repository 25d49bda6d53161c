// Package heap computes the executor heap that keeps a data set cached.
package heap

import (
	"math"

	"terraform-provider-spectrumconductor/internal/spark"
)

// memoryModel describes how a range of Spark versions divides Runtime.maxMemory.
type memoryModel struct {
	name        string
	reservedMiB float64
	// memoryFraction is spark.memory.fraction, or spark.storage.memoryFraction before Spark 1.6.
	memoryFraction float64
	// safetyFraction is spark.storage.safetyFraction, which is 1 from Spark 1.6.
	safetyFraction float64
	// storageFraction is the fraction of storage memory from which execution cannot evict blocks.
	storageFraction float64
	// isUnified is true if storage and execution share one memory region.
	isUnified bool
}

func getMemoryModel(version spark.Version) memoryModel {
	unified := memoryModel{reservedMiB: 300, safetyFraction: 1, storageFraction: 0.5, isUnified: true}
	switch {
	case !version.IsKnown() || version.IsAtLeast(2, 0):
		unified.name = "Spark 2.0 and later"
		unified.memoryFraction = 0.6
		return unified
	case version.IsAtLeast(1, 6):
		unified.name = "Spark 1.6"
		unified.memoryFraction = 0.75
		return unified
	default:
		return memoryModel{name: "Spark 1.5 and earlier", memoryFraction: 0.6, safetyFraction: 0.9, storageFraction: 1}
	}
}

// workload is the input of the heap model: the cached data and the configuration of its executors.
type workload struct {
	inMemoryMiB float64
	// partitionMiB is the in-memory size of the largest partition.
	partitionMiB float64
	// taskCount is the number of concurrent tasks on one executor.
	taskCount int64
	// executionMiB is the execution memory that those tasks require while the data is cached.
	executionMiB float64
	// hasUnequalPartitions is true if partitions may be smaller than partitionMiB.
	hasUnequalPartitions bool
	model                memoryModel
	collector            Collector
}

// computeCachedMiB returns the cached size on the most loaded executor. A partition cannot span executors.
func (w workload) computeCachedMiB(executorCount int64) float64 {
	if w.hasUnequalPartitions {
		return min(w.inMemoryMiB, w.inMemoryMiB/float64(executorCount)+w.partitionMiB)
	}
	partitionCount := roundUp(w.inMemoryMiB / w.partitionMiB)
	partitionsPerExecutor := roundUp(partitionCount / float64(executorCount))
	return min(w.inMemoryMiB, partitionsPerExecutor*w.partitionMiB)
}

// computeUnrollMiB returns the memory that running tasks reserve beyond the final size of their blocks.
// Each task reserves 1 MiB at first, and 1.5 times its block's current size whenever that is exceeded.
func (w workload) computeUnrollMiB(cachedMiB float64) float64 {
	taskCount := float64(w.taskCount)
	unrollingMiB := min(taskCount*w.partitionMiB, cachedMiB)
	return 2 + max(taskCount, unrollingMiB/2)
}

// computeStorageMiB returns the storage memory that the most loaded executor requires.
func (w workload) computeStorageMiB(executorCount int64) float64 {
	cachedMiB := w.computeCachedMiB(executorCount)
	return cachedMiB + w.computeUnrollMiB(cachedMiB)
}

// computeRequiredHeapMiB returns the heap that caches the data beside executionMiB.
func (w workload) computeRequiredHeapMiB(executorCount int64) float64 {
	heapMiB := w.computeHeapMiB(w.computeStorageMiB(executorCount) + w.executionMiB)
	return min(heapMiB, w.computeEvictionSafeHeapMiB(executorCount))
}

// computeEvictionSafeHeapMiB returns the heap from which no demand for execution memory evicts the data.
func (w workload) computeEvictionSafeHeapMiB(executorCount int64) float64 {
	return w.computeHeapMiB(w.computeStorageMiB(executorCount) / w.model.storageFraction)
}

// computeHeapMiB returns the smallest heap that provides storageMiB of storage memory.
func (w workload) computeHeapMiB(storageMiB float64) float64 {
	maxMemoryMiB := storageMiB/(w.model.memoryFraction*w.model.safetyFraction) + w.model.reservedMiB
	heapMiB := roundUp(maxMemoryMiB / w.collector.getUsableFraction())
	return max(heapMiB, float64(w.collector.GetMinHeapMiB()))
}

// computeCapacityMiB returns the storage memory that a heap of heapMiB provides.
func (w workload) computeCapacityMiB(heapMiB int64) float64 {
	maxMemoryMiB := convertToMiB(w.collector.computeMaxMemoryBytes(heapMiB))
	return (maxMemoryMiB - w.model.reservedMiB) * w.model.memoryFraction * w.model.safetyFraction
}

// roundUp tolerates floating-point error, so that 3330 / 0.3 is 11100 and not 11101.
func roundUp(value float64) float64 {
	return math.Ceil(value * (1 - 1e-13))
}

func convertToMiB(byteCount int64) float64 {
	return float64(byteCount) / float64(spark.MiB)
}
