package e2e

import (
	"path"
	"strings"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func init() {
	registerExampleTest("notebooks", testNotebooksExample, "notebooks/*.tf", "notebooks/*.yml")
	registerExampleTest("onboarding resources", testOnboardingResourceExamples,
		"resources/spectrumconductor_anaconda_instance/*", "resources/spectrumconductor_conda_environment/*", "resources/spectrumconductor_user_notebook/*")
	registerExampleTest("onboarding data sources", testOnboardingDataSourceExamples,
		"data-sources/spectrumconductor_anaconda_instance/*", "data-sources/spectrumconductor_applications/*")
}

// requireAnacondaInstance returns the cluster's only Anaconda instance, which must be ready and have one complete environment.
func (f *fixture) requireAnacondaInstance() simulator.AnacondaInstance {
	f.t.Helper()
	instances := f.ListAnacondaInstances()
	if len(instances) != 1 || instances[0].State != simulator.StateReady || len(instances[0].Environments) != 1 {
		f.t.Fatalf("the cluster has the Anaconda instances %+v", instances)
	}
	if environment := instances[0].Environments[0]; !environment.IsComplete() || environment.IsFailed {
		f.t.Fatalf("the environment is %+v", environment)
	}
	return instances[0]
}

func testNotebooksExample(f *fixture, files fileSet) {
	f.initExample(files, path.Base)
	f.applyExample()
	instance := f.requireAnacondaInstance()
	f.assertStartedWithMemory("notebooks")
	group := f.requireGroup("notebooks")
	f.assertContains(group.Registration, `"basedatadir":"/shared/notebooks"`, `"condaenvname":"notebooks"`,
		`"anacondainstanceuuid":"`+instance.ID, `"sparkms_notebook_rg_param":"ComputeHosts"`)
	if len(group.UserNotebooks) != 2 {
		f.t.Errorf("the group has the notebooks %+v", group.UserNotebooks)
	}

	// A new package replaces the environment, and changes neither the group nor its notebooks.
	f.writeFile("environment.yml", files["notebooks/environment.yml"]+"  - numpy\n")
	f.assertContains(f.runCLI("plan"), "known to use it: notebooks.", "1 to add, 0 to change, 1 to destroy")

	f.DeleteCondaEnvironment("notebooks", "notebooks")
	f.ClearCalls()
	f.runApply("-var=deletion_protection=false")
	f.assertWrites(simulator.OpCreateEnvironment)
	f.requireAnacondaInstance()

	f.runCLI("destroy", "-auto-approve", "-var=deletion_protection=false")
	if instances := f.ListAnacondaInstances(); len(instances) > 0 || f.GetGroup("notebooks").ID != "" || f.CountCalls(simulator.OpRemoveNotebook) != 2 {
		f.t.Errorf("the destroy sent %v, and left %+v", f.ListWrites(""), instances)
	}
}

func testOnboardingResourceExamples(f *fixture, files fileSet) {
	const token = "channel-token-s3cr3t"
	f.EditGroup("analytics", func(g *simulator.Group) {
		g.NotebookTypes = []simulator.NotebookType{{Name: "Jupyter", Version: "5.4.0"}}
	})
	f.setEnv("TF_VAR_channel_token="+token, "TF_LOG=trace", "TF_LOG_PATH="+f.getPath(logFile))
	f.initExample(files, flattenPath)

	// Terraform replaces the tainted instance, which must neither fail nor delete it.
	f.InjectStepFailure(simulator.OpDeployAnaconda, "execution_user", "egoadmin")
	f.assertContains(f.runFailingApply(), "DEPLOY_ERROR")
	f.ClearStepFailures()
	f.ClearCalls()
	f.applyExample("was not deleted")
	f.assertWrites(simulator.OpDeployAnaconda, simulator.OpCreateEnvironment)
	f.assertContains(f.requireAnacondaInstance().Environments[0].File, "/t/"+token+"/internal")
	if strings.Contains(f.readFile(stateFile)+f.readFile(logFile), token) {
		f.t.Error("the token is in the state or the log")
	}
	f.setEnv("TF_LOG=off")
	f.assertContains(f.runFailingCLI("destroy", "-auto-approve"), "protected from deletion")

	f.ClearCalls()
	f.runCLI("state", "rm", "spectrumconductor_anaconda_instance.training", "spectrumconductor_conda_environment.py37", "spectrumconductor_user_notebook.alice")
	for name := range files {
		if path.Ext(name) == ".sh" {
			f.runScript(0, "-e", flattenPath(name))
		}
	}
	// The import cannot read environment_variables and environment_yaml, so an apply records them.
	f.assertContains(f.runApply(), "0 added, 2 changed, 0 destroyed")
	f.assertEmptyPlan()
	f.assertWrites()
}

func testOnboardingDataSourceExamples(f *fixture, files fileSet) {
	id := f.AddAnacondaInstance(simulator.AnacondaInstance{Name: "shared", Environments: []simulator.CondaEnvironment{{Name: "r"}, {Name: "py37"}}})
	f.AddApplication("analytics", simulator.Application{Name: "nightly", StartTime: time.Now().Add(-2 * time.Hour), ExecutorCount: 3, GPUSlots: 2})
	f.AddApplication("analytics", simulator.Application{Name: "queued", State: simulator.ApplicationWaiting})
	f.initExample(files, flattenPath)
	f.assertContains(f.runApply(), `anaconda_instance_id = "`+id, `"py37", "r",`, `long_running_applications = [ "nightly", ]`)
	f.assertContains(f.readFile(stateFile), `"executor_count":`, `"WAITING"`, `"/opt/anaconda/shared"`)
	f.assertContains(f.runCLI("state", "show", "data.spectrumconductor_applications.analytics"), "executor_count = 3 gpu_slots = 2")
	f.assertWrites()
}
