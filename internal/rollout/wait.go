package rollout

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// MinPollInterval limits a poller to 12 requests a second. With the idle checks, the total is at most 15.
	MinPollInterval = 85 * time.Millisecond
	// OutageTimeout is how long an operation in progress waits for a server that does not respond.
	OutageTimeout = 3 * time.Minute
	// AbsenceTimeout is how long an object must be absent before a read reports it as deleted.
	AbsenceTimeout = 10 * time.Second
)

// GetPollInterval limits the detection delay to 2.5% of elapsed, and returns MinPollInterval for the first six seconds.
func GetPollInterval(elapsed time.Duration) time.Duration {
	return min(max(MinPollInterval, elapsed/40-70*time.Millisecond), 15*time.Second)
}

// WaitUntil calls check immediately and then at growing intervals, until it returns true or an error.
// An error marked with MarkTransient is returned only if such errors last for OutageTimeout.
func WaitUntil(ctx context.Context, check func(context.Context) (isDone bool, err error)) error {
	startTime := time.Now()
	lastResponseTime := startTime
	for {
		isDone, err := check(ctx)
		if err == nil {
			lastResponseTime = time.Now()
		}
		shouldRetry := isTransient(err) && time.Since(lastResponseTime) < OutageTimeout
		if isDone || (err != nil && !shouldRetry) {
			return err
		}
		if err := Sleep(ctx, GetPollInterval(time.Since(startTime))); err != nil {
			return err
		}
	}
}

// ConfirmAbsence repeats lookUp until it finds an object that has been absent since absenceStart,
// or until a lookup that began AbsenceTimeout later has not found it either.
func ConfirmAbsence(ctx context.Context, absenceStart time.Time, lookUp func(context.Context) (found bool, err error)) error {
	deadline := absenceStart.Add(AbsenceTimeout)
	for delay := 500 * time.Millisecond; ; delay *= 2 {
		isLastLookup := !time.Now().Before(deadline)
		if found, err := lookUp(ctx); found || err != nil || isLastLookup {
			return err
		}
		if err := Sleep(ctx, min(delay, time.Until(deadline))); err != nil {
			return err
		}
	}
}

// Sleep blocks for duration. It returns the cause of ctx if ctx ends first.
func Sleep(ctx context.Context, duration time.Duration) error {
	if duration <= 0 {
		return context.Cause(ctx)
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}

// AcquireSemaphore acquires one unit of lock. It returns the cause of ctx if ctx ends first.
func AcquireSemaphore(ctx context.Context, lock *semaphore.Weighted) error {
	if lock.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	return nil
}

// acquireAndReport acquires one unit of lock. While blocked, it calls onWait immediately and then every reportInterval.
func acquireAndReport(ctx context.Context, lock *semaphore.Weighted, onWait func()) error {
	if lock.TryAcquire(1) {
		return nil
	}
	// A single Acquire call keeps its position in the semaphore's queue.
	result := make(chan error)
	go func() { result <- AcquireSemaphore(ctx, lock) }()
	for {
		onWait()
		select {
		case err := <-result:
			return err
		case <-time.After(reportInterval):
			continue
		}
	}
}
