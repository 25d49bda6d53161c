package instancegroup_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func TestRestartIsExactlyStopSaveDeployStartUnderEveryDialect(t *testing.T) {
	for _, dialect := range sweepDialects() {
		runWithCluster(t, func(c *cluster) {
			c.messagePrefix = dialect.String() + ": "
			request := c.addGroupToResize(groupName, "2g")
			request.AllowBlindSave = dialect.HidesSettings()
			group, err := c.newProcess(0).Apply(context.Background(), request)
			c.requireTrue(err == nil && group.State == conductor.StateStarted && group.Outputs["one_batch_master_url"] != "", "got %+v, %v", group, err)
			c.requireWrites(groupName, restartWrites...)
			c.requireStartedWithHeap(groupName, "2g")
		}, dialect...)
	}
}

func TestRestartSucceedsWhenTheFirstPollMissesTheOldState(t *testing.T) {
	rejectedCount := 0
	for _, dialect := range sweepDialects() {
		if !dialect.HasVariant(simulator.StateStale) {
			continue
		}
		runWithCluster(t, func(c *cluster) {
			c.messagePrefix = dialect.String() + ": "
			request := c.addGroupToResize(groupName, "2g")
			request.AllowBlindSave = dialect.HidesSettings()
			c.InjectFaults(func(simulator.Call) simulator.Fault {
				if c.CountCalls(simulator.OpStop) == 1 && c.CountCalls(simulator.OpSave) == 0 {
					time.Sleep(2 * typicalDelays.Stale)
				}
				return simulator.NoFault
			})
			err := c.newProcess(0).applyRequest(request)
			c.requireTrue(err == nil && slices.Equal(slices.Compact(c.ListWrites(groupName)), restartWrites), "expected one restart, got %v", err)
			c.requireStartedWithHeap(groupName, "2g")
			rejectedCount += len(c.ListWrites(groupName)) - len(restartWrites)
		}, dialect...)
	}
	if rejectedCount == 0 {
		t.Error("no write came too early, so the old state was never missed")
	}
}

func TestErrorsBeforeAnyWrite(t *testing.T) {
	for name, test := range map[string]struct {
		variant       simulator.Variant
		setUp         func(*cluster, *rollout.Request)
		expectedError string
	}{
		"the plan permits less":    {setUp: func(_ *cluster, r *rollout.Request) { r.PlannedAction = rollout.Start }, expectedError: "Plan again"},
		"the group does not exist": {setUp: func(c *cluster, _ *rollout.Request) { c.DeleteGroup(groupName) }, expectedError: "may no longer view it"},
		"settings cannot be read":  {variant: simulator.SettingsHidden, setUp: func(*cluster, *rollout.Request) {}, expectedError: "allow_blind_save"},
		"an unowned secret is masked": {
			variant: simulator.SecretsMasked, expectedError: "masks " + secretKey,
			setUp: func(c *cluster, _ *rollout.Request) { c.SetSetting(groupName, secretKey, secretMarker) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			runWithCluster(t, func(c *cluster) {
				request := c.addGroupToResize(groupName, "2g")
				test.setUp(c, &request)
				c.requireError(c.newProcess(0).applyRequest(request), test.expectedError, "was not changed")
				c.requireWrites("")
			}, test.variant)
		})
	}
}

func TestEquivalentValueWritesNothing(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		c.requireAllSucceed([]error{c.newProcess(0).applyRequest(c.addGroupToResize(groupName, "1024m"))})
		c.requireWrites(groupName)
	})
}

func TestConsoleEditDuringTheStopSurvives(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		time.AfterFunc(2*time.Second, func() { c.SetSetting(groupName, extraKey, "console") })
		c.requireAllSucceed([]error{c.newProcess(0).applyRequest(c.addGroupToResize(groupName, "2g"))})
		c.requireTrue(c.GetGroup(groupName).Deployed[extraKey] == "console", "the edit was lost")
	})
}

func TestIgnoredKeyFailsTheReadBackAndRollsBack(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		request := c.addGroupToResize(groupName, "2g")
		request.Change.Values[simulator.UnsettableKey] = "true"
		failure := c.requireError(c.newProcess(0).applyRequest(request), "did not store "+simulator.UnsettableKey)
		c.requireTrue(failure.Step == "read back", "failed at %q", failure.Step)
		c.requireStartedWithHeap(groupName, "1g")
	}, simulator.UnsettableIgnored)
}

