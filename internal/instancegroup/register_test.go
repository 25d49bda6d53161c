package instancegroup_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"

	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func (p *process) registerGroup(name string) error {
	_, err := p.RegisterGroup(p.ctx, buildRegistration(name, "/opt/new/"+name, nil))
	return err
}

func TestParallelRegistrationsShareNoPort(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		// These push the shuffle service's range across EGO's, and the master's into the shuffle service's.
		for i := range 395 {
			c.AddGroup(simulator.Group{Name: fmt.Sprint("old-", i), Saved: settings.Map{
				"SPARK_MASTER_PORT": strconv.Itoa(7077 + 2*i), "spark.history.ui.port": strconv.Itoa(6066 + i),
			}})
		}
		p, errs := c.newProcess(0), make([]error, 200)
		var registrations sync.WaitGroup
		for i := range errs {
			registrations.Go(func() { errs[i] = p.registerGroup(fmt.Sprint("new-", i)) })
		}
		registrations.Wait()
		c.requireAllSucceed(errs)

		portOwners := map[string]string{"7869": "EGO", "7870": "EGO", "7871": "EGO", "7872": "EGO", "7873": "EGO", "7874": "EGO", "7875": "EGO"}
		for _, g := range c.ListGroups() {
			for _, key := range simulator.PortKeys {
				if port := g.Saved[key]; port != "" {
					c.requireTrue(portOwners[port] == "", "%s and %s share port %s", portOwners[port], g.Name, port)
					portOwners[port] = g.Name
				}
			}
		}
		c.requireTrue(len(portOwners) == 7+395*2+200*6 && portOwners["7876"] != "", "%d ports are in use", len(portOwners))
		c.requireTrue(c.CountCalls(simulator.OpPorts) == 1, "the ports were requested %d times", c.CountCalls(simulator.OpPorts))
	}, simulator.ValuesNative)
}

func TestConfiguredPortsAreKeptAndNotReassigned(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		p := c.newProcess(0)
		p.ReservePorts(settings.Map{"SPARK_MASTER_PORT": "7077"})
		group, err := p.RegisterGroup(p.ctx, buildRegistration("new", "/opt/new", settings.Map{"spark.history.ui.port": "7078"}))
		c.requireTrue(err == nil && group.Settings["SPARK_MASTER_PORT"] == "7079" && group.Settings["spark.history.ui.port"] == "7078", "got %+v, %v", group, err)
	})
}

func TestUsedNameIsRejectedBeforeTheRegistration(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		c.AddGroup(simulator.Group{Name: "etl-prod"})
		p := c.newProcess(0)
		for range 2 {
			_, isConflict := errors.AsType[*instancegroup.NameConflictError](p.registerGroup("etl-prod"))
			c.requireTrue(isConflict, "expected a NameConflictError")
		}
		c.requireAllSucceed([]error{p.registerGroup("etl")})
		c.requireError(p.registerGroup("etl"), "Another resource in this configuration")
		c.requireWrites("", simulator.OpRegister)
	})
}

func TestLostRegistrationResponseFindsTheGroupDespiteCancellation(t *testing.T) {
	for _, fault := range []simulator.Fault{simulator.DropResponse, simulator.TruncateBody, simulator.ErrorAfterWrite} {
		runWithCluster(t, func(c *cluster) {
			p := c.newProcess(0)
			c.injectAtFirstRequest(simulator.OpRegister, fault, p.interrupt)
			group, err := p.RegisterGroup(p.ctx, buildRegistration("new", "/opt/new", nil))
			c.requireTrue(err == nil && group.ID == c.GetGroup("new").ID, "%s: got %+v, %v", fault, group, err)
			c.requireWrites("", simulator.OpRegister)
		})
	}
}

func TestOtherUsersGroupOfTheSameNameIsNotAdopted(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		c.injectAtFirstRequest(simulator.OpRegister, simulator.NoFault, func() { c.AddGroup(simulator.Group{Name: "new", State: simulator.StateRegistered}) })
		c.requireError(c.newProcess(0).registerGroup("new"), "already exists")
	}, simulator.Rejection500)
}

func TestRemovalUndeploysOnlyAnUnsharedDirectory(t *testing.T) {
	const ownDirectory = "/opt/spark/" + groupName
	for _, variant := range []simulator.Variant{simulator.SettingsTopLevel, simulator.SettingsHidden} {
		for otherDirectory, shared := range map[string]bool{ownDirectory + "2": false, ownDirectory + "/": true, ownDirectory + "/inner": true, "/opt/spark": true} {
			runWithCluster(t, func(c *cluster) {
				c.AddGroup(simulator.Group{Name: "other", Parameters: map[string]string{"deploy_home": otherDirectory}})
				p := c.newProcess(0)
				keepFilesReason, err := p.RemoveGroup(p.ctx, c.addGroupToResize(groupName, ""), "")
				c.requireTrue(err == nil && c.GetGroup(groupName).ID == "", "not removed: %v", err)
				c.requireTrue((keepFilesReason != "") == shared && slices.Contains(c.ListErasedDirectories(), ownDirectory) != shared, "beside %s: kept %q, erased %v", otherDirectory, keepFilesReason, c.ListErasedDirectories())
			}, variant)
		}
	}
}

func TestRemovalRejectsAnUnplannedStop(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		p, request := c.newProcess(0), c.addGroupToResize(groupName, "")
		request.PlannedAction = rollout.None
		_, err := p.RemoveGroup(p.ctx, request, "")
		c.requireError(err, "Plan again")
		c.requireWrites("")
	})
}

func TestRemovedGroupCanBeRecreatedInTheSameRun(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		p := c.newProcess(0)
		c.requireAllSucceed([]error{p.registerGroup("new")})
		for range 2 {
			_, err := p.RemoveGroup(p.ctx, rollout.Request{GroupID: c.GetGroup("new").ID}, "")
			c.requireAllSucceed([]error{err, p.registerGroup("new")})
		}
	})
}
