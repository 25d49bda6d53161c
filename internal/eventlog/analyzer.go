package eventlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

const (
	applicationStartType = "SparkListenerApplicationStart"
	jobSucceeded         = "JobSucceeded"
)

var errNoApplicationStart = errors.New("the log has no " + applicationStartType + " event. Copy it again, from its first line")

// analyzer accumulates the events of one log. It keeps state only for live RDDs, running stages and live executors.
type analyzer struct {
	environment environmentBuilder
	cache       cacheTracker
	statistics  TaskStatistics
	stages      map[stageKey]*stage
	executorIDs map[string]struct{}

	applicationID   string
	runningJobCount int64
	hasEnded        bool
	taskEnd         taskEndEvent
}

// measureLog streams log once.
func measureLog(ctx context.Context, logScanner *scanner, log applicationLog, query Query) (*Measurement, error) {
	if log.layoutError != nil {
		return nil, log.layoutError
	}
	a := &analyzer{
		statistics:  TaskStatistics{ExecutionDemand: map[int64]int64{}},
		stages:      map[stageKey]*stage{},
		executorIDs: map[string]struct{}{},
	}
	a.cache = cacheTracker{query: query, environment: &a.environment, rdds: map[int64]*trackedRDD{}}
	if err := logScanner.scanLog(ctx, log, a.buildHandlers()); err != nil {
		return nil, err
	}
	if a.applicationID == "" {
		return nil, logScanner.addPosition(errNoApplicationStart)
	}
	if !a.hasEnded && !log.isInProgress {
		return nil, logScanner.addPosition(errTruncated)
	}
	measurement, err := a.cache.buildMeasurement()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", log.source.describePath(log.path), err)
	}
	measurement.ApplicationIDs = []string{a.applicationID}
	measurement.Environment = a.environment.buildEnvironment()
	measurement.Tasks = &a.statistics
	measurement.IsComplete = a.hasEnded
	return measurement, nil
}

func (a *analyzer) buildHandlers() map[string]eventHandler {
	return map[string]eventHandler{
		"SparkListenerLogStart":          newEventHandler(a.handleLogStart),
		"SparkListenerEnvironmentUpdate": newEventHandler(a.handleEnvironmentUpdate),
		applicationStartType:             newEventHandler(a.handleApplicationStart),
		"SparkListenerApplicationEnd":    {handleLine: a.handleApplicationEnd, ignoresLine: true},
		"SparkListenerBlockManagerAdded": newEventHandler(a.handleBlockManagerAdded),
		"SparkListenerExecutorAdded":     newEventHandler(a.handleExecutorAdded),
		"SparkListenerExecutorRemoved":   newEventHandler(a.handleExecutorRemoved),
		"SparkListenerJobStart":          {handleLine: a.handleJobStart, ignoresLine: true},
		"SparkListenerJobEnd":            newEventHandler(a.handleJobEnd),
		"SparkListenerStageSubmitted":    newEventHandler(a.handleStageSubmitted),
		"SparkListenerStageCompleted":    newEventHandler(a.handleStageCompleted),
		"SparkListenerTaskEnd":           {handleLine: a.handleTaskEnd},
		"SparkListenerBlockUpdated":      newEventHandler(a.cache.handleBlockUpdated),
		"SparkListenerUnpersistRDD":      newEventHandler(a.cache.handleUnpersist),
	}
}

func (a *analyzer) handleLogStart(event *logStartEvent) error {
	a.environment.setSparkVersion(event.SparkVersion)
	return nil
}

func (a *analyzer) handleEnvironmentUpdate(event *environmentEvent) error {
	a.environment.setProperties(event.JVM.JavaVersion, event.Properties)
	return nil
}

func (a *analyzer) handleApplicationStart(event *applicationStartEvent) error {
	if a.applicationID != "" {
		return errors.New("a second application starts here. Keep each application's log in its own file")
	}
	a.applicationID = sanitizeApplicationID(event.ID)
	return nil
}

func (a *analyzer) handleApplicationEnd([]byte) error {
	a.hasEnded = true
	return nil
}

func (a *analyzer) handleBlockManagerAdded(event *blockManagerAddedEvent) error {
	a.environment.addRegion(event.BlockManager.ExecutorID, cmp.Or(event.MaxOnHeapBytes, event.MaxMemoryBytes))
	return nil
}

func (a *analyzer) handleExecutorAdded(event *executorEvent) error {
	a.executorIDs[event.ExecutorID] = struct{}{}
	if len(a.executorIDs) > maxObjectCount {
		return newCountLimitError("executors", maxObjectCount)
	}
	a.environment.addExecutor(event.Info.CoreCount, len(a.executorIDs))
	return nil
}

func (a *analyzer) handleExecutorRemoved(event *executorEvent) error {
	delete(a.executorIDs, event.ExecutorID)
	return nil
}

func (a *analyzer) handleJobStart([]byte) error {
	a.runningJobCount++
	a.statistics.PeakJobConcurrency = max(a.statistics.PeakJobConcurrency, a.runningJobCount)
	return nil
}

func (a *analyzer) handleJobEnd(event *jobEndEvent) error {
	a.runningJobCount = max(a.runningJobCount-1, 0)
	if event.JobResult.Result != jobSucceeded {
		a.statistics.FailedJobCount++
	}
	return nil
}
