package instancegroup

import (
	"context"
	"fmt"
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
)

const targetKind = "instance group"

// groupTarget is the rollout.Target for one instance group.
type groupTarget struct {
	manager *Manager
	client  *conductor.Client
	id      string

	// group is the last full read. It is current only if hasFullGroup is true.
	group           conductor.Group
	hasFullGroup    bool
	lastObservation observedState
	lastWrite       pendingWrite
	// effectiveWriteCount counts the requests that may have changed the group.
	effectiveWriteCount int
	timing              serverTiming
	// snapshot is nil before the first save.
	snapshot *snapshot
}

func (m *Manager) newTarget(request rollout.Request) *groupTarget {
	target := &groupTarget{
		manager: m,
		client:  m.client,
		id:      request.GroupID,
		group:   conductor.Group{ID: request.GroupID, Name: request.GroupName},
	}
	if request.JustRegistered {
		target.lastObservation.state = conductor.StateRegistered
		target.group.State = conductor.StateRegistered
		target.lastWrite = pendingWrite{step: rollout.StepRegister, previousState: conductor.StateRegistered}
	}
	return target
}

func (t *groupTarget) GetInfo() rollout.TargetInfo {
	return rollout.TargetInfo{Kind: targetKind, ID: t.id, Name: t.group.Name}
}

func (t *groupTarget) GetLastStatus() rollout.Status {
	status := rollout.Status{
		State:       t.lastObservation.state,
		HasSettings: t.hasFullGroup,
		NeedsDeploy: t.lastObservation.state != conductor.StateReady,
	}
	if t.snapshot != nil {
		rollbackChange, unrestorableKeys := t.snapshot.buildRollbackChange(t.group.Settings)
		status.NeedsRestore = len(rollbackChange.ListChangedKeys(t.group.Settings)) > 0
		status.UnrestorableKeys = unrestorableKeys
	}
	return status
}

func (t *groupTarget) ReadStatus(ctx context.Context) (rollout.Status, error) {
	if err := t.waitForLastWrite(ctx); err != nil {
		return rollout.Status{}, err
	}
	err := t.readStableGroup(ctx, matchNoState)
	return t.GetLastStatus(), err
}

// waitForLastWrite blocks while the last write may be in progress although no read has shown that.
func (t *groupTarget) waitForLastWrite(ctx context.Context) error {
	write := &t.lastWrite
	isPending := write.mustChangeState() && !write.stateChanged
	if !isPending && !write.isUnconfirmed(time.Now()) {
		return nil
	}
	write.settleTime = write.staleUntil
	_, err := t.waitForStableState(ctx, matchNoState)
	return err
}

func (t *groupTarget) PollState(ctx context.Context) (rollout.State, error) {
	var observed observedState
	err := t.manager.poller.waitUntil(ctx, t.id, func(latest observation) bool {
		observed = observed.advanceTo(latest)
		return observed.state != stateNotFound || evaluateWait(pendingWrite{}, observed, matchNoState) == waitNotFound
	})
	return observed.state, err
}

func (t *groupTarget) ListApplications(ctx context.Context) ([]rollout.Application, error) {
	applications, err := t.client.ListApplications(ctx, t.id)
	// The client makes few attempts while it determines which filters the server accepts.
	if conductor.IsTransient(err) {
		applications, err = t.client.ListApplications(ctx, t.id)
	}
	if conductor.IsTransient(err) {
		return nil, rollout.MarkTransient(err)
	}
	return ConvertApplications(t.client, applications), err
}

func (t *groupTarget) Verify(ctx context.Context) error {
	if err := t.waitForLastWrite(ctx); err != nil {
		return err
	}
	// Every step is confirmed now, so a read that fails does not fail the rollout.
	_ = t.readCompleteGroup(ctx)
	if t.lastObservation.state.IsFailed() {
		return newFinalStateError(t.lastObservation.state)
	}
	return t.checkNotOverwritten()
}

