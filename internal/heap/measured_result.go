package heap

import (
	"cmp"
	"fmt"
	"strings"

	"terraform-provider-spectrumconductor/internal/spark"
)

// MeasuredResult contains the heap sizes for a MeasuredWorkload. Each is the heap of one executor.
type MeasuredResult struct {
	// HeapMiB and EvictionSafeMiB include the margin and the hysteresis. RequiredHeapMiB includes neither.
	HeapMiB             int64
	EvictionSafeMiB     int64
	RequiredHeapMiB     int64
	Executors           int64
	InMemoryMiB         int64
	LargestPartitionMiB int64
	SharedBatch         SharedBatch
	Explanation         string
}

// ParseCurrentSettings returns the heap, or 0 if there is no valid one, and the shared batch values in settings.
func ParseCurrentSettings(settings map[string]string) (heapMiB int64, sharedBatch SharedBatch) {
	return parseHeapMiB(settings[spark.ExecutorMemory]), parseSharedBatch(settings)
}

// ComputeMeasuredHeap computes the heap sizes for run. The result is nil if any problem is an error.
func ComputeMeasuredHeap(request MeasuredRequest, run MeasuredWorkload) (*MeasuredResult, []spark.Problem) {
	parsed, problems := parseMeasuredRequest(request, run)
	if len(problems) > 0 {
		return nil, problems
	}
	if parsed.heapLimitMiB > 0 {
		parsed.heapLimitMiB = float64(int64(min(parsed.heapLimitMiB, maxCount)))
		parsed.executorCount = parsed.selectExecutorCount()
		if parsed.executorCount > maxCount {
			return nil, []spark.Problem{parsed.newHeapLimitError("repartition the data into smaller partitions")}
		}
	}
	requiredMiB := parsed.computeRequiredHeapMiB(parsed.executorCount)
	evictionSafeMiB := parsed.computeEvictionSafeHeapMiB(parsed.executorCount)
	if evictionSafeMiB > maxCount {
		return nil, []spark.Problem{newHeapOverflowError(keyDataScaleFactor)}
	}

	runHeapMiB := parseHeapMiB(run.HeapSize)
	currentMiB, currentSharedBatch := ParseCurrentSettings(request.CurrentSettings)
	currentMiB = cmp.Or(currentMiB, runHeapMiB)
	heapMiB := parsed.applyHeapLimit(parsed.selectHeapMiB(requiredMiB, currentMiB))
	result := &MeasuredResult{
		HeapMiB:             heapMiB,
		EvictionSafeMiB:     max(parsed.selectHeapMiB(evictionSafeMiB, currentMiB), heapMiB),
		RequiredHeapMiB:     int64(requiredMiB),
		Executors:           parsed.executorCount,
		InMemoryMiB:         int64(roundUp(parsed.inMemoryMiB)),
		LargestPartitionMiB: int64(roundUp(parsed.partitionMiB)),
		SharedBatch:         computeSharedBatch(run, parsed.scaleFactor, currentSharedBatch),
	}
	result.Explanation = parsed.explainResult(result, currentMiB)

	// A run without compressed pointers has already measured the larger objects.
	if runHeapMiB < compressedPointerLimitMiB {
		problems = parsed.checkPointerSize(heapMiB, "executors")
	}
	if request.Executors == nil && request.MaxExecutorMemory == nil && run.ExecutorCount > 1 {
		problems = append(problems, spark.Problem{
			Key:      "executors",
			Severity: spark.Warning,
			Summary:  fmt.Sprintf("The heap is sized for one executor, but the measured run had %d", run.ExecutorCount),
			Detail:   "Set executors to the number that always shares the cache, or set max_executor_memory to have it computed.",
		})
	}
	return result, problems
}

// selectExecutorCount applies the margin to the count once the heap is fixed at heapLimitMiB, if any count permits that.
func (r parsedMeasuredRequest) selectExecutorCount() int64 {
	minCount := r.findMinExecutorCount(r.heapLimitMiB)
	countWithMargin := r.findMinExecutorCount(r.heapLimitMiB / (1 + r.marginFraction))
	if minCount == 1 || countWithMargin > maxCount {
		return minCount
	}
	return countWithMargin
}

// applyHeapLimit returns the limit itself for several executors, so that only their count varies between runs.
func (l executorLayout) applyHeapLimit(heapMiB int64) int64 {
	switch {
	case l.heapLimitMiB == 0:
		return heapMiB
	case l.executorCount > 1:
		return int64(l.heapLimitMiB)
	default:
		return min(heapMiB, int64(l.heapLimitMiB))
	}
}

func (r parsedMeasuredRequest) explainResult(result *MeasuredResult, currentMiB int64) string {
	size := fmt.Sprintf("%s MiB", formatMiB(r.inMemoryMiB))
	if r.scaleFactor != 1 {
		size = fmt.Sprintf("%s MiB measured x %g = %s", formatMiB(r.inMemoryMiB/r.scaleFactor), r.scaleFactor, size)
	}
	lines := []string{fmt.Sprintf("In memory at the peak: %s, in partitions of up to %s MiB.", size, formatMiB(r.partitionMiB))}
	cachedMiB := r.computeCachedMiB(r.executorCount)
	if r.executorCount > 1 {
		lines = append(lines, fmt.Sprintf("The most loaded of %d executors caches %s MiB: an equal share and one more partition.",
			r.executorCount, formatMiB(cachedMiB)))
	}
	terms := fmt.Sprintf("%s MiB + %s MiB to unroll blocks in %d tasks", formatMiB(cachedMiB), formatMiB(r.computeUnrollMiB(cachedMiB)), r.taskCount)
	storageMiB := r.computeStorageMiB(r.executorCount)
	// Beyond the unprotected part of the region, tasks spill instead of evicting blocks.
	if executionMiB := min(r.executionMiB, storageMiB/r.model.storageFraction-storageMiB); executionMiB > 0 {
		terms += fmt.Sprintf(" + %s MiB of execution memory", formatMiB(executionMiB))
	}
	lines = append(lines, r.explainHeap(terms, result.RequiredHeapMiB), r.explainSelection(result, currentMiB))
	if r.model.storageFraction < 1 {
		lines = append(lines, r.explainEviction(result.EvictionSafeMiB))
	}
	return strings.Join(lines, "\n")
}

func (r parsedMeasuredRequest) explainSelection(result *MeasuredResult, currentMiB int64) string {
	heapSize := FormatHeapSize(result.HeapMiB)
	switch {
	case result.HeapMiB == int64(r.heapLimitMiB):
		return fmt.Sprintf("executor_memory is %s, the value of max_executor_memory.", heapSize)
	case result.HeapMiB == currentMiB:
		return fmt.Sprintf("executor_memory stays at the current %s, which is sufficient and not excessive.", heapSize)
	}
	selection := fmt.Sprintf("With a margin of %.4g%%, rounded up to a multiple of %d MiB, executor_memory is %s.", r.marginFraction*100, heapStepMiB, heapSize)
	switch {
	case currentMiB == 0:
		return selection
	case currentMiB < result.RequiredHeapMiB:
		return fmt.Sprintf("The current %s is too small. %s", FormatHeapSize(currentMiB), selection)
	default:
		return fmt.Sprintf("The current %s is over %g times that. %s", FormatHeapSize(currentMiB), r.shrinkRatio, selection)
	}
}
