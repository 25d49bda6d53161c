package e2e

import (
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"terraform-provider-spectrumconductor/internal/sshtest"
)

func init() {
	registerExampleTest("WML for zOS", testWMLExample, "wml-zos/*.tf")
}

// addScript makes the script at scriptPath run command of the simulated master.
func (h *hostFixture) addScript(scriptPath, command string) {
	h.host.SetProgram(scriptPath, func(ctx context.Context, _ []string, output io.Writer) error {
		return h.host.RunShell(ctx, command, output)
	})
}

func testWMLExample(f *fixture, files fileSet) {
	h := f.addHost(sshtest.Options{IsZOS: true, ConvertsSFTP: true}, sshtest.MasterBehavior{StopEndsWorkers: true})
	const libertyPath = "/usr/lpp/IBM/aln/configuration/generated/log4j.properties"
	h.writeHostFile(libertyPath, hostLog4j)
	h.addScript("/opt/spark/sbin/stop-slave.sh", "true")
	h.addScript("/opt/spark/sbin/stop-master.sh", h.master.StopCommand)
	h.addScript("/opt/spark/sbin/start-master.sh", h.master.StartCommand)
	h.addScript("/opt/spark/sbin/start-slave.sh", h.master.StartWorkersCommand)
	h.writeFile("terraform.tfvars", fmt.Sprintf(`host = %q
iml_install_dir = "/usr/lpp/IBM/aln"
spark = { home = "/opt/spark", conf_directory = %q, java_home = "/opt/java", master_url = "spark://127.0.0.1:7077", master_ui_url = %q }
`, h.host.Address, hostConfDirectory, h.master.URL))
	h.initExample(files, path.Base)
	h.applyExample("Restart of Spark master", "A restart is due for service")

	h.assertMaster("2", 1)
	h.assertHostFile(hostEnvPath, tunedHostEnv)
	h.assertHostFile(hostDefaultsPath, strings.Replace(hostDefaults, "1g", "518m", 1))
	h.assertHostFile(libertyPath, strings.Replace(hostLog4j, "INFO", "WARN", 1))
	h.assertContains(h.runCLI("output"), "FETCH FIRST 60000 ROWS ONLY", "effective_default_cores = 2")

	// The guide quotes this heap for the whole table, which the simulated worker cannot host.
	h.assertContains(h.runFailingCLI("plan", "-var=training_rows=6000000"), "No worker can host", "17625m")
}
