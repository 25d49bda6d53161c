package eventlog

import (
	"unique"
)

const (
	taskSucceeded = "Success"
	// maxDemandTaskCount bounds the keys of TaskStatistics.ExecutionDemand. No executor runs more tasks concurrently.
	maxDemandTaskCount = 1024
)

// task is one finished task attempt.
type task struct {
	// input sums the task's input metrics and shuffle reads.
	input        inputSize
	readsShuffle bool
	isSuccessful bool
	executorID   unique.Handle[string]
	launchTime   int64
	finishTime   int64
}

type inputSize struct {
	byteCount   int64
	recordCount int64
}

func (s inputSize) computeRecordSize() float64 {
	return float64(s.byteCount) / float64(s.recordCount)
}

func (a *analyzer) handleTaskEnd(line []byte) error {
	// Reusing the event avoids an allocation for each task.
	event := &a.taskEnd
	*event = taskEndEvent{}
	if err := decodeTaskEnd(line, event); err != nil {
		return err
	}
	metrics := &event.Metrics
	peakBytes := metrics.PeakExecutionBytes
	if !areMetricsValid(peakBytes, metrics.SpilledBytes, metrics.Input.ByteCount, metrics.Input.RecordCount,
		metrics.ShuffleRead.LocalBytes, metrics.ShuffleRead.RemoteBytes, metrics.ShuffleRead.RecordCount) {
		return errInvalidEvent
	}
	for _, block := range metrics.UpdatedBlocks {
		if err := a.cache.updateBlock(block.BlockID, block.Status, UpdatedBlocks); err != nil {
			return err
		}
	}
	taskStage := a.stages[event.stageKey]
	if taskStage == nil {
		return nil
	}
	finished := task{
		input: inputSize{
			byteCount:   metrics.Input.ByteCount + metrics.ShuffleRead.LocalBytes + metrics.ShuffleRead.RemoteBytes,
			recordCount: metrics.Input.RecordCount + metrics.ShuffleRead.RecordCount,
		},
		readsShuffle: metrics.ShuffleRead.RecordCount > 0,
		isSuccessful: event.EndReason.Reason == taskSucceeded,
		executorID:   unique.Make(event.Info.ExecutorID),
		launchTime:   event.Info.LaunchTime,
		finishTime:   event.Info.FinishTime,
	}
	var err error
	switch {
	case event.Info.PartitionID != absentField:
		err = a.cache.recordTask(taskStage, finished, event.Info.PartitionID)
	case taskStage.runsAllPartitions:
		err = a.cache.recordTask(taskStage, finished, event.Info.Index)
	default:
		err = a.cache.recordUnattributedTask(taskStage)
	}
	if finished.isSuccessful {
		a.recordExecutionMemory(taskStage, peakBytes, metrics.SpilledBytes)
	}
	return err
}

func (a *analyzer) recordExecutionMemory(taskStage *stage, peakBytes, spilledBytes int64) {
	statistics := &a.statistics
	statistics.SpilledBytes = min(statistics.SpilledBytes+spilledBytes, maxMetricValue)
	statistics.PeakTaskExecutionBytes = max(statistics.PeakTaskExecutionBytes, peakBytes)
	// A larger heap moves spilled bytes into the peak, so their sum depends little on the heap.
	demandBytes := peakBytes + spilledBytes
	if demandBytes == 0 || a.cache.liveCountedRDDs == 0 {
		return
	}
	if !taskStage.isSQL {
		// An RDD aggregation reports the size of its collection, but reserves up to twice that.
		demandBytes *= 2
	}
	taskCount := min(taskStage.taskCount, maxDemandTaskCount)
	statistics.ExecutionDemand[taskCount] = max(statistics.ExecutionDemand[taskCount], demandBytes)
}
