package heap

import "math"

// heapStepMiB is the multiple to which a new heap is rounded up.
const heapStepMiB = 128

// hysteresis keeps a heap constant while the measured requirement fluctuates, because each change restarts a group.
type hysteresis struct {
	marginFraction float64
	shrinkRatio    float64
}

// selectHeapMiB returns currentMiB if it is sufficient and not excessive, and otherwise requiredMiB with the margin.
func (h hysteresis) selectHeapMiB(requiredMiB float64, currentMiB int64) int64 {
	stepCount := roundUp(requiredMiB * (1 + h.marginFraction) / heapStepMiB)
	newHeapMiB := stepCount * heapStepMiB
	// A large margin can exceed shrinkRatio, and a heap that is too large must not be replaced by a larger one.
	maxRetainedMiB := max(requiredMiB*h.shrinkRatio, newHeapMiB)
	if requiredMiB <= float64(currentMiB) && float64(currentMiB) <= maxRetainedMiB {
		return currentMiB
	}
	return int64(math.Min(newHeapMiB, maxCount))
}
