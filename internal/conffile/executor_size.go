package conffile

import "terraform-provider-spectrumconductor/internal/spark"

// Requirement is the amount of one resource that an executor needs from a worker.
type Requirement struct {
	// Amount is zero if the files do not determine it.
	Amount int64
	// Origin names the source of Amount, for messages.
	Origin string
	// Sources lists the keys and variables that were consulted, in order of precedence.
	Sources []string
}

// ReadExecutorSize returns what an executor needs under the files of a host. A nil text is a file that could not be read.
func ReadExecutorSize(sparkEnv, sparkDefaults *string) (memoryMiB, cores Requirement) {
	r := newRenderer(Request{OnHost: true, ExistingSparkEnv: sparkEnv, ExistingSparkDefaults: sparkDefaults})
	r.renderEnv()
	r.renderDefaults()
	heap, requiredCores := r.getExecutorHeap(), r.getRequiredCores()
	return Requirement{heap.parseMiB(), heap.origin, heap.sources}, Requirement{requiredCores.parseCount(), requiredCores.origin, requiredCores.sources}
}

func (r *renderer) getExecutorHeap() effectiveValue {
	defaultHeap := effectiveValue{Value: Value{Known, "1g"}, origin: spark.ExecutorMemory + " (by default)"}
	return r.getApplicationSetting(spark.ExecutorMemory).withFallback(defaultHeap)
}

// getRequiredCores falls back to one task's cores: an executor without a core count takes what is available, which must be enough for a task.
func (r *renderer) getRequiredCores() effectiveValue {
	return r.getApplicationSetting(executorCoresKey).withFallback(r.getApplicationSetting(taskCPUsKey))
}
