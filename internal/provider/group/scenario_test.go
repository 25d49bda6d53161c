package group_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"terraform-provider-spectrumconductor/internal/provider/acctest"
	"terraform-provider-spectrumconductor/internal/simulator"
)

// A scenario is a sequence of applies on one group. A CLI run is slow, so the scenarios of a test share their runs:
// the first apply executes the first step of each scenario, and so on. Each scenario is a subtest that -run can select.
// In every string, $group expands to the group's name and $id to its UUID.
type scenario struct {
	// groupName describes the behaviour, and is also the name of the subtest.
	groupName string
	// seed is the group as created in the console. Every seed also has JAVA_HOME, which no step may lose.
	seed               simulator.Group
	startsWithoutGroup bool
	steps              []scenarioStep

	// subtest receives the failures. selectScenarios sets it.
	subtest *testing.T
}

// scenarioStep is one apply. The zero value keeps the configuration, and expects no change, no write and no warning.
type scenarioStep struct {
	beforeApply func(f *fixture, groupName string)
	hcl         string

	plannedChange expectedChange
	writes        []simulator.Op
	// leavesPendingChange is true if the plan after the apply is not empty.
	leavesPendingChange bool
	// groupState is the expected state after the apply. The default is STARTED.
	groupState string
	// groupSettings contains key-value pairs, and storedAttributes contains pairs of an attribute path and its JSON.
	groupSettings, storedAttributes []string
	// warning and errorMessage each match one diagnostic, as phrases separated by " … ".
	// An error at plan prevents the apply of every scenario.
	warning, errorMessage string
	extraCheck            func(t *testing.T, f *fixture, group simulator.Group)
}

// runScenarios runs the scenarios that -run selects, in shared CLI runs.
func (f *fixture) runScenarios(scenarios ...scenario) {
	f.t.Helper()
	f.runSteps(f.buildTestSteps(scenarios...)...)
}

// selectScenarios starts a subtest for each scenario, and returns the scenarios that -run selects.
// The subtests stay open until runSteps returns.
func (f *fixture) selectScenarios(scenarios []scenario) []scenario {
	f.markParallel()
	var selected []scenario
	for _, s := range scenarios {
		started := make(chan *testing.T, 1)
		f.subtests.Go(func() {
			defer close(started)
			f.t.Run(s.groupName, func(t *testing.T) {
				started <- t
				<-f.stepsFinished
			})
		})
		s.subtest = <-started
		if s.subtest != nil {
			selected = append(selected, s)
		}
	}
	if len(selected) == 0 {
		f.t.Skip("-run selects none of the scenarios")
	}
	return selected
}

func (f *fixture) buildTestSteps(scenarios ...scenario) []resource.TestStep {
	scenarios = f.selectScenarios(scenarios)
	stepCount := 0
	for _, s := range scenarios {
		stepCount = max(stepCount, len(s.steps))
		if !s.startsWithoutGroup {
			seed := s.seed
			seed.Name = s.groupName
			seed.Saved = map[string]string{"JAVA_HOME": "/opt/java"}
			maps.Copy(seed.Saved, s.seed.Saved)
			f.AddGroup(seed)
		}
	}
	testSteps := make([]resource.TestStep, stepCount)
	for index := range testSteps {
		testSteps[index] = f.buildTestStep(scenarios, index)
	}
	return testSteps
}

func (f *fixture) buildTestStep(scenarios []scenario, index int) resource.TestStep {
	var testStep resource.TestStep
	var blocks []string
	for _, s := range scenarios {
		step, address := s.resolveStep(index)
		blocks = append(blocks, f.expandPlaceholders(s, step.hcl))
		if step.errorMessage != "" {
			testStep.ExpectError = acctest.MatchPhrases(splitPhrases(f.expandPlaceholders(s, step.errorMessage))[0])
		}
		testStep.ExpectNonEmptyPlan = testStep.ExpectNonEmptyPlan || step.leavesPendingChange
		expectsNoOp := step.errorMessage == "" && step.hcl != noResourceHCL
		if step.plannedChange.action != "" || expectsNoOp {
			action := cmp.Or(step.plannedChange.action, plancheck.ResourceActionNoop)
			checks := expectPlannedAction(address, action, step.plannedChange.rollout)
			testStep.ConfigPlanChecks.PreApply = append(testStep.ConfigPlanChecks.PreApply, checks.PreApply...)
		}
	}
	testStep.Config = f.buildConfig(blocks...)
	testStep.PreConfig = func() {
		for _, s := range scenarios {
			if step, _ := s.resolveStep(index); step.beforeApply != nil {
				step.beforeApply(f, s.groupName)
			}
		}
	}
	testStep.Check = func(*terraform.State) error {
		for _, s := range scenarios {
			f.assertStep(s, index)
		}
		return nil
	}
	return testStep
}

// resolveStep returns the step at index, with the latest configuration, and the address of the scenario's resource.
// After its last step, a scenario expects no further change.
func (s scenario) resolveStep(index int) (step scenarioStep, address string) {
	for i := range index + 1 {
		next := scenarioStep{groupState: step.groupState}
		if i < len(s.steps) {
			next = s.steps[i]
		}
		next.hcl = cmp.Or(next.hcl, step.hcl)
		step = next
		for _, typeName := range []string{sparkConfigType, instanceGroupType} {
			if strings.Contains(step.hcl, fmt.Sprintf(`resource %q "$group"`, typeName)) {
				address = typeName + "." + s.groupName
			}
		}
	}
	return step, address
}

func (f *fixture) expandPlaceholders(s scenario, text string) string {
	return strings.NewReplacer("$group", s.groupName, "$id", f.GetGroup(s.groupName).ID).Replace(text)
}

func (f *fixture) assertStep(s scenario, index int) {
	step, address := s.resolveStep(index)
	groupState := cmp.Or(step.groupState, simulator.StateStarted)
	groupSettings := step.groupSettings
	if groupState == stateDeleted {
		groupState = ""
	} else if !s.startsWithoutGroup {
		groupSettings = append([]string{"JAVA_HOME", "/opt/java"}, groupSettings...)
	}
	checks := []resource.TestCheckFunc{
		f.checkGroupWrites(s.groupName, step.writes...),
		f.checkGroupSettings(s.groupName, groupState, groupSettings...),
	}
	if len(step.storedAttributes) > 0 {
		storedAttributes := slices.Clone(step.storedAttributes)
		for i := range storedAttributes {
			storedAttributes[i] = f.expandPlaceholders(s, storedAttributes[i])
		}
		checks = append(checks, f.checkStoredAttributes(address, storedAttributes...))
	}
	if step.warning != "" {
		checks = append(checks, f.checkWarning(splitPhrases(f.expandPlaceholders(s, step.warning))...))
	} else if step.errorMessage == "" {
		checks = append(checks, f.checkNoWarningAbout(`"`+s.groupName+`"`))
	}
	if step.errorMessage != "" {
		checks = append(checks, f.checkError(splitPhrases(f.expandPlaceholders(s, step.errorMessage))...))
	}
	if err := combineChecks(checks...)(nil); err != nil {
		s.subtest.Errorf("step %d: %v", index+1, err)
	}
	if step.extraCheck != nil {
		s.subtest.Run(fmt.Sprintf("step-%d", index+1), func(t *testing.T) {
			step.extraCheck(t, f, f.GetGroup(s.groupName))
		})
	}
}
