package conductor_test

import (
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func listApplicationNames(t *testing.T, client *conductor.Client, groupID string) []string {
	t.Helper()
	applications, err := client.ListApplications(t.Context(), groupID)
	requireKind(t, err, 0)
	var names []string
	for _, application := range applications {
		names = append(names, application.Name)
	}
	return slices.Sorted(slices.Values(names))
}

func addApplicationInEachState(cluster *simulator.Simulator) {
	for _, state := range []string{"FINISHED", "RUNNING", "SUBMITTED", "WAITING"} {
		cluster.AddApplication("etl", simulator.Application{Name: state, State: state})
	}
}

func TestQueuedApplicationsAreListedWhereTheServerPermits(t *testing.T) {
	liveStates := []string{"RUNNING", "SUBMITTED", "WAITING"}
	for _, test := range []struct {
		dialect              simulator.Dialect
		expectedNames        []string
		expectedRequestCount int
	}{
		{simulator.Dialect{simulator.FilterHonored}, liveStates, 3},
		{simulator.Dialect{simulator.FilterIgnored}, liveStates, 3},
		{simulator.Dialect{simulator.FilterRunningOnly, simulator.Rejection400}, []string{"RUNNING"}, 1},
		{simulator.Dialect{simulator.FilterRunningOnly, simulator.Rejection500}, []string{"RUNNING"}, 1},
	} {
		t.Run(test.dialect.String(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cluster := simulator.New(simulator.Options{Dialect: test.dialect})
				id := cluster.AddGroup(simulator.Group{Name: "etl"})
				addApplicationInEachState(cluster)
				client := newInProcessClient(t, passwordConfig, cluster)
				requireKind(t, getError(client.GetGroupByID(t.Context(), id)), 0)
				for range 2 {
					cluster.ClearCalls()
					if names := listApplicationNames(t, client, id); !slices.Equal(names, test.expectedNames) {
						t.Errorf("listed %v, expected %v", names, test.expectedNames)
					}
				}
				if count := len(cluster.ListCalls()); count != test.expectedRequestCount {
					t.Errorf("the second call made %d requests, expected %d", count, test.expectedRequestCount)
				}
			})
		})
	}
}

func TestOutageIsNotInterpretedAsARejectedFilter(t *testing.T) {
	for outage := 100 * time.Millisecond; outage < 10*time.Second; outage *= 2 {
		runWithSimulator(t, passwordConfig, func(t *testing.T, client *conductor.Client, cluster *simulator.Simulator, id string) {
			addApplicationInEachState(cluster)
			requireKind(t, getError(client.GetGroupByID(t.Context(), id)), 0)
			outageEnd := time.Now().Add(outage)
			cluster.InjectFaults(func(simulator.Call) simulator.Fault {
				if time.Now().Before(outageEnd) {
					return simulator.InternalError
				}
				return simulator.NoFault
			})
			if applications, err := client.ListApplications(t.Context(), id); err == nil && len(applications) != 3 {
				t.Errorf("an outage of %s left the applications %v", outage, applications)
			}
			time.Sleep(time.Minute)
			if names := listApplicationNames(t, client, id); len(names) != 3 {
				t.Errorf("after an outage of %s, listed %v", outage, names)
			}
		})
	}
}

func TestApplicationThatStartsBetweenRequestsIsListed(t *testing.T) {
	for requestsBeforeStart := range 3 {
		runWithSimulator(t, passwordConfig, func(t *testing.T, client *conductor.Client, cluster *simulator.Simulator, id string) {
			cluster.AddApplication("etl", simulator.Application{Name: "nightly", State: simulator.ApplicationWaiting})
			cluster.InjectFaults(func(simulator.Call) simulator.Fault {
				if len(cluster.ListCalls()) == requestsBeforeStart {
					cluster.EditGroup("etl", func(g *simulator.Group) { g.Applications[0].State = simulator.ApplicationRunning })
				}
				return simulator.NoFault
			})
			if names := listApplicationNames(t, client, id); len(names) != 1 {
				t.Errorf("started after %d requests: listed %v", requestsBeforeStart, names)
			}
		})
	}
}

func TestApplicationDetailsAreDecodedFromNumbersAndStrings(t *testing.T) {
	const body = `[{"applicationid":"a","driver":{"id":"d","state":"RUNNING"},"apprunduration":"1.5","gpuslots":2.0,"executors":[{},{},{}]},
		{"driver":{"id":"queued","state":"SUBMITTED"},"executors":null}]`
	applications, err := newInProcessClient(t, passwordConfig, newStaticTransport(http.StatusOK, body)).ListApplications(t.Context(), "u")
	expected := []conductor.Application{
		{ID: "a", Name: "a", State: "RUNNING", DriverID: "d", DurationMinutes: 1.5, GPUSlots: 2, ExecutorCount: 3},
		{Name: "queued", State: "SUBMITTED", DriverID: "queued"},
	}
	if err != nil || !slices.Equal(applications, expected) {
		t.Errorf("got %+v, %v", applications, err)
	}
}

func TestPreviewTakesOneRoundTrip(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := simulator.New(simulator.Options{Delays: simulator.Delays{Request: time.Second}})
		id := cluster.AddGroup(simulator.Group{Name: "etl"})
		addApplicationInEachState(cluster)
		client := newInProcessClient(t, passwordConfig, cluster)
		requireKind(t, getError(client.GetGroupByID(t.Context(), id)), 0)
		startTime := time.Now()
		if applications, err := client.PreviewApplications(t.Context(), id); len(applications) != 3 || time.Since(startTime) != time.Second {
			t.Errorf("got %v and %v after %s", applications, err, time.Since(startTime))
		}
	})
}
