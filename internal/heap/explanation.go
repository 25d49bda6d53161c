package heap

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

func (r parsedRequest) explainResult(result *Result) string {
	lines := []string{fmt.Sprintf("In memory: %s MiB of source data x %g loaded x %g expansion = %s MiB.",
		formatMiB(r.sourceSizeMiB), r.loadFraction, r.expansionFactor, formatMiB(r.inMemoryMiB))}
	cachedMiB := r.computeCachedMiB(r.executorCount)
	if r.executorCount > 1 {
		lines = append(lines, fmt.Sprintf("The most loaded of %d executors caches %s MiB, in whole partitions.", r.executorCount, formatMiB(cachedMiB)))
	}
	terms := fmt.Sprintf("%s MiB + %s MiB to unroll blocks", formatMiB(cachedMiB), formatMiB(r.computeUnrollMiB(cachedMiB)))
	lines = append(lines, r.explainHeap(terms, result.HeapMiB))
	if r.model.storageFraction < 1 {
		lines = append(lines, r.explainEviction(result.EvictionSafeMiB))
	}
	lines = append(lines, fmt.Sprintf("IBM's rule: %s MiB / %g = %s. %s",
		formatMiB(r.inMemoryMiB/float64(r.executorCount)), r.cacheFraction, FormatHeapSize(result.IBMRuleMiB), r.explainIBMRule(result)))
	return strings.Join(lines, "\n")
}

// explainHeap formats the calculation of heapMiB from terms, the sum that the memory region must contain.
func (w workload) explainHeap(terms string, heapMiB int64) string {
	formula := fmt.Sprintf("(%s) / %.4g", terms, w.model.memoryFraction*w.model.safetyFraction)
	if w.model.reservedMiB > 0 {
		formula += fmt.Sprintf(" + %g MiB reserved", w.model.reservedMiB)
	}
	if w.collector == Parallel {
		formula = "(" + formula + ") x 9/8 for ParallelGC"
	}
	relation := "="
	if heapMiB == w.collector.GetMinHeapMiB() {
		relation = "is within the smallest heap that starts,"
	}
	return fmt.Sprintf("Heap on %s: %s %s %s.", w.model.name, formula, relation, FormatHeapSize(heapMiB))
}

func (w workload) explainEviction(evictionSafeMiB int64) string {
	return fmt.Sprintf("A shuffle can evict the cache down to %g of the memory region; %s prevents that.",
		w.model.storageFraction, FormatHeapSize(evictionSafeMiB))
}

func (r parsedRequest) explainIBMRule(result *Result) string {
	const prefix = "The rule follows the memory layout of Spark 1.5"
	if result.IBMRuleMiB >= result.HeapMiB {
		return prefix + ", and here it is sufficient."
	}
	if r.model.isUnified && result.IBMRuleMiB < r.collector.GetMinHeapMiB() {
		return prefix + "; later versions do not start with this heap."
	}
	return fmt.Sprintf("%s and counts no overhead, so its cache has %.0f of the %.0f MiB needed.",
		prefix, math.Floor(r.computeCapacityMiB(result.IBMRuleMiB)), roundUp(r.computeStorageMiB(r.executorCount)))
}

// formatMiB rounds sizeMiB up to at most two decimals.
func formatMiB(sizeMiB float64) string {
	return strconv.FormatFloat(roundUp(sizeMiB*100)/100, 'f', -1, 64)
}
