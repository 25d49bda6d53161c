package instancegroup_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/simulator"
)

// buildRequestForKey returns a request for another key of the same group.
func buildRequestForKey(request rollout.Request, key string) rollout.Request {
	request.Change = settings.Change{Values: settings.Map{key: "set"}}
	return request
}

func TestFiveRequestsOnOneGroupCauseOneRestart(t *testing.T) {
	for _, delays := range []simulator.Delays{{}, typicalDelays} {
		runWithClusterOptions(t, simulator.Options{Delays: delays}, func(c *cluster) {
			requests := []rollout.Request{c.addGroupToResize(groupName, "2g")}
			for i := range 4 {
				requests = append(requests, buildRequestForKey(requests[0], fmt.Sprint(extraKey, i)))
			}
			c.requireAllSucceed(c.newProcess(0).applyConcurrently(requests))
			c.requireWrites(groupName, restartWrites...)
			c.requireTrue(len(c.GetGroup(groupName).Deployed) == 5, "deployed %v", c.GetGroup(groupName).Deployed)
		})
	}
}

// applyAfterDelay applies the request after the delay, in another goroutine.
func (p *process) applyAfterDelay(ctx context.Context, delay time.Duration, request rollout.Request) <-chan error {
	result := make(chan error, 1)
	time.AfterFunc(delay, func() {
		_, err := p.Apply(ctx, request)
		result <- err
	})
	return result
}

func TestRequestThatArrivesDuringTheDeployJoinsTheRestart(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		p, first := c.newProcess(0), c.addGroupToResize(groupName, "2g")
		late := p.applyAfterDelay(p.ctx, 5*time.Second, buildRequestForKey(first, extraKey))
		c.requireAllSucceed([]error{p.applyRequest(first), <-late})
		c.requireTrue(c.CountCalls(simulator.OpStop) == 1 && c.GetGroup(groupName).Deployed[extraKey] == "set", "expected one stop and both keys")
		c.requireStartedWithHeap(groupName, "2g")
	})
}

func TestSharedRestartThatFailsRollsBackEveryRequest(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		p, bad := c.newProcess(0), c.addGroupToResize(groupName, deployFailureHeap)
		late := p.applyAfterDelay(p.ctx, 5*time.Second, bad)
		c.requireError(p.applyRequest(buildRequestForKey(bad, extraKey)), "on its old settings")
		c.requireError(<-late, "on its old settings")
		c.requireStartedWithHeap(groupName, "1g")
		c.requireTrue(c.GetGroup(groupName).Deployed[extraKey] == "", "the good request's key stayed, although its rollout failed")
	}, simulator.OmittedKept)
}

func TestQueuedRequestThatTimesOutDoesNotAffectTheBatch(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		p, first := c.newProcess(0), c.addGroupToResize(groupName, "2g")
		ctx, cancel := context.WithTimeout(p.ctx, 2*time.Second)
		defer cancel()
		late := p.applyAfterDelay(ctx, time.Second, buildRequestForKey(first, extraKey))
		c.requireAllSucceed([]error{p.applyRequest(first)})
		c.requireError(<-late, "Timed out", "was not changed")
		c.requireTrue(c.GetGroup(groupName).Saved[extraKey] == "", "its key was saved")
	})
}

func TestRequestThatThePlanDoesNotPermitIsNotMerged(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		p, first := c.newProcess(0), c.addGroupToResize(groupName, "2g")
		unplanned := buildRequestForKey(first, extraKey)
		unplanned.PlannedAction = rollout.None
		late := p.applyAfterDelay(p.ctx, time.Second, unplanned)
		c.requireAllSucceed([]error{p.applyRequest(first)})
		c.requireError(<-late, "Plan again")
		c.requireWrites(groupName, restartWrites...)
	})
}
