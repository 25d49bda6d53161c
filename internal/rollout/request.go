package rollout

import (
	"fmt"

	"terraform-provider-spectrumconductor/internal/settings"
)

// Request contains what one resource requires of one target.
type Request struct {
	// GroupID and GroupName select the Target in instancegroup.Manager. The Engine uses Target.GetInfo instead.
	GroupID, GroupName string
	Change             settings.Change
	Intent
	// PlannedAction is the action that the plan showed. A rollout that requires more fails before its first write.
	PlannedAction  Action
	BusyPolicy     BusyPolicy
	AllowBlindSave bool
	// JustRegistered is true for a target that has no earlier state to roll back to.
	JustRegistered bool
	OnProgress     func(Progress)
}

// isVisibleToRefresh reports whether the next plan would show the request again if it were rolled back after its success.
func (r *Request) isVisibleToRefresh() bool {
	dropsKeys := len(r.Change.RestoredKeys) > 0 || len(r.Change.RemovedKeys) > 0
	return !dropsKeys && !r.AllowBlindSave
}

// computeRequiredAction returns the action that request requires of the target in state,
// or an error if the plan does not permit that action or the save is unsafe.
func (x *execution) computeRequiredAction(request *Request, state State) (Action, error) {
	difference, unsafeSaveErr := x.target.CompareSettings(request)
	intent := request.Intent
	// The plan saw a stopped target that another resource has started since. That start satisfies a trigger,
	// and a restart for this request stops nothing that ran at the time of the plan.
	wasPlannedAsStopped := x.queue.wasStartedByEngine && !request.PlannedAction.IncludesStop()
	if wasPlannedAsStopped {
		intent.RestartTriggered = false
	}
	action := intent.DecideAction(state, difference.NeedsRestart)
	if action == None && difference.NeedsSave {
		action = Deploy
	}
	repeatsOwnStart := wasPlannedAsStopped && action == Restart && request.PlannedAction != None
	if !request.PlannedAction.PermitsAction(action) && !repeatsOwnStart {
		return None, newOutdatedPlanError(x.target, request.PlannedAction, action)
	}
	return action, unsafeSaveErr
}

func newOutdatedPlanError(target Target, planned, required Action) error {
	return fmt.Errorf("the %s (now %v) has changed since the plan, which showed rollout = %q; it now requires %q. Plan again",
		target.GetInfo().Kind, target.GetLastStatus().State, planned, required)
}
