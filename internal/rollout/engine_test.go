package rollout

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-spectrumconductor/internal/settings"
)

// saveFirstTarget is an in-memory Target that, like a Spark host, is saved before its stop.
type saveFirstTarget struct {
	info       TargetInfo
	status     Status
	difference Difference
	// failingStep fails once, without changing the status.
	failingStep Step
	// becomesBusy submits an application during the save.
	becomesBusy bool
	writes      []Step
	finishCount int
}

func newSaveFirstTarget(kind string) *saveFirstTarget {
	return &saveFirstTarget{
		info:       TargetInfo{Kind: kind, ID: "1", Name: "example", SavesBeforeStop: true},
		status:     Status{State: stateRunning, HasSettings: true},
		difference: Difference{NeedsSave: true, NeedsRestart: true},
	}
}

func (t *saveFirstTarget) executeWrite(step Step, update func()) error {
	t.writes = append(t.writes, step)
	time.Sleep(time.Second)
	if step == t.failingStep {
		t.failingStep = ""
		return errors.New("injected failure")
	}
	update()
	return nil
}

func (t *saveFirstTarget) GetInfo() TargetInfo                          { return t.info }
func (t *saveFirstTarget) GetLastStatus() Status                        { return t.status }
func (t *saveFirstTarget) ReadStatus(context.Context) (Status, error)   { return t.status, nil }
func (t *saveFirstTarget) PollState(context.Context) (State, error)     { return t.status.State, nil }
func (t *saveFirstTarget) CompareSettings(*Request) (Difference, error) { return t.difference, nil }
func (t *saveFirstTarget) Deploy(context.Context) error                 { return nil }
func (t *saveFirstTarget) Verify(context.Context) error                 { return nil }
func (t *saveFirstTarget) Finish(context.Context, *Failure)             { t.finishCount++ }

func (t *saveFirstTarget) ListApplications(context.Context) ([]Application, error) {
	if t.becomesBusy && t.status.NeedsRestore {
		return []Application{{Name: "etl", DisplayName: "etl"}}, nil
	}
	return nil, nil
}

func (t *saveFirstTarget) Stop(context.Context, func(context.Context) error) error {
	return t.executeWrite(StepStop, func() { t.status.State = stateStopped })
}

func (t *saveFirstTarget) Start(context.Context) error {
	return t.executeWrite(StepStart, func() { t.status.State = stateRunning })
}

func (t *saveFirstTarget) Save(context.Context, []settings.Change) error {
	t.status.NeedsRestore = true
	return t.executeWrite(StepSave, func() {})
}

func (t *saveFirstTarget) Restore(context.Context) error {
	return t.executeWrite(StepRestore, func() { t.status.NeedsRestore = false })
}

var restartRequest = Request{Intent: Intent{DesiredState: Unchanged}, PlannedAction: Restart, BusyPolicy: BusyPolicy{WhenBusy: Defer}}

func TestStepsOfATargetThatSavesBeforeItsStop(t *testing.T) {
	const stop, save, restore, start = StepStop, StepSave, StepRestore, StepStart
	for name, test := range map[string]struct {
		failingStep             Step
		becomesBusy, isSaveOnly bool
		expectedWrites          []Step
	}{
		"restart":                  {expectedWrites: []Step{save, stop, start}},
		"change without a restart": {isSaveOnly: true, expectedWrites: []Step{save}},
		"failed save":              {failingStep: save, expectedWrites: []Step{save, restore}},
		"failed stop":              {failingStep: stop, expectedWrites: []Step{save, stop, restore}},
		"failed start":             {failingStep: start, expectedWrites: []Step{save, stop, start, restore, start}},
		"busy after the save":      {becomesBusy: true, expectedWrites: []Step{save, restore}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				target := newSaveFirstTarget("host")
				target.failingStep = test.failingStep
				target.becomesBusy = test.becomesBusy
				target.difference.NeedsRestart = !test.isSaveOnly
				err := NewEngine(Options{}).Apply(t.Context(), target, restartRequest)
				if !slices.Equal(target.writes, test.expectedWrites) || target.finishCount != 1 || target.status.State != stateRunning {
					t.Errorf("got %+v, expected the writes %q", target, test.expectedWrites)
				}
				failure, hasFailed := errors.AsType[*Failure](err)
				if hasFailed != slices.Contains(test.expectedWrites, restore) {
					t.Fatalf("got the error %v", err)
				}
				if hasFailed && (failure.DeferredAction == Restart) != test.becomesBusy {
					t.Errorf("got the deferred action %q", failure.DeferredAction)
				}
			})
		})
	}
}

func TestFailureHaltsTargetsOfEveryKind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := NewEngine(Options{CanaryPeriod: DefaultCanaryPeriod})
		failing, waiting := newSaveFirstTarget("host"), newSaveFirstTarget("server")
		failing.failingStep = StepStart
		var failingErr error
		var applies sync.WaitGroup
		applies.Go(func() { failingErr = engine.Apply(t.Context(), failing, restartRequest) })
		synctest.Wait()
		err := engine.Apply(t.Context(), waiting, restartRequest)
		applies.Wait()
		if failingErr == nil || err == nil || !strings.Contains(err.Error(), `host "example" failed earlier`) || waiting.writes != nil {
			t.Errorf("got %v and %v, and the writes %q", failingErr, err, waiting.writes)
		}
	})
}
