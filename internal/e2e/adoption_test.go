package e2e

import (
	"fmt"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	adoptedGroupCount   = 40
	keyWithLeadingSpace = " spark.pasted"
)

// unusualSettings are assigned to the groups round-robin, in addition to consoleSettings.
var unusualSettings = []settings{
	{},
	{"spark.ssl.keyStorePassword": serverSecret, "spark.hadoop.fs.s3a.secret.key": serverSecret},
	{"spark.hadoop.javax.jdo.option.ConnectionURL": formatJDBCURL(serverSecret), "spark.driver.extraJavaOptions": "-Ddb.password=" + serverSecret},
	{memoryKey: "8192", "spark.executor.cores": "0.5", "spark.executor.memroy": "4g"},
	{"spark.executor.extraJavaOptions": "-Xmx4g", "SPARK_EGO_SHARED_CONTEXT_POOL_SIZE": "many", "spark.network.timeout": " 2 minutes "},
	{"SPARK_EGO_SHARED_CONTEXT_POOL_SIZE": "10", "spark.acme.template": "${env:HOME} %{x} \"é\"\\\nnext", "spark.acme.empty": ""},
	{"spark.acme.json": `{"b": 1, "a": [true]}`, "spark.ui.view.acls": "*", "spark.speculation": "True", keyWithLeadingSpace: "a"},
}

// newUnmanagedFleetFixture has a fleet that was created in the console. Its server masks some secrets and returns the others
// in clear text.
func newUnmanagedFleetFixture(t *testing.T) *fixture {
	t.Helper()
	f := newFixture(t, simulator.SecretsMasked)
	states := []string{simulator.StateStarted, simulator.StateReady, simulator.StateStarted, simulator.StateRegistered, simulator.StateStarted}
	for i := range adoptedGroupCount {
		saved := mergeSettings(consoleSettings, unusualSettings[i%len(unusualSettings)])
		saved["SPARK_MASTER_PORT"] = fmt.Sprint(7077 + i)
		f.AddGroup(simulator.Group{Name: getFleetGroupName(i), State: states[i%len(states)], Saved: saved})
	}
	return f
}

// assertAdoption applies the generated configuration. generationOutput is the output of the command that generated it.
func (f *fixture) assertAdoption(generationOutput string) {
	f.t.Helper()
	applyOutput := f.runApply()
	f.assertContains(applyOutput, fmt.Sprintf("Plan: %d to import, 0 to add, 0 to change, 0 to destroy", adoptedGroupCount))
	f.assertEmptyPlan()
	f.assertWrites()

	f.assertContains(f.readFile(generatedFile), "/opt/java", `"8192"`, `"stopped"`)
	// "0.5" is not an integer, so it is hidden. It must still be reported, and stay on the group.
	f.assertContains(generationOutput+applyOutput, "spark.executor.cores", "spark.executor.memroy")
	for _, text := range []string{generationOutput, applyOutput, f.readFile(generatedFile), f.readFile(stateFile)} {
		f.assertNotContains(text, serverSecret, simulator.Mask)
	}
}

func TestAccAdoptionByQuery(t *testing.T) {
	runForBothResources(t, func(t *testing.T, kind resourceKind) {
		f := newUnmanagedFleetFixture(t)
		f.requireFeature(listResources)
		f.writeFile("fleet.tfquery.hcl", fmt.Sprintf("list %q \"all\" {\nprovider = spectrumconductor\n}\n", kind.getTypeName()))
		f.assertAdoption(f.runCLI("query", "-generate-config-out="+generatedFile))
	})
}

func TestAccAdoptionByImportBlocks(t *testing.T) {
	runForBothResources(t, func(t *testing.T, kind resourceKind) {
		f := newUnmanagedFleetFixture(t)
		var blocks []string
		for i, group := range f.ListGroups() {
			importIDs := []string{group.Name, group.ID}
			blocks = append(blocks, kind.formatImport(group.Name, importIDs[i%len(importIDs)]))
		}
		f.writeConfig(blocks...)
		f.assertAdoption(f.runCLI("plan", "-generate-config-out="+generatedFile))
	})
}

func TestAccPartialImportPreservesOtherSettings(t *testing.T) {
	runForBothResources(t, func(t *testing.T, kind resourceKind) {
		f := newFixture(t)
		initialSettings := mergeSettings(consoleSettings, settings{
			"spark.speculation": "true", "SPARK_EGO_SHARED_CONTEXT_POOL_SIZE": "10", "spark.ssl.keyStorePassword": serverSecret,
		})
		f.AddGroup(simulator.Group{Name: groupName, Saved: initialSettings})
		const secondKeyArgument = `spark_conf = { "spark.speculation" = "true" }`

		f.writeConfig(kind.formatImport("this", groupName), kind.formatResource(formatMemory(initialSettings[memoryKey]), secondKeyArgument))
		f.assertContains(f.runApply(), "Settings stay on instance group", "JAVA_HOME")
		f.assertWrites()

		f.writeConfig(kind.formatResource(formatMemory("4g"), secondKeyArgument))
		f.assertApplyConverges(mergeSettings(initialSettings, settings{memoryKey: "4g"}))
		f.assertWrites(restartWrites...)
	})
}