func TestRemovedKeyFallsBackToTheServersDefault(t *testing.T) {
	const key = "SPARK_EGO_EXECUTOR_IDLE_TIMEOUT"
	for _, omitted := range []simulator.Variant{simulator.OmittedDropped, simulator.OmittedKept} {
		runWithCluster(t, func(c *cluster) {
			request := c.addGroupToResize(groupName, "")
			c.SetSetting(groupName, key, "120")
			request.Change = settings.Change{RemovedKeys: []string{key, memoryKey}}
			c.requireAllSucceed([]error{c.newProcess(0).applyRequest(request)})
			c.requireTrue(c.GetGroup(groupName).Deployed[key] == simulator.Defaults[key], "deployed %v", c.GetGroup(groupName).Deployed)
			// A default that no manual gives looks just like a removal that the server ignored.
			c.requireError(c.newProcess(0).applyRequest(request), "did not remove "+key+",", "configure an explicit value")
			c.requireStartedWithHeap(groupName, "1g")
		}, omitted, simulator.AddsDefaults)
	}
}

func TestErrorStateThatClearsIsNoFailure(t *testing.T) {
	delays := typicalDelays
	delays.StartError = 40 * time.Second
	for _, fault := range []simulator.Fault{simulator.NoFault, simulator.DropResponse} {
		runWithClusterOptions(t, simulator.Options{Delays: delays}, func(c *cluster) {
			c.injectAtFirstRequest(simulator.OpStart, fault, func() {})
			c.requireAllSucceed([]error{c.newProcess(0).applyRequest(c.addGroupToResize(groupName, "2g"))})
			c.requireWrites(groupName, restartWrites...)
		})
	}
}

func TestDeployDuringAnUnobservedSaveIsRetried(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		request := c.addGroupToResize(groupName, "2g")
		c.SetState(groupName, simulator.StateReady)
		c.requireAllSucceed([]error{c.newProcess(0).applyRequest(request)})
		c.requireStartedWithHeap(groupName, "2g")
	}, simulator.SaveBusy, simulator.StateStale)
}

func TestExternallyStartedGroupIsNotStoppedByTheRollback(t *testing.T) {
	for op, expectsPendingDeploy := range map[simulator.Op]bool{simulator.OpSave: false, simulator.OpDeploy: true} {
		runWithCluster(t, func(c *cluster) {
			request := c.addGroupToResize(groupName, "2g")
			request.DesiredState, request.PlannedAction = rollout.Unchanged, rollout.Deploy
			c.SetState(groupName, simulator.StateReady)
			c.injectAtFirstRequest(op, simulator.NoFault, func() { c.SetState(groupName, simulator.StateStarted) })
			failure := c.requireError(c.newProcess(0).applyRequest(request))
			c.requireTrue(c.CountCalls(simulator.OpStop) == 0 && failure.PendingSteps.Deploy == expectsPendingDeploy, "at %s: %+v", op, failure)
		}, simulator.Rejection500)
	}
}

func TestTimeoutNamesTheInterruptedWaitAndRollsBack(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_, err := c.newProcess(0).Apply(ctx, c.addGroupToResize(groupName, "2g"))
		c.requireError(err, "Timed out while waiting for the group to leave state DEPLOYING", "Increase timeouts")
		c.requireStartedWithHeap(groupName, "1g")
	})
}

// injectOutage refuses every connection for the duration, from the first request of the kind on.
func (c *cluster) injectOutage(from simulator.Op, duration time.Duration) {
	c.injectAtFirstRequest(from, simulator.RefuseConnection, func() {
		endTime := time.Now().Add(duration)
		c.InjectFaults(func(simulator.Call) simulator.Fault {
			return simulator.Fault(getTextIf(time.Now().Before(endTime), string(simulator.RefuseConnection)))
		})
	})
}

func TestRolloutToleratesAShortOutage(t *testing.T) {
	for _, op := range restartWrites {
		runWithCluster(t, func(c *cluster) {
			c.injectOutage(op, 2*time.Minute)
			c.requireAllSucceed([]error{c.newProcess(0).applyRequest(c.addGroupToResize(groupName, "2g"))})
			c.requireStartedWithHeap(groupName, "2g")
		})
	}
}

