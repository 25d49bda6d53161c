package rollout

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// RateLimiter bounds the total rate of repeated checks that need one request for each target, such as idle checks.
type RateLimiter struct {
	lock      *semaphore.Weighted
	lastCheck time.Time // guarded by lock

	mu         sync.Mutex
	startTimes map[*time.Time]bool
}

// NewRateLimiter returns a RateLimiter without waiters.
func NewRateLimiter() *RateLimiter {
	return &RateLimiter{lock: semaphore.NewWeighted(1), startTimes: map[*time.Time]bool{}}
}

// RegisterWaiter records that a series of checks begins now. The most recent series determines the rate.
func (l *RateLimiter) RegisterWaiter() (unregister func()) {
	startTime := new(time.Now())
	l.mu.Lock()
	defer l.mu.Unlock()
	l.startTimes[startTime] = true
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.startTimes, startTime)
	}
}

func (l *RateLimiter) getInterval() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	shortestWait := time.Hour
	for startTime := range l.startTimes {
		shortestWait = min(shortestWait, time.Since(*startTime))
	}
	return min(max(time.Second, shortestWait/12), 5*time.Second)
}

// WaitForNextCheck blocks until the caller may check again, or until deadline for a last check.
func (l *RateLimiter) WaitForNextCheck(ctx context.Context, deadline time.Time) error {
	deadlineCtx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	earliestCheck := time.Now().Add(l.getInterval())
	if l.lock.Acquire(deadlineCtx, 1) != nil {
		return context.Cause(ctx)
	}
	defer l.lock.Release(1)
	delay := max(time.Until(earliestCheck), time.Until(l.lastCheck.Add(l.getInterval())))
	if Sleep(deadlineCtx, delay) == nil {
		l.lastCheck = time.Now()
	}
	return context.Cause(ctx)
}
