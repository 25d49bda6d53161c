package rollout

import (
	"context"
	"errors"

	"terraform-provider-spectrumconductor/internal/settings"
)

// Target is a service that a rollout stops, configures and starts. One value serves one call of Engine.Apply.
//
// Each write blocks until its result is confirmed. A failed write counts as possibly effective, unless its error
// is marked with MarkNoEffect. A method that waits calls ReportWait on its context.
//
// The Engine keeps a restarted Target after Apply returns: it calls PollState before later stops, and if the
// target was the canary and has failed, it rolls the target back and calls Finish a second time.
type Target interface {
	// GetInfo makes no request.
	GetInfo() TargetInfo
	// ReadStatus reads the target as soon as no transition is in progress.
	ReadStatus(ctx context.Context) (Status, error)
	// GetLastStatus returns the last observation. It makes no request.
	GetLastStatus() Status
	// PollState reads the current state. It is called concurrently, so it must not modify the Target.
	PollState(ctx context.Context) (State, error)
	// CompareSettings compares request with the settings last read. It makes no request.
	// It returns an error if a save is needed and could lose a setting.
	CompareSettings(request *Request) (Difference, error)
	// ListApplications returns the running and queued applications.
	ListApplications(ctx context.Context) ([]Application, error)

	// Stop calls beforeRetry before it repeats its request, and returns that call's error.
	Stop(ctx context.Context, beforeRetry func(context.Context) error) error
	// Save writes the changes of all requests in the batch and reads them back. The first call records the old settings.
	Save(ctx context.Context, changes []settings.Change) error
	// Restore writes the settings that the first Save recorded.
	Restore(ctx context.Context) error
	// Deploy activates the saved settings. It returns nil immediately on a target that has no such step.
	Deploy(ctx context.Context) error
	// Start must not start a second instance: a rollback calls it even if ReadStatus has failed.
	Start(ctx context.Context) error
	// Verify is the last read of a rollout. An error causes a rollback, unless it wraps ErrOverwritten.
	Verify(ctx context.Context) error
	// Finish ends every rollout, after any rollback, on a context that is not canceled. On success, failure is nil.
	Finish(ctx context.Context, failure *Failure)
}

// RemovableTarget is a Target that Engine.Remove accepts.
type RemovableTarget interface {
	Target
	// Remove deletes the stopped target. Both nil and ErrNotFound mean that the target no longer exists.
	Remove(ctx context.Context) error
}

// TargetInfo identifies a Target and selects the order of its steps.
type TargetInfo struct {
	// Kind is the noun for messages, such as "instance group".
	Kind string
	// ID is unique within Kind. Requests with equal Kind and ID share a queue.
	ID   string
	Name string
	// SavesBeforeStop selects the order save, stop, start. Requests for such a target are never merged,
	// so the Target can contain its own change and ignore Request.Change.
	SavesBeforeStop bool
}

// State is the lifecycle state of a target. Values must be comparable, and messages print them with %v.
type State interface {
	// IsStable reports whether no transition is in progress.
	IsStable() bool
	// IsStopped reports whether the target certainly runs nothing.
	IsStopped() bool
	IsFailed() bool
}

func isRunning(state State) bool {
	return state.IsStable() && !state.IsStopped() && !state.IsFailed()
}

// Status is one observation of a target.
type Status struct {
	// State is nil before the first read.
	State State
	// HasSettings is false if the observation contains only the state.
	HasSettings bool
	// NeedsDeploy is true if a stopped target cannot start before a deploy.
	NeedsDeploy bool
	// NeedsRestore is true if the saved settings may differ from those that the first Save recorded.
	NeedsRestore bool
	// UnrestorableKeys lists the saved keys whose old values could not be read.
	UnrestorableKeys []string
}

// Difference is the work that a request's settings cause on a target.
type Difference struct {
	NeedsSave bool
	// NeedsRestart is true if a running target uses the requested settings only after a restart.
	NeedsRestart bool
}

// Application is a running or queued Spark application.
type Application struct {
	// Name is matched against BusyPolicy.Interruptible. DisplayName is Name with secrets redacted.
	Name, DisplayName string
}

// ErrOverwritten is the cause of a failure in which another writer replaced the saved settings.
var ErrOverwritten = errors.New("another writer changed the settings during this rollout")

type (
	noEffectError  struct{ error }
	transientError struct{ error }
)

func (e noEffectError) Unwrap() error  { return e.error }
func (e transientError) Unwrap() error { return e.error }

// MarkNoEffect wraps the error of a write that certainly did not change the target.
func MarkNoEffect(err error) error { return noEffectError{err} }

// MarkTransient wraps the error of a read that may succeed later, so that WaitUntil and the wait for an idle target continue.
func MarkTransient(err error) error { return transientError{err} }

func hadNoEffect(err error) bool {
	_, marked := errors.AsType[noEffectError](err)
	return marked
}

func isTransient(err error) bool {
	_, marked := errors.AsType[transientError](err)
	return marked
}
