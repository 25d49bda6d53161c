package e2e

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"terraform-provider-spectrumconductor/internal/simulator"
)

var (
	restartWrites  = []simulator.Op{simulator.OpStop, simulator.OpSave, simulator.OpDeploy, simulator.OpStart}
	creationWrites = []simulator.Op{simulator.OpRegister, simulator.OpDeploy, simulator.OpStart}
)

// isRunningWith reports whether group is started with exactly the expected settings saved and deployed. It ignores ports.
func isRunningWith(group simulator.Group, expected settings) bool {
	saved := maps.Clone(group.Saved)
	for _, key := range simulator.PortKeys {
		delete(saved, key)
	}
	isDeployed := maps.Equal(group.Deployed, group.Saved)
	return group.State == simulator.StateStarted && isDeployed && maps.Equal(saved, expected)
}

// requireGroup fails the test if the group does not exist, for which GetGroup returns a zero value.
func (f *fixture) requireGroup(name string) simulator.Group {
	f.t.Helper()
	group := f.GetGroup(name)
	if group.ID == "" {
		f.t.Fatalf("the cluster has no group named %q", name)
	}
	return group
}

func (f *fixture) assertRunning(name string, expected settings) {
	f.t.Helper()
	group := f.requireGroup(name)
	if !isRunningWith(group, expected) {
		f.t.Fatalf("%s is %s with %v saved and %v deployed, expected STARTED with %v", name, group.State, group.Saved, group.Deployed, expected)
	}
}

// assertOnlyGroup checks that the cluster has exactly the group with the id, and that no removal was requested.
func (f *fixture) assertOnlyGroup(id string) {
	f.t.Helper()
	groups := f.ListGroups()
	if len(groups) != 1 || groups[0].ID != id {
		f.t.Errorf("the cluster has %+v, expected only the group %s", groups, id)
	}
	if count := f.CountCalls(simulator.OpRemove); count > 0 {
		f.t.Errorf("the server received %d DELETE requests, expected 0", count)
	}
}

// assertWrites checks all writes since the request log was cleared, in order.
func (f *fixture) assertWrites(expected ...simulator.Op) {
	f.t.Helper()
	if actual := f.ListWrites(""); !slices.Equal(actual, expected) {
		f.t.Fatalf("the server received the writes %v, expected %v", actual, expected)
	}
}

// assertGroupWrites is assertWrites for one group, which must exist.
func (f *fixture) assertGroupWrites(name string, expected ...simulator.Op) {
	f.t.Helper()
	f.requireGroup(name)
	if actual := f.ListWrites(name); !slices.Equal(actual, expected) {
		f.t.Fatalf("%s received the writes %v, expected %v", name, actual, expected)
	}
}

// assertEmptyPlan returns the output of the plan.
func (f *fixture) assertEmptyPlan() string {
	f.t.Helper()
	return f.runCLI("plan", "-detailed-exitcode")
}

// assertApplyConverges applies, then checks that groupName runs with the expected settings and that the next plan is empty.
// It also detects a plan that is empty although steps are pending, because the apply then writes nothing.
func (f *fixture) assertApplyConverges(expected settings) {
	f.t.Helper()
	f.runApply()
	f.assertRunning(groupName, expected)
	f.assertEmptyPlan()
}

func (f *fixture) assertFleetApplyConverges(groupCount int) {
	f.t.Helper()
	f.runApply()
	for i := range groupCount {
		f.assertRunning(getFleetGroupName(i), tunedSettings)
	}
	f.assertEmptyPlan()
}

// assertContains ignores line wrapping and alignment in output.
func (f *fixture) assertContains(output string, substrings ...string) {
	f.t.Helper()
	collapsed := collapseWhitespace(output)
	for _, substring := range substrings {
		if !strings.Contains(collapsed, substring) {
			f.t.Errorf("%q is missing from:\n%s", substring, output)
		}
	}
}

// assertNotContains ignores line wrapping and alignment in output.
func (f *fixture) assertNotContains(output string, substrings ...string) {
	f.t.Helper()
	collapsed := collapseWhitespace(output)
	for _, substring := range substrings {
		if strings.Contains(collapsed, substring) {
			f.t.Errorf("unexpected %q in:\n%s", substring, output)
		}
	}
}

func collapseWhitespace(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

// savePlan saves a plan that changes one resource, and checks its rollout attribute in the JSON form of the plan.
func (f *fixture) savePlan(expectedRollout string) {
	f.t.Helper()
	f.runCLI("plan", "-out="+savedPlanFile)
	var plan struct {
		Resources []struct {
			Change struct {
				Actions []string
				After   struct{ Rollout string }
			}
		} `json:"resource_changes"`
	}
	requireNoError(f.t, json.Unmarshal([]byte(f.runCLI("show", "-json", savedPlanFile)), &plan))
	if len(plan.Resources) != 1 {
		f.t.Fatalf("the plan contains %+v, expected one resource", plan.Resources)
	}
	change := plan.Resources[0].Change
	if change.Actions[0] == "no-op" || change.After.Rollout != expectedRollout {
		f.t.Fatalf("the plan contains %+v, expected a change with rollout %q", change, expectedRollout)
	}
}
