package instancegroup_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func runWithCanary(t *testing.T, test func(*cluster)) {
	t.Helper()
	runWithCluster(t, func(c *cluster) {
		c.canaryPeriod = rollout.DefaultCanaryPeriod
		test(c)
	})
}

func (c *cluster) listRequestTimes(op simulator.Op) (times []time.Time) {
	for _, call := range c.ListCalls() {
		if call.Op == op {
			times = append(times, call.At)
		}
	}
	return times
}

func TestValueThatFailsAfterTheStartReachesOneOf40Groups(t *testing.T) {
	runWithCanary(t, func(c *cluster) {
		requests := c.addFleetToResize(40, crashHeap)
		restartedCount := 0
		for index, err := range c.newProcess(0).applyConcurrently(requests) {
			name := requests[index].GroupName
			c.requireStartedWithHeap(name, "1g")
			if len(c.ListWrites(name)) == 0 {
				c.requireError(err, "Restart skipped", "was not changed")
				continue
			}
			restartedCount++
			c.requireError(err, "did not keep running", "state ERROR", "STARTED on its old settings")
		}
		c.requireTrue(restartedCount == 1, "%d groups were restarted", restartedCount)
	})
}

func TestCanaryWhoseApplyHasReturnedIsRolledBackByTheNextRestart(t *testing.T) {
	for name, isSameGroup := range map[string]bool{"another group": false, "the same group": true} {
		t.Run(name, func(t *testing.T) {
			runWithCanary(t, func(c *cluster) {
				p, canary := c.newProcess(0), c.addGroupToResize("canary", crashHeap)
				hasReturned := false
				canary.OnProgress = func(rollout.Progress) { c.requireTrue(!hasReturned, "progress was reported to an ended operation") }
				next := c.addGroupToResize("next", crashHeap)
				if isSameGroup {
					next = buildRequestForKey(canary, extraKey)
					next.OnProgress = nil
				}
				c.requireAllSucceed([]error{p.applyRequest(canary)})
				hasReturned = true
				c.requireError(p.applyRequest(next), `"canary", the first restart`, `Rollback of "canary": The instance group is STARTED on its old settings`)
				c.requireStartedWithHeap("canary", "1g")
				c.requireWrites("next")
				c.requireError(p.applyRequest(c.addGroupToResize("last", "2g")), "Restart skipped")
			})
		})
	}
}

func TestCanaryRollbackWaitsForAnotherRequestOnTheCanary(t *testing.T) {
	runWithCanary(t, func(c *cluster) {
		p, canary := c.newProcess(0), c.addGroupToResize("canary", crashHeap)
		c.requireAllSucceed([]error{p.applyRequest(canary)})
		sameGroupResult := p.applyAfterDelay(p.ctx, 500*time.Millisecond, buildRequestForKey(canary, extraKey))
		c.requireError(p.applyRequest(c.addGroupToResize("next", "2g")), "on its old settings")
		c.requireError(<-sameGroupResult, "Restart skipped")
		c.requireStartedWithHeap("canary", "1g")
	})
}

func TestCanaryPeriodIsWaitedOnceAndOnlyBeforeASecondRestart(t *testing.T) {
	runWithCanary(t, func(c *cluster) {
		p := c.newProcess(0)
		var durations []time.Duration
		for _, request := range c.addFleetToResize(3, "2g") {
			startTime := time.Now()
			c.requireAllSucceed([]error{p.applyRequest(request)})
			durations = append(durations, (time.Since(startTime) - getServerRestartTime(typicalDelays)).Truncate(time.Second))
		}
		c.requireTrue(slices.Equal(durations, []time.Duration{0, c.canaryPeriod, 0}), "the restarts waited %v", durations)
	})
}

func TestConcurrentRestartsBeginAfterTheCanaryPeriod(t *testing.T) {
	runWithCanary(t, func(c *cluster) {
		c.requireAllSucceed(c.newProcess(0).applyConcurrently(c.addFleetToResize(3, "2g")))
		stopTimes := c.listRequestTimes(simulator.OpStop)
		delay := stopTimes[1].Sub(stopTimes[0]) - getServerRestartTime(typicalDelays)
		c.requireTrue(delay.Truncate(time.Second) == c.canaryPeriod && stopTimes[2].Sub(stopTimes[1]) < time.Second, "stops at %v", stopTimes)
	})
}

