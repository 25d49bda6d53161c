package rollout

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// restartLimiter decides which targets may be stopped: the first one alone, then up to
// MaxConcurrentRestarts at a time, and none after a failure.
type restartLimiter struct {
	canaryPeriod      time.Duration
	canaryLock        *semaphore.Weighted
	canaryWaiterCount atomic.Int32
	slots             *semaphore.Weighted // nil if there is no limit

	// checkLock serializes the rounds of checkEarlierRestarts, and guards lastPassedRound.
	checkLock         *semaphore.Weighted
	startedRoundCount atomic.Int64
	lastPassedRound   int64

	mu sync.Mutex
	// verifiedActions is keyed by action, because a successful stop does not show that a start succeeds.
	verifiedActions map[Action]bool
	// restarts contains each restarted target until this run writes to it again.
	restarts map[targetKey]*restartRecord
	// canary is the first restart, until it has been running for canaryPeriod.
	canary           *restartRecord
	longestDurations map[durationKey]time.Duration
	// haltErr is set by the first failure, and rejects every later stop.
	haltErr error
}

type durationKey struct {
	targetKind string
	action     Action
}

func newRestartLimiter(options Options) *restartLimiter {
	limiter := &restartLimiter{
		canaryPeriod:     options.CanaryPeriod,
		canaryLock:       semaphore.NewWeighted(1),
		checkLock:        semaphore.NewWeighted(1),
		verifiedActions:  map[Action]bool{},
		restarts:         map[targetKey]*restartRecord{},
		longestDurations: map[durationKey]time.Duration{},
	}
	if options.MaxConcurrentRestarts > 0 {
		limiter.slots = semaphore.NewWeighted(int64(options.MaxConcurrentRestarts))
	}
	return limiter
}

func (l *restartLimiter) checkNotHalted() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.haltErr
}

// haltRestarts rejects every later stop, and returns the first reason for that.
func (l *restartLimiter) haltRestarts(reason error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.haltErr = cmp.Or(l.haltErr, reason)
	l.canary = nil
	return l.haltErr
}

func (l *restartLimiter) haltForFailure(info TargetInfo) {
	_ = l.haltRestarts(fmt.Errorf("restart skipped: the rollout of %s %q failed earlier in this apply. "+
		"Resolve that error, then apply again", info.Kind, info.Name))
}

func (l *restartLimiter) mustRunAlone(action Action) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !l.verifiedActions[action] || l.canary != nil
}

func (l *restartLimiter) getCanary() *restartRecord {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.canary
}

// recordSuccess lets later executions of action run concurrently.
func (l *restartLimiter) recordSuccess(action Action) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.verifiedActions[action] = true
	l.verifiedActions[Stop] = true
	if action == Restart {
		l.canary = nil
	}
}

// addRestart reports whether record must be watched as the canary.
func (l *restartLimiter) addRestart(record *restartRecord) (isCanary bool) {
	if l.canaryPeriod == 0 {
		l.recordSuccess(Restart)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.restarts[record.info.getKey()] = record
	if !l.verifiedActions[Restart] {
		l.canary = record
	}
	return l.canary == record
}

func (l *restartLimiter) removeRestart(info TargetInfo) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.canary == l.restarts[info.getKey()] {
		l.canary = nil
	}
	delete(l.restarts, info.getKey())
}

// isCurrent reports whether this run has not written to the record's target since.
func (l *restartLimiter) isCurrent(record *restartRecord) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.restarts[record.info.getKey()] == record
}

func (l *restartLimiter) listVerifiedRestarts() (records []*restartRecord) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, record := range l.restarts {
		if record != l.canary {
			records = append(records, record)
		}
	}
	return records
}

func (l *restartLimiter) recordDuration(key durationKey, duration time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.longestDurations[key] = max(l.longestDurations[key], duration)
}

func (l *restartLimiter) getLongestDuration(key durationKey) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.longestDurations[key]
}
