package anaconda_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func TestRefreshOfManyNotebooksSharesItsRequests(t *testing.T) {
	const notebookCount = 200
	runWithDriver(t, nil, func(d *driver) {
		for i := range notebookCount {
			d.addNotebook(fmt.Sprint("user", i))
		}
		d.requireApply()
		d.assertPlan(strings.TrimSpace(strings.Repeat("none ", notebookCount)))
		if listCount := d.CountCalls(simulator.OpListNotebooks); listCount != 1 || len(d.ListCalls()) != 2 {
			d.t.Errorf("%d of %d requests were for the list, expected one and a logon", listCount, len(d.ListCalls()))
		}

		d.EditGroup("team", func(g *simulator.Group) { g.UserNotebooks = nil })
		startTime := time.Now()
		d.assertPlan(strings.TrimSpace(strings.Repeat("create ", notebookCount)))
		if listCount := d.CountCalls(simulator.OpListNotebooks); listCount > 10 || time.Since(startTime) != rollout.AbsenceTimeout {
			d.t.Errorf("confirming the removals took %d requests and %s", listCount, time.Since(startTime))
		}
	})
}

func TestRemovalOfOneOfAUsersTwoNotebooksIsDetected(t *testing.T) {
	runWithDriver(t, nil, func(d *driver) {
		d.addNotebook("alice")
		zeppelin := d.addNotebook("alice")
		zeppelin.config["notebook"] = newString("Zeppelin")
		zeppelin.config["version"] = newString("0.8")
		d.requireApply()
		d.EditGroup("team", func(g *simulator.Group) { g.UserNotebooks = g.UserNotebooks[:1] })
		d.assertPlan("none create")
	})
}

func TestNotebookOfAStoppedGroupStaysInTheState(t *testing.T) {
	runWithDriver(t, simulator.Dialect{simulator.StoppedNotebooksHidden}, func(d *driver) {
		d.addNotebook("alice")
		d.disableProtection()
		d.requireApply()
		d.SetState("team", simulator.StateReady)
		d.assertPlan("none")
		d.requireNoError(d.runDestroy(d.t.Context()))
		d.assertNoObjectExists()
	})
}

func TestNotebookOfARemovedGroupLeavesTheState(t *testing.T) {
	runWithDriver(t, nil, func(d *driver) {
		d.addNotebook("alice")
		d.requireApply()
		d.DeleteGroup("team")
		d.assertPlan("create")
		d.assertErrorContains(d.runApply(d.t.Context()), "instance_group: Instance group not found")
	})
}

func TestRejectedNotebookExplainsTheCause(t *testing.T) {
	for _, variant := range []simulator.Variant{simulator.Rejection400, simulator.Rejection500} {
		t.Run(string(variant), func(t *testing.T) {
			runWithDriver(t, simulator.Dialect{variant}, func(d *driver) {
				notebook := d.addNotebook("alice")
				notebook.config["version"] = newString("6")
				d.assertErrorContains(d.runApply(d.t.Context()), "is not enabled", "must be started and have this notebook")
				if notebook.state != nil {
					d.t.Error("the notebook is in the state")
				}
			})
		})
	}
}

func TestExistingNotebookMustBeImported(t *testing.T) {
	for _, variant := range []simulator.Variant{simulator.DuplicateRejected, simulator.DuplicateIgnored} {
		t.Run(string(variant), func(t *testing.T) {
			runWithDriver(t, simulator.Dialect{variant}, func(d *driver) {
				notebook := d.addNotebook("alice")
				d.requireApply()
				notebook.state = nil
				d.assertErrorContains(d.runApply(d.t.Context()), "import it with the id", d.GetGroup("team").ID+"/alice/Jupyter/5.4.0")
				d.requireNoError(d.runImport(notebook, d.GetGroup("team").ID+"/alice/Jupyter/5.4.0"))
				d.assertPlan("none")
				notebook.config["username"] = newString("bob")
				d.assertPlanFails("protected from deletion", "a change of username")
			})
		})
	}
}

func TestLostResponseMakesNoDuplicateOfAUsersSecondNotebook(t *testing.T) {
	for name, expectedWrites := range map[string][]simulator.Op{"executed": nil, "not executed": {simulator.OpCreateNotebook}} {
		t.Run(name, func(t *testing.T) {
			runWithDriver(t, simulator.Dialect{simulator.DuplicateCreated}, func(d *driver) {
				d.EditGroup("team", func(g *simulator.Group) {
					g.UserNotebooks = []simulator.UserNotebook{{Username: "alice", ServiceName: "zeppelin"}}
				})
				notebook := d.addNotebook("alice")
				d.applyWithLostResponse(simulator.OpCreateNotebook)
				if expectedWrites != nil {
					d.EditGroup("team", func(g *simulator.Group) { g.UserNotebooks = g.UserNotebooks[:1] })
				}
				d.requireApply()
				d.assertWrites(expectedWrites...)
				if notebooks := d.GetGroup("team").UserNotebooks; len(notebooks) != 2 || d.getStateString(notebook, "service_name") != notebooks[1].ServiceName {
					d.t.Errorf("the group has %+v", notebooks)
				}
			})
		})
	}
}

func TestAbandonedUnfinishedNotebookIsReported(t *testing.T) {
	runWithDriver(t, nil, func(d *driver) {
		notebook := d.addNotebook("alice")
		d.applyWithLostResponse(simulator.OpCreateNotebook)
		notebook.config["username"] = newString("bob")
		d.requireApply()
		d.assertContains(d.formatWarnings(), `user "alice" was not deleted`)
	})
}
