package instancegroup_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func (c *cluster) requireAllSucceed(errs []error) {
	c.t.Helper()
	c.requireTrue(!slices.ContainsFunc(errs, func(err error) bool { return err != nil }), "expected no error: %v", errs)
}

// recordStoppedCounts records the number of stopped groups after each stop.
func (c *cluster) recordStoppedCounts() *[]int {
	var counts []int
	c.InjectFaults(func(call simulator.Call) simulator.Fault {
		if call.Op == simulator.OpStop {
			time.Sleep(time.Duration(call.Group[len(call.Group)-1])) // serializes simultaneous stops
			stoppedGroups := slices.DeleteFunc(c.ListGroups(), func(g simulator.Group) bool { return g.State == simulator.StateStarted })
			c.EditGroup(call.Group, func(*simulator.Group) { counts = append(counts, len(stoppedGroups)+1) })
		}
		return simulator.NoFault
	})
	return &counts
}

func TestInvalidValueOn25GroupsStopsOneAndRollsItBack(t *testing.T) {
	t.Parallel()
	for _, heap := range []string{deployFailureHeap, startFailureHeap} {
		runWithCluster(t, func(c *cluster) {
			requests := c.addFleetToResize(25, heap)
			stoppedCount := 0
			for i, err := range c.newProcess(0).applyConcurrently(requests) {
				name := requests[i].GroupName
				c.requireStartedWithHeap(name, "1g")
				if len(c.ListWrites(name)) > 0 {
					stoppedCount++
					c.requireError(err, "ERROR", "STARTED on its old settings")
				} else {
					c.requireError(err, "Restart skipped", "was not changed")
				}
			}
			c.requireTrue(stoppedCount == 1, "%d groups were stopped", stoppedCount)
		})
	}
}

func TestFirstRestartRunsAloneAndTheOthersConcurrently(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		stoppedCounts := c.recordStoppedCounts()
		c.requireAllSucceed(c.newProcess(0).applyConcurrently(c.addFleetToResize(5, "2g")))
		c.requireTrue(slices.Equal(*stoppedCounts, []int{1, 1, 2, 3, 4}), "stopped groups at each stop: %v", *stoppedCounts)
	})
}

func TestSuccessfulStopIsNoCanaryForRestarts(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		p, stop := c.newProcess(0), c.addGroupToResize("stopped", "2g")
		stop.DesiredState, stop.PlannedAction = rollout.Stopped, rollout.Stop
		c.requireAllSucceed([]error{p.applyRequest(stop)})
		c.ClearCalls()
		p.applyConcurrently(c.addFleetToResize(5, deployFailureHeap))
		c.requireTrue(c.CountCalls(simulator.OpStop) == 1, "expected one stop")
	})
}

func TestMaxConcurrentRestartsLimitsStoppedGroups(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		stoppedCounts := c.recordStoppedCounts()
		c.requireAllSucceed(c.newProcess(3).applyConcurrently(c.addFleetToResize(10, "2g")))
		c.requireTrue(len(*stoppedCounts) == 10 && slices.Max(*stoppedCounts) == 3, "stopped groups at each stop: %v", *stoppedCounts)
	})
}

func TestWaitingForIdleOccupiesNoSlot(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		requests := c.addFleetToResize(4, "2g")
		c.SubmitApplication("group-0", "etl", 5*time.Minute)
		// Another becomes busy while it waits for a permit.
		lateBusyName := ""
		c.injectAtFirstRequest(simulator.OpDeploy, simulator.NoFault, func() {
			idle := slices.DeleteFunc(c.ListGroups()[1:], func(g simulator.Group) bool { return g.State != simulator.StateStarted })
			lateBusyName = idle[0].Name
			c.SubmitApplication(lateBusyName, "etl", 5*time.Minute)
		})
		startTime := time.Now()
		c.requireAllSucceed(c.newProcess(1).applyConcurrently(requests))
		for _, call := range c.ListCalls() {
			wasBusy := call.Group == "group-0" || call.Group == lateBusyName
			c.requireTrue(call.Op != simulator.OpStop || wasBusy == (call.At.Sub(startTime) > time.Minute), "%s stopped after %s", call.Group, call.At.Sub(startTime))
		}
		c.requireTrue(c.GetGroup(lateBusyName).Interrupted == nil, "an application was ended")
	})
}

func TestFailureBeforeTheStopDoesNotHaltOtherRestarts(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		c.injectAtFirstRequest(simulator.OpStop, simulator.Forbid, func() {})
		errs := slices.DeleteFunc(c.newProcess(0).applyConcurrently(c.addFleetToResize(3, "2g")), func(err error) bool { return err == nil })
		c.requireTrue(len(errs) == 1 && strings.Contains(errs[0].Error(), "Instance Groups Configure"), "expected one 403: %v", errs)
	})
}
