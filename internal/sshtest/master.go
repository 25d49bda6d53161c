package sshtest

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// MasterBehavior selects how a SparkMaster responds. The zero value is a Spark 3.5 master whose workers outlive it.
type MasterBehavior struct {
	// HasEnvironmentPage serves /environment/, as Spark 4.1 does.
	HasEnvironmentPage bool
	// HidesProcess omits the master from ps, as a z/OS started task might.
	HidesProcess bool
	// StopEndsWorkers makes the workers return only after StartWorkersCommand, as with z/OS started tasks.
	StopEndsWorkers bool
	// IgnoresStop makes StopCommand succeed and stop nothing, as spark-daemon.sh does for another user's master.
	IgnoresStop bool
	// IgnoresEnvFile starts the master without its options, as a syntax error in spark-env.sh does.
	IgnoresEnvFile bool
	// FailingDefaultCores is a value with which the master exits at its start. StartCommand still succeeds.
	FailingDefaultCores string
	// ChangesURLForDefaultCores is a value with which the master binds another port.
	ChangesURLForDefaultCores string
	// StartDelay is the time between StartCommand and the first response. A stop in that time ends the process.
	StartDelay time.Duration
	// IsStandby reports the status STANDBY and no workers.
	IsStandby bool
	// Applications and Drivers contain the names of what is running. A stop ends them.
	Applications, Drivers []string
}

// SparkMaster simulates a standalone master with one worker of 4 cores and 8 GiB. It reads spark-env.sh at each start.
type SparkMaster struct {
	// URL is the address of the web UI.
	URL string
	// The commands of the Server that control this master. HealthCheckCommand succeeds while it runs.
	StopCommand, StartCommand, StartWorkersCommand, HealthCheckCommand string

	server    *Server
	directory string

	mutex    sync.Mutex
	address  string
	behavior MasterBehavior
	status   MasterStatus
	ui       *http.Server
	listener net.Listener
	// pendingStart is not nil during StartDelay.
	pendingStart *time.Timer
}

// MasterStatus is what a test asserts about a SparkMaster.
type MasterStatus struct {
	IsRunning, HasWorker bool
	// DefaultCores is the option of the running master, or "".
	DefaultCores string
	// StopCount and StartCount count the commands, without the initial start.
	StopCount, StartCount int
	// DuplicateStartCount counts starts of a running master, each of which would bind the next free ports.
	DuplicateStartCount int
}

// StartMaster starts a master with the configuration directory of that path.
func (s *Server) StartMaster(t testing.TB, directory string, behavior MasterBehavior) *SparkMaster {
	t.Helper()
	master := &SparkMaster{server: s, directory: directory, behavior: behavior, address: "127.0.0.1:0"}
	if err := master.startProcess(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(master.Kill)
	master.URL, master.status.HasWorker = "http://"+master.address, true
	addCommand := func(name string, run func() error) string {
		name += "-" + master.getPort()
		s.SetProgram(name, func(context.Context, []string, io.Writer) error {
			master.mutex.Lock()
			defer master.mutex.Unlock()
			return run()
		})
		return name
	}
	master.StopCommand = addCommand("stop-master", func() error {
		master.status.StopCount++
		if !master.behavior.IgnoresStop {
			master.stopProcess()
		}
		return nil
	})
	master.StartCommand = addCommand("start-master", func() error {
		master.status.StartCount++
		return master.launchProcess()
	})
	master.StartWorkersCommand = addCommand("start-workers", func() error {
		master.status.HasWorker = master.status.IsRunning
		return nil
	})
	master.HealthCheckCommand = addCommand("check-health", func() error {
		if !master.status.IsRunning {
			return errors.New("not running")
		}
		return nil
	})
	return master
}

// GetStatus returns the current status.
func (m *SparkMaster) GetStatus() MasterStatus {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.status
}

// SetBehavior replaces the behavior.
func (m *SparkMaster) SetBehavior(behavior MasterBehavior) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.behavior = behavior
}

// Kill ends the master as a crash would.
func (m *SparkMaster) Kill() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.stopProcess()
}

func (m *SparkMaster) getPort() string { return m.address[strings.LastIndexByte(m.address, ':')+1:] }

func (m *SparkMaster) stopProcess() {
	if m.pendingStart != nil {
		m.pendingStart.Stop()
		m.pendingStart = nil
	}
	if m.status.IsRunning {
		m.listener.Close()
		m.ui.Close()
	}
	m.status.IsRunning, m.status.DefaultCores = false, ""
	m.status.HasWorker = m.status.HasWorker && !m.behavior.StopEndsWorkers
	m.behavior.Applications, m.behavior.Drivers = nil, nil
	m.server.mutex.Lock()
	defer m.server.mutex.Unlock()
	delete(m.server.processes, m)
}

var defaultCoresOption = regexp.MustCompile(`.*-Dspark\.deploy\.defaultCores=(\S*)`)

