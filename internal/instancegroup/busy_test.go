package instancegroup_test

import (
	"slices"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func TestWhenBusy(t *testing.T) {
	const idleTimeout = 10 * time.Minute
	for name, test := range map[string]struct {
		whenBusy            rollout.WhenBusy
		interruptible       []rollout.Glob
		applicationDuration time.Duration
		expectedWait        time.Duration
		expectedTerminated  []string
		expectedError       string
	}{
		"wait ends with the application": {whenBusy: rollout.Wait, applicationDuration: 3 * time.Minute, expectedWait: 3 * time.Minute},
		"wait times out":                 {whenBusy: rollout.Wait, expectedWait: idleTimeout, expectedError: "idle_timeout (10m)"},
		"fail does not wait":             {whenBusy: rollout.Fail, applicationDuration: time.Second, expectedError: `when_busy is "fail"`},
		"interrupt ends it":              {whenBusy: rollout.Interrupt, expectedTerminated: []string{"shared-cache"}},
		"a glob ends it":                 {whenBusy: rollout.Fail, interruptible: parseGlobs("etl", "shared-*"), expectedTerminated: []string{"shared-cache"}},
		"part of a name is no match":     {whenBusy: rollout.Fail, interruptible: parseGlobs("shared", "cache*"), expectedError: "Running or queued"},
	} {
		t.Run(name, func(t *testing.T) {
			runWithCluster(t, func(c *cluster) {
				request := c.addGroupToResize(groupName, "2g")
				request.BusyPolicy = rollout.BusyPolicy{WhenBusy: test.whenBusy, IdleTimeout: idleTimeout, Interruptible: test.interruptible}
				c.SubmitApplication(groupName, "shared-cache", test.applicationDuration)
				startTime := time.Now()
				err := c.newProcess(0).applyRequest(request)
				waited := time.Since(startTime)
				if test.expectedError != "" {
					c.requireError(err, test.expectedError, `"shared-cache"`, "interruptible_applications", "was not changed")
					c.requireWrites(groupName)
				} else {
					c.requireStartedWithHeap(groupName, "2g")
					waited -= getServerRestartTime(typicalDelays)
				}
				c.requireTrue(waited >= test.expectedWait && waited < test.expectedWait+6*time.Second, "waited %s", waited)
				c.requireTrue(slices.Equal(c.GetGroup(groupName).Interrupted, test.expectedTerminated), "terminated %v", c.GetGroup(groupName).Interrupted)
			})
		})
	}
}

func TestIdleCheckIsRepeatedBeforeAStopIsRetried(t *testing.T) {
	for _, fault := range []simulator.Fault{simulator.RefuseConnection, simulator.Hang, simulator.Unavailable} {
		runWithCluster(t, func(c *cluster) {
			request := c.addGroupToResize(groupName, "2g")
			c.InjectFaults(func(call simulator.Call) simulator.Fault {
				if call.Op != simulator.OpStop || c.CountCalls(simulator.OpApplications) > 1 {
					return simulator.NoFault
				}
				c.SubmitApplication(groupName, "etl", 5*time.Minute)
				return fault
			})
			c.requireAllSucceed([]error{c.newProcess(0).applyRequest(request)})
			c.requireTrue(c.GetGroup(groupName).Interrupted == nil, "%s: an application was terminated", fault)
		})
	}
}

func TestGroupIsNotStoppedIfItsApplicationsCannotBeListed(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		c.injectAtEveryRequest(simulator.OpApplications, simulator.InternalError)
		c.requireError(c.newProcess(0).applyRequest(c.addGroupToResize(groupName, "2g")), "Cannot determine whether applications are running")
		c.requireWrites(groupName)
	})
}

func TestRollbackWaitsForApplicationsOnAPartlyStartedGroup(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		c.injectAtFirstRequest(simulator.OpStart, simulator.NoFault, func() { c.SubmitApplication(groupName, "etl", 5*time.Minute) })
		c.requireError(c.newProcess(0).applyRequest(c.addGroupToResize(groupName, startFailureHeap)), "on its old settings")
		c.requireTrue(c.GetGroup(groupName).Interrupted == nil, "an application was terminated")
	})
}

func TestRollbackContinuesWhenAFailedMasterDoesNotRespond(t *testing.T) {
	runWithCluster(t, func(c *cluster) {
		c.injectAtFirstRequest(simulator.OpStart, simulator.NoFault, func() { c.injectAtEveryRequest(simulator.OpApplications, simulator.InternalError) })
		c.requireError(c.newProcess(0).applyRequest(c.addGroupToResize(groupName, startFailureHeap)), "on its old settings")
		c.requireStartedWithHeap(groupName, "1g")
	})
}
