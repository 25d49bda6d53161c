package instancegroup_test

import (
	"encoding/json/v2"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing/synctest"
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/simulator"
)

// Two more faults, which affect the process while a request is in flight.
const (
	interrupted simulator.Fault = "interrupted"
	killed      simulator.Fault = "killed"
)

var allFaults = append(slices.Clone(simulator.Faults), interrupted, killed)

// injectedFault is a fault at one request of an apply, counted from zero.
type injectedFault struct {
	fault        simulator.Fault
	requestIndex int
}

// isRecoverable reports whether a rollout must succeed despite the fault.
func (f injectedFault) isRecoverable(usesToken bool) bool {
	// Credentials that have never worked are tried once. With a token, the logon precedes the first call.
	isFirstUse := f.requestIndex == 0 || (usesToken && f.requestIndex == 1)
	if f.fault == simulator.RejectCredentials && isFirstUse {
		return false
	}
	return !slices.Contains([]simulator.Fault{simulator.Forbid, simulator.EchoRequest, simulator.EchoEscapedRequest, interrupted, killed}, f.fault)
}

// applyResult is what one plan and apply did.
type applyResult struct {
	request      rollout.Request
	initialGroup simulator.Group
	err          error
	failure      rollout.Failure
	wasKilled    bool
	// ops lists the requests of the apply.
	ops []simulator.Op
	// faultedOp is the kind of request into which the fault was injected.
	faultedOp simulator.Op
}

// applyWithFault plans and applies with the fault, and asserts the invariants of every apply.
func (r *resource) applyWithFault(injected injectedFault) applyResult {
	r.t.Helper()
	plan := r.createPlan()
	result := applyResult{request: plan.request, initialGroup: r.GetGroup(groupName)}
	r.ClearCalls()
	p := r.newProcess(0)
	var requestCount atomic.Int32
	r.InjectFaults(func(call simulator.Call) simulator.Fault {
		if int(requestCount.Add(1))-1 != injected.requestIndex || injected.fault == simulator.NoFault {
			return simulator.NoFault
		}
		result.faultedOp = call.Op
		switch injected.fault {
		case interrupted:
			p.interrupt()
		case killed:
			p.killProcess()
		default:
			return injected.fault
		}
		return simulator.NoFault
	})
	if plan.request.PlannedAction != rollout.None || !r.config.isAbsent {
		result.err = r.applyAndStore(p, plan)
	}
	synctest.Wait()
	r.InjectFaults(nil)
	result.wasKilled = p.killed.Load()
	for _, call := range r.ListCalls() {
		result.ops = append(result.ops, call.Op)
	}
	if result.err != nil {
		result.failure = r.requireError(result.err)
	}

	r.assertUnownedDataIntact(result)
	r.assertStopsWerePermitted(result)
	r.assertNoSecretLeaked(result)
	if result.wasKilled {
		return result
	}
	if result.err == nil {
		remainingWork := r.describeRemainingWork(result)
		r.requireTrue(remainingWork == "", "false success: %s", remainingWork)
		r.requireTrue(r.hasCrashed() || r.createPlan().request.PlannedAction == rollout.None, "the plan after a success is not empty")
		return result
	}
	r.assertOutcomeMatchesState(result)
	r.assertRolledBack(result)
	r.assertStartWasAttempted(result)
	return result
}

// hasCrashed reports whether the group has reached, or is about to reach, the ERROR that follows every start under StartCrashes.
func (r *resource) hasCrashed() bool {
	return r.dialect.HasVariant(simulator.StartCrashes) && slices.Contains(r.ListWrites(groupName), simulator.OpStart) &&
		!isStopped(r.GetGroup(groupName))
}

// getGroupBeforeCrash returns the group in the state that its last start reached.
func (r *resource) getGroupBeforeCrash() simulator.Group {
	group := r.GetGroup(groupName)
	if r.hasCrashed() && group.State == simulator.StateError {
		group.State = simulator.StateStarted
	}
	return group
}

func isStopped(group simulator.Group) bool { return conductor.State(group.State).IsStopped() }

