package rollout

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// describeInterruption replaces a context error with one that names the interrupted wait.
func (x *execution) describeInterruption(cause error) error {
	waitClause := ""
	if waitingFor := x.progress.lastReport.WaitingFor; waitingFor != "" {
		waitClause = " while waiting for " + waitingFor
	}
	timeoutErr, hasLimit := errors.AsType[*TimeoutError](cause)
	switch {
	case hasLimit:
		return errors.New(timeoutErr.describeWait(waitClause))
	case errors.Is(cause, context.DeadlineExceeded):
		return errors.New("timed out" + waitClause + ". Increase timeouts")
	case errors.Is(cause, context.Canceled):
		return errors.New("the operation was canceled" + waitClause)
	}
	return cause
}

// handleFailure rolls back any attempted write, and describes the result.
func (x *execution) handleFailure(ctx context.Context, cause error) *Failure {
	info := x.target.GetInfo()
	failure := &Failure{TargetKind: info.Kind, TargetName: info.Name, Step: x.progress.step, Cause: x.describeInterruption(cause)}
	if len(x.journal.attemptedSteps) == 0 && !x.request.JustRegistered {
		failure.Outcome = fmt.Sprintf("The %s was not changed.", info.Kind)
		if canaryErr, isCanaryErr := errors.AsType[earlierCanaryError](cause); isCanaryErr {
			failure.Outcome += "\n\n" + canaryErr.rollbackOutcome
		}
		return failure
	}
	failure.Advice = "Fix the cause and apply again."
	if x.journal.hasAttempted(StepStop) {
		x.engine.limiter.haltForFailure(info)
	}
	// A rollback would start a partly removed target, or overwrite the settings of another writer.
	skipsRollback := x.request.JustRegistered || x.journal.hasAttempted(StepRemove) || errors.Is(cause, ErrOverwritten)
	if skipsRollback {
		failure.Outcome = fmt.Sprintf("The %s was last read in state %v.", info.Kind, x.target.GetLastStatus().State)
		failure.PendingSteps = PendingSteps{Deploy: true, Start: x.journal.hasAttempted(StepStop)}
		failure.MayContainChange = x.journal.hasAttempted(StepSave)
		return failure
	}
	attempt := &rollback{execution: x}
	attempt.executeSteps(ctx)
	attempt.describeOutcome(failure)
	return failure
}

// describeOutcome completes failure from the last status that the rollback read.
func (r *rollback) describeOutcome(failure *Failure) {
	status := r.target.GetLastStatus()
	failure.Outcome = fmt.Sprintf("The %s is %v on its old settings.", failure.TargetKind, status.State)
	if r.firstErr != nil {
		failure.PendingSteps.Deploy = r.journal.hasAttempted(StepSave) || r.journal.hasAttempted(StepDeploy)
		failure.PendingSteps.Start = r.journal.endsRunning
		failure.MayContainChange = r.journal.hasAttempted(StepSave) && !r.isRestored
		savedSettings := "its old settings are saved"
		if failure.MayContainChange {
			savedSettings = "it may contain the new settings"
		}
		failure.Outcome = fmt.Sprintf("The rollback failed too, at step %q: %s\n\nThe %s was %v before and was last read in state %v; %s.",
			r.failedStep, formatWithPeriod(r.firstErr), failure.TargetKind, r.journal.initialState, status.State, savedSettings)
		failure.Advice = "Fix the cause and apply again: the next plan shows the remaining steps."
	}
	if len(status.UnrestorableKeys) > 0 && !failure.MayContainChange {
		failure.UnrestorableKeys = status.UnrestorableKeys
		failure.Outcome += fmt.Sprintf(" The old value of %s could not be read, so the new value remains.", strings.Join(status.UnrestorableKeys, ", "))
	}
}
