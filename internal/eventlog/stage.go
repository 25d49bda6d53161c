package eventlog

import (
	"slices"
	"time"
)

// stage is a running stage attempt, reduced to the cached RDDs that its tasks can read or build.
type stage struct {
	taskCount int64
	// runsAllPartitions is false for actions such as take, and for a retry.
	runsAllPartitions bool
	isSQL             bool
	// alignedRDDs are the cached RDDs whose partition N is read by the task for partition N, nearest first.
	alignedRDDs []*trackedRDD
	// indirectRDDs are the unbuilt cached RDDs that the stage reads through union, zip, coalesce and the like.
	indirectRDDs    []*trackedRDD
	hasBuiltCounted bool
}

func (a *analyzer) handleStageSubmitted(event *stageSubmittedEvent) error {
	if len(a.stages) >= maxObjectCount {
		return newCountLimitError("unfinished stages", maxObjectCount)
	}
	newStage := &stage{taskCount: max(event.Info.TaskCount, 1), isSQL: len(event.Properties.SQLExecutionID) > 0}
	a.stages[event.Info.stageKey] = newStage

	rdds := event.Info.RDDs
	if !slices.ContainsFunc(rdds, func(info rddInfo) bool { return info.Level.isPersisted() }) {
		return nil
	}
	newStage.runsAllPartitions = int64(rdds[0].PartitionCount) == event.Info.TaskCount
	return newStage.walkLineage(rdds, &a.cache)
}

// walkLineage fills alignedRDDs and indirectRDDs, from the stage's last RDD toward its sources.
func (s *stage) walkLineage(rdds []rddInfo, cache *cacheTracker) error {
	// A parent that is not in rdds is read through a shuffle.
	unvisited := make(map[int64]*rddInfo, len(rdds))
	for index := range rdds {
		unvisited[rdds[index].ID] = &rdds[index]
	}
	isAligned := true
	pendingIDs := []int64{rdds[0].ID}
	for len(pendingIDs) > 0 {
		info := unvisited[pendingIDs[0]]
		pendingIDs = pendingIDs[1:]
		if info == nil {
			continue
		}
		delete(unvisited, info.ID)
		isAligned = isAligned && info.PartitionCount == rdds[0].PartitionCount
		if info.Level.isPersisted() {
			rdd, err := cache.declareRDD(info)
			if err != nil {
				return err
			}
			switch {
			case isAligned:
				s.alignedRDDs = append(s.alignedRDDs, rdd)
			case rdd.isBuilt():
				continue
			default:
				s.indirectRDDs = append(s.indirectRDDs, rdd)
			}
		}
		narrowParentIDs := slices.DeleteFunc(info.ParentIDs, func(id int64) bool { return unvisited[id] == nil })
		isAligned = isAligned && len(narrowParentIDs) <= 1
		pendingIDs = append(pendingIDs, narrowParentIDs...)
	}
	return nil
}

func (a *analyzer) handleStageCompleted(event *stageCompletedEvent) error {
	info := event.Info
	completed := a.stages[info.stageKey]
	if completed == nil {
		return nil
	}
	if completed.hasBuiltCounted && info.SubmissionTime > 0 {
		duration := time.UnixMilli(info.CompletionTime).Sub(time.UnixMilli(info.SubmissionTime))
		a.statistics.LongestBuild = max(a.statistics.LongestBuild, duration)
	}
	// The tasks of a failed stage keep running, and may still store blocks.
	mayStillBuild := len(info.FailureReason) > 0 && slices.ContainsFunc(completed.alignedRDDs, (*trackedRDD).isIncomplete)
	if !mayStillBuild {
		delete(a.stages, info.stageKey)
	}
	return nil
}
