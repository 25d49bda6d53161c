package rollout

import (
	"slices"
	"testing"
)

func TestPlanRollback(t *testing.T) {
	const stop, save, restore, deploy, start = StepStop, StepSave, StepRestore, StepDeploy, StepStart
	newJournal := func(initialState testState, steps ...Step) journal {
		return journal{initialState: initialState, endsRunning: !initialState.IsStopped(), attemptedSteps: steps}
	}
	newSaveFirstJournal := func(steps ...Step) journal {
		return journal{initialState: stateRunning, endsRunning: true, attemptedSteps: steps, savesBeforeStop: true}
	}
	for name, test := range map[string]struct {
		journal      journal
		status       Status
		expected     []Step
		isImpossible bool
	}{
		"stop without effect":         {journal: newJournal(stateRunning, stop), status: Status{State: stateRunning}},
		"stop that ended in an error": {journal: newJournal(stateRunning, stop), status: Status{State: stateFailed}, expected: []Step{stop}},
		"stopped before the save":     {journal: newJournal(stateRunning, stop), status: Status{State: stateStopped}, expected: []Step{start}},
		"stopped and not deployed": {
			journal: newJournal(stateRunning, stop), status: Status{State: stateStopped, NeedsDeploy: true}, expected: []Step{deploy, start},
		},
		"save without effect": {journal: newJournal(stateRunning, stop, save), status: Status{State: stateStopped}, expected: []Step{deploy, start}},
		"failed deploy": {
			journal:  newJournal(stateRunning, stop, save, deploy),
			status:   Status{State: stateDeployError, NeedsRestore: true},
			expected: []Step{restore, deploy, start},
		},
		"failed deploy of a stopped target": {
			journal:  newJournal(stateStopped, save, deploy),
			status:   Status{State: stateDeployError, NeedsRestore: true},
			expected: []Step{restore, deploy},
		},
		"failed start": {
			journal: newJournal(stateRunning, stop, save, deploy, start), status: Status{State: stateFailed, NeedsRestore: true}, expected: []Step{stop},
		},
		"completed start without a change": {journal: newJournal(stateRunning, stop, deploy, start), status: Status{State: stateRunning}},
		"external start before the save":   {journal: newJournal(stateStopped, save), status: Status{State: stateRunning}},
		"external start after the save": {
			journal: newJournal(stateStopped, save), status: Status{State: stateRunning, NeedsRestore: true}, isImpossible: true,
		},
		"external start after the deploy": {journal: newJournal(stateStopped, save, deploy), status: Status{State: stateRunning}, isImpossible: true},
		"save first, stop without effect": {
			journal: newSaveFirstJournal(save, stop), status: Status{State: stateRunning, NeedsRestore: true}, expected: []Step{restore},
		},
		"save first, started on new settings": {
			journal: newSaveFirstJournal(save, stop, deploy, start), status: Status{State: stateRunning, NeedsRestore: true}, expected: []Step{stop},
		},
	} {
		t.Run(name, func(t *testing.T) {
			steps, isPossible := planRollback(test.journal, test.status)
			if !slices.Equal(steps, test.expected) || isPossible == test.isImpossible {
				t.Errorf("got %q and isPossible=%t, expected %q and %t", steps, isPossible, test.expected, !test.isImpossible)
			}
		})
	}
}

func TestUnreadableTargetIsStartedOnlyIfItMayBeLeftStopped(t *testing.T) {
	for name, test := range map[string]struct {
		journal      journal
		expectsStart bool
	}{
		"stopped":                 {journal{initialState: stateRunning, endsRunning: true, attemptedSteps: []Step{StepStop, StepSave}}, true},
		"stopped by the rollback": {journal{initialState: stateRunning, endsRunning: true, attemptedSteps: []Step{StepStop, StepStart, StepStop}}, true},
		"start already attempted": {journal{initialState: stateRunning, endsRunning: true, attemptedSteps: []Step{StepStop, StepStart}}, false},
		"never stopped":           {journal{initialState: stateRunning, endsRunning: true, attemptedSteps: []Step{StepSave}}, false},
		"initially stopped":       {journal{initialState: stateStopped, attemptedSteps: []Step{StepSave}}, false},
		"pending start":           {journal{initialState: stateStopped, endsRunning: true, attemptedSteps: []Step{StepSave}}, true},
	} {
		t.Run(name, func(t *testing.T) {
			if steps := planRollbackWithoutStatus(test.journal); slices.Contains(steps, StepStart) != test.expectsStart {
				t.Errorf("got %q, expected a start: %t", steps, test.expectsStart)
			}
		})
	}
}
