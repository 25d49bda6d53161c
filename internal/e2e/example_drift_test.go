package e2e

import (
	"path"
	"strings"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	providerExample = "provider/provider.tf"
	driftScript     = "drift-check/check-drift.sh"
)

// The exit codes of driftScript.
const (
	exitNoDrift = iota
	exitOutage
	exitDrift
	exitConfigError
)

func init() {
	patterns := []string{providerExample, driftScript, "reports/*.jq"}
	registerExampleTest("provider and drift check", testProviderExampleAndDriftCheck, patterns...)
	registerExampleTest("drift check failures", testDriftCheckFailures, patterns...)
}

// applyProviderExample points the example at the simulator, writes it as main.tf and applies it.
func (f *fixture) applyProviderExample(files fileSet) {
	f.t.Helper()
	const exampleEndpoint = "https://conductor.example.com:8643"
	if !strings.Contains(files[providerExample], exampleEndpoint) {
		f.t.Fatalf("%s does not contain the endpoint %s, which the test replaces with the simulator's", providerExample, exampleEndpoint)
	}
	files["main.tf"] = strings.Replace(files[providerExample], exampleEndpoint, f.server.URL, 1)
	delete(files, providerExample)
	f.initExample(files, path.Clean)
	f.runApply()
	f.assertWrites(restartWrites...)
}

func (f *fixture) assertNoDrift(planFlags ...string) {
	f.t.Helper()
	if output := f.runScript(exitNoDrift, append([]string{driftScript, "."}, planFlags...)...); output != "" {
		f.t.Errorf("a check without drift printed %s", output)
	}
}

func testProviderExampleAndDriftCheck(f *fixture, files fileSet) {
	f.applyProviderExample(files)
	deployed := f.GetGroup("analytics").Deployed
	if deployed[memoryKey] != "6582m" || deployed["spark.driver.memory"] != "2g" {
		f.t.Errorf("the group runs with %v", deployed)
	}
	f.assertNoDrift()
	f.assertNoDrift("-refresh-only")

	f.SetSetting("analytics", "spark.driver.memory", "3g")
	f.assertNoDrift()
	f.assertContains(f.runScript(exitDrift, driftScript, ".", "-refresh-only"), "DRIFT", "| `analytics` | `spark.driver.memory` | `2g` | `3g` |")
	f.SetSetting("analytics", "spark.network.timeout", "200s")
	f.assertContains(f.runScript(exitDrift, driftScript, "."), "DRIFT", "| `analytics` | `spark.network.timeout` | `300s` | `200s` |")

	// Copying the console's value into the configuration resolves the drift.
	f.writeFile("main.tf", strings.Replace(files["main.tf"], "300s", "200s", 1))
	f.assertNoDrift()
	f.assertContains(f.runApply(), "0 added, 0 changed")
	f.assertWrites(restartWrites...)
}

func testDriftCheckFailures(f *fixture, files fileSet) {
	f.applyProviderExample(files)
	assertResult := func(expectedCode int, expectedTexts ...string) {
		f.t.Helper()
		f.assertContains(f.runScript(expectedCode, driftScript, "."), expectedTexts...)
		f.assertContains(f.runScript(expectedCode, driftScript, ".", "-refresh-only"), expectedTexts...)
	}
	f.assertContains(f.runScript(exitConfigError, driftScript), "BROKEN")

	f.writeFile("extra.tf", "resource {")
	assertResult(exitConfigError, "BROKEN", "extra.tf")
	f.writeFile("extra.tf", `variable "environment" {}`)
	assertResult(exitConfigError, "BROKEN", "No value for required variable")
	f.writeFile("extra.tf", "")

	f.InjectFaults(func(simulator.Call) simulator.Fault { return simulator.ProxyError })
	assertResult(exitOutage, "OUTAGE", "502")
	f.InjectFaults(func(simulator.Call) simulator.Fault { return simulator.RejectCredentials })
	f.assertContains(f.runScript(exitOutage, driftScript, "."), "OUTAGE", "login")
	// Close also removes the certificate.
	certificate := f.readFile("cacert.pem")
	f.server.Close()
	f.writeFile("cacert.pem", certificate)
	f.assertContains(f.runScript(exitOutage, driftScript, "."), "OUTAGE", "unreachable")

	f.setEnv("SPECTRUMCONDUCTOR_PASSWORD=")
	assertResult(exitConfigError, "BROKEN", "SPECTRUMCONDUCTOR_PASSWORD")
	f.assertWrites(restartWrites...)
}
