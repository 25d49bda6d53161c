package e2e

import (
	"path"
	"slices"
	"strings"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
)

// Each test follows the steps of one task page of the manual.
func init() {
	registerExampleTest("review a plan", testReviewTask, "tasks/review-a-plan/*.tf")
	registerExampleTest("roll out in waves", testWavesTask, "tasks/waves/*.tf", "modules/tuned-group/*.tf")
	registerExampleTest("use a maintenance window", testMaintenanceWindowTask, "tasks/maintenance-window/*.tf")
	registerExampleTest("revert a change", testRevertTask, "tasks/revert/*.tf")
	registerExampleTest("rotate a password", testPasswordRotationTask, "tasks/rotate-a-password/*.tf")
	registerExampleTest("upgrade Spark", testSparkUpgradeTask, "tasks/group-lifecycle/*.tf")
	registerExampleTest("rename and decommission a group", testRenameAndDecommissionTask, "tasks/group-lifecycle/*.tf")
}

// editConfig replaces text in main.tf, as a reader of the page would, and clears the request log.
func (f *fixture) editConfig(oldText, newText string) {
	f.t.Helper()
	config := f.readFile("main.tf")
	if !strings.Contains(config, oldText) {
		f.t.Fatalf("main.tf does not contain %q:\n%s", oldText, config)
	}
	f.writeConfig(strings.ReplaceAll(config, oldText, newText))
}

// assertBothPlansEmpty checks a normal plan and a plan with -refresh-only.
func (f *fixture) assertBothPlansEmpty() {
	f.t.Helper()
	f.assertEmptyPlan()
	f.runCLI("plan", "-refresh-only", "-detailed-exitcode")
}

func testReviewTask(f *fixture, files fileSet) {
	const postconditionError = "This change affects a running group"
	f.initExample(files, path.Base)
	f.assertContains(f.runFailingCLI("plan"), postconditionError)
	f.runApply("-var=allow_restart=true")
	f.assertWrites(restartWrites...)
	// The postcondition requires rollout to be "none" again, although the state has "restart".
	f.assertBothPlansEmpty()
	f.runApply()

	f.SubmitApplication(groupName, simulator.SeedApplication, 0)
	f.editConfig(`"8g"`, `"16g"`)
	f.assertContains(f.runFailingCLI("plan"), postconditionError)
	f.assertReport(planTable, f.showPlanAsJSON("-var=allow_restart=true"), planTableHeader,
		`| 'analytics' | restart | 'spark.executor.memory' | '8g' | '16g' |`)
	f.assertContains(f.runCLI("show", savedPlanFile), `rollout = "none" -> "restart"`)
	f.assertContains(f.runCLI("plan", "-var=allow_restart=true"),
		`Warning: Restart of busy instance group "analytics"`,
		`The apply stops and starts the group, which loses its cached RDDs. spark.executor.memory: "8g" -> "16g"`,
		`Running now: "shared-cache". The stop terminates all of them.`)
	f.assertWrites()
}

func testWavesTask(f *fixture, files fileSet) {
	files["tasks/waves/main.tf"] = strings.ReplaceAll(files["tasks/waves/main.tf"], "../../modules/", "./modules/")
	f.initExample(files, func(name string) string { return strings.TrimPrefix(name, "tasks/waves/") })
	f.runApply()

	// A data source in the second wave would be deferred by depends_on, and would cause a warning for each of its groups.
	f.editConfig(`"1GB"`, `"2GB"`)
	plan := f.runCLI("plan")
	f.assertContains(plan, `Restart of instance group "dev-a"`, `Restart of instance group "dev-b"`, "0 to add, 2 to change")
	f.assertNotContains(plan, "Possible restart", `instance group "prod-`)

	f.editConfig(`"5GB"`, `"6GB"`)
	f.runApply()
	writes := slices.DeleteFunc(f.ListCalls(), func(call simulator.Call) bool { return !call.Op.IsWrite() })
	secondWaveIndex := slices.IndexFunc(writes, func(call simulator.Call) bool { return strings.HasPrefix(call.Group, "prod-") })
	if len(writes) != 5*len(restartWrites) || secondWaveIndex != 2*len(restartWrites) {
		f.t.Errorf("the server received %+v, expected two restarts of the first wave and then three of the second", writes)
	}
	f.assertBothPlansEmpty()

	// 6582m is the heap for 1.5GB.
	f.editConfig(`"2GB"`, `"1.5GB"`)
	f.editConfig(`"6GB"`, `"5GB"`)
	f.InjectStepFailure(simulator.OpDeploy, memoryKey, "6582m")
	f.runFailingApply()
	for _, name := range []string{"prod-a", "prod-b", "prod-c"} {
		f.assertGroupWrites(name)
	}
}

