package e2e

import (
	"fmt"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func (f *fixture) assertMaxRequests(maxCount int) {
	f.t.Helper()
	calls := f.ListCalls()
	if len(calls) == 0 || len(calls) > maxCount {
		f.t.Errorf("the server received %d requests, expected 1 to %d: %+v", len(calls), maxCount, calls[:min(len(calls), 5)])
	}
}

func TestAccWrongPasswordIsTriedOnce(t *testing.T) {
	const groupCount = 500
	f := newFixture(t)
	f.addFleet(groupCount)
	f.setEnv("SPECTRUMCONDUCTOR_PASSWORD=mistyped")
	f.writeConfig(sparkConfig.formatFleet(groupCount, formatMemory("4g")))
	f.assertContains(f.runFailingApply(), "Conductor rejected the login", "SPECTRUMCONDUCTOR_PASSWORD")
	f.assertMaxRequests(1)
}

func TestAccConcurrentlyCreatedGroupsGetDistinctPorts(t *testing.T) {
	const groupCount = 200
	f := newFixture(t)
	// Each port of the second group is in the default range of another port key.
	for name, ports := range map[string][]string{
		"first":  {"7077", "8780", "6066", "7337", "18080", "28082"},
		"second": {"7340", "7080", "8781", "6070", "28083", "18081"},
	} {
		saved := settings{}
		for i, key := range simulator.PortKeys {
			saved[key] = ports[i]
		}
		f.AddGroup(simulator.Group{Name: name, Saved: saved})
	}
	// With these ports in use, the search for a free shuffle port must skip EGO's reserved range.
	for port := 7400; port < 7860; port++ {
		f.AddGroup(simulator.Group{Name: fmt.Sprint("old-", port), Saved: settings{"spark.shuffle.service.port": fmt.Sprint(port)}})
	}
	f.writeConfig(instanceGroup.formatFleet(groupCount, formatRegistration("team-${count.index}"), formatMemory("4g")))
	f.runApply("-parallelism=100")

	groupByPort := map[string]string{}
	for port := 7869; port <= 7875; port++ {
		groupByPort[fmt.Sprint(port)] = "EGO"
	}
	for _, group := range f.ListGroups() {
		for _, key := range simulator.PortKeys {
			port := group.Saved[key]
			if groupByPort[port] != "" {
				t.Errorf("%s and %s share the port %s", group.Name, groupByPort[port], port)
			} else if port != "" {
				groupByPort[port] = group.Name
			}
		}
	}
	for i := range groupCount {
		f.assertRunning(getFleetGroupName(i), settings{memoryKey: "4g"})
		if saved := f.GetGroup(getFleetGroupName(i)).Saved; len(saved) != 1+len(simulator.PortKeys) {
			t.Errorf("%s lacks a port: %v", getFleetGroupName(i), saved)
		}
	}
	if groupByPort["7876"] == "" {
		t.Error("no group has port 7876, so skipping EGO's reserved range was not tested")
	}
	f.ClearCalls()
	f.assertEmptyPlan()
	f.assertMaxRequests(3)
}

func TestAccEmptyPlanOverManySparkConfigsTakesThreeRequests(t *testing.T) {
	const groupCount = 50
	f := newFixture(t)
	f.addFleet(groupCount)
	f.writeConfig(sparkConfig.formatFleet(groupCount, formatMemory(consoleSettings[memoryKey])))
	f.runApply()
	f.assertWrites()
	f.ClearCalls()
	f.assertEmptyPlan()
	f.assertMaxRequests(3)
}

func TestAccManagingOneGroupNeverListsAllGroups(t *testing.T) {
	runForBothResources(t, func(t *testing.T, kind resourceKind) {
		f := newFixture(t)
		f.addFleet(2000)
		f.addGroup(groupName)
		f.writeConfig(kind.formatExistingResource(formatMemory("4g")))
		f.runApply()
		f.assertRunning(groupName, tunedSettings)
		f.assertEmptyPlan()
		f.SetSetting(groupName, memoryKey, "3g")
		f.assertContains(f.runCLI("plan"), `Restart of instance group "analytics"`)
		if listCount := f.CountCalls(simulator.OpList); listCount > 0 {
			t.Errorf("the server received %d unfiltered list requests, expected 0", listCount)
		}
	})
}

func TestAccThreeRestartsOnALargeClusterFetchFewGroupRecords(t *testing.T) {
	const maxRecordCount = 4000
	f := newFixture(t)
	f.addFleet(1000)
	f.writeConfig(sparkConfig.formatFleet(3, formatMemory("4g")))
	f.runApply()
	if count := f.CountGroupRecords(); count == 0 || count > maxRecordCount {
		t.Errorf("the plan and the apply fetched %d group records, expected 1 to %d", count, maxRecordCount)
	}
	for i := range 3 {
		f.assertRunning(getFleetGroupName(i), tunedSettings)
	}
}
