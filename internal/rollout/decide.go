// Package rollout decides which action a change requires of a Target, and executes that action safely.
package rollout

// Action is the largest effect of a rollout. Every action except None may also save and deploy.
type Action string

// The actions.
const (
	None    Action = "none"
	Deploy  Action = "deploy"
	Start   Action = "start"
	Stop    Action = "stop"
	Restart Action = "restart"
)

// IncludesStop reports whether the action stops a running target.
func (a Action) IncludesStop() bool { return a == Stop || a == Restart }

// IncludesStart reports whether the action ends with a start.
func (a Action) IncludesStart() bool { return a == Start || a == Restart }

// PermitsAction reports whether a plan that shows a permits an apply that executes other.
func (a Action) PermitsAction(other Action) bool {
	if a == None || other == None {
		return other == None
	}
	addsStop := other.IncludesStop() && !a.IncludesStop()
	addsStart := other.IncludesStart() && !a.IncludesStart()
	return !addsStop && !addsStart
}

// DesiredState is the state in which a rollout leaves its target.
type DesiredState string

// The desired states.
const (
	Started   DesiredState = "started"
	Stopped   DesiredState = "stopped"
	Unchanged DesiredState = "unchanged"
)

// PendingSteps contains the steps that a failed rollout did not complete and that a refresh cannot detect.
type PendingSteps struct {
	// Deploy is true if the saved settings may differ from the deployed ones.
	Deploy bool
	// Start is true if the target ran before the rollout and may be stopped now.
	Start bool
}

// ToAction returns Deploy, Start, Restart for both steps, or None.
func (p PendingSteps) ToAction() Action {
	switch {
	case p.Deploy && p.Start:
		return Restart
	case p.Deploy:
		return Deploy
	case p.Start:
		return Start
	}
	return None
}

// ToPendingSteps is the inverse of PendingSteps.ToAction.
func (a Action) ToPendingSteps() PendingSteps {
	return PendingSteps{Deploy: a == Deploy || a == Restart, Start: a.IncludesStart()}
}

// MergeSteps returns the union of p and other.
func (p PendingSteps) MergeSteps(other PendingSteps) PendingSteps {
	return PendingSteps{Deploy: p.Deploy || other.Deploy, Start: p.Start || other.Start}
}

// Intent contains what a resource requires of its target, apart from settings.
type Intent struct {
	DesiredState DesiredState
	// RestartTriggered restarts a running target even if no setting changes.
	RestartTriggered bool
	PendingSteps     PendingSteps
}

// ShouldEndRunning reports whether a target in initialState must be running after the rollout.
func (i Intent) ShouldEndRunning(initialState State) bool {
	if i.DesiredState == Unchanged {
		return !initialState.IsStopped() || i.PendingSteps.Start
	}
	return i.DesiredState == Started
}

// DecideAction returns the action that a target in state requires. Plan passes the prior state, and apply the live one.
func (i Intent) DecideAction(state State, settingsDiffer bool) Action {
	needsDeploy := settingsDiffer || i.PendingSteps.Deploy
	endsRunning := i.ShouldEndRunning(state)
	needsRecovery := i.DesiredState == Started && state.IsFailed()
	requiresStart := i.DesiredState == Started || i.PendingSteps.Start
	switch {
	case state.IsStopped() && endsRunning:
		return Start
	case state.IsStopped() && needsDeploy:
		return Deploy
	case state.IsStopped():
		return None
	case !endsRunning:
		return Stop
	case needsDeploy || i.RestartTriggered || needsRecovery:
		return Restart
	case !state.IsStable() && requiresStart:
		return Start
	}
	return None
}
