package e2e

import (
	"strings"

	"terraform-provider-spectrumconductor/internal/sshtest"
)

func init() {
	registerExampleTest("host resources", testHostResourceExamples, append(listHostExamples("resource.tf"), listHostExamples("import.sh")...)...)
	registerExampleTest("host import blocks", testHostImportExamples, listHostExamples("import-by-string-id.tf")...)
	registerExampleTest("host import by identity", func(f *fixture, files fileSet) {
		f.requireFeature(importByIdentity)
		testHostImportExamples(f, files)
	}, listHostExamples("import-by-identity.tf")...)
}

func listHostExamples(fileName string) []string {
	return []string{"resources/spectrumconductor_standalone_config/" + fileName, "resources/spectrumconductor_log4j_config/" + fileName}
}

// initHostExample points the files at a simulated host.
func (f *fixture) initHostExample(files fileSet) *hostFixture {
	h := f.addHost(sshtest.Options{}, sshtest.MasterBehavior{})
	replacer := strings.NewReplacer("http://spark1.example.com:8080", h.master.URL, "spark1.example.com", h.host.Address)
	for name, text := range files {
		files[name] = replacer.Replace(text)
	}
	h.initExample(files, flattenPath)
	return h
}

func testHostResourceExamples(f *fixture, files fileSet) {
	h := f.initHostExample(files)
	scoring := h.host.StartMaster(f.t, "/opt/scoring", sshtest.MasterBehavior{HidesProcess: true})
	h.setEnv("SPECTRUMCONDUCTOR_CANARY_PERIOD=0s")
	h.addScript("/opt/spark/sbin/stop-master.sh", h.master.StopCommand)
	h.addScript("/opt/spark/sbin/start-master.sh", h.master.StartCommand)
	h.addScript("/opt/scoring/bin/stop", scoring.StopCommand)
	h.addScript("/opt/scoring/bin/start", scoring.StartCommand)
	h.addScript("/opt/scoring/bin/status", scoring.HealthCheckCommand)
	for _, name := range listHostExamples("import.sh") {
		h.runScript(0, flattenPath(name))
	}
	h.applyExample("Restart of")
	h.assertMaster("2", 1)
	h.assertHostFile(hostLog4jPath, strings.Replace(hostLog4j, "INFO", "WARN", 1))
	if status := scoring.GetStatus(); status.StartCount != 1 {
		f.t.Errorf("the scoring service is %+v, expected one restart", status)
	}
}

func testHostImportExamples(f *fixture, files fileSet) {
	h := f.initHostExample(files)
	output := h.runCLI("plan", "-generate-config-out="+generatedFile)
	h.assertContains(output, "2 to import, 0 to add, 0 to change", "were not imported", "spark.myapp.x")
	h.assertContains(h.readFile(generatedFile), "default_cores = 4", `executor_memory = "1g"`, `log_level = "INFO"`)
	h.runApply()
	h.assertEmptyPlan()
	h.assertNotContains(output+h.readFile(generatedFile)+h.readFile(stateFile), hostFilePassword)
	h.assertHostFile(hostEnvPath, hostEnv)
	h.assertMaster("4", 0)
}
