package rollout

import (
	"context"
	"errors"
	"slices"
	"time"

	"terraform-provider-spectrumconductor/internal/settings"
)

// batchWindow lets resources that Terraform applies concurrently share one save, however fast the stop is.
const batchWindow = 250 * time.Millisecond

// batch is one execution for all compatible jobs that arrive before the target starts again.
type batch struct {
	*execution
	// jobs begins with the job that owns the execution.
	jobs []*job
	// intent combines the desired states and pending steps of jobs.
	intent Intent
	cancel context.CancelCauseFunc
	// unlinkFuncs stop the propagation of cancellation from the merged jobs to the batch.
	unlinkFuncs []func() bool
}

// runBatch executes the rollout of firstJob, and sends its result to every job that it merges.
func (x *execution) runBatch(ctx context.Context, firstJob *job) error {
	ctx, cancel := context.WithCancelCause(x.progress.attachTo(ctx))
	defer cancel(nil)
	defer x.permit.releaseAll()
	b := &batch{execution: x, jobs: []*job{firstJob}, intent: firstJob.Intent, cancel: cancel}

	action, err := x.prepareAction(ctx, func(state State) (Action, error) {
		return x.computeRequiredAction(&firstJob.Request, state)
	})
	if err == nil && action != None {
		err = b.executeSteps(ctx, action)
	}
	err = x.finishRollout(ctx, err)
	b.markIfDeferred(err, action)
	for _, unlink := range b.unlinkFuncs {
		unlink()
	}
	for _, merged := range b.jobs[1:] {
		merged.sendResult(err)
	}
	return err
}

// markIfDeferred sets Failure.DeferredAction if the busy policy caused err and the target is as it was.
func (b *batch) markIfDeferred(err error, action Action) {
	failure, isFailure := errors.AsType[*Failure](err)
	_, isDeferrable := errors.AsType[deferrableError](err)
	if isFailure && isDeferrable && !b.journal.hasAttempted(StepStop) && failure.PendingSteps == (PendingSteps{}) {
		failure.DeferredAction = action
	}
}

func (b *batch) shouldEndRunning() bool { return b.intent.ShouldEndRunning(b.journal.initialState) }

func (b *batch) executeSteps(ctx context.Context, action Action) error {
	startTime := time.Now()
	configureTarget := b.stopAndSave
	if b.journal.savesBeforeStop {
		configureTarget = b.saveAndStop
	}
	if err := configureTarget(ctx, action); err != nil {
		return err
	}
	isSaveOnly := b.journal.savesBeforeStop && !action.IncludesStart()
	if b.shouldEndRunning() && !isSaveOnly {
		if err := b.executeWrite(ctx, StepStart, b.target.Start); err != nil {
			return err
		}
	}
	b.progress.step = StepVerify
	if err := b.target.Verify(ctx); err != nil {
		return err
	}
	b.engine.limiter.recordDuration(durationKey{b.target.GetInfo().Kind, action}, time.Since(startTime))
	switch {
	case action == Restart && b.shouldEndRunning():
		hasInvisibleJob := slices.ContainsFunc(b.jobs, func(member *job) bool { return !member.isVisibleToRefresh() })
		return b.recordRestart(ctx, !hasInvisibleJob)
	case action.IncludesStop():
		b.engine.limiter.recordSuccess(Stop)
	case b.journal.hasAttempted(StepStart):
		b.queue.wasStartedByEngine = true
	}
	return nil
}

// saveAndStop configures a target that accepts a save while it runs.
func (b *batch) saveAndStop(ctx context.Context, action Action) error {
	if err := b.saveChanges(ctx); err != nil {
		return err
	}
	if action.IncludesStop() {
		b.progress.beginStep(StepWaitForIdle)
		if err := b.recheckIdle(ctx); err != nil {
			return err
		}
		if err := b.stopTarget(ctx, b.engine.limiter.checkNotHalted); err != nil {
			return err
		}
	}
	return b.executeWrite(ctx, StepDeploy, b.target.Deploy)
}

// stopAndSave configures a target that accepts a save only while it is stopped.
func (b *batch) stopAndSave(ctx context.Context, action Action) error {
	if action.IncludesStop() {
		if err := b.stopTarget(ctx, b.engine.limiter.checkNotHalted); err != nil {
			return err
		}
	}
	batchDelay := time.Until(b.progress.startTime.Add(batchWindow))
	isReadOutdated := batchDelay > 0 && !b.request.JustRegistered
	if isReadOutdated {
		if err := Sleep(ctx, batchDelay); err != nil {
			return err
		}
	}
	// Each iteration saves the jobs that arrived during the previous one.
	for savedCount := 0; savedCount == 0 || b.queue.hasJobs(); savedCount = len(b.jobs) {
		if isReadOutdated || !b.target.GetLastStatus().HasSettings {
			if _, err := b.target.ReadStatus(ctx); err != nil {
				return err
			}
			isReadOutdated = false
		}
		b.mergeQueuedJobs()
		if savedCount == len(b.jobs) {
			break
		}
		if err := b.saveAndDeploy(ctx, b.jobs[savedCount:]); err != nil {
			return err
		}
	}
	return nil
}

// mergeQueuedJobs adds the compatible queued jobs to the batch. Each other job runs later and reports its own error.
func (b *batch) mergeQueuedJobs() {
	for _, merged := range b.queue.removeJobs(b.tryMergeIntent) {
		b.jobs = append(b.jobs, merged)
		unlink := context.AfterFunc(merged.ctx, func() { b.cancel(context.Cause(merged.ctx)) })
		b.unlinkFuncs = append(b.unlinkFuncs, unlink)
	}
}

// tryMergeIntent adds the intent of queued to the batch's intent, if the batch can execute queued.
func (b *batch) tryMergeIntent(queued *job) bool {
	action, err := b.computeRequiredAction(&queued.Request, b.journal.initialState)
	if err != nil || action == None || queued.ctx.Err() != nil {
		return false
	}
	if b.intent.DesiredState == Unchanged {
		b.intent.DesiredState = queued.DesiredState
	}
	if queued.DesiredState != Unchanged && queued.DesiredState != b.intent.DesiredState {
		return false
	}
	b.intent.PendingSteps = b.intent.PendingSteps.MergeSteps(queued.PendingSteps)
	return true
}

func (b *batch) saveAndDeploy(ctx context.Context, newJobs []*job) error {
	b.progress.step = StepSave
	needsSave := false
	for _, newJob := range newJobs {
		// The settings may have changed while the target was stopping, so the request is checked again.
		if _, err := b.computeRequiredAction(&newJob.Request, b.journal.initialState); err != nil {
			return err
		}
		difference, _ := b.target.CompareSettings(&newJob.Request) // computeRequiredAction returns the same error
		needsSave = needsSave || difference.NeedsSave
	}
	if needsSave {
		if err := b.saveChanges(ctx); err != nil {
			return err
		}
	}
	// Every start follows a deploy, so that a rollout that was killed after its save cannot start on outdated files.
	requiresDeploy := b.shouldEndRunning() || b.intent.PendingSteps.Deploy
	if needsSave || (requiresDeploy && !b.journal.hasAttempted(StepDeploy)) {
		return b.executeWrite(ctx, StepDeploy, b.target.Deploy)
	}
	return nil
}

func (b *batch) saveChanges(ctx context.Context) error {
	var changes []settings.Change
	for _, member := range b.jobs {
		changes = append(changes, member.Change)
	}
	return b.executeWrite(ctx, StepSave, func(ctx context.Context) error { return b.target.Save(ctx, changes) })
}
