package standalone

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

// serviceState is the rollout.State of a Service.
type serviceState string

const (
	stateRunning serviceState = "running"
	stateStopped serviceState = "stopped"
	// stateNotRestarted is the state of a service that an apply only writes files for, and so never observes.
	stateNotRestarted serviceState = "left"
	// The two failed states follow a failed start. A process that does not respond may still be starting, so it needs a stop too.
	stateUnverified    serviceState = "running but not verified"
	stateNotResponding serviceState = "not responding"
)

func (serviceState) IsStable() bool    { return true }
func (s serviceState) IsStopped() bool { return s == stateStopped }
func (s serviceState) IsFailed() bool  { return s == stateUnverified || s == stateNotResponding }

// phase is the last step of a restart that a target has attempted.
type phase int

const (
	phaseUntouched phase = iota
	// phaseSaved follows the first attempt to write a file or the marker.
	phaseSaved
	// phaseStopUnknown follows a stop_command that may still take effect.
	phaseStopUnknown
	phaseStopped
	phaseStartFailed
	phaseStarted
)

// target is the rollout.Target of one apply to one Service.
type target struct {
	service       *Service
	change        settings.Change
	plannedAction rollout.Action
	// isRestartForced is true if a trigger or an unfinished restart requires a restart with nothing to write.
	isRestartForced bool
	// isResumed is true if this apply finishes the restart of a marker.
	isResumed bool

	paths       workPaths
	lock        *remote.Lock
	restarter   restarter
	transaction *transaction

	snapshot *snapshot
	edit     edit
	expected baseline
	state    serviceState
	phase    phase
	// restarts is true from the moment at which the apply is known to include a start.
	restarts   bool
	hasMarker  bool
	isRestored bool
	result     Result
}

var _ rollout.Target = (*target)(nil)

func (t *target) GetInfo() rollout.TargetInfo {
	name := t.service.GetName()
	return rollout.TargetInfo{Kind: t.service.GetKind(), ID: name, Name: name, SavesBeforeStop: true}
}

// acquireLock does nothing if the target has the lock, or writes nothing.
func (t *target) acquireLock(ctx context.Context, onWait func(holder string)) error {
	if t.lock != nil || t.plannedAction == rollout.None {
		return nil
	}
	host := t.service.Host
	err := host.CheckDirectory(ctx, t.service.Directory)
	if err == nil && t.service.IsInPlace {
		err = host.CreatePrivateDirectory(ctx, path.Dir(t.paths.prefix))
	}
	if err != nil {
		return err
	}
	t.lock, err = host.AcquireLock(ctx, t.paths.getLockPath(), onWait)
	if remote.IsPermissionDenied(err) && !t.service.IsInPlace {
		return fmt.Errorf(`%w. If ssh.username cannot write the directory, set write_method = "in_place"`, err)
	}
	return err
}

func (t *target) releaseLock(ctx context.Context) {
	if t.lock != nil {
		t.lock.Release(ctx)
		t.lock = nil
	}
}

func (t *target) readFiles(ctx context.Context) error {
	current, err := t.service.readSnapshot(ctx, slices.Collect(maps.Keys(t.change.GetDesiredValues())))
	if err != nil {
		return err
	}
	t.snapshot = current
	t.edit, err = current.computeEdit(t.change)
	return err
}

func (t *target) needsRestart() bool {
	return t.service.Restart != nil && (t.isRestartForced || t.edit.requiresRestart())
}

func (t *target) ReadStatus(ctx context.Context) (rollout.Status, error) {
	var err error
	if t.phase == phaseUntouched {
		err = t.readInitialStatus(ctx)
	} else {
		err = t.readRollbackStatus(ctx)
	}
	return t.GetLastStatus(), err
}

func (t *target) readInitialStatus(ctx context.Context) error {
	if err := t.readFiles(ctx); err != nil {
		return err
	}
	t.restarts = t.plannedAction.IncludesStart() && (t.needsRestart() || t.service.hasOutdatedCores(ctx, t.edit))
	if !t.restarts {
		t.state = stateNotRestarted
		return nil
	}
	status, err := t.restarter.probeWithRetries(ctx)
	switch {
	case err != nil:
		return err
	case !status.IsRunning && !t.isResumed:
		return fmt.Errorf("%s, so a restart cannot be verified. Correct it, or start the %s. To write the files only, remove restart",
			t.restarter.describeObservation(status, nil), t.service.GetKind())
	}
	if !t.isResumed {
		t.expected = baseline{URL: status.URL}
	}
	t.state = stateStopped
	if status.IsRunning {
		t.state = stateRunning
		t.expected.AliveWorkers = max(t.expected.AliveWorkers, status.AliveWorkers)
		t.expected.IsStandby = status.Status == statusStandby
	}
	return nil
}

// readRollbackStatus takes the lock again for the rollback of a canary, which follows Finish.
func (t *target) readRollbackStatus(ctx context.Context) error {
	lockContext, cancel := context.WithTimeout(ctx, 2*remote.LockLease)
	defer cancel()
	err := t.acquireLock(lockContext, func(holder string) { rollout.ReportWait(ctx, holder) })
	if err != nil || !t.restarts {
		return err
	}
	status, err := t.restarter.probeWithRetries(ctx)
	switch {
	case t.phase == phaseStartFailed && status.IsRunning:
		t.state = stateUnverified
	case t.phase == phaseStartFailed:
		t.state = stateNotResponding
	case err != nil:
		return err
	case status.IsRunning:
		t.state = stateRunning
	default:
		t.state = stateStopped
	}
	return nil
}

