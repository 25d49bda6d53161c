package instancegroup_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func getServerRestartTime(delays simulator.Delays) time.Duration {
	return delays.Stop + delays.Deploy + delays.Start
}

// measureOverhead returns the virtual time that the engine adds to the server's own: to the group's downtime, and to the apply.
func measureOverhead(t *testing.T, delays simulator.Delays, dialect ...simulator.Variant) (downtime, apply time.Duration) {
	t.Helper()
	runWithClusterOptions(t, simulator.Options{Delays: delays, Dialect: dialect}, func(c *cluster) {
		startTime := time.Now()
		c.requireAllSucceed([]error{c.newProcess(0).applyRequest(c.addGroupToResize(groupName, "2g"))})
		requestTimes := map[simulator.Op]time.Time{}
		for _, call := range c.ListCalls() {
			requestTimes[call.Op] = call.At
		}
		downtime = requestTimes[simulator.OpStart].Sub(requestTimes[simulator.OpStop]) - delays.Stop - delays.Deploy
		apply = time.Since(startTime) - getServerRestartTime(delays)
	})
	return downtime, apply
}

func TestRestartAddsLittleTime(t *testing.T) {
	t.Parallel()
	const limit = 600 * time.Millisecond
	for _, latency := range []time.Duration{0, 100 * time.Millisecond} {
		var downtimes, applies []time.Duration
		// Where each step ends between two polls matters, so the steps are also tried a little longer.
		for extraDelay := time.Duration(0); extraDelay < 100*time.Millisecond; extraDelay += 7 * time.Millisecond {
			delays := typicalDelays
			delays.Request, delays.Stop, delays.Deploy, delays.Start = latency, delays.Stop+extraDelay, delays.Deploy+extraDelay, delays.Start+extraDelay
			downtime, apply := measureOverhead(t, delays)
			downtimes, applies = append(downtimes, downtime), append(applies, apply)
		}
		t.Logf("at %s a request: %s (at worst %s) more downtime, %s (at worst %s) more in all",
			latency, downtimes[0], slices.Max(downtimes), applies[0], slices.Max(applies))
		// The apply also includes the latency of the reads before the stop, and of detecting the start.
		if slices.Max(downtimes) > limit || slices.Max(applies) > limit+6*latency {
			t.Errorf("expected at most %s", limit)
		}
	}
}

func TestServerThatReturnsStaleStatesCostsOneSettlingPeriod(t *testing.T) {
	downtime, _ := measureOverhead(t, typicalDelays, simulator.StateStale)
	t.Logf("%s more downtime", downtime)
	if downtime > 2*time.Second {
		t.Error("expected at most 2s")
	}
}

func TestLongerRestartsAddAtMostFivePercent(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	maxOverheadPercent := 0.0
	for factor := 1.0; factor < 250; factor *= 1.37 {
		scaleDelay := func(d time.Duration) time.Duration { return time.Duration(factor * float64(d)) }
		delays := simulator.Delays{Stop: scaleDelay(typicalDelays.Stop), Deploy: scaleDelay(typicalDelays.Deploy), Start: scaleDelay(typicalDelays.Start)}
		_, apply := measureOverhead(t, delays)
		maxOverheadPercent = max(maxOverheadPercent, 100*float64(apply)/float64(getServerRestartTime(delays)))
	}
	t.Logf("at worst %.1f%%", maxOverheadPercent)
	if maxOverheadPercent > 5 {
		t.Error("expected at most 5%")
	}
}

// getPeakRequestCount returns the largest request count in any window that lies within the period.
func getPeakRequestCount(calls []simulator.Call, from, to time.Time, window time.Duration) (peakCount int) {
	calls = slices.DeleteFunc(slices.Clone(calls), func(call simulator.Call) bool { return call.At.Before(from) || !call.At.Before(to) })
	first := 0
	for last, call := range calls {
		for call.At.Sub(calls[first].At) >= window {
			first++
		}
		peakCount = max(peakCount, last-first+1)
	}
	return peakCount
}

func TestPollingIsBoundedHoweverManyGroupsWait(t *testing.T) {
	t.Parallel()
	for _, size := range []int{2, 20, 200} {
		t.Run(fmt.Sprint(size, " groups"), func(t *testing.T) {
			runWithClusterOptions(t, simulator.Options{Delays: simulator.Delays{Deploy: 5 * time.Minute}}, func(c *cluster) {
				// Half of them wait for a deploy, and half for an application.
				requests := c.addFleetToResize(size, "2g")
				for i, request := range requests {
					if i%2 == 0 {
						c.SetState(request.GroupName, simulator.StateReady)
					} else {
						c.SubmitApplication(request.GroupName, "etl", 0)
					}
				}
				p, startTime := c.newProcess(0), time.Now()
				time.AfterFunc(4*time.Minute, p.killProcess)
				p.applyConcurrently(requests)

				// By the first second each group has made its initial requests. An idle check is three requests.
				initialPeak := getPeakRequestCount(c.ListCalls(), startTime.Add(time.Second), time.Now(), time.Second)
				steadyPeak := getPeakRequestCount(c.ListCalls(), startTime.Add(61*time.Second), time.Now(), 30*time.Second)
				t.Logf("%d groups: at most %d requests in a second; after a minute, %d in 30 seconds", size, initialPeak, steadyPeak)
				c.requireTrue(initialPeak > 0 && initialPeak <= 15 && steadyPeak > 0 && steadyPeak <= 36, "too many requests")
			})
		})
	}
}

func TestThreeRestartsAmong1000GroupsFetchAtMost4000Records(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	slowDelays := simulator.Delays{Stop: time.Minute, Deploy: 4 * time.Minute, Start: 2 * time.Minute}
	for name, delays := range map[string]simulator.Delays{"12 seconds": typicalDelays, "7 minutes": slowDelays} {
		t.Run(name, func(t *testing.T) {
			runWithClusterOptions(t, simulator.Options{Delays: delays}, func(c *cluster) {
				c.canaryPeriod = rollout.DefaultCanaryPeriod
				requests := c.addFleetToResize(1000, "2g")[:3]
				// Terraform plans in one process, and plans again in the process that applies.
				planProcess, applyProcess := c.newProcess(0), c.newProcess(0)
				for _, request := range requests {
					c.findGroup(planProcess, request.GroupID)
					c.findGroup(applyProcess, request.GroupID)
				}
				c.requireAllSucceed(applyProcess.applyConcurrently(requests))
				t.Logf("%d records", c.CountGroupRecords())
				c.requireTrue(c.CountGroupRecords() <= 4000, "expected at most 4,000 records")
			})
		})
	}
}