func testMaintenanceWindowTask(f *fixture, files fileSet) {
	zone, err := time.LoadLocation("Europe/Berlin")
	requireNoError(f.t, err)
	formatStartTime := func(offset time.Duration) string { return time.Now().Add(offset).In(zone).Format(`"15:04"`) }
	laterStart := formatStartTime(3 * time.Hour)
	earlierStart := formatStartTime(-3 * time.Hour)

	f.initExample(files, path.Base)
	f.editConfig(`"22:00"`, laterStart)
	f.assertContains(strings.ToLower(f.runApply()), "deferred")
	f.assertWrites()
	f.runCLIWithExitCode(2, "plan", "-detailed-exitcode")

	f.editConfig(laterStart, earlierStart)
	f.SubmitApplication(groupName, "nightly-etl", 0)
	f.assertContains(f.runApply(), "nightly-etl")
	f.assertWrites()

	f.EditGroup(groupName, func(group *simulator.Group) { group.Applications = group.Applications[:1] })
	f.assertApplyConverges(mergeSettings(simulator.SeedSettings, settings{memoryKey: "8g"}))
	f.assertWrites(restartWrites...)
}

func testRevertTask(f *fixture, files fileSet) {
	f.initExample(files, path.Base)
	f.assertContains(f.runApply(), `spark.driver.memory: "2g" -> "8g"`)
	f.assertRunning(groupName, mergeSettings(simulator.SeedSettings, settings{"spark.driver.memory": "8g"}))

	f.editConfig(`"spark.driver.memory" = "8g"`, "")
	f.assertContains(f.runApply(), `spark.driver.memory: "8g" -> "2g"`)
	f.assertWrites(restartWrites...)
	f.assertRunning(groupName, simulator.SeedSettings)
	f.assertBothPlansEmpty()
}

func testPasswordRotationTask(f *fixture, files fileSet) {
	const oldPassword, newPassword = secretMarker + "Old", secretMarker + "New"
	f.initExample(files, path.Base)
	f.setEnv("TF_VAR_db2_password=" + oldPassword)
	f.assertApplyConverges(mergeSettings(simulator.SeedSettings, settings{unmarkedSecretKey: oldPassword}))

	f.setEnv("TF_VAR_db2_password=" + newPassword)
	f.assertEmptyPlan()
	f.editConfig("_version = 1", "_version = 2")
	rotatedSettings := mergeSettings(simulator.SeedSettings, settings{unmarkedSecretKey: newPassword})
	f.assertApplyConverges(rotatedSettings)
	f.assertWrites(restartWrites...)

	f.SetSetting(groupName, unmarkedSecretKey, oldPassword)
	f.assertApplyConverges(rotatedSettings)
	f.assertNotContains(f.readFile(stateFile), secretMarker)
}

func testSparkUpgradeTask(f *fixture, files fileSet) {
	f.initExample(files, path.Base)
	f.runApply()
	id := f.requireGroup("reporting").ID

	f.editConfig(`"started"`, `"stopped"`)
	f.runApply()
	f.SetSparkVersion("reporting", "3.0.1")
	f.assertContains(f.runFailingCLI("plan"), "protected from deletion")

	f.editConfig(`"2.4.3"`, `"3.0.1"`)
	f.editConfig(`"stopped"`, `"started"`)
	f.runApply()
	f.assertWrites(simulator.OpDeploy, simulator.OpStart)
	group := f.requireGroup("reporting")
	if group.ID != id || group.SparkVersion != "3.0.1" || group.State != simulator.StateStarted {
		f.t.Errorf("the group is %+v, expected %s to be STARTED on Spark 3.0.1", group, id)
	}
	f.assertBothPlansEmpty()
}

func testRenameAndDecommissionTask(f *fixture, files fileSet) {
	f.initExample(files, path.Base)
	f.runApply()
	oldResource := f.readFile("main.tf")

	f.editConfig(`= "reporting"`, `= "finance"`)
	f.assertContains(f.runFailingCLI("plan"), "protected from deletion")

	f.writeConfig(oldResource)
	f.writeFile("finance.tf", strings.ReplaceAll(oldResource, "reporting", "finance"))
	f.runApply()
	f.assertWrites(creationWrites...)

	f.editConfig("deletion_protection = true", "deletion_protection = false")
	f.runApply()
	f.assertWrites()
	f.writeConfig()
	f.assertContains(f.runApply(), `Removal of instance group "reporting"`)
	f.assertWrites(simulator.OpStop, simulator.OpRemove)
	f.assertRunning("finance", settings{})
}