func (t *target) GetLastStatus() rollout.Status {
	status := rollout.Status{HasSettings: true, NeedsRestore: len(t.transaction.originals) > 0 && !t.isRestored}
	if t.state != "" {
		status.State = t.state
	}
	return status
}

func (t *target) PollState(ctx context.Context) (rollout.State, error) {
	status, err := t.restarter.probeWithRetries(ctx)
	if err != nil {
		return nil, err
	}
	if !status.IsRunning {
		return stateStopped, nil
	}
	return stateRunning, nil
}

// checkPlanIsCurrent returns an error if the files now require more than the plan showed.
func (t *target) checkPlanIsCurrent() error {
	const message = "the files have changed since the plan, and the apply would now %s, which rollout did not show. Plan again"
	switch {
	case t.needsRestart() && !t.restarts:
		return fmt.Errorf(message, "restart the "+t.service.GetKind())
	case len(t.edit.newTexts) > 0 && t.plannedAction == rollout.None:
		return fmt.Errorf(message, "write them")
	}
	return nil
}

func (t *target) CompareSettings(*rollout.Request) (rollout.Difference, error) {
	if err := t.checkPlanIsCurrent(); err != nil {
		return rollout.Difference{}, err
	}
	return rollout.Difference{NeedsSave: len(t.edit.newTexts) > 0, NeedsRestart: t.restarts}, nil
}

func (t *target) ListApplications(ctx context.Context) ([]rollout.Application, error) {
	if t.service.Restart.Master == nil {
		return nil, nil
	}
	status, err := t.restarter.probeWithRetries(ctx)
	if err != nil {
		return nil, rollout.MarkTransient(err)
	}
	return status.ListApplications(t.change.Secrets), nil
}

func (t *target) Save(ctx context.Context, _ []settings.Change) error {
	if err := t.lock.Verify(ctx); err != nil {
		return rollout.MarkNoEffect(err)
	}
	t.phase = phaseSaved
	var beforeCommit func() error
	if t.restarts {
		beforeCommit = func() error { return t.writeMarker(ctx) }
	}
	for attempt := 1; ; attempt++ {
		err := t.transaction.writeFiles(ctx, t.snapshot, t.edit.newTexts, t.change.Secrets, beforeCommit)
		if !errors.Is(err, remote.ErrConflict) || attempt == maxWriteAttempts {
			return err
		}
		if err := t.readFiles(ctx); err != nil {
			return err
		}
		if err := t.checkPlanIsCurrent(); err != nil {
			return err
		}
	}
}

func (t *target) writeMarker(ctx context.Context) error {
	t.hasMarker = true
	return writeMarker(ctx, t.service.Host, t.paths, marker{t.expected, t.transaction.histories})
}

func (t *target) Restore(ctx context.Context) error {
	// The rollback of a canary follows Finish, which removed the marker. A failure must not prevent the restore.
	if t.restarts && !t.hasMarker && t.phase == phaseStarted {
		_ = t.writeMarker(ctx)
	}
	err := t.transaction.restoreFiles(ctx, t.change.GetDesiredValues())
	t.isRestored = err == nil
	return err
}

func (*target) Deploy(context.Context) error { return nil }

func (t *target) Stop(ctx context.Context, _ func(context.Context) error) error {
	isOutcomeKnown, err := t.restarter.stopService(ctx)
	switch {
	case err == nil:
		t.phase, t.state = phaseStopped, stateStopped
	case !isOutcomeKnown:
		t.phase = phaseStopUnknown
	}
	return err
}

func (t *target) Start(ctx context.Context) error {
	var err error
	// A killed apply may have started a process that does not respond yet.
	if t.isResumed && t.phase == phaseSaved {
		err = t.Stop(ctx, nil)
	}
	if err == nil {
		err = t.restarter.startService(ctx, t.expected)
	}
	if err != nil {
		t.phase = phaseStartFailed
		_ = t.readRollbackStatus(context.WithoutCancel(ctx))
		return err
	}
	t.phase, t.state = phaseStarted, stateRunning
	return nil
}

// Verify compares the running master with the files, because a master starts without its options after an error in spark-env.sh.
func (t *target) Verify(ctx context.Context) error {
	if !t.restarts {
		return nil
	}
	desired, cores := t.change.GetDesiredValues(), t.service.readCurrentCores(ctx)
	if expected, isMismatch := t.service.findCoresMismatch(ctx, cores, desired); isMismatch {
		t.phase = phaseStartFailed
		return fmt.Errorf("the master started with %s=%q instead of %q. Check that restart.start_command sets SPARK_CONF_DIR to %s and "+
			"does not override the option, and that %s runs without an error", defaultCoresProperty, cores.Value, expected, t.service.Directory, EnvFile)
	}
	t.result.EffectiveCores = cores
	t.result.IsCoresUnverified = cores.GetCount() == nil && (desired[DefaultCoresKey] != "" || desired[defaultCoresProperty] != "")
	return nil
}

// isRestartSettled reports whether the service is known to run with the settings in its files.
func (t *target) isRestartSettled(failure *rollout.Failure) bool {
	if failure != nil && failure.PendingSteps != (rollout.PendingSteps{}) {
		return false
	}
	return t.phase == phaseStarted || (t.phase == phaseSaved && !t.isResumed)
}

func (t *target) Finish(ctx context.Context, failure *rollout.Failure) {
	defer t.releaseLock(ctx)
	t.recordValues()
	cleanupError := t.transaction.removeTemporaryFiles(ctx)
	if t.restarts && t.isRestartSettled(failure) {
		err := t.transaction.removeMarker(ctx)
		t.hasMarker, cleanupError = err != nil, errors.Join(cleanupError, err)
	}
	t.result.CleanupError = cleanupError
}
