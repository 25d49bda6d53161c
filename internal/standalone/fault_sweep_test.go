package standalone_test

import (
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"terraform-provider-spectrumconductor/internal/sshtest"
	"terraform-provider-spectrumconductor/internal/standalone"
)

// The faults of the provider's own process, besides those of sshtest.
const (
	cancelRun     sshtest.Fault = "cancel"
	killRunBefore sshtest.Fault = "kill_before"
	killRunAfter  sshtest.Fault = "kill_after"
)

// sweepScenario is an apply whose every operation gets every fault.
type sweepScenario struct {
	options   sshtest.Options
	isInPlace bool
	// failsFirstStart extends the sweep to the operations of a rollback.
	failsFirstStart bool
	faults          []sshtest.Fault
}

// getSweepStride samples the operations under the race detector, which makes each case five times as slow.
func getSweepStride() int {
	info, _ := debug.ReadBuildInfo()
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 6
	}
	return 1
}

func TestFaultAtEveryOperation(t *testing.T) {
	stride := getSweepStride()
	for name, scenario := range map[string]sweepScenario{
		"zos":      {options: zosOptions, faults: append([]sshtest.Fault{cancelRun, killRunBefore}, sshtest.Faults...)},
		"in_place": {isInPlace: true, faults: []sshtest.Fault{sshtest.FailOperation, sshtest.DropAfter, killRunAfter}},
		"rollback": {failsFirstStart: true, faults: []sshtest.Fault{sshtest.FailOperation, sshtest.DropAfter, killRunAfter}},
	} {
		t.Run(name, func(t *testing.T) {
			var operationCount int
			synctest.Test(t, func(t *testing.T) { operationCount = scenario.runWithFault(t, sshtest.NoFault, 0) })
			if operationCount < 30 {
				t.Fatalf("the apply has only %d operations", operationCount)
			}
			for faultIndex, fault := range scenario.faults {
				for index := faultIndex % stride; index < operationCount; index += stride {
					runWithFakeClock(t, fmt.Sprint(fault, "_", index), func(t *testing.T) { scenario.runWithFault(t, fault, index) })
				}
			}
		})
	}
}

// runWithFault injects fault at one operation, checks the invariants, and checks that the next apply finishes the work.
func (s sweepScenario) runWithFault(t *testing.T, fault sshtest.Fault, faultIndex int) (operationCount int) {
	behavior := sshtest.MasterBehavior{StopEndsWorkers: true}
	f := newFixture(t, s.options, behavior)
	f.isInPlace = s.isInPlace
	if s.failsFirstStart {
		f.master.SetBehavior(sshtest.MasterBehavior{StopEndsWorkers: true, FailingDefaultCores: "2"})
	}
	run := f.startRun()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var nextIndex atomic.Int64
	f.SetFaultSelector(func(operation sshtest.Operation) sshtest.Fault {
		if run.isKilled.Load() {
			return sshtest.DropBefore
		}
		if nextIndex.Add(1)-1 != int64(faultIndex) {
			return sshtest.NoFault
		}
		t.Logf("fault at %s", operation)
		switch fault {
		case cancelRun:
			cancel()
			return sshtest.NoFault
		case killRunBefore:
			run.isKilled.Store(true)
			return sshtest.DropBefore
		case killRunAfter:
			run.isKilled.Store(true)
			return sshtest.DropAfter
		}
		return fault
	})
	_, err := run.manager.Apply(ctx, run.service, f.buildRequest(tunedValues))
	synctest.Wait()
	f.SetFaultSelector(nil)
	t.Logf("error: %v", err)
	if !run.isKilled.Load() {
		s.assertOutcomeMatchesState(f, err)
	}

	f.master.SetBehavior(behavior)
	run = f.startRun()
	observation, refreshError := run.manager.Refresh(t.Context(), run.service, tunedValues)
	f.assertNoError(refreshError)
	status := f.master.GetStatus()
	isFinished := f.hasFiles(tunedEnv, tunedDefaults) && status.DefaultCores == "2" && status.HasWorker
	isPlanEmpty := !observation.IsRestartPending && maps.Equal(observation.Values, tunedValues)
	assertEqual(t, "the plan is empty although work is left", isPlanEmpty && !isFinished, false)

	result, err := f.applyValues(run, tunedValues)
	f.assertNoError(err)
	f.assertFiles(tunedEnv, tunedDefaults)
	status = f.master.GetStatus()
	status.StopCount, status.StartCount = 0, 0
	assertEqual(t, "master", status, sshtest.MasterStatus{IsRunning: true, HasWorker: true, DefaultCores: "2"})
	f.assertNoWorkFilesButLogs()
	if !isFinished {
		assertEqual(t, "original default cores", result.Before[standalone.DefaultCoresKey], "4")
	}
	return int(nextIndex.Load())
}

func (s sweepScenario) assertOutcomeMatchesState(f *fixture, err error) {
	f.Helper()
	status := f.master.GetStatus()
	switch {
	case err == nil:
		f.assertFiles(tunedEnv, tunedDefaults)
		f.assertMaster("2", 1)
	case strings.Contains(err.Error(), filePassword):
		f.Errorf("the error contains a secret: %v", err)
	case strings.Contains(err.Error(), "The rollback failed too"):
		assertEqual(f.T, "one fault made the rollback fail", s.failsFirstStart, true)
	default:
		f.assertFiles(originalEnv, originalDefaults)
		assertEqual(f.T, "the master runs as before", status.DefaultCores == "4" && status.HasWorker, true)
	}
	hasTriedStart := slices.ContainsFunc(f.ListOperations(), func(operation sshtest.Operation) bool { return operation.Argument == f.master.StartCommand })
	assertEqual(f.T, "the master is down, and no start was tried", !status.IsRunning && !hasTriedStart, false)
}

func (f *fixture) assertNoWorkFilesButLogs() {
	f.Helper()
	for _, directory := range []string{confDirectory, sshtest.HomeDirectory + "/.terraform-spectrumconductor"} {
		for _, name := range f.ListDirectory(directory) {
			if strings.Contains(name, ".log.") {
				f.RemoveAll(directory + "/" + name)
			}
		}
	}
	f.assertNoWorkFiles()
}
