package standalone

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

// Manager refreshes and changes the services of one Terraform run. It is safe for concurrent use.
type Manager struct {
	engine *rollout.Engine
	// processLists maps a *remote.Host to a func that lists its processes once for all refreshes.
	processLists sync.Map
}

// NewManager returns a Manager whose restarts share the limits and the canary of engine.
func NewManager(engine *rollout.Engine) *Manager { return &Manager{engine: engine} }

// Observation is the result of a refresh.
type Observation struct {
	Values         settings.Map
	EffectiveCores EffectiveCores
	// IsRestartPending is true if an apply was interrupted, or the master runs with other default cores than its files set.
	IsRestartPending bool
}

// Refresh returns the live value of each key of stored. It writes nothing.
func (m *Manager) Refresh(ctx context.Context, service *Service, stored settings.Map) (Observation, error) {
	var observation Observation
	var masterRead sync.WaitGroup
	masterRead.Go(func() { observation.EffectiveCores = m.readEffectiveCores(ctx, service) })
	current, err := service.readSnapshot(ctx, slices.Collect(maps.Keys(stored)))
	masterRead.Wait()
	if err != nil {
		return Observation{}, err
	}
	observation.Values, err = current.getValues(stored)
	_, isMismatch := service.findCoresMismatch(ctx, observation.EffectiveCores, observation.Values)
	observation.IsRestartPending = service.Restart != nil && (current.hasMarker || isMismatch)
	return observation, err
}

func (m *Manager) readEffectiveCores(ctx context.Context, service *Service) EffectiveCores {
	if service.Restart == nil || service.Restart.Master == nil {
		return EffectiveCores{}
	}
	return service.Restart.Master.readEffectiveCores(ctx, func() (string, error) {
		getProcesses, _ := m.processLists.LoadOrStore(service.Host, sync.OnceValues(func() (string, error) {
			return listProcesses(context.WithoutCancel(ctx), service.Host)
		}))
		return getProcesses.(func() (string, error))()
	})
}

// ReadAllValues returns the properties and the default cores, or the log level, for an import.
// It skips a file whose encoding must be configured, and returns the reason.
func (s *Service) ReadAllValues(ctx context.Context) (values settings.Map, skippedFiles []error, err error) {
	if err := s.Host.CheckDirectory(ctx, s.Directory); err != nil {
		return nil, nil, err
	}
	values = settings.Map{}
	for _, name := range s.listAllFileNames() {
		fileValues, err := s.readAllFileValues(ctx, name)
		if errors.Is(err, errUnknownEncoding) {
			skippedFiles = append(skippedFiles, err)
		} else if err != nil {
			return nil, nil, err
		}
		maps.Copy(values, fileValues)
	}
	maps.DeleteFunc(values, func(_, value string) bool { return parseValue(value).State != conffile.Known })
	return values, skippedFiles, nil
}

func (s *Service) readAllFileValues(ctx context.Context, name string) (settings.Map, error) {
	file, err := s.readTextFile(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case s.Log4jFile != "":
		return s.readValues(file, settings.Map{LogLevelKey: ""})
	case name == EnvFile:
		return s.readValues(file, settings.Map{DefaultCoresKey: ""})
	}
	properties, err := conffile.ReadDefaults(file.text)
	if err != nil {
		return nil, fmt.Errorf("cannot parse %s: %w", file.Path, err)
	}
	// Spark ignores the other keys.
	maps.DeleteFunc(properties, func(key, _ string) bool { return !strings.HasPrefix(key, "spark.") })
	return properties, nil
}

// Result describes an apply, whether or not it succeeded.
type Result struct {
	// Before contains the values of the change's keys before the apply, or before the interrupted apply that it finished.
	// It is nil if the files were not read. After contains the values that the apply left if it succeeded.
	Before, After settings.Map
	// ChangedKeys lists, sorted, the keys that the apply wrote.
	ChangedKeys []string
	// IsRestartPending is true if the marker of an interrupted apply remains, or the master runs with other default cores.
	IsRestartPending bool
	EffectiveCores   EffectiveCores
	// IsCoresUnverified is true if the master was restarted, and its default cores could not be read.
	IsCoresUnverified bool
	// CleanupError is the reason why temporary files or the marker remain.
	CleanupError error
}

