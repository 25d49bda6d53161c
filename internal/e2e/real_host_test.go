//go:build unix && realhost

package e2e

import (
	"encoding/json/v2"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/realspark"
	"terraform-provider-spectrumconductor/internal/realssh"
	"terraform-provider-spectrumconductor/internal/remote"
)

var sparkVersions = flag.String("spark", "3.5.5", "the Spark versions of TestAccRealHost, separated by commas")

const (
	realEnv = "# site settings\nexport SPARK_MASTER_OPTS=\"-Dspark.master.rest.enabled=false\"\n"
	// The applications and the worker are small, and stay on loopback.
	realDefaults = "spark.driver.host 127.0.0.1\nspark.ui.enabled false\nspark.executor.memory 1g\n"

	idleApplicationSource = `public class Idle {
  public static void main(String[] arguments) throws Exception {
    org.apache.spark.SparkContext context = new org.apache.spark.SparkContext();
    System.in.read();
    context.stop();
  }
}`
	realWaitTimeout = 3 * time.Minute
)

// realHost is OpenSSH's sshd, and a Spark master with one worker of 4 cores.
type realHost struct {
	*fixture
	spark realspark.Spark
	// directory has a space, quotes and a dollar sign in its name. The JVMs reach it through the link confLink.
	directory, confLink string
	masterURL, uiURL    string
	// environment exports what Spark's scripts need.
	environment               string
	startCommand, stopCommand string
	// restartArguments are added to the restart attribute.
	restartArguments string
	// shortTimeoutArguments suit a start that is expected to fail.
	shortTimeoutArguments string
}

type realMasterStatus struct {
	AliveWorkers int `json:"aliveworkers"`
	ActiveApps   []struct {
		Cores     int `json:"cores"`
		MemoryMiB int `json:"memoryperslave"`
	} `json:"activeapps"`
}

func TestAccRealHost(t *testing.T) {
	for version := range strings.SplitSeq(*sparkVersions, ",") {
		t.Run(version, func(t *testing.T) {
			h := startRealHost(newFixture(t), strings.TrimSpace(version))
			envPath, defaultsPath := filepath.Join(h.directory, "spark-env.sh"), filepath.Join(h.directory, "spark-defaults.conf")
			tunedEnv := strings.Replace(realEnv, `false"`, `false -Dspark.deploy.defaultCores=2"`, 1)

			t.Log("An apply limits a new application to 2 cores.")
			h.writeRealConfig("")
			h.assertNotContains(h.runApply(), "not verified")
			h.assertLocalFile(envPath, tunedEnv)
			h.assertLocalFile(defaultsPath, strings.Replace(realDefaults, "1g", "600m", 1))
			h.assertStateContains(`"effective_default_cores": 2`)
			h.assertEmptyPlan()
			h.assertNewApplicationHasTwoCores()

			t.Log("A manual edit shows as drift.")
			requireNoError(t, os.WriteFile(envPath, []byte(strings.Replace(tunedEnv, "Cores=2", "Cores=3", 1)), 0o640))
			h.assertContains(h.runCLIWithExitCode(2, "plan", "-detailed-exitcode"), "default_cores = 3 -> 2", `rollout = "none" -> "restart"`)

			t.Log("The next apply finishes an apply that was killed while the master was down.")
			h.killApplyAfterStop()
			h.runApply()
			h.assertLocalFile(envPath, tunedEnv)
			h.assertEmptyPlan()

			t.Log("A start that fails is rolled back.")
			h.restartArguments = h.shortTimeoutArguments
			h.writeRealConfig(`spark_env = { SPARK_DAEMON_MEMORY = "1k" }` + "\n" + `unchecked_keys = ["SPARK_DAEMON_MEMORY"]`)
			h.assertContains(h.runFailingApply(), `failed at step "start"`, "is running on its old settings")
			h.assertLocalFile(envPath, tunedEnv)
			if status, isRunning := h.readMasterStatus(); !isRunning || status.AliveWorkers != 1 {
				t.Errorf("after the rollback, the master is %+v (running: %t)", status, isRunning)
			}
			h.restartArguments = ""
			h.writeRealConfig("")
			h.assertEmptyPlan()
		})
	}
}

