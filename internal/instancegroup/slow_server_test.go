package instancegroup_test

import (
	"fmt"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func runWithSlowServers(t *testing.T, test func(*cluster), dialect ...simulator.Variant) {
	t.Helper()
	for _, staleDuration := range []time.Duration{2500 * time.Millisecond, 10 * time.Second} {
		t.Run(fmt.Sprint(staleDuration), func(t *testing.T) {
			delays := typicalDelays
			delays.Stale = staleDuration
			runWithClusterOptions(t, simulator.Options{Delays: delays, Dialect: dialect}, test)
		})
	}
}

func TestSlowServerDoesNotHideAFailedLastDeploy(t *testing.T) {
	runWithSlowServers(t, func(c *cluster) {
		request := c.addGroupToResize(groupName, deployFailureHeap)
		request.DesiredState = rollout.Stopped
		c.SetState(groupName, simulator.StateReady)
		c.requireError(c.newProcess(0).applyRequest(request), "DEPLOY_ERROR", "READY on its old settings")
		group := c.GetGroup(groupName)
		c.requireTrue(group.State == simulator.StateReady && group.Saved[memoryKey] == "1g", "got %+v", group)
	}, simulator.StateStale)
}

func TestSlowServerDoesNotHideAStopFromTheRollback(t *testing.T) {
	runWithSlowServers(t, func(c *cluster) {
		p := c.newProcess(0)
		c.injectAtFirstRequest(simulator.OpStop, simulator.NoFault, p.interrupt)
		c.requireError(p.applyRequest(c.addGroupToResize(groupName, "2g")), "STARTED on its old settings")
		time.Sleep(time.Minute)
		c.requireStartedWithHeap(groupName, "1g")
	}, simulator.StateStale)
}

func TestSlowServerStartsAStoppedGroup(t *testing.T) {
	runWithSlowServers(t, func(c *cluster) {
		request := c.addGroupToResize(groupName, "2g")
		c.SetState(groupName, simulator.StateReady)
		c.requireAllSucceed([]error{c.newProcess(0).applyRequest(request)})
		c.requireStartedWithHeap(groupName, "2g")
	}, simulator.StateStale, simulator.SaveBusy, simulator.Rejection500)
}

func TestSaveThatIsVisibleLateSucceeds(t *testing.T) {
	runWithSlowServers(t, func(c *cluster) {
		c.requireAllSucceed([]error{c.newProcess(0).applyRequest(c.addGroupToResize(groupName, "2g"))})
		c.requireWrites(groupName, restartWrites...)
	}, simulator.SaveLate)
}

func TestSaveThatIsVisibleLateIsRolledBack(t *testing.T) {
	runWithSlowServers(t, func(c *cluster) {
		p := c.newProcess(0)
		c.injectAtFirstRequest(simulator.OpSave, simulator.NoFault, p.interrupt)
		c.requireError(p.applyRequest(c.addGroupToResize(groupName, "2g")), "STARTED on its old settings")
		c.requireStartedWithHeap(groupName, "1g")
	}, simulator.SaveLate)
}

func TestResultContainsAMasterURLWhosePortIsLate(t *testing.T) {
	runWithSlowServers(t, func(c *cluster) {
		p := c.newProcess(0)
		group, err := p.Apply(p.ctx, c.addGroupToResize(groupName, "2g"))
		c.requireTrue(err == nil && group.Outputs["one_batch_master_url"] != "", "got %+v, %v", group, err)
	}, simulator.MasterPortLate)
}
