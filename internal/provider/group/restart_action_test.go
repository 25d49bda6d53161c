package group_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/tfversion"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const restartType = "spectrumconductor_restart"

func TestAccRestartActionWarnsAndRestarts(t *testing.T) {
	f := newFixture(t).addAnalyticsGroup()
	f.versionChecks = append(f.versionChecks, tfversion.SkipBelow(tfversion.Version1_14_0))
	f.SubmitApplication("analytics", "shared-cache", 0)
	f.runSteps(resource.TestStep{
		Config: f.buildConfig(`
			action "spectrumconductor_restart" "this" {
			  config {
			    instance_group             = "analytics"
			    interruptible_applications = ["shared-*"]
			  }
			}
			resource "terraform_data" "jar" {
			  lifecycle {
			    action_trigger {
			      events  = [after_create]
			      actions = [action.spectrumconductor_restart.this]
			    }
			  }
			}`),
		Check: combineChecks(f.checkWrites(restartWithoutSaveWrites...), f.checkGroupSettings("analytics", simulator.StateStarted, "JAVA_HOME", "/opt/java"),
			f.checkWarning(`Restart of busy instance group "analytics"`, "cached RDDs", "the restart action", `"shared-cache"`)),
	})
}

func (s protocolSession) invokeRestart(members string) (progress []string, outcome diagnosticsResult) {
	stream := mustSucceed(s.server.InvokeAction(s.t.Context(), &tfprotov6.InvokeActionRequest{
		ActionType: restartType, Config: encodeMembers(s.schemas.ActionSchemas[restartType].Schema, members),
	}))
	for event := range stream.Events {
		switch e := event.Type.(type) {
		case tfprotov6.ProgressInvokeActionEventType:
			progress = append(progress, e.Message)
		case tfprotov6.CompletedInvokeActionEventType:
			outcome = diagnosticsResult{s.t, e.Diagnostics}
		}
	}
	return progress, outcome
}

func TestRestartActionThatLeavesAGroupStoppedSuggestsAManualStart(t *testing.T) {
	t.Parallel()
	f := newFixture(t).addAnalyticsGroup()
	rejectWritesAfter(1)(f, "analytics")
	_, outcome := f.openSession(t).invokeRestart(`"instance_group": "analytics"`)
	outcome.assertErrors(`The rollback failed too … state READY … deploy and start the group in the console`)
}

func TestRestartActionReportsWhatItWaitsFor(t *testing.T) {
	t.Parallel()
	f := newFixture(t).addAnalyticsGroup()
	f.SubmitApplication("analytics", "etl", 0)
	progress, outcome := f.openSession(t).invokeRestart(`"instance_group": "analytics", "idle_timeout": "4s"`)
	outcome.assertErrors(`"analytics" failed … "etl"`)
	if err := checkAnyMessageMatches(progress, []string{"analytics: wait until idle (", `waiting for applications to finish: "etl"`}); err != nil {
		t.Error(err)
	}
}

func TestRestartActionReportsProgressAndSkipsStoppedOrBusyGroups(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.AddGroup(simulator.Group{Name: "stopped", State: simulator.StateReady})
	busy := newBusySeed("etl")
	busy.Name = "busy"
	id, s := f.AddGroup(busy), f.openSession(t)

	_, outcome := s.invokeRestart(`"instance_group": "stopped"`)
	outcome.assertErrors().assertWarnings(`"stopped" was not restarted … READY`)
	_, outcome = s.invokeRestart(`"instance_group": "busy", "when_busy": "fail"`)
	outcome.assertErrors(`"busy" failed … "etl" … The instance group was not changed.`)
	closedWindow := fmt.Sprintf(`{"start_time": %q, "duration": "1h", "time_zone": "UTC"}`, time.Now().UTC().Add(6*time.Hour).Format("15:04"))
	_, outcome = s.invokeRestart(`"instance_group": "busy", "when_busy": "interrupt", "maintenance_window": ` + closedWindow)
	outcome.assertErrors(`"busy" failed … maintenance_window`)
	f.assertChecks(f.checkWrites())

	// Only a step that is longer than the interval between messages is certain to be reported.
	f.InjectFaults(func(call simulator.Call) simulator.Fault {
		if slices.Contains(restartWithoutSaveWrites, call.Op) {
			time.Sleep(2 * time.Second)
		}
		return simulator.NoFault
	})
	progress, outcome := s.invokeRestart(fmt.Sprintf(`"instance_group": %q, "when_busy": "interrupt"`, id))
	outcome.assertErrors()
	f.assertChecks(f.checkWrites(restartWithoutSaveWrites...))
	if err := checkAnyMessageMatches([]string{strings.Join(progress, "\n")}, []string{"busy: stop (", "busy: deploy (", "busy: start ("}); err != nil {
		t.Error(err)
	}
}
