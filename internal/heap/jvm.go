package heap

import "terraform-provider-spectrumconductor/internal/spark"

// Collector is a JVM garbage collector. It determines which fraction of the heap Runtime.maxMemory reports to Spark.
type Collector string

// The collectors whose heap layout is modelled.
const (
	Parallel Collector = "parallel"
	G1       Collector = "g1"
)

const (
	// minSparkMemoryMiB is Spark's lower bound for both spark.executor.memory and Runtime.maxMemory.
	minSparkMemoryMiB = 450
	// The JVM rounds every heap up to a multiple of heapAlignment.
	heapAlignment = 2 * spark.MiB
	// ParallelGC rounds each generation and space down to a multiple of spaceAlignment.
	spaceAlignment = 512 * spark.KiB

	g1TargetRegionCount = 2048
	g1MaxRegionBytes    = 32 * spark.MiB
)

// computeMaxMemoryBytes returns the value of Runtime.maxMemory for a heap of heapMiB.
func (c Collector) computeMaxMemoryBytes(heapMiB int64) int64 {
	heapBytes := heapMiB * spark.MiB
	if c == G1 {
		regionBytes := heapAlignment
		for regionBytes < min(heapBytes/g1TargetRegionCount, g1MaxRegionBytes) {
			regionBytes *= 2
		}
		return alignUp(heapBytes, regionBytes)
	}
	// One survivor space is always empty, so maxMemory excludes it.
	heapBytes = alignUp(heapBytes, heapAlignment)
	youngGenerationBytes := alignDown(heapBytes/3, spaceAlignment)
	survivorSpaceBytes := alignDown(youngGenerationBytes/3, spaceAlignment)
	return heapBytes - survivorSpaceBytes
}

// getUsableFraction returns the lower bound of Runtime.maxMemory divided by the heap size.
func (c Collector) getUsableFraction() float64 {
	if c == G1 {
		return 1
	}
	return 8.0 / 9
}

// GetMinHeapMiB returns the smallest heap with which Spark starts.
func (c Collector) GetMinHeapMiB() int64 {
	heapMiB := int64(minSparkMemoryMiB)
	for c.computeMaxMemoryBytes(heapMiB) < minSparkMemoryMiB*spark.MiB {
		heapMiB++
	}
	return heapMiB
}

func alignUp(byteCount, alignment int64) int64 {
	return alignDown(byteCount+alignment-1, alignment)
}

func alignDown(byteCount, alignment int64) int64 {
	return byteCount / alignment * alignment
}