// Apply executes request. Its PlannedAction is None, Deploy for a write, or Restart. Any error is a *rollout.Failure.
func (m *Manager) Apply(ctx context.Context, service *Service, request rollout.Request) (Result, error) {
	request.DesiredState = rollout.Unchanged
	t := &target{service: service, change: request.Change, plannedAction: request.PlannedAction}
	if err := t.prepareRequest(ctx, &request); err != nil {
		t.releaseLock(ctx)
		return Result{}, &rollout.Failure{
			TargetKind: service.GetKind(), TargetName: service.GetName(), Step: rollout.StepCheck, Cause: err, Outcome: "No file was changed.",
		}
	}
	err := m.engine.Apply(ctx, t, request)
	result := t.result
	failure, _ := errors.AsType[*rollout.Failure](err)
	isDeferred := failure != nil && failure.DeferredAction != ""
	if isDeferred || (err == nil && !t.restarts) {
		result.EffectiveCores = service.readCurrentCores(ctx)
		_, isMismatch := service.findCoresMismatch(ctx, result.EffectiveCores, t.edit.currentValues)
		result.IsRestartPending = result.IsRestartPending || isMismatch
	}
	return result, err
}

// prepareRequest takes the lock, and adds the work of an interrupted apply to request if the plan showed a restart.
func (t *target) prepareRequest(ctx context.Context, request *rollout.Request) (err error) {
	t.paths, err = t.service.resolveWorkPaths(ctx)
	if err != nil {
		return err
	}
	t.transaction = newTransaction(t.service, t.paths)
	t.restarter = restarter{Restart: t.service.Restart, host: t.service.Host, kind: t.service.GetKind(), logPath: t.paths.getLogPath()}
	err = t.acquireLock(ctx, func(holder string) {
		if request.OnProgress != nil {
			request.OnProgress(rollout.Progress{TargetName: t.service.GetName(), Step: string(rollout.StepCheck), WaitingFor: holder})
		}
	})
	if err != nil {
		return err
	}

	// The target decides on a restart through CompareSettings, so that no request can cause one that it cannot verify.
	t.isRestartForced = request.RestartTriggered || request.PendingSteps != rollout.PendingSteps{}
	request.RestartTriggered, request.PendingSteps = false, rollout.PendingSteps{}
	if t.service.Restart == nil || !request.PlannedAction.IncludesStart() {
		return nil
	}
	pending, err := readMarker(ctx, t.service.Host, t.paths)
	if err != nil || pending == nil {
		return err
	}
	t.isResumed, t.isRestartForced, t.expected = true, true, pending.baseline
	request.PendingSteps = rollout.PendingSteps{Deploy: true, Start: true}
	return t.transaction.loadBackups(ctx, pending)
}

// recordValues fills in the result from the last read of the files.
func (t *target) recordValues() {
	if t.edit.currentValues == nil {
		return
	}
	t.result.Before, t.result.After = maps.Clone(t.edit.currentValues), maps.Clone(t.edit.currentValues)
	maps.Copy(t.result.After, t.edit.changedValues)
	// The originals were parsed when they were edited, so this cannot fail for a reason that was not reported.
	originalValues, _ := t.transaction.getOriginalValues(t.change.GetDesiredValues())
	maps.Copy(t.result.Before, originalValues)
	t.result.ChangedKeys = slices.DeleteFunc(slices.Sorted(maps.Keys(t.result.After)), func(key string) bool {
		return t.result.Before[key] == t.result.After[key]
	})
	t.result.IsRestartPending = t.service.Restart != nil && t.snapshot.hasMarker && !t.restarts
}
