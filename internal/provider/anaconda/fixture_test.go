package anaconda_test

import (
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	secret          = `s3cr3t "<&>/é`
	environmentFile = "name: py37\nchannels:\n  - https://repo.test/t/${TOKEN}/conda\ndependencies:\n  - python=3.7\n"
)

func (d *driver) addBlock(typeName string, config attributes) *block {
	b := &block{typeName: "spectrumconductor_" + typeName, config: config}
	d.blocks = append(d.blocks, b)
	return b
}

func (d *driver) addInstance() *block {
	return d.addBlock("anaconda_instance", attributes{
		"name":                            newString("conda"),
		"distribution_id":                 newString(simulator.AnacondaDistribution),
		"deploy_home":                     newString("/opt/anaconda/conda"),
		"execution_user":                  newString("egoadmin"),
		"secret_environment_variables_wo": newStringMap("PROXY_PW", secret),
	})
}

func (d *driver) addEnvironment(instance *block) *block {
	b := d.addBlock("conda_environment", attributes{"environment_yaml": newString(environmentFile), "secret_values_wo": newStringMap("TOKEN", secret)})
	b.instance = instance
	return b
}

func (d *driver) addNotebook(username string) *block {
	return d.addBlock("user_notebook", attributes{
		"instance_group": newString("team"), "username": newString(username), "notebook": newString("Jupyter"), "version": newString("5.4.0"),
	})
}

func (d *driver) addAllBlocks() (instance, environment, notebook *block) {
	instance = d.addInstance()
	return instance, d.addEnvironment(instance), d.addNotebook("alice")
}

func (d *driver) disableProtection() {
	for _, b := range d.blocks {
		if b.instance == nil {
			b.config["deletion_protection"] = tftypes.NewValue(tftypes.Bool, false)
		}
	}
}

func (d *driver) requireApply() {
	d.t.Helper()
	d.ClearCalls()
	d.requireNoError(d.runApply(d.t.Context()))
}

func (d *driver) assertPlan(expected string) {
	d.t.Helper()
	d.ClearCalls()
	actual, err := d.runPlan()
	if err != nil || actual != expected {
		d.t.Errorf("the plan is %q with error %v, expected %q", actual, err, expected)
	}
	d.assertWrites()
}

func (d *driver) assertWrites(expected ...simulator.Op) {
	d.t.Helper()
	if actual := d.ListWrites(""); !slices.Equal(actual, expected) {
		d.t.Errorf("the server received the writes %v, expected %v", actual, expected)
	}
}

func (d *driver) assertErrorContains(err error, substrings ...string) {
	d.t.Helper()
	if err == nil {
		d.t.Fatalf("got no error, expected %q", substrings)
	}
	d.assertContains(err.Error(), substrings...)
}

func (d *driver) assertContains(text string, substrings ...string) {
	d.t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(text, substring) {
			d.t.Errorf("%q is missing from %q", substring, text)
		}
	}
}

func (d *driver) assertPlanFails(substrings ...string) {
	d.t.Helper()
	_, err := d.runPlan()
	d.assertErrorContains(err, substrings...)
}

// assertAllObjectsExist checks that the cluster has exactly the objects of addAllBlocks, each complete.
func (d *driver) assertAllObjectsExist() {
	d.t.Helper()
	instances := d.ListAnacondaInstances()
	if len(instances) != 1 || instances[0].State != simulator.StateReady || len(instances[0].Environments) != 1 {
		d.t.Fatalf("the cluster has the instances %+v", instances)
	}
	if environment := instances[0].Environments[0]; !environment.IsComplete() || environment.IsFailed {
		d.t.Errorf("the environment is %+v", environment)
	}
	if notebooks := d.GetGroup("team").UserNotebooks; len(notebooks) != 1 {
		d.t.Errorf("the group has the notebooks %+v", notebooks)
	}
}

func (d *driver) assertNoObjectExists() {
	d.t.Helper()
	if instances, notebooks := d.ListAnacondaInstances(), d.GetGroup("team").UserNotebooks; len(instances)+len(notebooks) > 0 {
		d.t.Errorf("the cluster still has %+v and %+v", instances, notebooks)
	}
}

func (d *driver) assertSecretIsHidden() {
	d.t.Helper()
	var texts []string
	for _, diagnostic := range d.diagnostics {
		texts = append(texts, diagnostic.Summary, diagnostic.Detail)
	}
	for _, b := range d.blocks {
		if b.state != nil {
			texts = append(texts, string(b.state.MsgPack), string(b.private))
		}
	}
	if text := strings.Join(texts, "\n"); strings.Contains(text, "s3cr3t") {
		d.t.Errorf("the secret is in %q", text)
	}
}

// applyWithLostResponse runs an apply in which the server executes op and is then unavailable until the apply has failed.
func (d *driver) applyWithLostResponse(op simulator.Op) {
	d.t.Helper()
	isUnavailable := false
	d.InjectFaults(func(call simulator.Call) simulator.Fault {
		if isUnavailable {
			return simulator.Unavailable
		}
		isUnavailable = call.Op == op
		if isUnavailable {
			return simulator.DropResponse
		}
		return simulator.NoFault
	})
	d.assertErrorContains(d.runApply(d.t.Context()), "Creation failed")
	d.InjectFaults(nil)
}
