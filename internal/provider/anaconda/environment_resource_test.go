package anaconda_test

import (
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func TestEnvironmentReceivesItsSecretEncoded(t *testing.T) {
	runWithDriver(t, nil, func(d *driver) {
		d.addEnvironment(d.addInstance())
		d.requireApply()
		d.assertContains(d.ListAnacondaInstances()[0].Environments[0].File, "https://repo.test/t/s3cr3t%20%22%3C%26%3E%2F%C3%A9/conda")
		d.assertSecretIsHidden()
	})
}

func TestInvalidEnvironmentIsRejectedAtPlan(t *testing.T) {
	for text, expected := range map[string]string{
		environmentFile + "\t- numpy\n":                           "environment_yaml: Invalid environment_yaml: Line 6: invalid YAML",
		strings.Replace(environmentFile, "${TOKEN}", "s3cr3t", 1): "Line 3: this line contains a credential",
		strings.Replace(environmentFile, "TOKEN", "TOKEM", 1):     "contains no ${TOKEN}",
	} {
		t.Run(expected, func(t *testing.T) {
			runWithDriver(t, nil, func(d *driver) {
				d.addEnvironment(d.addInstance()).config["environment_yaml"] = newString(text)
				d.assertPlanFails(expected)
				d.assertSecretIsHidden()
			})
		})
	}
}

func TestFailedEnvironmentIsCreatedAgain(t *testing.T) {
	runWithDriver(t, nil, func(d *driver) {
		_, environment, _ := d.addAllBlocks()
		environment.config["environment_yaml"] = newString(environmentFile + "  - " + simulator.MissingPackage)
		d.assertErrorContains(d.runApply(d.t.Context()), "exit status 1")
		environment.config["environment_yaml"] = newString(environmentFile)
		d.requireApply()
		d.assertWrites(simulator.OpRemoveEnvironment, simulator.OpCreateEnvironment, simulator.OpCreateNotebook)
		d.assertAllObjectsExist()
	})
}

func TestReplacementNamesTheGroupsThatUseTheEnvironment(t *testing.T) {
	runWithDriver(t, nil, func(d *driver) {
		environment := d.addEnvironment(d.addInstance())
		d.requireApply()
		for name, directory := range map[string]string{"etl": "py37", "unrelated": "py37-gpu"} {
			d.AddGroup(simulator.Group{Name: name, Saved: map[string]string{"PYSPARK_PYTHON": "/opt/anaconda/conda/anaconda/envs/" + directory + "/bin/python"}})
		}
		environment.config["environment_yaml"] = newString(environmentFile + "  - numpy")
		d.assertPlan("none replace")
		d.assertContains(d.formatWarnings(), `"py37" will be deleted and created again`, "known to use it: etl.")
	})
}

func TestExistingEnvironmentIsNeverReplacedByACreation(t *testing.T) {
	runWithDriver(t, nil, func(d *driver) {
		id := d.AddAnacondaInstance(simulator.AnacondaInstance{Name: "conda", Environments: []simulator.CondaEnvironment{{Name: "py37", IsFailed: true}}})
		environment := d.addEnvironment(nil)
		environment.config["anaconda_instance_id"] = newString(strings.ToUpper(id))
		d.assertErrorContains(d.runApply(d.t.Context()), "already has an environment", id+"/py37")
		d.assertWrites()

		d.assertErrorContains(d.runImport(environment, "py37"), "INSTANCE/NAME")
		d.requireNoError(d.runImport(environment, "conda/py37"))
		d.requireApply()
		d.assertWrites()
		d.assertContains(d.formatWarnings(), "records environment_yaml without sending it")
		environment.config["environment_yaml"] = newString(environmentFile + "  - numpy")
		d.assertPlan("replace")
	})
}
