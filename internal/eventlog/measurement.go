// Package eventlog measures the size of a Spark application's cache from its event log or its REST API.
//
// Event logs contain secrets that Spark does not redact. A Measurement therefore contains only numbers, enumerations
// and validated identifiers, and no error quotes a line of a log or the body of a response.
package eventlog

import (
	"errors"
	"fmt"
	"time"
)

// Query selects the runs and the RDDs to measure.
type Query struct {
	ApplicationID string
	AttemptID     string
	// ApplicationName selects the latest RunCount completed runs of that name, in any letter case.
	ApplicationName string
	RunCount        int
	// MatchRDDName selects the RDDs that count toward the cache size. If it is nil, all of them count.
	MatchRDDName func(name string) bool
}

func (q Query) isRDDCounted(name string) bool {
	return q.MatchRDDName == nil || q.MatchRDDName(name)
}

// EvidenceSource identifies the field from which the sizes of an RDD's blocks were read.
type EvidenceSource string

// The evidence sources.
const (
	BlockUpdates  EvidenceSource = "block_updates"
	UpdatedBlocks EvidenceSource = "updated_blocks"
	InputMetrics  EvidenceSource = "input_metrics"
	RESTAPI       EvidenceSource = "rest_api"
)

// CachedRDD is the measured size of one RDD that is cached on the heap.
type CachedRDD struct {
	ID                     int64
	StorageLevel           string
	PartitionCount         int64
	ObservedPartitionCount int64
	// InMemoryBytes includes all replicas.
	InMemoryBytes         int64
	LargestPartitionBytes int64
	// EstimateSpread is the relative difference between the extrapolations by records and by bytes.
	EstimateSpread float64
	EvidenceSource EvidenceSource
}

// IsExtrapolated reports whether InMemoryBytes includes estimates for unobserved partitions.
func (r CachedRDD) IsExtrapolated() bool { return r.ObservedPartitionCount < r.PartitionCount }

// TaskStatistics summarizes the tasks and jobs of a run.
type TaskStatistics struct {
	SpilledBytes           int64
	PeakTaskExecutionBytes int64
	// ExecutionDemand maps a stage's task count to the most execution memory, in bytes,
	// that one task of such a stage required while the cache was live.
	ExecutionDemand    map[int64]int64
	LongestBuild       time.Duration
	PeakJobConcurrency int64
	FailedJobCount     int64
}

// Measurement describes the cache of one run, or the largest cache of several runs.
type Measurement struct {
	// ApplicationIDs lists the measured runs, latest first.
	ApplicationIDs []string
	// Environment is that of the latest run.
	Environment Environment
	// CacheBytes is the peak, over time, of the total size of RDDs.
	CacheBytes            int64
	LargestPartitionBytes int64
	RDDs                  []CachedRDD
	// EvictedBlockCount is nil if the source does not record evictions.
	EvictedBlockCount *int64
	// Tasks is nil for a running application's REST API.
	Tasks      *TaskStatistics
	IsComplete bool
	// SkipReasons has one error for each file or run that was ignored.
	SkipReasons []error
}

// ErrAmbiguousQuery is wrapped by the error for a source with several applications and a Query that selects none.
var ErrAmbiguousQuery = errors.New("set application_id or application_name to select one")

// measureRuns merges the measurements of runs, which are ordered latest first.
// A run that cached nothing is skipped, but a run whose cache cannot be measured is an error: it may be the largest.
func measureRuns[Run any](runs []Run, measureRun func(Run) (*Measurement, error)) (*Measurement, error) {
	var merged *Measurement
	var skipReasons []error
	for index, run := range runs {
		measurement, err := measureRun(run)
		switch {
		case errors.Is(err, errNoCachedRDD):
			skipReasons = append(skipReasons, err)
		case err != nil && index > 0:
			return nil, fmt.Errorf("%w. To exclude this run, set run_count = %d", err, index)
		case err != nil:
			return nil, err
		case merged == nil:
			merged = measurement
		default:
			merged.mergeEarlierRun(measurement)
		}
	}
	if merged == nil {
		return nil, skipReasons[0]
	}
	merged.SkipReasons = append(skipReasons, merged.SkipReasons...)
	return merged, nil
}

func (m *Measurement) mergeEarlierRun(earlier *Measurement) {
	m.ApplicationIDs = append(m.ApplicationIDs, earlier.ApplicationIDs...)
	m.LargestPartitionBytes = max(m.LargestPartitionBytes, earlier.LargestPartitionBytes)
	if earlier.CacheBytes > m.CacheBytes {
		m.CacheBytes = earlier.CacheBytes
		m.RDDs = earlier.RDDs
	}
	m.Tasks.SpilledBytes = max(m.Tasks.SpilledBytes, earlier.Tasks.SpilledBytes)
	m.Tasks.PeakTaskExecutionBytes = max(m.Tasks.PeakTaskExecutionBytes, earlier.Tasks.PeakTaskExecutionBytes)
	m.Tasks.LongestBuild = max(m.Tasks.LongestBuild, earlier.Tasks.LongestBuild)
	m.Tasks.PeakJobConcurrency = max(m.Tasks.PeakJobConcurrency, earlier.Tasks.PeakJobConcurrency)
	m.Tasks.FailedJobCount += earlier.Tasks.FailedJobCount
	for taskCount, demandBytes := range earlier.Tasks.ExecutionDemand {
		m.Tasks.ExecutionDemand[taskCount] = max(m.Tasks.ExecutionDemand[taskCount], demandBytes)
	}
}
