package heap

import (
	"fmt"
	"math"
	"sort"
	"strconv"

	"terraform-provider-spectrumconductor/internal/spark"
)

// compressedPointerLimitMiB is the heap size from which the JVM cannot use compressed object pointers.
const compressedPointerLimitMiB = 32 * 1024

// Result contains the heap sizes for a Request. Each is the heap of one executor.
type Result struct {
	// InMemoryMiB is the cached size of the data, summed over all executors.
	InMemoryMiB int64
	Executors   int64
	// HeapMiB caches all the data.
	HeapMiB int64
	// EvictionSafeMiB also prevents a shuffle from evicting it.
	EvictionSafeMiB int64
	// IBMRuleMiB and IBMRuleGiB, which has four decimals, are the heap according to IBM's published rule.
	IBMRuleMiB  int64
	IBMRuleGiB  float64
	Explanation string
}

// FormatHeapSize formats sizeMiB in the syntax that both Spark and the JVM accept.
func FormatHeapSize(sizeMiB int64) string {
	return strconv.FormatInt(sizeMiB, 10) + "m"
}

// ComputeHeap computes the heap sizes for request. The result is nil if any problem is an error.
func ComputeHeap(request Request) (*Result, []spark.Problem) {
	parsed, problems := parseRequest(request)
	if request.DataSize == nil {
		problems = append(problems, newError(keyDataSize, `data_size is required. Set it to the size of the source data, such as "1.5GB".`))
	}
	if len(problems) > 0 {
		return nil, problems
	}
	if parsed.heapLimitMiB > 0 {
		parsed.executorCount = parsed.findMinExecutorCount(parsed.heapLimitMiB)
		if parsed.executorCount > maxCount {
			return nil, []spark.Problem{parsed.newHeapLimitError("use a smaller partition_size")}
		}
	}

	evictionSafeMiB := parsed.computeEvictionSafeHeapMiB(parsed.executorCount)
	ibmRuleMiB := parsed.inMemoryMiB / float64(parsed.executorCount) / parsed.cacheFraction
	isRepresentable := max(evictionSafeMiB, ibmRuleMiB) <= maxCount
	if !isRepresentable {
		return nil, []spark.Problem{newHeapOverflowError(keyDataSize)}
	}
	result := &Result{
		InMemoryMiB:     int64(roundUp(parsed.inMemoryMiB)),
		Executors:       parsed.executorCount,
		HeapMiB:         int64(parsed.computeRequiredHeapMiB(parsed.executorCount)),
		EvictionSafeMiB: int64(evictionSafeMiB),
		IBMRuleMiB:      int64(roundUp(ibmRuleMiB)),
		IBMRuleGiB:      math.Round(ibmRuleMiB/1024*1e4) / 1e4,
	}
	result.Explanation = parsed.explainResult(result)
	return result, parsed.checkPointerSize(result.HeapMiB, keyDataSize)
}

// findMinExecutorCount returns a value above maxCount if no executor count keeps the heap within heapLimitMiB.
func (w workload) findMinExecutorCount(heapLimitMiB float64) int64 {
	index := sort.Search(maxCount, func(index int) bool {
		return w.computeRequiredHeapMiB(int64(index)+1) <= heapLimitMiB
	})
	return int64(index) + 1
}

func (w workload) newHeapLimitError(alternative string) spark.Problem {
	minHeapMiB := w.computeRequiredHeapMiB(maxCount)
	remedy := "Increase max_executor_memory to that value, or " + alternative + "."
	if minHeapMiB == float64(w.collector.GetMinHeapMiB()) {
		remedy = "Spark does not start with less. Increase max_executor_memory to that value."
	}
	return newError(keyHeapLimit, fmt.Sprintf("With any number of executors, each needs %.0fm. %s", minHeapMiB, remedy))
}

func newHeapOverflowError(key string) spark.Problem {
	return newError(key, "The required heap is 2 PiB or more, which Spark cannot represent. Check "+key+" and the fractions, or increase executors.")
}

// checkPointerSize warns on key, or on max_executor_memory if that is set, about a heap without compressed pointers.
func (l executorLayout) checkPointerSize(heapMiB int64, key string) []spark.Problem {
	if heapMiB < compressedPointerLimitMiB {
		return nil
	}
	remedy := `Set max_executor_memory = "31g", instead of executors,`
	if l.heapLimitMiB > 0 {
		key = keyHeapLimit
		remedy = `Decrease max_executor_memory to "31g"`
	}
	return []spark.Problem{{
		Key:      key,
		Severity: spark.Warning,
		Summary:  fmt.Sprintf("An executor heap of %s doubles the size of the JVM's pointers", FormatHeapSize(heapMiB)),
		Detail:   "From 32g, cached objects use more memory than on a smaller heap. " + remedy + " to distribute the data over more executors.",
	}}
}
