package e2e

import (
	"strings"
	"testing"
)

func TestAccProtectedGroupIsNeverRemovedOrStopped(t *testing.T) {
	t.Parallel()
	address := instanceGroup.formatAddress("this")
	original := instanceGroup.formatResource(formatRegistration(groupName), formatMemory("4g"))
	tests := []struct {
		name      string
		config    string
		flags     []string
		isTainted bool
		// failsAtApply marks a removal that the provider cannot detect at plan.
		failsAtApply bool
	}{
		{name: "destroy", config: original, flags: []string{"-destroy"}},
		{name: "deleted resource block"},
		{name: "replacement", config: instanceGroup.formatResource(formatRegistration("other"), formatMemory("4g"))},
		{name: "replacement that disables protection", config: instanceGroup.formatResource(formatRegistration("other"), "deletion_protection = false")},
		{name: "replace flag", config: original, flags: []string{"-replace=" + address}},
		{name: "replace flag without refresh", config: original, flags: []string{"-replace=" + address, "-refresh=false"}, failsAtApply: true},
		{name: "taint", config: original, isTainted: true},
		{name: "taint without refresh", config: original, isTainted: true, flags: []string{"-refresh=false"}, failsAtApply: true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			f.writeConfig(original)
			f.runApply()
			id := f.requireGroup(groupName).ID

			f.writeConfig(test.config)
			if test.isTainted {
				f.runCLI("taint", address)
			}
			output := f.runFailingApply(test.flags...)
			f.assertContains(output, `Instance group "analytics" is protected from deletion`)
			// If the apply starts, Terraform destroys the dependents of the group before the provider rejects the removal.
			if hasApplyStarted := strings.Contains(output, "Destroying..."); hasApplyStarted != test.failsAtApply {
				t.Errorf("the apply started: %t, expected %t:\n%s", hasApplyStarted, test.failsAtApply, output)
			}
			f.assertWrites()
			f.assertContains(f.readFile(stateFile), id)

			f.writeConfig(original)
			if test.isTainted {
				f.runCLI("untaint", address)
			}
			f.assertRunning(groupName, settings{memoryKey: "4g"})
			f.assertEmptyPlan()
		})
	}
}
