package instancegroup_test

import (
	"strings"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/simulator"
)

// nightWindow is open from 22:00 to 04:00. The virtual clock starts on Saturday 2000-01-01 at 00:00 UTC.
var nightWindow = &rollout.Window{StartTime: 22 * time.Hour, Duration: 6 * time.Hour, Location: time.UTC}

func (c *cluster) addGroupWithWindow(name string) rollout.Request {
	request := c.addGroupToResize(name, "2g")
	request.BusyPolicy.Window = nightWindow
	return request
}

func (c *cluster) requireDeferred(err error, reason string) {
	c.t.Helper()
	failure := c.requireError(err, reason)
	c.requireTrue(failure.DeferredAction == rollout.Restart && failure.PendingSteps == rollout.PendingSteps{}, "not deferred: %+v", failure)
	c.requireWrites(failure.TargetName)
}

func TestRestartIsDeferredByDayAndExecutedAtNight(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		request := c.addGroupWithWindow(groupName)
		time.Sleep(12 * time.Hour)
		c.requireDeferred(c.newProcess(0).applyRequest(request), "next opens on Saturday 2000-01-01 at 22:00 (UTC)")
		time.Sleep(11 * time.Hour)
		c.requireAllSucceed([]error{c.newProcess(0).applyRequest(request)})
		c.requireWrites(groupName, restartWrites...)
	})
}

func TestClosedWindowDefersOnlyAStop(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		p, request := c.newProcess(0), c.addGroupWithWindow(groupName)
		c.SetState(groupName, simulator.StateReady)
		time.Sleep(12 * time.Hour)
		c.requireAllSucceed([]error{p.applyRequest(request)})
		c.requireStartedWithHeap(groupName, "2g")

		_, err := p.RemoveGroup(p.ctx, request, "")
		failure := c.requireError(err, "a removal cannot be deferred", "maintenance_window is closed")
		c.requireTrue(failure.DeferredAction == "" && c.CountCalls(simulator.OpStop) == 0, "got %+v", failure)
	})
}

func TestWindowThatClosesDuringAWaitDefersTheRestart(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		first, queued, busy := c.addGroupWithWindow("first"), c.addGroupWithWindow("queued"), c.addGroupWithWindow("busy")
		time.Sleep(4*time.Hour - 5*time.Second)
		c.SubmitApplication("busy", "etl", 0)
		p := c.newProcess(0)
		queuedResult, busyResult := p.applyAfterDelay(p.ctx, time.Second, queued), p.applyAfterDelay(p.ctx, time.Second, busy)
		c.requireAllSucceed([]error{p.applyRequest(first)})
		c.requireDeferred(<-queuedResult, "maintenance_window is closed")
		c.requireDeferred(<-busyResult, "maintenance_window is closed")
	})
}

func TestRollbackRunsAfterTheWindowHasClosed(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		request := c.addGroupToResize(groupName, startFailureHeap)
		request.BusyPolicy.Window = nightWindow
		time.Sleep(4*time.Hour - 5*time.Second)
		failure := c.requireError(c.newProcess(0).applyRequest(request), "STARTED on its old settings")
		c.requireTrue(failure.DeferredAction == "", "a failure is reported as deferred")
	})
}

func TestBusyGroupIsDeferredWithoutHaltingOthers(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		p, busy, idle := c.newProcess(0), c.addGroupToResize("busy", "2g"), c.addGroupToResize("idle", "2g")
		busy.BusyPolicy.WhenBusy, idle.BusyPolicy.WhenBusy = rollout.Defer, rollout.Defer
		c.SubmitApplication("busy", "etl", time.Second)
		c.requireDeferred(p.applyRequest(busy), `"etl"`)
		c.requireAllSucceed([]error{p.applyRequest(idle)})
	})
}

func TestQueuedApplicationMakesAGroupBusy(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		request := c.addGroupToResize(groupName, "2g")
		c.AddApplication(groupName, simulator.Application{Name: "etl", State: simulator.ApplicationWaiting})
		err := c.newProcess(0).applyRequest(request)
		c.requireError(err, "is busy", `"etl"`, "increase idle_timeout")
		c.requireTrue(!strings.Contains(err.Error(), "interrupt"), "the advice would terminate a job: %v", err)
		c.requireWrites(groupName)
	})
}