func (r *resource) assertUnownedDataIntact(result applyResult) {
	r.t.Helper()
	group := r.GetGroup(groupName)
	// This is the risk that allow_blind_save accepts.
	mayLoseSettings := r.allowsBlindSave() && !r.dialect.HasVariant(simulator.OmittedKept) && r.stored.ports == nil
	for key, expected := range r.unownedSettings {
		isIntact := group.ID == "" || mayLoseSettings || settings.EqualValues(key, group.Saved[key], expected)
		r.requireTrue(isIntact, "lost setting: %s is %q, expected %q (%v)", key, group.Saved[key], expected, result.err)
	}
	_, hasUnsetKey := group.Saved[simulator.UnsetKey]
	r.requireTrue(!hasUnsetKey, "the unset key %s was saved", simulator.UnsetKey)
	for _, other := range r.ListGroups() {
		isErased := other.Name != groupName && slices.Contains(r.ListErasedDirectories(), other.Parameters["deploy_home"])
		r.requireTrue(!isErased, "undeployed the directory of %s", other.Name)
	}
}

func (r *resource) assertStopsWerePermitted(result applyResult) {
	r.t.Helper()
	policy := r.config.busyPolicy
	terminated := r.GetGroup(groupName).Interrupted
	for _, name := range terminated[min(len(result.initialGroup.Interrupted), len(terminated)):] {
		isInterruptible := policy.WhenBusy == rollout.Interrupt || (strings.HasPrefix(name, "shared-") && policy.Interruptible != nil)
		r.requireTrue(isInterruptible, "stopped a busy group: %s was running", name)
	}
	mayStop := result.request.PlannedAction.IncludesStop()
	registrationCount := 0
	for _, call := range r.ListCalls() {
		isProcessed := !slices.Contains([]int{0, http.StatusOK, http.StatusFound, http.StatusUnauthorized, http.StatusForbidden}, call.Status)
		if call.Op == simulator.OpRegister && isProcessed {
			registrationCount++
		}
		if !call.Op.IsWrite() || call.Status/100 != 2 {
			continue
		}
		r.requireTrue(result.request.PlannedAction != rollout.None, "%s after an empty plan", call.Op)
		r.requireTrue(call.Op != simulator.OpStop || mayStop, "a stop that the plan (%s) did not permit", result.request.PlannedAction)
		// A rollback may undo its own start.
		mayStop = mayStop || call.Op == simulator.OpStart
	}
	r.requireTrue(registrationCount <= 1, "the server received %d registrations", registrationCount)
}

func (r *resource) assertNoSecretLeaked(result applyResult) {
	r.t.Helper()
	for _, call := range r.ListCalls() {
		r.requireTrue(!strings.Contains(call.Body, simulator.Mask), "a mask was sent: %s", call.Body)
	}
	savedSecret := r.GetGroup(groupName).Saved[secretKey]
	r.requireTrue(savedSecret == "" || strings.Contains(savedSecret, secretMarker), "a placeholder was saved as the secret: %q", savedSecret)
	stored, err := json.Marshal(r.stored.record)
	r.requireTrue(err == nil && !strings.Contains(string(stored), secretMarker), "a secret was stored: %s (%v)", stored, err)
	for _, secret := range []string{secretMarker, simulator.Password, simulator.Token, simulator.SessionMarker} {
		r.requireTrue(result.err == nil || !strings.Contains(result.err.Error(), secret), "an error contains a secret: %v", result.err)
	}
}

var reportedStatePattern = regexp.MustCompile(`is (\w+) on its old settings`)

// assertOutcomeMatchesState compares what a failure reports with the simulator's actual state.
func (r *resource) assertOutcomeMatchesState(result applyResult) {
	r.t.Helper()
	group := r.getGroupBeforeCrash()
	if match := reportedStatePattern.FindStringSubmatch(result.failure.Outcome); match != nil {
		r.requireTrue(group.State == match[1], "false report: the group is %s (%v)", group.State, result.err)
	}
	if strings.Contains(result.failure.Outcome, "was not changed") {
		isUnchanged := maps.Equal(group.Saved, result.initialGroup.Saved) && (group.State == result.initialGroup.State || !conductor.State(result.initialGroup.State).IsStable())
		r.requireTrue(isUnchanged, "false report: the group is %s with %v (%v)", group.State, group.Saved, result.err)
	}
}

// assertStartWasAttempted asserts that a failed apply leaves a running group stopped only after a start or a removal request.
func (r *resource) assertStartWasAttempted(result applyResult) {
	r.t.Helper()
	isLeftStopped := false
	for _, call := range r.ListCalls() {
		switch {
		case call.Op == simulator.OpStop && call.Status == http.StatusNoContent:
			isLeftStopped = true
		case call.Op == simulator.OpStart || call.Op == simulator.OpRemove:
			isLeftStopped = false
		}
	}
	r.requireTrue(!isLeftStopped || isStopped(result.initialGroup), "left stopped without a start attempt: %v", result.err)
}

