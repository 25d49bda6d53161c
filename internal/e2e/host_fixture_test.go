package e2e

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-spectrumconductor/internal/sshtest"
)

const (
	hostConfDirectory = "/opt/spark/conf"
	hostEnvPath       = hostConfDirectory + "/spark-env.sh"
	hostDefaultsPath  = hostConfDirectory + "/spark-defaults.conf"
	hostLog4jPath     = "/opt/scoring/log4j.properties"

	// hostFilePassword is in the files from the start, under a name that no rule recognizes.
	hostFilePassword = "Xq7-in-the-file"

	hostEnv      = "export DB2_X=" + hostFilePassword + "\nexport SPARK_MASTER_OPTS=\"-Dspark.deploy.defaultCores=4\"\n"
	hostDefaults = "# site\nspark.myapp.x " + hostFilePassword + "\nspark.executor.memory   1g\n"
	hostLog4j    = "log4j.rootLogger=INFO, console\nlog4j.appender.console=org.apache.log4j.ConsoleAppender\n" +
		"log4j.appender.console.layout=org.apache.log4j.SimpleLayout\n"
)

var tunedHostEnv = strings.Replace(hostEnv, "Cores=4", "Cores=2", 1)

// hostFixture adds a simulated SSH host with a running master to a fixture.
type hostFixture struct {
	*fixture
	host   *sshtest.Server
	master *sshtest.SparkMaster
	isZOS  bool
}

// addHost removes the Conductor endpoint, which the host resources must not need.
func (f *fixture) addHost(options sshtest.Options, behavior sshtest.MasterBehavior) *hostFixture {
	h := &hostFixture{fixture: f, host: sshtest.NewServer(f.t, options), isZOS: options.IsZOS}
	for path, text := range map[string]string{hostEnvPath: hostEnv, hostDefaultsPath: hostDefaults, hostLog4jPath: hostLog4j} {
		h.writeHostFile(path, text)
	}
	h.master = h.host.StartMaster(f.t, hostConfDirectory, behavior)
	f.workspace.Env = slices.DeleteFunc(f.workspace.Env, func(entry string) bool { return strings.HasPrefix(entry, "SPECTRUMCONDUCTOR_") })
	f.setEnv(
		"SPECTRUMCONDUCTOR_SSH_USERNAME="+sshtest.Username,
		"SPECTRUMCONDUCTOR_SSH_PASSWORD="+sshtest.Password,
		"SPECTRUMCONDUCTOR_SSH_HOST_KEYS="+h.host.HostKey,
	)
	return h
}

// writeHostFile stores spark-env.sh as untagged EBCDIC on z/OS, and the other files as tagged ASCII.
func (h *hostFixture) writeHostFile(path, text string) {
	h.host.SetFile(path, h.buildHostFile(path, text))
}

func (h *hostFixture) buildHostFile(path, text string) sshtest.File {
	file := sshtest.NewFile(text)
	file.Mode = 0o640
	switch {
	case h.isZOS && path == hostEnvPath:
		file.Content = sshtest.EncodeEBCDIC(text)
	case h.isZOS:
		file.Tag = "t ISO8859-1 T=on"
	}
	return file
}

// assertHostFile compares the bytes, the mode, the owner and the tag.
func (h *hostFixture) assertHostFile(path, expectedText string) {
	h.t.Helper()
	file, _ := h.host.GetFile(path)
	if expected := h.buildHostFile(path, expectedText); file != expected {
		h.t.Fatalf("%s is %#v, expected %#v", path, file, expected)
	}
}

// assertMaster expects a running master with its worker, which has been started startCount times.
func (h *hostFixture) assertMaster(defaultCores string, startCount int) {
	h.t.Helper()
	status := h.master.GetStatus()
	expected := sshtest.MasterStatus{IsRunning: true, HasWorker: true, DefaultCores: defaultCores, StopCount: startCount, StartCount: startCount}
	if status != expected {
		h.t.Fatalf("the master is %+v, expected %+v", status, expected)
	}
}

// formatStandaloneConfig returns a resource that can restart the master, with further lines.
func (h *hostFixture) formatStandaloneConfig(lines ...string) string {
	return fmt.Sprintf(`resource "spectrumconductor_standalone_config" "spark" {
  host           = %q
  conf_directory = %q
  restart = {
    stop_command          = %q
    start_command         = %q
    start_workers_command = %q
    master_ui_url         = %q
  }
  %s
}
`, h.host.Address, hostConfDirectory, h.master.StopCommand, h.master.StartCommand, h.master.StartWorkersCommand, h.master.URL, strings.Join(lines, "\n"))
}

func (h *hostFixture) writeStandaloneConfig(lines ...string) {
	h.t.Helper()
	h.writeConfig(h.formatStandaloneConfig(lines...))
}

// assertStateContains ignores all white space, because OpenTofu writes its state without any.
func (f *fixture) assertStateContains(substrings ...string) {
	f.t.Helper()
	removeSpaces := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for _, substring := range substrings {
		f.assertContains(removeSpaces(f.readFile(stateFile)), removeSpaces(substring))
	}
}
