package rollout

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"
)

// defaultActionDuration is the time that a stop requires before the timeout while no action has been measured.
const defaultActionDuration = 5 * time.Minute

// permit contains the semaphores that allow one target to be stopped.
type permit struct {
	isGranted bool
	locks     []*semaphore.Weighted
}

func (p *permit) acquireLock(ctx context.Context, lock *semaphore.Weighted, onWait func()) error {
	err := acquireAndReport(ctx, lock, onWait)
	if err == nil {
		p.locks = append(p.locks, lock)
	}
	return err
}

func (p *permit) releaseAll() {
	for _, lock := range p.locks {
		lock.Release(1)
	}
	*p = permit{}
}

// acquirePermit blocks until action may stop the target or ctx is canceled. While blocked, it calls onWait every reportInterval.
func (x *execution) acquirePermit(ctx context.Context, action Action, onWait func(waitingFor string)) error {
	limiter := x.engine.limiter
	if limiter.mustRunAlone(action) {
		if err := x.waitForCanary(ctx, onWait); err != nil {
			return err
		}
		if !limiter.mustRunAlone(action) {
			x.permit.releaseAll()
		}
	}
	if limiter.slots != nil {
		err := x.permit.acquireLock(ctx, limiter.slots, func() { onWait("one of the max_concurrent_restarts slots") })
		if err != nil {
			return err
		}
	}
	x.permit.isGranted = true
	return nil
}

// waitForCanary acquires the canary lock, and completes the watch of an earlier canary.
func (x *execution) waitForCanary(ctx context.Context, onWait func(waitingFor string)) error {
	limiter := x.engine.limiter
	limiter.canaryWaiterCount.Add(1)
	err := x.permit.acquireLock(ctx, limiter.canaryLock, func() { onWait("the first restart of this apply, which runs alone") })
	limiter.canaryWaiterCount.Add(-1)
	if canary := limiter.getCanary(); canary != nil && err == nil {
		return x.verifyEarlierCanary(ctx, canary, onWait)
	}
	return err
}

// checkRemainingTime returns an error if the deadline of ctx would probably interrupt action.
func (x *execution) checkRemainingTime(ctx context.Context, action Action) error {
	deadline, hasDeadline := ctx.Deadline()
	if !hasDeadline {
		return nil
	}
	longest := x.engine.limiter.getLongestDuration(durationKey{x.target.GetInfo().Kind, action})
	required := longest + longest/4
	if longest == 0 {
		// A short timeout is the user's estimate, so only a quarter of it is required.
		required = min(defaultActionDuration, deadline.Sub(x.progress.startTime)/4)
	}
	remaining := time.Until(deadline)
	if remaining >= required {
		return nil
	}
	return fmt.Errorf("%s skipped: the timeout expires in %s, and the %[1]s may take %[3]s. Apply again, or increase timeouts",
		action, FormatDuration(remaining.Round(time.Second)), FormatDuration(required.Round(time.Second)))
}
