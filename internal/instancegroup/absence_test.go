package instancegroup_test

import (
	"slices"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const absenceDuration = 3 * time.Second

func TestBriefAbsenceAfterAWriteDoesNotFailTheRestart(t *testing.T) {
	for _, op := range restartWrites {
		t.Run(string(op), func(t *testing.T) {
			runWithCluster(t, func(c *cluster) {
				c.injectAtFirstRequest(op, simulator.NoFault, func() { c.HideGroups(absenceDuration) })
				c.requireAllSucceed([]error{c.newProcess(0).applyRequest(c.addGroupToResize(groupName, "2g"))})
				c.requireStartedWithHeap(groupName, "2g")
			})
		})
	}
}

func TestRemovalDuringABriefAbsenceRemovesTheGroup(t *testing.T) {
	for _, op := range []simulator.Op{simulator.OpGet, simulator.OpStop, simulator.OpList, simulator.OpRemove} {
		t.Run(string(op), func(t *testing.T) {
			runWithCluster(t, func(c *cluster) {
				p, request := c.newProcess(0), c.addGroupToResize(groupName, "")
				if op == simulator.OpRemove {
					c.SetState(groupName, simulator.StateReady)
				}
				c.injectAtFirstRequest(op, simulator.NoFault, func() { c.HideGroups(absenceDuration) })
				keepFilesReason, err := p.RemoveGroup(p.ctx, request, "")
				c.requireTrue(err == nil && keepFilesReason == "" && c.GetGroup(groupName).ID == "", "not removed: %q, %v", keepFilesReason, err)
			})
		})
	}
}

func TestRefreshDuringABriefAbsenceFindsEveryGroup(t *testing.T) {
	for _, op := range []simulator.Op{simulator.OpGet, simulator.OpList} {
		t.Run(string(op), func(t *testing.T) {
			runWithCluster(t, func(c *cluster) {
				p := c.newProcess(0)
				c.injectAtFirstRequest(op, simulator.NoFault, func() { c.HideGroups(absenceDuration) })
				for _, request := range c.addFleetToResize(20, "") {
					c.requireTrue(c.findGroup(p, request.GroupID) != nil, "%s was not found", request.GroupName)
				}
				c.requireTrue(c.CountCalls(simulator.OpGet) < 10, "%d lookups, expected a new list instead", c.CountCalls(simulator.OpGet))
			})
		})
	}
}

func TestCappedListHidesNoGroup(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		requests := c.addFleetToResize(8, "2g")
		idProcess, nameProcess := c.newProcess(0), c.newProcess(0)
		for _, request := range requests {
			c.requireTrue(c.findGroup(idProcess, request.GroupID) != nil, "%s was not found by id", request.GroupName)
			c.requireTrue(c.findGroup(nameProcess, request.GroupName) != nil, "%s was not found by name", request.GroupName)
		}
		c.requireAllSucceed(idProcess.applyConcurrently(requests))
	}, simulator.ListCapped)
}

func TestAbsencesFromOneListAreConfirmedInOnePeriod(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		p, requests := c.newProcess(0), c.addFleetToResize(30, "")
		c.findGroup(p, requests[0].GroupID)
		for _, request := range requests[1:] {
			c.DeleteGroup(request.GroupName)
		}
		startTime := time.Now()
		for _, request := range requests[1:] {
			group, err := p.Cache.GetGroupByID(p.ctx, request.GroupID)
			c.requireTrue(group == nil && err == nil, "got %+v, %v", group, err)
		}
		c.requireTrue(time.Since(startTime) == 10*time.Second, "the confirmation took %s", time.Since(startTime))
	})
}

func TestRemovalKeepsFilesThatAGroupAddedJustBeforeUses(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		p, request := c.newProcess(0), c.addGroupToResize(groupName, "")
		_, err := p.Cache.ListGroups(p.ctx)
		c.requireAllSucceed([]error{err})
		addGroupInSameDirectory(&resource{cluster: c})
		keepFilesReason, err := p.RemoveGroup(p.ctx, request, "")
		c.requireTrue(err == nil && keepFilesReason != "" && len(c.ListErasedDirectories()) == 0, "got %q, %v", keepFilesReason, err)
	})
}

func TestRemovalKeepsFilesIfTheListIsIncomplete(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		c.addFleetToResize(simulator.DefaultListLimit, "")
		p, request := c.newProcess(0), c.addGroupToResize(groupName, "")
		addGroupInSameDirectory(&resource{cluster: c})
		keepFilesReason, err := p.RemoveGroup(p.ctx, request, "")
		c.requireTrue(err == nil && keepFilesReason != "" && !slices.Contains(c.ListErasedDirectories(), "/opt/spark/"+groupName), "got %q, %v", keepFilesReason, err)
	}, simulator.ListCapped)
}

func TestRemovalKeepsFilesThatAGroupBeyondTheCapUses(t *testing.T) {
	for name, fault := range map[string]simulator.Fault{"ports readable": simulator.NoFault, "ports forbidden": simulator.Forbid} {
		t.Run(name, func(t *testing.T) {
			runWithCluster(t, func(c *cluster) {
				p, request := c.newProcess(0), c.addGroupToResize(groupName, "")
				addGroupBeyondListLimit(&resource{cluster: c})
				c.injectAtEveryRequest(simulator.OpPorts, fault)
				keepFilesReason, err := p.RemoveGroup(p.ctx, request, "")
				c.requireTrue(err == nil && keepFilesReason != "" && len(c.ListErasedDirectories()) == 0, "got %q, %v", keepFilesReason, err)
			}, simulator.ListCapped)
		})
	}
}

func TestRemovalUndeploysWhileAnUnrelatedGroupIsAdded(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		p, request := c.newProcess(0), c.addGroupToResize(groupName, "")
		c.assignPorts()
		c.injectAtFirstRequest(simulator.OpPorts, simulator.NoFault, func() {
			c.AddGroup(simulator.Group{Name: "unrelated"})
			c.assignPorts()
		})
		keepFilesReason, err := p.RemoveGroup(p.ctx, request, "")
		c.requireTrue(err == nil && keepFilesReason == "" && c.GetGroup("unrelated").ID != "", "got %q, %v", keepFilesReason, err)
	})
}

func TestLookupByNameWaitsForTheEndOfABriefAbsence(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		c.addGroupToResize(groupName, "")
		c.HideGroups(absenceDuration)
		c.requireTrue(c.findGroup(c.newProcess(0), groupName) != nil, "%s was not found", groupName)
	})
}