func (m *SparkMaster) launchProcess() error {
	switch {
	case m.status.IsRunning || m.pendingStart != nil:
		m.status.DuplicateStartCount++
	case m.behavior.StartDelay == 0:
		return m.startProcess()
	default:
		m.pendingStart = time.AfterFunc(m.behavior.StartDelay, func() {
			m.mutex.Lock()
			defer m.mutex.Unlock()
			m.pendingStart = nil
			_ = m.startProcess()
		})
	}
	return nil
}

func (m *SparkMaster) startProcess() error {
	options := m.evaluateMasterOptions()
	defaultCores := ""
	if match := defaultCoresOption.FindStringSubmatch(options); match != nil {
		defaultCores = match[1]
	}
	if defaultCores != "" && defaultCores == m.behavior.FailingDefaultCores {
		return nil
	}
	listener, err := m.server.options.Network.Listen(m.address)
	if err != nil {
		return err
	}
	m.address, m.listener = listener.Addr().String(), listener
	m.status.IsRunning, m.status.DefaultCores = true, defaultCores
	ui := &http.Server{Handler: m}
	m.ui = ui
	go func() { _ = ui.Serve(listener) }()
	if !m.behavior.HidesProcess {
		m.server.mutex.Lock()
		defer m.server.mutex.Unlock()
		m.server.processes[m] = "java -cp /opt/spark/jars/* " + options + " -Xmx1g org.apache.spark.deploy.master.Master --webui-port " + m.getPort()
	}
	return nil
}

// evaluateMasterOptions runs spark-env.sh as the shell of the host would.
func (m *SparkMaster) evaluateMasterOptions() string {
	file, err := m.server.readFile(m.directory + "/spark-env.sh")
	if err != nil || m.behavior.IgnoresEnvFile {
		return ""
	}
	if m.server.options.IsZOS && (file.Tag == "" || strings.HasPrefix(file.Tag, "t IBM-")) {
		file.Content = DecodeEBCDIC(file.Content)
	}
	variables := map[string]string{}
	_ = m.server.runShell(m.server.ctx, file.Content, variables, io.Discard, io.Discard)
	return variables["SPARK_DAEMON_JAVA_OPTS"] + " " + variables["SPARK_MASTER_OPTS"]
}

// ServeHTTP responds to an unknown path with the home page, as Spark does.
func (m *SparkMaster) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	m.mutex.Lock()
	behavior, status := m.behavior, m.status
	m.mutex.Unlock()
	switch {
	case request.URL.Path == "/json/":
		response.Header().Set("Content-Type", "text/json;charset=utf-8")
		_ = json.MarshalWrite(response, buildMasterJSON(behavior, status))
	case request.URL.Path == "/environment/" && behavior.HasEnvironmentPage:
		fmt.Fprint(response, `<html><div class="aggregated-sparkProperties"><table>`)
		if status.DefaultCores != "" {
			fmt.Fprintf(response, "<tr><td>spark.deploy.defaultCores</td><td>%s</td></tr>", status.DefaultCores)
		}
		fmt.Fprint(response, "</table></div></html>")
	default:
		fmt.Fprint(response, "<html><title>Spark Master</title></html>")
	}
}

type workerJSON struct {
	State  string `json:"state"`
	Cores  int    `json:"cores"`
	Memory int    `json:"memory"`
}

type applicationJSON struct {
	ID        string `json:"id"`
	Name      string `json:"name,omitempty"`
	MainClass string `json:"mainclass,omitempty"`
}

type masterJSON struct {
	URL           string            `json:"url"`
	Status        string            `json:"status"`
	Workers       []workerJSON      `json:"workers"`
	AliveWorkers  int               `json:"aliveworkers"`
	ActiveApps    []applicationJSON `json:"activeapps"`
	ActiveDrivers []applicationJSON `json:"activedrivers"`
}

func buildMasterJSON(behavior MasterBehavior, status MasterStatus) masterJSON {
	body := masterJSON{URL: "spark://127.0.0.1:7077", Status: "ALIVE"}
	if status.DefaultCores != "" && status.DefaultCores == behavior.ChangesURLForDefaultCores {
		body.URL = "spark://127.0.0.1:7078"
	}
	if behavior.IsStandby {
		body.Status = "STANDBY"
	} else if status.HasWorker {
		body.Workers, body.AliveWorkers = []workerJSON{{"ALIVE", 4, 8192}}, 1
	}
	for index, name := range behavior.Applications {
		body.ActiveApps = append(body.ActiveApps, applicationJSON{ID: fmt.Sprint("app-", index), Name: name})
	}
	for index, name := range behavior.Drivers {
		body.ActiveDrivers = append(body.ActiveDrivers, applicationJSON{ID: fmt.Sprint("driver-", index), MainClass: name})
	}
	return body
}
