package instancegroup

import (
	"context"
	"fmt"
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

type sendFunc func(ctx context.Context, groupID string) error

// transition is a request that changes the state of a group.
type transition struct {
	step                         rollout.Step
	send                         sendFunc
	isSourceState, isTargetState statePredicate
	// beforeRetry, if set, repeats a check whose result may have become outdated.
	beforeRetry func(context.Context) error
}

func (t *groupTarget) Stop(ctx context.Context, beforeRetry func(context.Context) error) error {
	return t.executeTransition(ctx, transition{
		step:          rollout.StepStop,
		send:          t.client.StopGroup,
		isSourceState: func(state conductor.State) bool { return !state.IsStopped() },
		isTargetState: conductor.State.IsStopped,
		beforeRetry:   beforeRetry,
	})
}

func (t *groupTarget) Deploy(ctx context.Context) error {
	return t.executeTransition(ctx, transition{
		step:          rollout.StepDeploy,
		send:          t.client.DeployGroup,
		isSourceState: conductor.State.IsStopped,
		isTargetState: matchState(conductor.StateReady),
	})
}

func (t *groupTarget) Start(ctx context.Context) error {
	return t.executeTransition(ctx, transition{
		step:          rollout.StepStart,
		send:          t.client.StartGroup,
		isSourceState: matchState(conductor.StateReady),
		isTargetState: matchState(conductor.StateStarted),
	})
}

// executeTransition evaluates the group's state instead of the response, which may be lost or be a misleading 500.
func (t *groupTarget) executeTransition(ctx context.Context, requested transition) (err error) {
	defer t.markIfNoEffect(t.effectiveWriteCount, &err)
	for attempt := 1; ; attempt++ {
		writeErr := t.sendWrite(ctx, requested.step, requested.send)
		if writeErr != nil && !isRecoverableError(writeErr) {
			return writeErr
		}
		result, err := t.waitForStableState(ctx, requested.isTargetState)
		if err != nil {
			return err
		}
		state := t.lastObservation.state
		// A deploy ends in the state in which it began, so only its acceptance shows that it ran.
		isConfirmed := writeErr == nil || requested.step != rollout.StepDeploy
		switch {
		case result == waitReached && isConfirmed:
			return nil
		case writeErr == nil || (state.IsFailed() && t.lastWrite.stateChanged):
			return newFinalStateError(state)
		case !requested.isSourceState(state) || !t.waitBeforeRetry(ctx, writeErr, attempt):
			return writeErr
		}
		if requested.beforeRetry != nil {
			if err := requested.beforeRetry(ctx); err != nil {
				return err
			}
		}
	}
}

func newFinalStateError(state conductor.State) error {
	return fmt.Errorf("the group ended in state %s. Conductor's console shows the reason", state)
}

// markIfNoEffect applies rollout.MarkNoEffect to *err if effectiveWriteCount still equals initialCount.
func (t *groupTarget) markIfNoEffect(initialCount int, err *error) {
	if *err != nil && t.effectiveWriteCount == initialCount {
		*err = rollout.MarkNoEffect(*err)
	}
}

// sendWrite sends one request and starts the settling period, whether or not a response arrives.
func (t *groupTarget) sendWrite(ctx context.Context, step rollout.Step, send sendFunc) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	t.client.RegisterSecrets(settings.ListSecretValues(t.group.Settings)...)
	requestTime := time.Now()
	err := send(ctx, t.id)
	t.lastWrite = t.buildPendingWrite(step, requestTime, err)
	t.hasFullGroup = false
	if !conductor.HadNoEffect(err) {
		t.effectiveWriteCount++
	}
	return err
}

// buildPendingWrite describes the write that was sent at requestTime and has just returned err.
func (t *groupTarget) buildPendingWrite(step rollout.Step, requestTime time.Time, err error) pendingWrite {
	now := time.Now()
	write := pendingWrite{
		step:                     step,
		responseTime:             now,
		previousState:            t.group.State,
		isAccepted:               err == nil,
		previousWriteUnconfirmed: t.lastWrite.isUnconfirmed(requestTime),
		settleTime:               now.Add(t.timing.getSettlingPeriod()),
		staleUntil:               now.Add(t.timing.getStaleDuration()),
		// If the group stayed listed after its stop, this server does not hide groups after a write.
		absenceConfirmsRemoval: step == rollout.StepRemove && err == nil && t.timing.isMeasured && !t.timing.absenceObserved,
	}
	switch {
	case conductor.HadNoEffect(err):
		write.staleUntil = now
	// No state change is required to follow, so the measured lag cannot be confirmed for these writes.
	case step == rollout.StepSave || step == rollout.StepRestore || (step == rollout.StepDeploy && write.isAccepted):
		write.staleUntil = now.Add(maxStaleDuration)
	}
	if err != nil && write.previousWriteUnconfirmed {
		write.settleTime = getLaterTime(write.settleTime, t.lastWrite.staleUntil)
		write.staleUntil = getLaterTime(write.staleUntil, t.lastWrite.staleUntil)
	}
	return write
}

func getLaterTime(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// isRecoverableError reports whether a write that failed with err may have taken effect,
// or may have coincided with a transition or a removal.
func isRecoverableError(err error) bool {
	kind := conductor.GetErrorKind(err)
	return conductor.IsTransient(err) || kind == conductor.ClientError || kind == conductor.NotFound
}

// waitBeforeRetry reports whether to repeat a write that failed with err. If so, it first waits for the Retry-After time.
func (t *groupTarget) waitBeforeRetry(ctx context.Context, err error, attempt int) bool {
	maySucceed := conductor.IsTransient(err) || conductor.GetErrorKind(err) == conductor.NotFound ||
		t.lastWrite.stateChanged || t.lastWrite.previousWriteUnconfirmed
	if attempt >= maxWriteAttempts || !maySucceed {
		return false
	}
	retryTime := t.lastWrite.responseTime.Add(conductor.GetRetryAfter(err))
	return rollout.Sleep(ctx, time.Until(retryTime)) == nil
}
