package instancegroup

import (
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
)

// stateNotFound is the state of a group that the server does not return.
const stateNotFound conductor.State = "NOT_FOUND"

// observedState is the latest state of a group.
type observedState struct {
	state conductor.State
	// requestTime belongs to the latest read, and firstTime to the first of the consecutive reads that returned state.
	requestTime, firstTime time.Time
}

// advanceTo returns o updated with latest.
func (o observedState) advanceTo(latest observation) observedState {
	state := stateNotFound
	if latest.group != nil {
		state = latest.group.State
	}
	if state != o.state {
		o = observedState{state: state, firstTime: latest.requestTime}
	}
	o.requestTime = latest.requestTime
	return o
}

// pendingWrite is the last write, and what has been observed since. It is the zero value before the first write.
type pendingWrite struct {
	step          rollout.Step
	responseTime  time.Time
	previousState conductor.State
	// isAccepted is true if the server responded with success.
	isAccepted bool
	// previousWriteUnconfirmed is true if the write was sent while the previous one could still be in progress unobserved.
	previousWriteUnconfirmed bool

	// settleTime is when an unchanged state permits the next request, which a server that is still busy rejects.
	// staleUntil is when an unchanged state is certainly not the one from before the write.
	settleTime, staleUntil time.Time

	// stateChanged is true if a state other than previousState has been observed, and transitionObserved if one was not stable.
	stateChanged, transitionObserved bool
	// absenceConfirmsRemoval is true if one absence shows that an accepted removal has completed.
	absenceConfirmsRemoval bool
}

// isUnconfirmed reports whether the write may be in progress although no read has shown that.
func (w pendingWrite) isUnconfirmed(now time.Time) bool {
	return !w.stateChanged && now.Before(w.staleUntil)
}

// mustChangeState reports whether the write has no result until the state changes.
// A deploy of a READY or DEPLOY_ERROR group, like a save, may end in the state in which it began.
func (w pendingWrite) mustChangeState() bool {
	mayEndUnchanged := w.step == rollout.StepSave || w.step == rollout.StepRestore ||
		(w.step == rollout.StepDeploy && w.previousState != conductor.StateRegistered)
	return w.isAccepted && !mayEndUnchanged
}

// getAbsenceTimeout returns how long the group must be absent to count as deleted.
func (w pendingWrite) getAbsenceTimeout() time.Duration {
	switch {
	case w.absenceConfirmsRemoval:
		return 0
	case w.step == "" || w.step == rollout.StepRemove:
		return rollout.AbsenceTimeout
	}
	// Returning early could leave an existing group stopped.
	return rollout.OutageTimeout
}

// waitResult is the conclusion from one observation.
type waitResult string

const (
	waitPending waitResult = "pending"
	waitReached waitResult = "reached"
	// waitFailed means that the group is in a stable state other than the goal.
	waitFailed   waitResult = "failed"
	waitNotFound waitResult = "not found"
)

type statePredicate func(conductor.State) bool

func matchState(expected conductor.State) statePredicate {
	return func(state conductor.State) bool { return state == expected }
}

func matchNoState(conductor.State) bool  { return false }
func matchAnyState(conductor.State) bool { return true }

// evaluateWait decides whether the wait after write is over. A change to a goal state ends it immediately.
// Any other observation counts only when it can no longer be outdated or temporary.
func evaluateWait(write pendingWrite, observed observedState, isTargetState statePredicate) waitResult {
	state := observed.state
	stateDuration := observed.requestTime.Sub(observed.firstTime)
	if state == stateNotFound && stateDuration >= write.getAbsenceTimeout() {
		return waitNotFound
	}
	if !state.IsStable() {
		return waitPending
	}
	isSettled := write.transitionObserved || !observed.requestTime.Before(write.settleTime)
	if isTargetState(state) && (write.stateChanged || isSettled) {
		return waitReached
	}
	mayBeStale := write.isAccepted && !write.transitionObserved && observed.requestTime.Before(write.staleUntil)
	mayStillChange := write.mustChangeState() && !write.stateChanged && observed.requestTime.Sub(write.responseTime) < stateChangeTimeout
	mayErrorClear := state == conductor.StateError && write.stateChanged && stateDuration < errorStateTimeout
	if !isSettled || mayBeStale || mayStillChange || mayErrorClear {
		return waitPending
	}
	return waitFailed
}

// serverTiming is what one rollout has measured of the server's delays.
type serverTiming struct {
	// maxLag is the longest time from an accepted write to the first read that showed it. It is valid if isMeasured.
	maxLag     time.Duration
	isMeasured bool
	// staleStateObserved is true if the server returned the old state after it had accepted a stop.
	staleStateObserved bool
	absenceObserved    bool
}

// getSettlingPeriod returns how long a write is expected to remain invisible.
func (s serverTiming) getSettlingPeriod() time.Duration {
	return min(max(minSettlingPeriod, s.maxLag+s.maxLag/4), maxStaleDuration)
}

// getStaleDuration returns how long a write can remain invisible.
func (s serverTiming) getStaleDuration() time.Duration {
	if s.isMeasured {
		return s.getSettlingPeriod()
	}
	return maxStaleDuration
}
