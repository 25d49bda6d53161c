package rollout

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

// canaryPollInterval is the time between two reads of the canary's state.
const canaryPollInterval = 500 * time.Millisecond

// restartRecord is a target that this run has restarted.
type restartRecord struct {
	execution *execution
	info      TargetInfo
	endTime   time.Time
	// permitsLateRollback is false if Terraform could not detect a rollback after the restart has returned.
	permitsLateRollback bool
}

// notRunningError is the state of a restarted target that no longer runs.
type notRunningError struct{ state State }

func (e notRunningError) Error() string { return fmt.Sprintf("it is now in state %v", e.state) }

// earlierCanaryError rejects a stop because the canary has failed and has been rolled back.
type earlierCanaryError struct {
	error
	rollbackOutcome string
}

func (r *restartRecord) checkRunning(ctx context.Context) error {
	state, err := r.execution.target.PollState(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		// The error concerns another target than the caller's, so it is not wrapped.
		return fmt.Errorf("restart skipped: cannot verify that %s %q, restarted earlier in this apply, is still running: %s",
			r.info.Kind, r.info.Name, err.Error())
	}
	if !isRunning(state) {
		return notRunningError{state}
	}
	return nil
}

// watchCanary polls the canary until period has passed since its restart. It always reads the state at least once.
func watchCanary(ctx context.Context, canary *restartRecord, period time.Duration, onWait func(waitingFor string)) error {
	deadline := canary.endTime.Add(period)
	for {
		onWait(fmt.Sprintf("%s %q to keep running for canary_period (%s)", canary.info.Kind, canary.info.Name, FormatDuration(period)))
		isLastCheck := !time.Now().Before(deadline)
		if err := canary.checkRunning(ctx); err != nil || isLastCheck {
			return err
		}
		if err := Sleep(ctx, min(canaryPollInterval, time.Until(deadline))); err != nil {
			return err
		}
	}
}

func newCanaryError(info TargetInfo, cause notRunningError) error {
	return fmt.Errorf("%s %q, the first restart of this apply, did not keep running after its start: %w", info.Kind, info.Name, cause)
}

// recordRestart registers the execution's successful restart. If it is the canary, and another stop is already waiting
// or no later rollback is possible, it watches its own target, so that a failure is reported on the resource that caused it.
func (x *execution) recordRestart(ctx context.Context, permitsLateRollback bool) error {
	limiter := x.engine.limiter
	record := &restartRecord{execution: x, info: x.target.GetInfo(), endTime: time.Now(), permitsLateRollback: permitsLateRollback}
	isCanary := limiter.addRestart(record)
	mustWatchNow := limiter.canaryWaiterCount.Load() > 0 || !permitsLateRollback
	if !isCanary || !mustWatchNow {
		return nil
	}
	x.progress.step = StepWatchCanary
	err := watchCanary(ctx, record, limiter.canaryPeriod, x.progress.reportWait)
	if notRunning, hasFailed := errors.AsType[notRunningError](err); hasFailed {
		limiter.removeRestart(record.info)
		return newCanaryError(record.info, notRunning)
	}
	// After any other error this restart has still succeeded, and the next stop repeats the watch.
	if err == nil {
		limiter.recordSuccess(Restart)
	}
	return nil
}

// verifyEarlierCanary watches a canary whose own rollout has returned, and rolls it back if it has failed.
func (x *execution) verifyEarlierCanary(ctx context.Context, canary *restartRecord, onWait func(waitingFor string)) error {
	limiter := x.engine.limiter
	err := watchCanary(ctx, canary, limiter.canaryPeriod, onWait)
	notRunning, hasFailed := errors.AsType[notRunningError](err)
	if !hasFailed {
		if err == nil {
			limiter.recordSuccess(Restart)
		}
		return err
	}
	limiter.haltForFailure(canary.info)
	// The holder of the canary's queue may be waiting for this permit.
	x.permit.releaseAll()
	cause := fmt.Errorf("restart skipped: %w", newCanaryError(canary.info, notRunning))
	if queue := canary.execution.queue; queue != x.queue {
		if AcquireSemaphore(ctx, queue.lock) != nil {
			return cause
		}
		defer queue.lock.Release(1)
	}
	if !limiter.isCurrent(canary) || !canary.permitsLateRollback {
		return cause
	}
	// The canary's own operation has ended, and its progress callback with it.
	progress := canary.execution.progress
	progress.onProgress = x.request.OnProgress
	failure := canary.execution.finishWithFailure(progress.attachTo(ctx), cause)
	outcome := fmt.Sprintf("Rollback of %q: %s", canary.info.Name, failure.Outcome)
	if canary.execution.journal.hasAttempted(StepSave) {
		outcome += " The next plan shows the restored settings as a change again."
	}
	return earlierCanaryError{error: cause, rollbackOutcome: outcome}
}

// checkEarlierRestarts returns an error, and halts the run, if a target that this run restarted no longer runs.
func (l *restartLimiter) checkEarlierRestarts(ctx context.Context) error {
	// Concurrent callers share any round of checks that begins after their call.
	previousRound := l.startedRoundCount.Load()
	if err := AcquireSemaphore(ctx, l.checkLock); err != nil {
		return err
	}
	defer l.checkLock.Release(1)
	if l.lastPassedRound > previousRound {
		return nil
	}
	round := l.startedRoundCount.Add(1)
	var checks errgroup.Group
	for _, record := range l.listVerifiedRestarts() {
		checks.Go(func() error {
			err := record.checkRunning(ctx)
			if !l.isCurrent(record) {
				return nil
			}
			if notRunning, hasFailed := errors.AsType[notRunningError](err); hasFailed {
				return l.haltRestarts(fmt.Errorf("restart skipped: %s %q was restarted earlier in this apply, and %w. "+
					"Find out why it failed, then apply again", record.info.Kind, record.info.Name, notRunning))
			}
			return err
		})
	}
	if err := checks.Wait(); err != nil {
		return err
	}
	l.lastPassedRound = round
	return nil
}