func startRealHost(f *fixture, version string) *realHost {
	spark, err := realspark.InstallSpark(version)
	requireNoError(f.t, err)
	workDirectory := f.t.TempDir()
	sshd, err := realssh.StartServer(f.t.Context(), workDirectory)
	requireNoError(f.t, err)
	f.t.Cleanup(sshd.Stop)
	f.workspace.Env = slices.DeleteFunc(f.workspace.Env, func(entry string) bool { return strings.HasPrefix(entry, "SPECTRUMCONDUCTOR_") })
	f.setEnv(sshd.ListEnvVars()...)

	h := &realHost{fixture: f, spark: spark, directory: filepath.Join(workDirectory, `it's "$conf"`), confLink: filepath.Join(workDirectory, "conf")}
	requireNoError(f.t, os.Mkdir(h.directory, 0o755))
	requireNoError(f.t, os.Symlink(h.directory, h.confLink))
	for name, text := range map[string]string{"spark-env.sh": realEnv, "spark-defaults.conf": realDefaults} {
		requireNoError(f.t, os.WriteFile(filepath.Join(h.directory, name), []byte(text), 0o640))
	}
	h.environment = fmt.Sprintf("export SPARK_HOME=%s JAVA_HOME=%s SPARK_CONF_DIR=%s SPARK_LOCAL_IP=127.0.0.1 SPARK_SCALA_VERSION=2.12; cd %s",
		remote.Quote(spark.Home), remote.Quote(spark.JavaHome), remote.Quote(h.confLink), remote.Quote(workDirectory))

	masterPort, uiPort := h.findFreePort(), h.findFreePort()
	h.masterURL, h.uiURL = "spark://127.0.0.1:"+masterPort, "http://127.0.0.1:"+uiPort
	// conda-forge's Spark has no start-master.sh.
	formatStartCommand := func(name, arguments string) string {
		pidFile := filepath.Join(workDirectory, name+".pid")
		f.t.Cleanup(func() { killRecordedProcess(pidFile) })
		return fmt.Sprintf(`%s; nohup "$SPARK_HOME/bin/spark-class" org.apache.spark.deploy.%s --host 127.0.0.1 %s >>%s.log 2>&1 </dev/null & echo $! >%[4]s.pid`,
			h.environment, name, arguments, name)
	}
	h.startCommand = formatStartCommand("master.Master", "--port "+masterPort+" --webui-port "+uiPort)
	// Without that option the provider cannot identify the process, so it must read the page that Spark 4.1 has.
	if strings.HasPrefix(version, "4.") {
		h.startCommand = "export SPARK_MASTER_WEBUI_PORT=" + uiPort + "; " + formatStartCommand("master.Master", "--port "+masterPort)
	}
	h.stopCommand = h.environment + "; kill $(cat master.Master.pid) && rm master.Master.pid"
	startWorker := formatStartCommand("worker.Worker", "--cores 4 --memory 2g --work-dir work --webui-port "+h.findFreePort()+" "+h.masterURL)

	// The first master runs in an SSH session too, so that the session's user can stop it.
	startTime := time.Now()
	runOverSSH(f.t, sshd, h.startCommand)
	h.waitForMaster("the master to start", func(_ realMasterStatus, isRunning bool) bool { return isRunning })
	// After 30 seconds without a master, a worker may retry only every 90 seconds. A new worker registers at once.
	h.shortTimeoutArguments = fmt.Sprintf("start_timeout = %q\nstart_workers_command = %q",
		max(20*time.Second, 4*time.Since(startTime)).Round(time.Second), h.environment+"; kill -9 $(cat worker.Worker.pid); "+startWorker)
	runOverSSH(f.t, sshd, startWorker)
	h.waitForMaster("the worker to register", func(status realMasterStatus, _ bool) bool { return status.AliveWorkers == 1 })
	return h
}

func runOverSSH(t *testing.T, sshd *realssh.Server, command string) {
	t.Helper()
	pool, err := remote.NewPool(remote.Config{Username: sshd.Username, Port: sshd.Port, PrivateKeyFile: sshd.PrivateKeyFile, KnownHostsFile: sshd.KnownHostsFile})
	requireNoError(t, err)
	defer pool.Close()
	host, err := pool.GetHost("127.0.0.1")
	requireNoError(t, err)
	_, err = host.RunScript(t.Context(), command)
	requireNoError(t, err)
}

