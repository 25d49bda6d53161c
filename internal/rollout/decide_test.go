package rollout

import (
	"fmt"
	"testing"
)

type testState string

const (
	stateRunning     testState = "running"
	stateStopped     testState = "stopped"
	stateStopping    testState = "stopping"
	stateFailed      testState = "failed"
	stateDeployError testState = "deploy error"
)

func (s testState) IsStable() bool  { return s != stateStopping }
func (s testState) IsStopped() bool { return s == stateStopped || s == stateDeployError }
func (s testState) IsFailed() bool  { return s == stateFailed || s == stateDeployError }

func TestDecideAction(t *testing.T) {
	for _, test := range []struct {
		intent                               Intent
		state                                testState
		expectedIfEqual, expectedIfDifferent Action
	}{
		{Intent{DesiredState: Started}, stateRunning, None, Restart},
		{Intent{DesiredState: Started}, stateStopped, Start, Start},
		{Intent{DesiredState: Started}, stateFailed, Restart, Restart},
		{Intent{DesiredState: Started}, stateStopping, Start, Restart},
		{Intent{DesiredState: Started, RestartTriggered: true}, stateRunning, Restart, Restart},
		{Intent{DesiredState: Stopped}, stateRunning, Stop, Stop},
		{Intent{DesiredState: Stopped, RestartTriggered: true}, stateStopped, None, Deploy},
		{Intent{DesiredState: Unchanged}, stateRunning, None, Restart},
		{Intent{DesiredState: Unchanged}, stateDeployError, None, Deploy},
		{Intent{DesiredState: Unchanged, PendingSteps: PendingSteps{Start: true}}, stateStopped, Start, Start},
		{Intent{DesiredState: Unchanged, PendingSteps: PendingSteps{Deploy: true}}, stateRunning, Restart, Restart},
	} {
		t.Run(fmt.Sprint(test.intent, test.state), func(t *testing.T) {
			if actual := test.intent.DecideAction(test.state, false); actual != test.expectedIfEqual {
				t.Errorf("equal settings: got %s, expected %s", actual, test.expectedIfEqual)
			}
			if actual := test.intent.DecideAction(test.state, true); actual != test.expectedIfDifferent {
				t.Errorf("different settings: got %s, expected %s", actual, test.expectedIfDifferent)
			}
		})
	}
}

func TestPendingStepsRoundTripThroughAction(t *testing.T) {
	for _, steps := range []PendingSteps{{}, {Deploy: true}, {Start: true}, {Deploy: true, Start: true}} {
		if actual := steps.ToAction().ToPendingSteps(); actual != steps {
			t.Errorf("got %+v, expected %+v", actual, steps)
		}
	}
}