// assertRolledBack asserts that a failure without pending steps has restored the settings and the state.
func (r *resource) assertRolledBack(result applyResult) {
	r.t.Helper()
	before := result.initialGroup
	if result.failure.PendingSteps != (rollout.PendingSteps{}) || !conductor.State(before.State).IsStable() {
		return
	}
	group := r.getGroupBeforeCrash()
	mayBeStarted := before.State == simulator.StateError || result.request.PendingSteps.Start
	isSameState := group.State == before.State || (isStopped(group) && isStopped(before)) || (mayBeStarted && group.State == simulator.StateStarted)
	r.requireTrue(isSameState, "not rolled back: the group is %s, and was %s (%v)", group.State, before.State, result.err)
	for key := range result.request.Change.GetDesiredValues() {
		oldValue, isLastKnown := result.request.Change.LastKnownValues[key]
		if !isLastKnown || !r.allowsBlindSave() {
			oldValue = before.Saved[key]
		}
		saved, deployed := group.Saved[key], group.Deployed[key]
		isSavedRestored := settings.EqualValues(key, saved, oldValue) || saved == before.Saved[key]
		isDeployedRestored := settings.EqualValues(key, deployed, before.Deployed[key]) || settings.EqualValues(key, deployed, saved)
		isReported := strings.Contains(result.failure.Outcome, key)
		r.requireTrue((isSavedRestored && isDeployedRestored) || isReported, "not rolled back: %s is saved as %q and deployed as %q (%v)", key, saved, deployed, result.err)
	}
}

// describeRemainingWork returns how the group differs from the configuration, or "".
func (r *resource) describeRemainingWork(result applyResult) string {
	group := r.getGroupBeforeCrash()
	if exists := group.ID != ""; r.config.isAbsent || !exists {
		return getTextIf(exists == r.config.isAbsent, "the group's existence")
	}
	for key, value := range result.request.Change.GetDesiredValues() {
		isDefault := value == "" && r.dialect.HasVariant(simulator.AddsDefaults) && group.Saved[key] == simulator.Defaults[key]
		if !settings.EqualValues(key, group.Saved[key], value) && !isDefault {
			return key + " is saved as " + group.Saved[key]
		}
	}
	if !maps.Equal(group.Saved, group.Deployed) {
		return "the saved settings are not the deployed ones"
	}
	wasRunning := !isStopped(result.initialGroup) || result.request.PendingSteps.Start
	if r.config.desiredState == rollout.Started || (r.config.desiredState == rollout.Unchanged && wasRunning) {
		return getTextIf(group.State != simulator.StateStarted, "the group is "+group.State)
	}
	return getTextIf(!isStopped(group), "the group is "+group.State)
}

func getTextIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func (r *resource) assertNextPlanShowsRemainingWork(result applyResult) {
	r.t.Helper()
	plannedAction := r.createPlan().request.PlannedAction
	remainingWork := r.describeRemainingWork(result)
	r.requireTrue(remainingWork == "" || plannedAction != rollout.None, "empty plan with remaining work: %s (%v)", remainingWork, result.err)
}

// assertUndeployedSaveIsPlanned asserts that the plan after a killed apply deploys a readable save, whatever the desired state.
func (r *resource) assertUndeployedSaveIsPlanned() {
	r.t.Helper()
	group := r.GetGroup(groupName)
	if r.stored.id != "" && !r.allowsBlindSave() && isStopped(group) && !maps.Equal(group.Saved, group.Deployed) {
		r.requireTrue(r.createPlan().request.PlannedAction != rollout.None, "empty plan although the saved settings are not deployed")
	}
}

// applyUntilConverged requires an apply without faults to succeed. A group whose id was never stored is imported, as the error advises.
func (r *resource) applyUntilConverged() {
	r.t.Helper()
	result := r.applyWithFault(injectedFault{})
	if _, isNameConflict := errors.AsType[*instancegroup.NameConflictError](result.err); isNameConflict {
		r.stored.id = result.initialGroup.ID
		result = r.applyWithFault(injectedFault{})
	}
	r.requireTrue(result.err == nil, "an apply without faults failed: %v", result.err)
}

// waitForTransitions waits for the transitions that a killed process began. An earlier plan may be rejected as outdated.
func (r *resource) waitForTransitions() { time.Sleep(15 * time.Second) }
