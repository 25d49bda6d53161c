package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// rollbackTimeout limits a rollback, independently of the operation's timeout.
	rollbackTimeout = 20 * time.Minute
	// lastStartTimeout limits the start that a rollback attempts after rollbackTimeout has expired.
	lastStartTimeout = time.Minute
)

// NewExternalStartError returns the error for a target that is running although this rollout has not started it.
func NewExternalStartError(kind string, state State) error {
	return fmt.Errorf("the %s was started outside this apply: it is %v", kind, state)
}

// planRollback returns the steps that return a target with status to its initial settings and state.
// If the result is StepStop, the remaining steps depend on the status after that stop.
// isPossible is false if the rollback would have to stop a target that this rollout did not start.
func planRollback(journal journal, status Status) (steps []Step, isPossible bool) {
	if !status.State.IsStopped() {
		return planRollbackOfRunningTarget(journal, status)
	}
	if status.NeedsRestore {
		steps = append(steps, StepRestore)
	}
	if journal.hasAttempted(StepSave) || journal.hasAttempted(StepDeploy) || (journal.endsRunning && status.NeedsDeploy) {
		steps = append(steps, StepDeploy)
	}
	if journal.endsRunning {
		steps = append(steps, StepStart)
	}
	return steps, true
}

func planRollbackOfRunningTarget(journal journal, status Status) (steps []Step, isPossible bool) {
	isInInitialState := status.State == journal.initialState
	if journal.hasAttempted(StepStart) {
		if isInInitialState && !status.NeedsRestore {
			return nil, true
		}
		return []Step{StepStop}, true
	}
	savedWhileStopped := journal.hasAttempted(StepSave) && !journal.savesBeforeStop
	hasStopFailed := journal.hasAttempted(StepStop) && !savedWhileStopped && status.State.IsFailed() && !isInInitialState
	mayRunNewSettings := savedWhileStopped && journal.hasAttempted(StepDeploy)
	switch {
	case hasStopFailed:
		return []Step{StepStop}, true
	case status.NeedsRestore && journal.savesBeforeStop:
		return []Step{StepRestore}, true
	}
	return nil, !status.NeedsRestore && !mayRunNewSettings
}

// planRollbackWithoutStatus is planRollback for a target that cannot be read.
// It cannot restore settings safely, but it must not leave a target stopped without attempting a start.
func planRollbackWithoutStatus(journal journal) []Step {
	isLeftStopped := journal.initialState.IsStopped()
	for _, step := range journal.attemptedSteps {
		if step == StepStop || step == StepStart {
			isLeftStopped = step == StepStop
		}
	}
	if journal.endsRunning && isLeftStopped {
		return []Step{StepStart}
	}
	return nil
}

// rollback is one attempt to return a target to its initial settings and state. It continues after an error.
type rollback struct {
	*execution
	// firstErr occurred at failedStep.
	firstErr   error
	failedStep Step
	// isRestored is true if the saved settings are the old ones.
	isRestored bool
}

func (r *rollback) recordError(err error) {
	if err != nil && r.firstErr == nil {
		r.firstErr = r.describeInterruption(err)
		r.failedStep = r.progress.step
	}
}

// readSteps reads the target and plans the remaining steps.
func (r *rollback) readSteps(ctx context.Context) []Step {
	r.progress.beginStep(StepCheck)
	status, err := r.target.ReadStatus(ctx)
	r.isRestored = err == nil && !status.NeedsRestore
	if err != nil {
		r.recordError(err)
		return planRollbackWithoutStatus(r.journal)
	}
	steps, isPossible := planRollback(r.journal, status)
	if !isPossible {
		r.recordError(NewExternalStartError(r.target.GetInfo().Kind, status.State))
	}
	return steps
}

func (r *rollback) executeSteps(ctx context.Context) {
	ctx, cancel := WithTimeout(ctx, rollbackTimeout, "")
	defer cancel()
	r.progress.stepPrefix = "roll back: "
	steps := r.readSteps(ctx)
	if slices.Contains(steps, StepStop) {
		r.recordError(r.stopWhenIdle(ctx))
		steps = r.readSteps(ctx)
	}
	for _, step := range steps {
		r.recordError(r.executeStep(ctx, step))
	}
	// A start ends with a read of its result. The effect of any other last step may not be visible yet.
	if r.firstErr == nil && slices.Contains(steps, StepDeploy) && !slices.Contains(steps, StepStart) {
		r.recordError(r.verifyNotFailed(ctx))
	}
}

func (r *rollback) stopWhenIdle(ctx context.Context) error {
	r.progress.beginStep(StepWaitForIdle)
	if err := r.recheckIdle(ctx); err != nil {
		return err
	}
	return r.stopTarget(ctx, func() error { return nil })
}

func (r *rollback) executeStep(ctx context.Context, step Step) error {
	switch step {
	case StepRestore:
		err := r.executeWrite(ctx, step, r.target.Restore)
		r.isRestored = err == nil
		return err
	case StepDeploy:
		err := r.executeWrite(ctx, step, r.target.Deploy)
		// If no deploy has had any effect, the old files are still deployed.
		if !r.journal.hasAttempted(StepDeploy) && !r.target.GetLastStatus().NeedsDeploy {
			return nil
		}
		return err
	case StepStart:
		if ctx.Err() != nil {
			var cancel context.CancelFunc
			ctx, cancel = WithTimeout(context.WithoutCancel(ctx), lastStartTimeout, "")
			defer cancel()
		}
		return r.executeWrite(ctx, step, r.target.Start)
	}
	// The plan contains StepStop again, although the rollback has already stopped the target.
	return NewExternalStartError(r.target.GetInfo().Kind, r.target.GetLastStatus().State)
}

func (r *rollback) verifyNotFailed(ctx context.Context) error {
	status, err := r.target.ReadStatus(ctx)
	if err == nil && status.State.IsFailed() {
		return fmt.Errorf("the %s ended in state %v", r.target.GetInfo().Kind, status.State)
	}
	return err
}
