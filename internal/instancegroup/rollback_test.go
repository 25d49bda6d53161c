package instancegroup_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func TestRejectedDeployLeavesTheGroupStartedOnItsOldSettings(t *testing.T) {
	for _, rejection := range []simulator.Variant{simulator.Rejection400, simulator.Rejection500} {
		t.Run(string(rejection), func(t *testing.T) {
			runWithCluster(t, func(c *cluster) {
				c.requireError(c.newProcess(0).applyRequest(c.addGroupToResize(groupName, "2g")), "STARTED", "old settings")
				c.requireStartedWithHeap(groupName, "1g")
			}, simulator.RedeployRejected, rejection)
		})
	}
}

func TestRollbackStartsAGroupThatItCannotRead(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		c.injectAtFirstRequest(simulator.OpStop, simulator.NoFault, func() { c.injectAtEveryRequest(simulator.OpGet, simulator.InternalError) })
		failure := c.requireError(c.newProcess(0).applyRequest(c.addGroupToResize(groupName, "2g")), "The rollback failed too", "last read in state")
		c.requireTrue(failure.PendingSteps.Start, "an unconfirmed start is not pending")
		c.requireStartedWithHeap(groupName, "1g")
	})
}

func TestRollbackTimeoutNamesItsOwnLimitAndStillAttemptsAStart(t *testing.T) {
	delays := typicalDelays
	delays.Deploy = time.Hour
	runWithClusterOptions(t, simulator.Options{Delays: delays}, func(c *cluster) {
		p := c.newProcess(0)
		ctx, cancel := rollout.WithTimeout(p.ctx, 10*time.Minute, "timeouts.update")
		defer cancel()
		_, err := p.Apply(ctx, c.addGroupToResize(groupName, "2g"))
		failure := c.requireError(err, "Timed out after 10m (timeouts.update) while waiting for the group to leave state DEPLOYING. Increase timeouts.update.",
			"timed out after 20m (a fixed limit)", "last read in state DEPLOYING")
		c.requireTrue(!strings.Contains(failure.Outcome, "timeouts"), "the rollback's timeout is attributed to timeouts: %s", failure.Outcome)
		c.requireTrue(slices.Contains(c.ListWrites(groupName), simulator.OpStart), "no start was attempted")
	})
}

func TestRollbackStartsAGroupThatAnEarlierApplyLeftStopped(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		request := c.addGroupToResize(groupName, deployFailureHeap)
		request.PendingSteps.Start = true
		c.SetState(groupName, simulator.StateReady)
		c.requireError(c.newProcess(0).applyRequest(request), "STARTED on its old settings")
		c.requireStartedWithHeap(groupName, "1g")
	})
}

func TestSaveThatAnotherRunOverwritesFailsWithoutARollback(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		c.injectAtFirstRequest(simulator.OpStart, simulator.NoFault, func() { c.SetSetting(groupName, memoryKey, "3g") })
		c.requireError(c.newProcess(0).applyRequest(c.addGroupToResize(groupName, "2g")), "another writer", memoryKey, "last read in state STARTED")
		c.requireWrites(groupName, restartWrites...)
		c.requireStartedWithHeap(groupName, "3g")
	})
}

func TestDependentRequestMayRestartAGroupThatThisRunStarted(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		p, first := c.newProcess(0), c.addGroupToResize(groupName, "2g")
		first.PlannedAction = rollout.Start
		c.SetState(groupName, simulator.StateReady)
		c.requireAllSucceed([]error{p.applyRequest(first), p.applyRequest(buildRequestForKey(first, extraKey))})
		c.requireTrue(c.GetGroup(groupName).Deployed[extraKey] == "set", "the dependent change is not deployed")

		// The start of another run permits nothing.
		c.requireError(c.newProcess(0).applyRequest(buildRequestForKey(first, extraKey+"2")), "Plan again")
	})
}
