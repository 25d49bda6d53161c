package instancegroup

import (
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
)

func TestEvaluateWait(t *testing.T) {
	const (
		ready, started      = conductor.StateReady, conductor.StateStarted
		failed, deployError = conductor.StateError, conductor.StateDeployError
		stop, deploy, start = rollout.StepStop, rollout.StepDeploy, rollout.StepStart
	)
	goals := map[rollout.Step]conductor.State{stop: ready, deploy: ready, start: started}
	for name, test := range map[string]struct {
		step                                       rollout.Step
		isRejected, stateChanged                   bool
		transitionObserved, absenceConfirmsRemoval bool
		state                                      conductor.State
		// elapsed is the time since the write, during all of which state was observed.
		elapsed  time.Duration
		expected waitResult
	}{
		"transitional state":               {step: stop, stateChanged: true, state: "STOPPING", elapsed: time.Hour, expected: waitPending},
		"change to the goal":               {step: stop, stateChanged: true, state: ready, expected: waitReached},
		"goal that may be stale":           {step: deploy, state: ready, elapsed: time.Second, expected: waitPending},
		"goal after the settling time":     {step: deploy, state: ready, elapsed: minSettlingPeriod, expected: waitReached},
		"accepted without effect yet":      {step: stop, state: started, elapsed: time.Minute, expected: waitPending},
		"accepted without any effect":      {step: stop, state: started, elapsed: stateChangeTimeout, expected: waitFailed},
		"rejected and may be stale":        {step: stop, isRejected: true, state: started, elapsed: time.Second, expected: waitPending},
		"rejected without effect":          {step: stop, isRejected: true, state: started, elapsed: time.Minute, expected: waitFailed},
		"deploy error after a transition":  {step: deploy, stateChanged: true, transitionObserved: true, state: deployError, expected: waitFailed},
		"deploy error that may be stale":   {step: deploy, state: deployError, elapsed: 10 * time.Second, expected: waitPending},
		"brief absence after a write":      {step: stop, state: stateNotFound, elapsed: time.Minute, expected: waitPending},
		"brief absence before a write":     {state: stateNotFound, elapsed: 3 * time.Second, expected: waitPending},
		"confirmed absence before a write": {state: stateNotFound, elapsed: rollout.AbsenceTimeout, expected: waitNotFound},
		"brief absence after a removal":    {step: rollout.StepRemove, state: stateNotFound, elapsed: 3 * time.Second, expected: waitPending},
		"repeated deploy error":            {step: deploy, state: deployError, elapsed: time.Minute, expected: waitFailed},
		"error that may clear":             {step: start, stateChanged: true, state: failed, elapsed: time.Minute, expected: waitPending},
		"error that persists":              {step: start, stateChanged: true, state: failed, elapsed: errorStateTimeout, expected: waitFailed},
		"persistent absence":               {step: stop, stateChanged: true, state: stateNotFound, elapsed: rollout.OutageTimeout, expected: waitNotFound},
		"absence after a removal":          {step: rollout.StepRemove, absenceConfirmsRemoval: true, state: stateNotFound, expected: waitNotFound},
	} {
		t.Run(name, func(t *testing.T) {
			now := time.Now()
			write := pendingWrite{
				step: test.step, responseTime: now, settleTime: now.Add(minSettlingPeriod), staleUntil: now.Add(maxStaleDuration),
				isAccepted: !test.isRejected, stateChanged: test.stateChanged, transitionObserved: test.transitionObserved, absenceConfirmsRemoval: test.absenceConfirmsRemoval,
			}
			observed := observedState{state: test.state, firstTime: now, requestTime: now.Add(test.elapsed)}
			if actual := evaluateWait(write, observed, matchState(goals[test.step])); actual != test.expected {
				t.Errorf("got %q, expected %q", actual, test.expected)
			}
		})
	}
}
