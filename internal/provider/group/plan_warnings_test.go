package group_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func TestPlanListsApplicationsOfTheFirst25GroupsOnly(t *testing.T) {
	const groupCount = 27
	f := newFixture(t)
	for index := range groupCount {
		f.AddGroup(simulator.Group{Name: fmt.Sprint("group-", index)})
	}
	session := f.openSession(t)
	for index := range groupCount {
		f.ClearCalls()
		result := session.planCreation(sparkConfigType, fmt.Sprintf(`"instance_group": "group-%d", "executor_memory": "2g"`, index))
		isListed := f.CountCalls(simulator.OpApplications) > 0
		if isListed != (index < 25) {
			t.Errorf("group %d: applications listed = %t", index, isListed)
		}
		if !isListed {
			result.assertWarnings(fmt.Sprintf(`Restart of further instance groups … "group-%d" … the apply checks each`, index))
		}
	}
}

func TestRestartWarningNamesNotebookUsers(t *testing.T) {
	jupyter := simulator.NotebookType{Name: "Jupyter", Version: "5.4.0"}
	f := newFixture(t)
	f.AddGroup(simulator.Group{
		Name:          "analytics",
		NotebookTypes: []simulator.NotebookType{jupyter},
		UserNotebooks: []simulator.UserNotebook{{Username: "user2", Type: jupyter}, {Username: "user1", Type: jupyter}},
	})
	f.openSession(t).planCreation(sparkConfigType, `"instance_group": "analytics", "executor_memory": "2g"`).
		assertWarnings("Restart of instance group … notebooks on the group: user1, user2.")
}

func TestWarningOfAnApplyThatWritesNothingIgnoresRunningApplications(t *testing.T) {
	f := newFixture(t)
	f.AddGroup(simulator.Group{Name: "analytics", Saved: map[string]string{memoryKey: "2g"}})
	f.SubmitApplication("analytics", "etl", 0)
	result := f.openSession(t).planCreation(sparkConfigType, `"instance_group": "analytics", "executor_memory": "2g"`)
	result.assertWarnings(`Possible restart of instance group "analytics" … writes nothing`)
	for _, diagnostic := range result.diagnostics {
		if strings.Contains(diagnostic.Detail, "fails") {
			t.Errorf("the warning predicts a failure: %s", diagnostic.Detail)
		}
	}
}
