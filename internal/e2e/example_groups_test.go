package e2e

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func init() {
	registerExampleTest("configurations", testConfigurationExamples,
		"resources/spectrumconductor_spark_config/resource.tf",
		"resources/spectrumconductor_instance_group/resource.tf",
		"data-sources/spectrumconductor_instance_group*/data-source.tf",
		"data-sources/spectrumconductor_executor_heap/data-source.tf",
		"data-sources/spectrumconductor_spark_files/data-source.tf",
		"functions/*/function.tf",
		"deep-learning/*.tf",
		"environments/*/*.tf",
		"modules/tuned-group/*.tf",
	)
	registerExampleTest("module tests", testModuleTests, "modules/tuned-group/*.tf", "modules/tuned-group/tests/*.tftest.hcl")
	registerExampleTest("mocked module tests", testMockedModuleTests, "modules/tuned-group/*.tf", "modules/tuned-group/tests/sizing.tftest.hcl")
	registerExampleTest("restart action", testRestartActionExample, "actions/spectrumconductor_restart/action.tf")
	registerExampleTest("import by id", testImportBlockExamples, listGroupResourceExamples("import-by-string-id.tf")...)
	registerExampleTest("import by identity", testIdentityImportExamples, listGroupResourceExamples("import-by-identity.tf")...)
	registerExampleTest("import commands", testImportCommandExamples, listGroupResourceExamples("import.sh")...)
	registerExampleTest("query", testQueryExamples, "list-resources/*/list-resource.tfquery.hcl")
	registerExampleTest("adopt a fleet", testFleetAdoptionExample, "adopt-fleet/*.tf", "adopt-fleet/adopt.sh")
}

func listGroupResourceExamples(fileName string) []string {
	return []string{
		path.Join("resources", sparkConfig.getTypeName(), fileName),
		path.Join("resources", instanceGroup.getTypeName(), fileName),
	}
}

const (
	exampleSecret     = "a-keystore-password"
	exampleAnacondaID = "a0ac00da-0000-4000-8000-000000000001"
)

var exampleVariables = map[string]string{"keystore_password": exampleSecret, "anaconda_instance_id": exampleAnacondaID}

// testConfigurationExamples applies each directory as a module of one configuration, which is much faster than one run each.
func testConfigurationExamples(f *fixture, files fileSet) {
	argumentsByDir := map[string]string{}
	for name, text := range files {
		dir := path.Dir(name)
		if strings.HasPrefix(dir, "modules/") {
			continue
		}
		arguments := argumentsByDir[dir]
		for variable, value := range exampleVariables {
			if strings.Contains(text, fmt.Sprintf("variable %q", variable)) {
				arguments += fmt.Sprintf("  %s = %q\n", variable, value)
			}
		}
		argumentsByDir[dir] = arguments
	}
	for dir, arguments := range argumentsByDir {
		label := flattenPath(dir)
		files[label+".tf"] = fmt.Sprintf("module %q {\n  source = %q\n%s}\n", label, "./"+dir, arguments)
	}
	f.initExample(files, path.Clean)
	f.applyExample(`"analytics"`)

	f.assertGroupWrites("etl")
	f.assertGroupWrites("analytics", restartWrites...)
	if f.GetGroup("analytics").Deployed["spark.ssl.keyStorePassword"] != exampleSecret {
		f.t.Error("spark.ssl.keyStorePassword was not deployed")
	}
	for _, name := range []string{"reporting", "deep-learning", "training-dev", "training-test", "training-prod"} {
		f.assertStartedWithMemory(name)
	}
	f.assertContains(f.GetGroup("deep-learning").Registration,
		`"executor_gpu_rg_param":"GPUHosts"`, `"anacondainstanceid":"`+exampleAnacondaID, `"monitoringttl":"14d"`)
}

func testModuleTests(f *fixture, files fileSet) {
	f.initExample(files, func(name string) string { return strings.TrimPrefix(name, "modules/tuned-group/") })
	f.assertContains(f.runCLI("test"), "5 passed, 0 failed")
	f.assertWrites(simulator.OpRegister, simulator.OpDeploy, simulator.OpStart, simulator.OpStop, simulator.OpRemove)
}

func testMockedModuleTests(f *fixture, files fileSet) {
	f.setEnv("SPECTRUMCONDUCTOR_ENDPOINT=")
	f.initExample(files, func(name string) string { return strings.TrimPrefix(name, "modules/tuned-group/") })
	f.assertContains(f.runCLI("test"), "2 passed, 0 failed")
	if calls := f.ListCalls(); len(calls) > 0 {
		f.t.Errorf("the server received %+v, expected no request", calls)
	}
}

func testRestartActionExample(f *fixture, files fileSet) {
	f.requireFeature(actions)
	f.initExample(files, flattenPath)
	f.runApply("-invoke=action.spectrumconductor_restart.analytics")
	f.assertWrites(simulator.OpStop, simulator.OpDeploy, simulator.OpStart)
}

// Generated configuration changes nothing. A configuration with fewer keys than were imported updates only the state.
const (
	generatedImportSummary = "4 imported, 0 added, 0 changed, 0 destroyed"
	partialImportSummary   = "0 added, 2 changed, 0 destroyed"
)

func (f *fixture) assertImportWritesNothing(expectedSummary string) {
	f.t.Helper()
	f.assertContains(f.runApply(), expectedSummary)
	f.assertEmptyPlan()
	f.assertWrites()
}

func testImportBlockExamples(f *fixture, files fileSet) {
	f.initExample(files, flattenPath)
	f.assertImportWritesNothing("2 imported, " + partialImportSummary)
}

func testIdentityImportExamples(f *fixture, files fileSet) {
	f.requireFeature(importByIdentity)
	testImportBlockExamples(f, files)
}

func testImportCommandExamples(f *fixture, files fileSet) {
	f.writeConfig(sparkConfig.formatBlock("analytics", `"analytics"`), instanceGroup.formatBlock("etl", `"etl"`))
	f.initExample(files, flattenPath)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		f.runScript(0, flattenPath(name))
	}
	f.assertImportWritesNothing(partialImportSummary)
}

func (f *fixture) addStoppedAndSecretGroups() {
	f.AddGroup(simulator.Group{Name: "etl-stopped", State: simulator.StateReady})
	f.AddGroup(simulator.Group{Name: "etl-secure", Saved: settings{"spark.authenticate.secret": exampleSecret}})
}

func testQueryExamples(f *fixture, files fileSet) {
	f.requireFeature(listResources)
	f.addStoppedAndSecretGroups()
	f.initExample(files, flattenPath)
	f.runCLI("query", "-generate-config-out=groups.tf")
	f.assertNotContains(f.readFile("groups.tf"), exampleSecret)
	f.assertImportWritesNothing(generatedImportSummary)
}

func testFleetAdoptionExample(f *fixture, files fileSet) {
	f.addStoppedAndSecretGroups()
	f.initExample(files, path.Base)
	f.setEnv("TF_CLI_ARGS_apply=-auto-approve")
	f.runScript(0, "adopt.sh")
	f.assertNotContains(f.readFile("groups.tf"), exampleSecret)
	f.assertImportWritesNothing(generatedImportSummary)
}
