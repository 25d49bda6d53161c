package conductor

import (
	"cmp"
	"strings"
)

// State is the state of an instance group or an Anaconda instance, as Conductor names it.
type State string

// The states that public sources name. Any other state is a transition, unless it ends in ERROR.
const (
	StateRegistered  State = "REGISTERED"
	StateReady       State = "READY"
	StateStarted     State = "STARTED"
	StateDeployError State = "DEPLOY_ERROR"
	// StateError is a group whose services failed; some of them may still run.
	StateError State = "ERROR"
)

// StateUnknown is the State of an object for which the server returned none. Like a transition, it is not stable.
const StateUnknown State = "UNKNOWN"

func parseState(name string) State { return cmp.Or(State(strings.ToUpper(name)), StateUnknown) }

// IsFailed reports whether the state is a failure.
func (s State) IsFailed() bool { return strings.HasSuffix(string(s), "ERROR") }

// IsStable reports whether no transition is in progress.
func (s State) IsStable() bool {
	return s == StateRegistered || s == StateReady || s == StateStarted || s.IsFailed()
}

// IsStopped reports whether the group certainly runs no service.
func (s State) IsStopped() bool {
	isRegisterError := s.IsFailed() && strings.HasPrefix(string(s), "REGISTER")
	return s == StateRegistered || s == StateReady || s == StateDeployError || isRegisterError
}