// readCompleteGroup reads the full group unless it is current, and waits for a master URL that has no port yet.
func (t *groupTarget) readCompleteGroup(ctx context.Context) error {
	if !t.hasFullGroup {
		if err := t.readStableGroup(ctx, matchAnyState); err != nil {
			return err
		}
	}
	deadline := time.Now().Add(maxStaleDuration)
	for t.group.HasIncompleteOutputs && time.Now().Before(deadline) {
		if err := rollout.Sleep(ctx, readBackInterval); err != nil {
			return err
		}
		if err := t.readStableGroup(ctx, matchAnyState); err != nil {
			return err
		}
	}
	return nil
}

func (t *groupTarget) Finish(_ context.Context, failure *rollout.Failure) {
	switch {
	case failure == nil:
		t.manager.storeFinalGroup(t.id, t.group)
	case t.effectiveWriteCount > 0 || failure.PendingSteps.Deploy:
		t.manager.Cache.invalidateAll()
	}
}

func (t *groupTarget) recordObservation(latest observation) {
	t.lastObservation = t.lastObservation.advanceTo(latest)
	t.hasFullGroup = latest.hasFullGroup && latest.group != nil
	if latest.group == nil {
		t.timing.absenceObserved = true
		return
	}
	state := latest.group.State
	t.group.State = state
	if t.hasFullGroup {
		t.group = *latest.group
	}

	write := &t.lastWrite
	isFirstChange := !write.stateChanged && state != write.previousState
	if isFirstChange && write.isAccepted {
		t.timing.isMeasured = true
		t.timing.maxLag = max(t.timing.maxLag, latest.requestTime.Sub(write.responseTime))
	}
	write.stateChanged = write.stateChanged || isFirstChange
	write.transitionObserved = write.transitionObserved || !state.IsStable()
	write.absenceConfirmsRemoval = write.step == rollout.StepRemove && write.isAccepted
	if write.step == rollout.StepStop && write.isAccepted && !write.stateChanged {
		t.timing.staleStateObserved = true
	}
}

// readGroup fetches the full group. After the first write it retries transient errors for up to rollout.OutageTimeout,
// because returning early would leave the group stopped.
func (t *groupTarget) readGroup(ctx context.Context) error {
	startTime := time.Now()
	for {
		requestTime := time.Now()
		group, err := t.client.GetGroupByID(ctx, t.id)
		if err == nil {
			t.recordObservation(observation{group: group, hasFullGroup: true, requestTime: requestTime})
			return nil
		}
		shouldRetry := t.effectiveWriteCount > 0 && conductor.IsTransient(err) && time.Since(startTime) <= rollout.OutageTimeout
		if !shouldRetry {
			return err
		}
		rollout.ReportWait(ctx, "the server to respond")
		if err := t.manager.poller.waitUntil(ctx, t.id, func(observation) bool { return true }); err != nil {
			return err
		}
	}
}

// waitForStableState polls until evaluateWait returns a result other than waitPending.
// For waitNotFound it returns rollout.ErrNotFound.
func (t *groupTarget) waitForStableState(ctx context.Context, isTargetState statePredicate) (result waitResult, err error) {
	err = t.manager.poller.waitUntil(ctx, t.id, func(latest observation) bool {
		t.recordObservation(latest)
		result = evaluateWait(t.lastWrite, t.lastObservation, isTargetState)
		if result == waitPending {
			rollout.ReportWait(ctx, describeWait(t.lastObservation.state))
		}
		return result != waitPending
	})
	if result == waitNotFound {
		return result, rollout.ErrNotFound
	}
	return result, err
}

func describeWait(state conductor.State) string {
	if state == stateNotFound {
		return "the server to list the group"
	}
	return fmt.Sprintf("the group to leave state %s", state)
}

// readStableGroup reads the full group as soon as it is listed and no transition is in progress.
func (t *groupTarget) readStableGroup(ctx context.Context, isTargetState statePredicate) error {
	t.hasFullGroup = false
	for !t.hasFullGroup {
		if err := t.readGroup(ctx); err != nil {
			return err
		}
		if t.lastObservation.state.IsStable() {
			break
		}
		if _, err := t.waitForStableState(ctx, isTargetState); err != nil {
			return err
		}
	}
	return nil
}
