package group

import (
	"context"
	"slices"
	"sync"
	"time"

	"terraform-provider-spectrumconductor/internal/rollout"
)

const (
	// maxRuleWaiters leaves most of Terraform's parallelism to the resources that are awaited.
	maxRuleWaiters = 4
	// inactivityTimeout is how long Terraform must make no other call before no further resource is expected.
	inactivityTimeout = 3 * time.Second
	rulePollInterval  = 25 * time.Millisecond
)

// ruleWaiter makes rule checks independent of the order in which Terraform plans resources.
// A resource that is not planned yet may change the other setting of a violated rule, and Terraform does not indicate
// whether one exists. So a failed check waits until it is satisfied or Terraform has become inactive.
type ruleWaiter struct {
	mu           sync.Mutex
	callCount    int
	lastCallTime time.Time
	waiterCount  int
	// delegatedChecks failed while maxRuleWaiters were waiting. The waiters monitor and report them.
	delegatedChecks []ruleCheck
	hasTimedOut     bool
}

// trackCall counts a resource call as activity until end is called.
func (w *ruleWaiter) trackCall() (end func()) {
	w.addCalls(1)
	return func() { w.addCalls(-1) }
}

func (w *ruleWaiter) addCalls(delta int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.callCount += delta
	w.lastCallTime = time.Now()
}

// waitUntilSatisfied must be called within a tracked call. If it reports that check was delegated, another resource
// reports its errors. failedChecks contains the delegated checks whose errors the caller must report.
func (w *ruleWaiter) waitUntilSatisfied(ctx context.Context, check ruleCheck) (isDelegated bool, failedChecks []ruleCheck) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiterCount == maxRuleWaiters {
		w.delegatedChecks = append(w.delegatedChecks, check)
		return true, nil
	}
	w.waiterCount++
	defer func() { w.waiterCount-- }()
	for {
		isMonitoring := len(w.delegatedChecks) > 0 && w.waiterCount == 1
		if !isMonitoring && check.isSatisfied() {
			return false, nil
		}
		isInactive := w.callCount == w.waiterCount && time.Since(w.lastCallTime) >= inactivityTimeout
		if isInactive || w.hasTimedOut || ctx.Err() != nil {
			w.hasTimedOut = true
			failedChecks, w.delegatedChecks = w.delegatedChecks, nil
			return false, failedChecks
		}
		w.mu.Unlock()
		_ = rollout.Sleep(ctx, rulePollInterval) // the next iteration checks ctx
		w.mu.Lock()
		// Checking only until the first failure keeps a poll cheap in a large fleet.
		satisfiedCount := slices.IndexFunc(w.delegatedChecks, func(delegated ruleCheck) bool { return !delegated.isSatisfied() })
		if satisfiedCount < 0 {
			satisfiedCount = len(w.delegatedChecks)
		}
		w.delegatedChecks = w.delegatedChecks[satisfiedCount:]
	}
}