func killRecordedProcess(pidFile string) {
	text, _ := os.ReadFile(pidFile)
	if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

func (h *realHost) findFreePort() string {
	port, err := realssh.FindFreePort()
	requireNoError(h.t, err)
	return strconv.Itoa(port)
}

func (h *realHost) writeRealConfig(extraLines string) {
	h.writeConfig(fmt.Sprintf(`resource "spectrumconductor_standalone_config" "spark" {
  host            = "127.0.0.1"
  conf_directory  = %q
  spark_version   = %q
  default_cores   = 2
  executor_memory = "600m"
  restart = {
    stop_command     = %q
    start_command    = %q
    master_ui_url    = %q
    tunnel_master_ui = true
    %s
  }
  %s
}`, h.directory, h.spark.Version, h.stopCommand, h.startCommand, h.uiURL, h.restartArguments, extraLines))
}

func (h *realHost) assertLocalFile(path, expectedText string) {
	h.t.Helper()
	info, err := os.Stat(path)
	requireNoError(h.t, err)
	if text := readFile(h.t, path); text != expectedText || info.Mode() != 0o640 {
		h.t.Fatalf("%s has mode %v and contains %q, expected mode 0640 and %q", path, info.Mode(), text, expectedText)
	}
}

func (h *realHost) readMasterStatus() (status realMasterStatus, isRunning bool) {
	response, err := http.Get(h.uiURL + "/json/")
	if err != nil {
		return status, false
	}
	defer response.Body.Close()
	return status, json.UnmarshalRead(response.Body, &status) == nil
}

func (h *realHost) waitForMaster(goal string, isReached func(status realMasterStatus, isRunning bool) bool) {
	h.t.Helper()
	deadline := time.Now().Add(realWaitTimeout)
	for !isReached(h.readMasterStatus()) {
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(filepath.Join(filepath.Dir(h.directory), "master.Master.log"))
			h.t.Fatalf("timed out waiting for %s:\n%s", goal, log)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// assertNewApplicationHasTwoCores also checks that a running application blocks a restart.
func (h *realHost) assertNewApplicationHasTwoCores() {
	h.t.Helper()
	classDirectory := h.t.TempDir()
	source := filepath.Join(classDirectory, "Idle.java")
	requireNoError(h.t, os.WriteFile(source, []byte(idleApplicationSource), 0o600))
	output, err := exec.Command(filepath.Join(h.spark.JavaHome, "bin", "javac"), "-proc:none", "-cp", filepath.Join(h.spark.Home, "jars", "*"), source).CombinedOutput()
	if err != nil {
		h.t.Fatalf("javac: %v\n%s", err, output)
	}
	driver := exec.CommandContext(h.t.Context(), "bash", "-c", fmt.Sprintf(
		`%s; exec "$SPARK_HOME/bin/spark-submit" --master %s --name idle --driver-class-path %s --class Idle spark-internal`,
		h.environment, h.masterURL, remote.Quote(classDirectory)))
	input, err := driver.StdinPipe()
	requireNoError(h.t, err)
	requireNoError(h.t, driver.Start())
	h.waitForMaster("the application to get cores", func(status realMasterStatus, _ bool) bool {
		return len(status.ActiveApps) == 1 && status.ActiveApps[0].Cores > 0
	})
	status, _ := h.readMasterStatus()
	if application := status.ActiveApps[0]; application.Cores != 2 || application.MemoryMiB != 600 {
		h.t.Errorf("the application has %+v, expected 2 cores and 600 MiB", application)
	}

	h.writeRealConfig("when_busy = \"fail\"\nrestart_triggers = { reason = \"test\" }")
	h.assertContains(h.runFailingApply(), "is busy", `"idle"`)
	h.writeRealConfig("")
	input.Close()
	requireNoError(h.t, driver.Wait())
}

func (h *realHost) killApplyAfterStop() {
	h.t.Helper()
	apply := h.newApplyProcess()
	apply.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	requireNoError(h.t, apply.Start())
	h.waitForMaster("the master to stop", func(_ realMasterStatus, isRunning bool) bool { return !isRunning })
	requireNoError(h.t, syscall.Kill(-apply.Process.Pid, syscall.SIGKILL))
	if apply.Wait() == nil {
		h.t.Fatalf("the apply finished before the signal:\n%s", apply.getOutput())
	}
}
