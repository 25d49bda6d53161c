package rollout

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// execution is one rollout or removal of one target.
type execution struct {
	engine   *Engine
	queue    *jobQueue
	target   Target
	request  Request
	progress *progressReporter
	journal  journal
	permit   permit
	// idleWaitTime is the part of BusyPolicy.IdleTimeout that has been used.
	idleWaitTime time.Duration
}

// journal records what a rollback must undo.
type journal struct {
	savesBeforeStop bool
	// initialState is the state before the first write.
	initialState State
	// endsRunning is true if the target ran before this rollout, or before an earlier one that left it stopped.
	endsRunning bool
	// attemptedSteps lists the writes that may have taken effect.
	attemptedSteps []Step
}

func (j journal) hasAttempted(step Step) bool { return slices.Contains(j.attemptedSteps, step) }

func (e *Engine) newExecution(target Target, request Request) *execution {
	info := target.GetInfo()
	return &execution{
		engine:   e,
		queue:    e.getQueue(info),
		target:   target,
		request:  request,
		progress: &progressReporter{target: target, onProgress: request.OnProgress, startTime: time.Now(), step: StepCheck},
		journal:  journal{savesBeforeStop: info.SavesBeforeStop},
	}
}

// prepareAction calls decideAction on the live state and, if the action includes a stop, acquires a permit.
// It writes nothing. After any wait it starts again, so that a stop always follows a fresh read and idle check.
func (x *execution) prepareAction(ctx context.Context, decideAction func(State) (Action, error)) (Action, error) {
	for {
		x.progress.beginStep(StepCheck)
		status, err := x.target.ReadStatus(ctx)
		if err != nil {
			return None, err
		}
		x.journal.initialState = status.State
		hasPendingStart := x.request.PendingSteps.Start && x.request.DesiredState != Stopped
		x.journal.endsRunning = !status.State.IsStopped() || hasPendingStart
		action, err := decideAction(status.State)
		if err != nil || !action.IncludesStop() {
			return action, err
		}
		hasWaited, err := x.waitUntilStoppable(ctx, action)
		if err != nil || !hasWaited {
			return action, err
		}
	}
}

// waitUntilStoppable checks the conditions for a stop, and returns after the first one for which it had to wait.
func (x *execution) waitUntilStoppable(ctx context.Context, action Action) (hasWaited bool, err error) {
	limiter := x.engine.limiter
	if err := cmp.Or(x.checkWindow(), limiter.checkNotHalted()); err != nil {
		return false, err
	}
	if err := limiter.checkEarlierRestarts(ctx); err != nil {
		return false, err
	}
	x.progress.beginStep(StepWaitForIdle)
	err = x.waitUntilIdle(ctx, func() {
		hasWaited = true
		x.permit.releaseAll()
	})
	if err == nil && !hasWaited && !x.permit.isGranted {
		err = x.acquirePermit(ctx, action, func(waitingFor string) {
			hasWaited = true
			x.progress.step = StepWaitForPermit
			x.progress.reportWait(waitingFor)
		})
	}
	if err != nil {
		return hasWaited, err
	}
	return hasWaited, cmp.Or(limiter.checkNotHalted(), x.checkRemainingTime(ctx, action))
}

// executeWrite calls write, and records step in the journal unless write certainly had no effect.
func (x *execution) executeWrite(ctx context.Context, step Step, write func(context.Context) error) error {
	x.progress.beginStep(step)
	if err := context.Cause(ctx); err != nil {
		return err
	}
	x.engine.limiter.removeRestart(x.target.GetInfo())
	err := write(ctx)
	if !hadNoEffect(err) {
		x.journal.attemptedSteps = append(x.journal.attemptedSteps, step)
	}
	return err
}

// stopTarget stops the target. Before a repeated request, it checks that the target is idle and calls checkPermitted.
func (x *execution) stopTarget(ctx context.Context, checkPermitted func() error) error {
	return x.executeWrite(ctx, StepStop, func(ctx context.Context) error {
		return x.target.Stop(ctx, func(ctx context.Context) error {
			if err := x.recheckIdle(ctx); err != nil {
				return err
			}
			return checkPermitted()
		})
	})
}

// finishRollout rolls back if cause is not nil, and calls Target.Finish. It returns nil or a *Failure.
func (x *execution) finishRollout(ctx context.Context, cause error) error {
	if cause != nil {
		return x.finishWithFailure(ctx, cause)
	}
	x.target.Finish(context.WithoutCancel(ctx), nil)
	x.progress.beginStep(StepDone)
	return nil
}

func (x *execution) finishWithFailure(ctx context.Context, cause error) *Failure {
	// ctx may be the reason for the failure, so the remaining steps must not depend on it.
	ctx = context.WithoutCancel(ctx)
	failure := x.handleFailure(ctx, cause)
	x.target.Finish(ctx, failure)
	return failure
}
