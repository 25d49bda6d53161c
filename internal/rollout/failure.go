package rollout

import (
	"errors"
	"strings"
)

// ErrNotFound is the cause of a failure whose target no longer exists.
var ErrNotFound = errors.New("the server no longer lists the group: it was removed, or this account may no longer view it")

// Failure is a rollout, registration or removal that did not complete.
type Failure struct {
	TargetKind, TargetName string
	Step                   Step
	Cause                  error
	// Outcome describes the target after the failure, and Advice tells the user what to do next.
	Outcome, Advice string
	// PendingSteps contains the steps that the next apply must execute even if the settings are as desired.
	PendingSteps PendingSteps
	// MayContainChange is true if a save was attempted and not rolled back.
	MayContainChange bool
	// UnrestorableKeys lists the keys that keep their new value after the rollback, because the old one could not be read.
	UnrestorableKeys []string
	// DeferredAction, if set, is the action that the BusyPolicy postponed. The target is unchanged,
	// so the caller reports a warning instead of an error.
	DeferredAction Action
}

// deferrableError is a reason not to stop a target that defers the change instead of failing it.
type deferrableError struct{ error }

func (f *Failure) Error() string {
	return formatWithPeriod(f.Cause) + "\n\n" + strings.TrimSpace(f.Outcome+" "+f.Advice)
}

func (f *Failure) Unwrap() error { return f.Cause }

func formatWithPeriod(err error) string { return strings.TrimSuffix(err.Error(), ".") + "." }