func TestCancellationDuringTheCanaryPeriodKeepsTheCompletedRestart(t *testing.T) {
	runWithCanary(t, func(c *cluster) {
		p := c.newProcess(0)
		time.AfterFunc(getServerRestartTime(typicalDelays)+5*time.Second, p.interrupt)
		errs := slices.DeleteFunc(p.applyConcurrently(c.addFleetToResize(2, "2g")), func(err error) bool { return err == nil })
		c.requireTrue(len(errs) == 1, "expected one error: %v", errs)
		c.requireError(errs[0], "canceled", "was not changed")
		c.requireWrites("", restartWrites...)
	})
}

func TestGroupThatFailsAfterItsRestartHaltsFurtherStops(t *testing.T) {
	runWithCanary(t, func(c *cluster) {
		p, requests := c.newProcess(0), c.addFleetToResize(3, "2g")
		c.requireAllSucceed([]error{p.applyRequest(requests[0]), p.applyRequest(requests[1])})
		c.SetState("group-1", simulator.StateError)
		c.requireError(p.applyRequest(requests[2]), `"group-1" was restarted earlier`, "state ERROR", "was not changed")
		c.requireWrites("group-2")
	})
}

func TestRestartedGroupThatThisRunStopsOrRemovesHaltsNothing(t *testing.T) {
	runWithCanary(t, func(c *cluster) {
		p, requests := c.newProcess(0), c.addFleetToResize(3, "2g")
		c.requireAllSucceed(p.applyConcurrently(requests[:2]))
		requests[0].DesiredState = rollout.Stopped
		_, removalErr := p.RemoveGroup(p.ctx, requests[1], "")
		c.requireAllSucceed([]error{removalErr, p.applyRequest(requests[0]), p.applyRequest(requests[2])})
	})
}

func TestNoGroupIsStoppedWithoutTimeToFinish(t *testing.T) {
	delays := simulator.Delays{Stop: time.Minute, Deploy: 4 * time.Minute, Start: 2 * time.Minute}
	runWithClusterOptions(t, simulator.Options{Delays: delays}, func(c *cluster) {
		p := c.newProcess(1)
		var cancel context.CancelFunc
		p.ctx, cancel = rollout.WithTimeout(p.ctx, time.Hour, "timeouts.update")
		defer cancel()
		requests := c.addFleetToResize(10, "2g")
		for index, err := range p.applyConcurrently(requests) {
			if err != nil {
				c.requireError(err, "the timeout expires in", "was not changed")
				c.requireWrites(requests[index].GroupName)
			}
		}
		c.requireTrue(c.CountCalls(simulator.OpStop) == 8, "expected 8 restarts")
	})
}

func TestGroupThatBecomesIdleJustBeforeTheTimeoutIsNotStopped(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
		defer cancel()
		request := c.addGroupToResize(groupName, "2g")
		c.SubmitApplication(groupName, "etl", 5*time.Minute-10*time.Second)
		_, err := c.newProcess(0).Apply(ctx, request)
		c.requireError(err, "the timeout expires in")
		c.requireWrites(groupName)
	})
}

func TestOneRejectedLoginAmid12RestartsLeavesNoGroupStopped(t *testing.T) {
	for _, op := range []simulator.Op{simulator.OpList, simulator.OpSave, simulator.OpStart} {
		t.Run(string(op), func(t *testing.T) {
			runWithCluster(t, func(c *cluster) {
				p, requests := c.newProcess(0), c.addFleetToResize(12, "2g")
				c.requireAllSucceed([]error{p.applyRequest(requests[0])})
				isInjected := false
				c.injectAtFirstRequest(op, simulator.RejectCredentials, func() { isInjected = true })
				c.requireAllSucceed(p.applyConcurrently(requests[1:]))
				c.requireTrue(isInjected && !slices.ContainsFunc(c.ListGroups(), isStopped), "%s: the fault was not injected, or a group is stopped", op)
			})
		})
	}
}

func TestCanaryWhoseRollbackARefreshCannotDetectFailsItsOwnApply(t *testing.T) {
	for name, modifyRequest := range map[string]func(*rollout.Request){
		"restored key": func(request *rollout.Request) { request.Change.RestoredKeys = []string{memoryKey} },
		"removed key":  func(request *rollout.Request) { request.Change.RemovedKeys = []string{extraKey} },
		"blind save":   func(request *rollout.Request) { request.AllowBlindSave = true },
	} {
		t.Run(name, func(t *testing.T) {
			runWithCanary(t, func(c *cluster) {
				request := c.addGroupToResize(groupName, crashHeap)
				modifyRequest(&request)
				c.requireError(c.newProcess(0).applyRequest(request), "did not keep running", "STARTED on its old settings")
				c.requireStartedWithHeap(groupName, "1g")
			})
		})
	}
}
