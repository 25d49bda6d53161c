package instancegroup_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func (c *cluster) requireReads(expectedLookups, expectedLists int) {
	c.t.Helper()
	c.requireTrue(c.CountCalls(simulator.OpGet) == expectedLookups && c.CountCalls(simulator.OpList) == expectedLists,
		"%d lookups and %d lists, expected %d and %d", c.CountCalls(simulator.OpGet), c.CountCalls(simulator.OpList), expectedLookups, expectedLists)
}

func (c *cluster) findGroup(p *process, reference string) *conductor.Group {
	c.t.Helper()
	group, err := p.Cache.FindGroup(p.ctx, reference)
	c.requireTrue(err == nil, "finding %s: %v", reference, err)
	return group
}

func TestCacheOfOneGroupNeverListsAllGroups(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		id, p := c.addFleetToResize(20, "")[1].GroupID, c.newProcess(0)
		for _, reference := range []string{"group-1", id, " " + strings.ToUpper(id) + "\n"} {
			c.requireTrue(c.findGroup(p, reference).ID == id, "%q is another group", reference)
		}
		c.requireReads(1, 0)
	})
}

func TestCacheOf500GroupsTakesTwoRequests(t *testing.T) {
	runWithClusterOptions(t, simulator.Options{Delays: simulator.Delays{Request: 100 * time.Millisecond}}, func(c *cluster) {
		p := c.newProcess(0)
		var readers sync.WaitGroup
		for _, request := range c.addFleetToResize(500, "") {
			readers.Go(func() {
				if group, err := p.Cache.GetGroupByID(p.ctx, request.GroupID); err != nil || group.Name != request.GroupName {
					t.Errorf("%s: got %+v, %v", request.GroupName, group, err)
				}
			})
		}
		readers.Wait()
		all, err := p.Cache.ListGroups(p.ctx)
		c.requireTrue(err == nil && len(all) == 500, "%d groups, %v", len(all), err)
		missing, err := p.Cache.GetGroupByName(p.ctx, "missing")
		c.requireTrue(missing == nil && err == nil, "got %+v, %v", missing, err)
		c.requireReads(1, 1)
		// FindGroup confirms an absence, once.
		for range 2 {
			c.requireTrue(c.findGroup(p, "missing") == nil, "found a missing group")
		}
		c.requireReads(2, 1)
	})
}

func TestCacheFindsARecreatedGroupWithoutListing(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		oldID := c.addGroupToResize(groupName, "").GroupID
		c.DeleteGroup(groupName)
		id, p := c.addGroupToResize(groupName, "").GroupID, c.newProcess(0)
		deleted, err := p.Cache.GetGroupByID(p.ctx, oldID)
		c.requireTrue(deleted == nil && err == nil && c.findGroup(p, groupName).ID == id, "got %+v, %v", deleted, err)
		// Six further lookups confirm the absence of the old id.
		c.requireReads(8, 0)
	}, simulator.UnknownNotFound)
}

func TestCacheReportsAnOutageOnceAndNeverAsAbsence(t *testing.T) {
	for _, fault := range []simulator.Fault{simulator.ProxyNotFound, simulator.ProxyLogin, simulator.InternalError} {
		t.Run(string(fault), func(t *testing.T) {
			runWithCluster(t, func(c *cluster) {
				requests, p := c.addFleetToResize(50, ""), c.newProcess(0)
				c.findGroup(p, "group-0")
				c.injectAtEveryRequest(simulator.OpList, fault)
				for _, request := range requests[1:] {
					_, err := p.Cache.GetGroupByID(p.ctx, request.GroupID)
					c.requireTrue(err != nil, "%s: no error", fault)
				}
				c.requireReads(1, 4)
			})
		})
	}
}

func TestCacheStoresRolloutResultsAndExpires(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		p, request := c.newProcess(0), c.addGroupToResize(groupName, "2g")
		c.findGroup(p, groupName)
		c.requireAllSucceed([]error{p.applyRequest(request)})
		c.SetSetting(groupName, memoryKey, "3g")
		c.requireTrue(c.findGroup(p, groupName).Settings[memoryKey] == "2g", "expected the last read of the rollout")
		time.Sleep(3 * time.Minute)
		c.requireTrue(c.findGroup(p, groupName).Settings[memoryKey] == "3g", "expected a fresh read")
	})
}

func TestCacheRejectsAnAmbiguousName(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		c.addGroupToResize(groupName, "")
		c.addGroupToResize(groupName, "")
		p := c.newProcess(0)
		_, err := p.Cache.FindGroup(p.ctx, groupName)
		c.requireTrue(err != nil && strings.Contains(err.Error(), "give the UUID"), "got %v", err)
	})
}

func TestCacheRejectsAnAmbiguousNameAfterALookupByID(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		c.addGroupToResize(groupName, "")
		p := c.newProcess(0)
		c.findGroup(p, c.addGroupToResize(groupName, "").GroupID)
		_, err := p.Cache.FindGroup(p.ctx, groupName)
		c.requireTrue(err != nil && strings.Contains(err.Error(), "give the UUID"), "got %v", err)
		c.requireReads(2, 0)
	})
}

func TestCacheComparesNamesInNFC(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		id, p := c.addGroupToResize("caf\u00e9", "").GroupID, c.newProcess(0)
		_, err := p.Cache.ListGroups(p.ctx)
		c.requireAllSucceed([]error{err})
		group, err := p.Cache.GetGroupByName(p.ctx, "cafe\u0301")
		c.requireTrue(err == nil && group != nil && group.ID == id, "got %+v, %v", group, err)
	})
}

func TestCacheKeepsAnErrorOnlyForItsCall(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		p, requests := c.newProcess(0), c.addFleetToResize(2, "")
		c.findGroup(p, requests[0].GroupID)
		c.injectAtEveryRequest(simulator.OpPorts, simulator.Forbid)
		for range 2 {
			_, err := p.Cache.ListUsedPorts(p.ctx)
			c.requireTrue(conductor.GetErrorKind(err) == conductor.Forbidden, "got %v", err)
		}
		c.requireTrue(c.findGroup(p, requests[1].GroupID) != nil && c.CountCalls(simulator.OpPorts) == 1, "expected the group, and one request for ports")
	})
}

func TestConfirmedListIsEmptyOnlyIfTheClusterIs(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		for _, expectedCount := range []int{0, 2} {
			c.addFleetToResize(expectedCount, "")
			c.HideGroups(absenceDuration)
			p := c.newProcess(0)
			groups, err := p.Cache.ListConfirmedGroups(p.ctx)
			c.requireTrue(err == nil && len(groups) == expectedCount, "got %d groups and %v, expected %d", len(groups), err, expectedCount)
		}
	})
}
