package e2e

import (
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

// newManagedFixture has one running group, managed by a resource of the given kind whose values match the group.
func newManagedFixture(t *testing.T, kind resourceKind) *fixture {
	t.Helper()
	f := newFixture(t)
	f.addGroup(groupName)
	f.writeConfig(kind.formatExistingResource(formatMemory(consoleSettings[memoryKey])))
	f.runApply()
	f.assertWrites()
	return f
}

func (f *fixture) assertStalePlanRejected(requiredAction string) {
	f.t.Helper()
	f.assertContains(f.runFailingApply(savedPlanFile), "has changed since the plan", `it now requires "`+requiredAction+`"`, "group was not changed")
	f.assertWrites()
}

func TestAccSavedPlanWithRolloutNoneDoesNotRestart(t *testing.T) {
	runForBothResources(t, func(t *testing.T, kind resourceKind) {
		f := newManagedFixture(t, kind)
		f.writeConfig(kind.formatResource(formatMemory(consoleSettings[memoryKey]), `idle_timeout = "5m"`))
		f.savePlan("none")
		f.SetSetting(groupName, memoryKey, "3g")
		f.assertStalePlanRejected("restart")
		f.assertApplyConverges(consoleSettings)
	})
}

func TestAccSavedPlanWithRolloutStartDoesNotStop(t *testing.T) {
	runForBothResources(t, func(t *testing.T, kind resourceKind) {
		f := newManagedFixture(t, kind)
		f.SetState(groupName, simulator.StateReady)
		f.writeConfig(kind.formatResource(formatMemory("4g")))
		f.savePlan("start")
		f.SetState(groupName, simulator.StateStarted)
		f.assertStalePlanRejected("restart")
		f.assertApplyConverges(tunedSettings)
	})
}

func TestAccSavedPlanPreservesALaterConsoleEdit(t *testing.T) {
	runForBothResources(t, func(t *testing.T, kind resourceKind) {
		f := newManagedFixture(t, kind)
		f.writeConfig(kind.formatResource(formatMemory("4g")))
		f.savePlan("restart")
		edits := settings{"JAVA_HOME": "/opt/java11", "spark.speculation": "true"}
		for key, value := range edits {
			f.SetSetting(groupName, key, value)
		}
		f.runApply(savedPlanFile)
		f.assertWrites(restartWrites...)
		f.assertRunning(groupName, mergeSettings(tunedSettings, edits))
		f.assertEmptyPlan()
	})
}

func TestAccSavedPlanDoesNotInterruptALaterApplication(t *testing.T) {
	f := newManagedFixture(t, sparkConfig)
	f.writeConfig(sparkConfig.formatResource(formatMemory("4g"), `when_busy = "fail"`))
	f.assertContains(f.runCLI("plan", "-out="+savedPlanFile), "Running now: no application")
	f.SubmitApplication(groupName, "nightly-etl", 0)
	f.assertContains(f.runFailingApply(savedPlanFile), "group is busy", `"nightly-etl"`, "group was not changed")
	f.assertWrites()
}

func TestAccOnlyAPlannedDestroyUnsetsSettings(t *testing.T) {
	f := newFixture(t)
	f.addGroup(groupName)
	f.writeConfig(sparkConfig.formatResource(`spark_conf = { "spark.speculation" = true }`, `on_destroy = "unset"`))
	f.runApply()

	// The plan of a replacement could not warn of the restarts that an unset would cause.
	f.ClearCalls()
	f.runApply("-replace=" + sparkConfig.formatAddress("this"))
	f.assertWrites()
	f.assertRunning(groupName, mergeSettings(consoleSettings, settings{"spark.speculation": "true"}))

	f.assertContains(f.runCLI("plan", "-destroy", "-out="+savedPlanFile), `Restart of instance group "analytics"`)
	f.runApply(savedPlanFile)
	f.assertWrites(restartWrites...)
	f.assertRunning(groupName, consoleSettings)
}
