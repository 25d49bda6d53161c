package anaconda_test

import (
	"maps"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func TestInstanceIsRegisteredWithItsVariables(t *testing.T) {
	runWithDriver(t, nil, func(d *driver) {
		instance := d.addInstance()
		instance.config["environment_variables"] = newStringMap("TZ", "UTC")
		instance.config["resource_group"] = newString(" GPUHosts ")
		d.requireApply()
		created := d.ListAnacondaInstances()[0]
		expected := map[string]string{"PATH": "$PATH:/usr/bin", "TZ": "UTC", "PROXY_PW": secret}
		if !maps.Equal(created.EnvironmentVariables, expected) || created.ConsumerPath != "/" || created.Parameters["anaconda_rg_param"] != "GPUHosts" {
			d.t.Errorf("registered %+v", created)
		}
		d.assertSecretIsHidden()
	})
}

func TestInvalidInstanceIsRejectedAtPlan(t *testing.T) {
	for expected, override := range map[string]attributes{
		"Move it to secret_environment_variables_wo": {"environment_variables": newStringMap("DB_PASSWORD", "s3cr3t")},
		"Credential in environment_variables":        {"environment_variables": newStringMap("HTTPS_PROXY", "https://me:s3cr3t@proxy.test")},
		"Invalid environment variable name":          {"secret_environment_variables_wo": newStringMap("TOKEN=s3cr3t", "")},
		"Duplicate environment variable":             {"environment_variables": newStringMap("A", "b"), "secret_environment_variables_wo": newStringMap("A", "c")},
		"absolute path":                              {"deploy_home": newString("/opt/..")},
		"begin with a slash":                         {"consumer_path": newString("Analytics")},
		"Missing execution_user":                     {"execution_user": tftypes.NewValue(tftypes.String, nil)},
	} {
		t.Run(expected, func(t *testing.T) {
			runWithDriver(t, nil, func(d *driver) {
				maps.Copy(d.addInstance().config, override)
				d.assertPlanFails(expected)
				d.assertSecretIsHidden()
			})
		})
	}
}

func TestChangedInputReplacesOnlyAnUnprotectedInstance(t *testing.T) {
	for name, value := range (attributes{
		"name":                            newString("other"),
		"deploy_home":                     newString("/opt/other"),
		"resource_group":                  newString("GPUHosts"),
		"environment_variables":           newStringMap("TZ", "UTC"),
		"secret_environment_variables_wo": newStringMap("OTHER_PW", secret),
		"secret_environment_variables_wo_version": newString("2"),
	}) {
		t.Run(name, func(t *testing.T) {
			runWithDriver(t, nil, func(d *driver) {
				instance := d.addInstance()
				original := maps.Clone(instance.config)
				d.requireApply()
				instance.config[name] = value
				d.assertPlanFails("protected from deletion")

				instance.config = original
				d.disableProtection()
				d.requireApply()
				d.assertWrites()
				instance.config[name] = value
				d.requireApply()
				d.assertWrites(simulator.OpRemoveAnaconda, simulator.OpRegisterAnaconda, simulator.OpDeployAnaconda)
			})
		})
	}
}

func TestEquivalentInputsPlanNothing(t *testing.T) {
	runWithDriver(t, nil, func(d *driver) {
		instance, environment, notebook := d.addAllBlocks()
		d.requireApply()
		instance.config["deploy_home"] = newString(" /opt/anaconda//conda/")
		instance.config["consumer_path"] = newString("/")
		environment.config["environment_yaml"] = newString("\ufeff# comment\r\n" + environmentFile + "\r\n")
		notebook.config["instance_group"] = newString(d.GetGroup("team").ID)
		notebook.config["username"] = newString("alice\n")
		d.assertPlan("none none none")
	})
}

func TestProtectedObjectsAreNotDeleted(t *testing.T) {
	for name, addBlock := range map[string]func(*driver) *block{
		"instance": (*driver).addInstance,
		"notebook": func(d *driver) *block { return d.addNotebook("alice") },
	} {
		t.Run(name, func(t *testing.T) {
			runWithDriver(t, nil, func(d *driver) {
				b := addBlock(d)
				d.requireApply()
				d.ClearCalls()
				d.assertErrorContains(d.runDestroy(d.t.Context()), "cannot be destroyed while deletion_protection is true")
				b.isTainted = true
				d.assertErrorContains(d.runApply(d.t.Context()), "protected from deletion")
				d.assertWrites()
			})
		})
	}
}

func TestFailedDeploymentIsFinishedWithoutADeletion(t *testing.T) {
	for _, variant := range []simulator.Variant{simulator.StateImmediate, simulator.StateStale} {
		t.Run(string(variant), func(t *testing.T) {
			delays := simulator.Delays{Deploy: time.Minute, Stale: 10 * time.Second}
			runWithOptions(t, simulator.Options{Dialect: simulator.Dialect{variant}, Delays: delays}, func(d *driver) {
				d.addInstance()
				d.InjectStepFailure(simulator.OpDeployAnaconda, "execution_user", "egoadmin")
				for range 2 {
					d.assertErrorContains(d.runApply(d.t.Context()), "DEPLOY_ERROR", "next apply finishes")
				}
				d.ClearStepFailures()
				d.requireApply()
				d.assertWrites(simulator.OpDeployAnaconda)
				d.assertPlan("none")
			})
		})
	}
}

func TestFailedInstanceWithCorrectedInputsNeedsPermissionToBeDeleted(t *testing.T) {
	runWithDriver(t, simulator.Dialect{simulator.AnacondaDeployHomeOnly}, func(d *driver) {
		instance := d.addInstance()
		d.InjectStepFailure(simulator.OpDeployAnaconda, "execution_user", "egoadmin")
		d.assertErrorContains(d.runApply(d.t.Context()), "DEPLOY_ERROR")
		instance.config["execution_user"] = newString("conda")
		d.ClearCalls()
		d.assertErrorContains(d.runApply(d.t.Context()), "another execution_user", "deletion_protection = false")
		d.assertWrites()
		d.disableProtection()
		d.requireApply()
		d.assertWrites(simulator.OpRemoveAnaconda, simulator.OpRegisterAnaconda, simulator.OpDeployAnaconda)
	})
}

func TestDeploymentTimeoutNamesItsAttribute(t *testing.T) {
	runWithOptions(t, simulator.Options{Delays: simulator.Delays{Deploy: 90 * time.Minute}}, func(d *driver) {
		d.addInstance()
		d.assertErrorContains(d.runApply(d.t.Context()), "the deployment", "timeouts.create")
		d.requireApply()
		d.assertWrites()
		d.assertPlan("none")
	})
}

func TestExistingInstanceIsNotAdopted(t *testing.T) {
	for name, existing := range map[string]simulator.AnacondaInstance{
		"ready":             {Name: "conda"},
		"another directory": {Name: "conda", State: simulator.StateRegistered, Parameters: map[string]string{"deploy_home": "/other"}},
	} {
		t.Run(name, func(t *testing.T) {
			runWithDriver(t, simulator.Dialect{simulator.DuplicateCreated}, func(d *driver) {
				id := d.AddAnacondaInstance(existing)
				instance := d.addInstance()
				d.assertErrorContains(d.runApply(d.t.Context()), "already exists", id)
				d.assertWrites()
				if instance.state != nil {
					d.t.Error("the existing instance is in the state")
				}
			})
		})
	}
}

func TestSharedDirectoryIsNotErased(t *testing.T) {
	for expected, addOther := range map[string]func(*driver){
		`Anaconda instance "other" uses`: func(d *driver) {
			d.AddAnacondaInstance(simulator.AnacondaInstance{Name: "other", Parameters: map[string]string{"deploy_home": "/opt/anaconda/conda/"}})
		},
		`instance group "other" uses`: func(d *driver) {
			d.AddGroup(simulator.Group{Name: "other", Parameters: map[string]string{"deploy_home": "/opt/anaconda/conda/spark"}})
		},
		`instance group "hidden" uses`: func(d *driver) {
			d.AddGroup(simulator.Group{
				Name: "hidden", Parameters: map[string]string{"deploy_home": "/opt/anaconda/conda/spark"}, Saved: map[string]string{"SPARK_MASTER_PORT": "7077"},
			})
			d.HideGroups(3 * time.Second)
		},
	} {
		t.Run(expected, func(t *testing.T) {
			runWithDriver(t, nil, func(d *driver) {
				d.addInstance()
				d.disableProtection()
				d.requireApply()
				addOther(d)
				d.requireNoError(d.runDestroy(d.t.Context()))
				d.assertContains(d.formatWarnings(), expected)
				if erased := d.ListErasedDirectories(); len(erased) > 0 || d.CountCalls(simulator.OpRemoveAnaconda) != 1 {
					d.t.Errorf("erased %v after %v", erased, d.ListWrites(""))
				}
			})
		})
	}
}

func TestImportRecordsUnreadableInputsWithoutAWrite(t *testing.T) {
	runWithDriver(t, simulator.Dialect{simulator.AnacondaDeployHomeOnly}, func(d *driver) {
		d.AddAnacondaInstance(simulator.AnacondaInstance{Name: "conda", State: simulator.StateDeployError})
		instance := d.addInstance()
		d.assertErrorContains(d.runImport(instance, "Conda"), `Did you mean "conda"?`)
		d.requireNoError(d.runImport(instance, " conda "))
		d.requireApply()
		d.assertContains(d.formatWarnings(), "could not read distribution_id, execution_user")
		d.assertWrites(simulator.OpDeployAnaconda)
		d.assertPlan("none")
		instance.config["execution_user"] = newString("other")
		d.assertPlanFails("a change of execution_user requires")
	})
}

func TestReplacementIsRejectedIfThePlanEnablesProtection(t *testing.T) {
	runWithDriver(t, nil, func(d *driver) {
		instance := d.addInstance()
		notebook := d.addNotebook("alice")
		d.disableProtection()
		d.requireApply()
		for name, b := range map[string]*block{"execution_user": instance, "username": notebook} {
			d.blocks = []*block{b}
			delete(b.config, "deletion_protection")
			b.config[name] = newString("other")
			d.assertPlanFails("protected from deletion", name)
		}
	})
}

func TestOmittingAnOptionalInputRestoresItsDefault(t *testing.T) {
	for _, name := range []string{"resource_group", "consumer_path"} {
		t.Run(name, func(t *testing.T) {
			runWithDriver(t, nil, func(d *driver) {
				instance := d.addInstance()
				instance.config[name] = newString("/Team")
				d.disableProtection()
				d.requireApply()
				delete(instance.config, name)
				d.assertPlan("replace")
			})
		})
	}
}

func TestUnlistedInstanceStaysInTheStateDuringAnOutage(t *testing.T) {
	runWithDriver(t, nil, func(d *driver) {
		d.addInstance()
		d.requireApply()
		d.HideGroups(time.Hour)
		d.assertPlan("none")
		d.InjectFaults(func(call simulator.Call) simulator.Fault {
			if call.Op == simulator.OpGetAnaconda {
				return simulator.Unavailable
			}
			return simulator.NoFault
		})
		d.assertPlanFails("HTTP 503")
	})
}

func TestUnrecordedRegistrationWithOtherVariablesIsNotFinishedSilently(t *testing.T) {
	for _, variant := range []simulator.Variant{simulator.AnacondaInputsReturned, simulator.AnacondaDeployHomeOnly} {
		t.Run(string(variant), func(t *testing.T) {
			runWithDriver(t, simulator.Dialect{variant}, func(d *driver) {
				instance := d.addInstance()
				instance.config["environment_variables"] = newStringMap("TZ", "UTC")
				d.applyWithLostResponse(simulator.OpRegisterAnaconda)
				instance.config["environment_variables"] = newStringMap("TZ", "CET")
				if variant == simulator.AnacondaInputsReturned {
					d.assertErrorContains(d.runApply(d.t.Context()), "already exists")
					return
				}
				d.requireApply()
				d.assertContains(d.formatWarnings(), "was already registered")
			})
		})
	}
}
