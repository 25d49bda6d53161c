package e2e

import (
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const onboardingImports = `
import {
  to = spectrumconductor_anaconda_instance.team
  id = "team"
}

import {
  to = spectrumconductor_conda_environment.py37
  id = "team/py37"
}

import {
  to = spectrumconductor_user_notebook.alice
  id = "team/alice/Jupyter/5.4.0"
}
`

func TestAccOnboardingResourcesImportToAnEmptyPlan(t *testing.T) {
	t.Parallel()
	for _, variant := range []simulator.Variant{simulator.AnacondaInputsReturned, simulator.AnacondaDeployHomeOnly} {
		t.Run(string(variant), func(t *testing.T) {
			f := newFixture(t, variant)
			f.AddAnacondaInstance(simulator.AnacondaInstance{
				Name:                 "team",
				EnvironmentVariables: map[string]string{"PROXY_PW": "console-s3cr3t"},
				Environments:         []simulator.CondaEnvironment{{Name: "py37"}},
			})
			f.AddGroup(simulator.Group{Name: "team", UserNotebooks: []simulator.UserNotebook{{Username: "alice", ServiceName: "team-Jupyter-1"}}})
			f.writeConfig(onboardingImports)
			f.runCLI("plan", "-generate-config-out="+generatedFile)
			f.assertContains(f.runApply(), "3 imported, 0 added, 0 changed, 0 destroyed")
			f.assertEmptyPlan()
			f.assertWrites()
			f.assertContains(f.readFile(stateFile), "/opt/anaconda/team", "team-Jupyter-1")
			f.assertNotContains(f.readFile(generatedFile)+f.readFile(stateFile), "s3cr3t")
		})
	}
}