func TestLongOutageLeavesWorkThatTheNextApplyFinishes(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		request := c.addGroupToResize(groupName, "2g")
		request.DesiredState = rollout.Unchanged
		c.injectOutage(simulator.OpDeploy, time.Hour)
		request.PendingSteps = c.requireError(c.newProcess(0).applyRequest(request), "Cannot connect", "The rollback failed too").PendingSteps
		c.InjectFaults(nil)
		request.PlannedAction = request.DecideAction(conductor.StateReady, false)
		c.requireAllSucceed([]error{c.newProcess(0).applyRequest(request)})
		c.requireStartedWithHeap(groupName, "2g")
	})
}

func TestGroupRemovedMidRolloutIsReportedAsNotFound(t *testing.T) {
	for _, op := range restartWrites {
		runWithCluster(t, func(c *cluster) {
			c.injectAtFirstRequest(op, simulator.NoFault, func() { c.DeleteGroup(groupName) })
			err := c.newProcess(0).applyRequest(c.addGroupToResize(groupName, "2g"))
			c.requireTrue(errors.Is(err, rollout.ErrNotFound), "at %s: %v", op, err)
		})
	}
}

func TestFailedRotationRestoresTheSecretOrReportsThatItCannot(t *testing.T) {
	const old, rotated = " old " + secretMarker + " ", "new " + secretMarker
	for variant, expected := range map[simulator.Variant]string{simulator.SecretsClear: old, simulator.SecretsMasked: rotated} {
		runWithCluster(t, func(c *cluster) {
			request := c.addGroupToResize(groupName, deployFailureHeap)
			c.SetSetting(groupName, secretKey, old)
			request.Change.Secrets, request.Change.RotateSecrets = settings.Map{secretKey: rotated}, true
			err := c.newProcess(0).applyRequest(request)
			c.requireTrue(c.GetGroup(groupName).Deployed[secretKey] == expected, "%s: the secret is %q", variant, c.GetGroup(groupName).Deployed[secretKey])
			c.requireTrue(strings.Contains(err.Error(), secretKey+" could not be read") == (expected == rotated), "%s: %v", variant, err)
			c.requireTrue(slices.Contains(c.requireError(err).UnrestorableKeys, secretKey) == (expected == rotated), "%s: wrong UnrestorableKeys", variant)
		}, variant)
	}
}

func TestServerThatQuotesASaveRevealsNoUnownedSecret(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		request := c.addGroupToResize(groupName, "2g")
		c.SetSetting(groupName, secretKey, secretMarker)
		c.SetSetting(groupName, extraKey, "jdbc:db2://db/x:user=me;password="+secretMarker+"2;")
		c.injectAtFirstRequest(simulator.OpSave, simulator.EchoRequest, func() {})
		failure := c.requireError(c.newProcess(0).applyRequest(request), "Cannot process", "(hidden)")
		c.requireTrue(!strings.Contains(failure.Error(), secretMarker), "%v", failure)
	})
}

func TestProgressReportsEachStepAndEachWait(t *testing.T) {
	delays := typicalDelays
	delays.Deploy = time.Minute
	runWithClusterOptions(t, simulator.Options{Delays: delays}, func(c *cluster) {
		p, request := c.newProcess(0), c.addGroupToResize(groupName, deployFailureHeap)
		other := p.applyAfterDelay(p.ctx, 0, c.addGroupToResize("other", "2g"))
		c.SubmitApplication(groupName, "etl", 30*time.Second)
		var steps, waits []string
		var lastElapsed time.Duration
		request.OnProgress = func(now rollout.Progress) {
			if now.TargetName != groupName || now.Elapsed < lastElapsed || now.Elapsed-lastElapsed > 15*time.Second {
				t.Errorf("%+v follows a report at %s", now, lastElapsed)
			}
			steps, waits, lastElapsed = append(steps, now.Step), append(waits, now.WaitingFor), now.Elapsed
		}
		c.requireError(p.applyRequest(request))
		c.requireAllSucceed([]error{<-other})
		c.requireTrue(len(steps) < 60, "%d reports are too many to read", len(steps))
		c.requireTrue(slices.Equal(slices.Compact(steps), []string{
			"check", "wait until idle", "check", "wait until idle", "wait for a restart permit", "check", "wait until idle",
			"stop", "save", "read back", "deploy",
			"roll back: check", "roll back: restore", "roll back: read back", "roll back: deploy", "roll back: start",
		}), "steps: %q", steps)
		for _, wait := range []string{`applications to finish: "etl"`, "the first restart of this apply, which runs alone", "the group to leave state DEPLOYING"} {
			c.requireTrue(slices.Contains(waits, wait), "no report of waiting for %s: %q", wait, waits)
		}
	})
}
