package main

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/simulator"
)

type session struct {
	server  *simulator.Server
	client  *conductor.Client
	logPath string
}

func startWithArgs(args []string, out, logOutput io.Writer) (*simulator.Server, error) {
	c, err := parseFlags(append([]string{"-port=0", "-delay=0"}, args...), io.Discard)
	if err != nil {
		return nil, err
	}
	return startSimulator(c, out, log.New(logOutput, "", 0))
}

// startSession starts the command and connects with nothing but what it printed.
func startSession(t *testing.T, args ...string) session {
	t.Helper()
	logOutput, err := os.Create(filepath.Join(t.TempDir(), "logOutput"))
	requireNoError(t, err)
	t.Cleanup(func() { _ = logOutput.Close() })
	var printed strings.Builder
	server, err := startWithArgs(args, &printed, logOutput)
	requireNoError(t, err)
	t.Cleanup(server.Close)

	env := map[string]string{}
	for line := range strings.Lines(printed.String()) {
		if entry, exported := strings.CutPrefix(line, "export SPECTRUMCONDUCTOR_"); exported {
			fields, err := shell.Fields(entry, nil)
			requireNoError(t, err)
			name, value, _ := strings.Cut(fields[0], "=")
			env[name] = value
		}
	}
	endpoint, err := conductor.ParseEndpoint(env["ENDPOINT"], false)
	requireNoError(t, err)
	config := conductor.Config{Endpoints: []*url.URL{endpoint}, Username: env["USERNAME"], Password: env["PASSWORD"]}
	if file := env["CA_CERTIFICATE_FILE"]; file != "" {
		config.RootCAs, err = conductor.ParseCACertificates(readFile(t, file))
		requireNoError(t, err)
	}
	return session{server, conductor.NewClient(config), logOutput.Name()}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	requireNoError(t, err)
	return string(text)
}

func (s session) callConsole(t *testing.T, method, path, body string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, s.server.URL+"/console/"+path, strings.NewReader(body))
	requireNoError(t, err)
	response, err := http.DefaultClient.Do(request)
	requireNoError(t, err)
	defer response.Body.Close()
	responseBody, err := io.ReadAll(response.Body)
	requireNoError(t, err)
	return response.StatusCode, string(responseBody)
}

func (s session) listGroups(t *testing.T) []*conductor.Group {
	t.Helper()
	groups, err := s.client.ListGroups(t.Context())
	requireNoError(t, err)
	return groups
}

func TestConsoleChangesShowInTheAPIAndTheLog(t *testing.T) {
	s := startSession(t)
	s.callConsole(t, http.MethodPut, "analytics/settings/spark.executor.memory", "1g\r\n")
	s.callConsole(t, http.MethodPut, "analytics/settings/spark.driver.memory", "")
	s.callConsole(t, http.MethodPut, "analytics/applications/etl?for=1h", "")
	group := s.listGroups(t)[0]
	if _, kept := group.Settings["spark.driver.memory"]; kept || group.Settings["spark.executor.memory"] != "1g" {
		t.Errorf("the settings are %v", group.Settings)
	}
	var view groupView
	_, responseBody := s.callConsole(t, http.MethodGet, "analytics", "")
	requireNoError(t, json.Unmarshal([]byte(responseBody), &view))
	if !slices.Equal(view.Applications, []string{simulator.SeedApplication, "etl"}) {
		t.Errorf("the applications are %v", view.Applications)
	}

	s.callConsole(t, http.MethodPut, "analytics/stop", "")
	requireNoError(t, s.client.SaveGroupSettings(t.Context(), group, map[string]string{"spark.authenticate.secret": "not-for-the-log"}))
	s.callConsole(t, http.MethodPut, "analytics/start", "")
	if state := s.listGroups(t)[0].State; state != conductor.StateStarted {
		t.Errorf("the group is %s", state)
	}
	const expected = `console: edit "spark.executor.memory" of "analytics"
console: edit "spark.driver.memory" of "analytics"
console: submit "etl" to "analytics"
console: stop "analytics"
API: save "analytics"
console: start "analytics"
`
	if got := readFile(t, s.logPath); got != expected {
		t.Errorf("the log is\n%s\nexpected\n%s", got, expected)
	}
}

func TestConsoleRejectsInvalidRequests(t *testing.T) {
	s := startSession(t)
	s.callConsole(t, http.MethodPut, "analytics/stop", "")
	for path, expected := range map[string]string{
		"missing/stop":                      `No group is named "missing"`,
		"analytics/version":                 "at most 65536 bytes",
		"failures/stop/key":                 "deploy, start or after-start",
		"analytics/restart":                 "settings/KEY",
		"analytics/applications/etl?for=5":  "for=90s",
		"analytics/applications/etl?for=5m": "start it first",
		"analytics/settings/too.long":       "at most 65536 bytes",
	} {
		status, responseBody := s.callConsole(t, http.MethodPut, path, strings.Repeat("x", maxValueBytes+1))
		if status/100 != 4 || !strings.Contains(responseBody, expected) {
			t.Errorf("PUT %s returned %d %q, expected an error with %q", path, status, responseBody, expected)
		}
	}
}

func TestConsoleFailsADeployUntilFailuresAreCleared(t *testing.T) {
	s := startSession(t)
	s.callConsole(t, http.MethodPut, "failures/deploy/spark.executor.memory", "2g\n")
	s.callConsole(t, http.MethodPut, "analytics/stop", "")
	for _, expected := range []conductor.State{conductor.StateDeployError, conductor.StateReady} {
		requireNoError(t, s.client.DeployGroup(t.Context(), s.listGroups(t)[0].ID))
		if state := s.listGroups(t)[0].State; state != expected {
			t.Errorf("the group is %s, expected %s", state, expected)
		}
		s.callConsole(t, http.MethodDelete, "failures", "")
	}
}

func TestConsoleExpiresSessions(t *testing.T) {
	cluster := simulator.New(simulator.Options{})
	server, err := simulator.StartServer(newConsoleHandler(cluster, log.New(io.Discard, "", 0)), 0, "")
	requireNoError(t, err)
	t.Cleanup(server.Close)
	endpoint, err := conductor.ParseEndpoint(server.URL, false)
	requireNoError(t, err)
	s := session{server: server, client: conductor.NewClient(conductor.Config{Endpoints: []*url.URL{endpoint}, Token: simulator.Token})}
	s.listGroups(t)
	s.callConsole(t, http.MethodDelete, "sessions", "")
	s.listGroups(t)
	if logonCount := cluster.CountCalls(simulator.OpLogon); logonCount != 2 {
		t.Errorf("%d logons, expected 2", logonCount)
	}
}

func TestConsoleUpgradesOnlyAStoppedGroup(t *testing.T) {
	s := startSession(t)
	for _, step := range []struct{ path, body, expected string }{
		{"version", "3.0.1", "stop it first"},
		{"stop", "", "READY"},
		{"version", "latest", "not a Spark version"},
		{"version", "2.3.3", "cannot be downgraded"},
		{"version", "3.0.1\n", `"spark_version": "3.0.1"`},
	} {
		if _, body := s.callConsole(t, http.MethodPut, "analytics/"+step.path, step.body); !strings.Contains(body, step.expected) {
			t.Errorf("PUT %s %q returned %q, expected %q", step.path, step.body, body, step.expected)
		}
	}
	if actual := s.listGroups(t)[0].SparkVersion; actual != "3.0.1" {
		t.Errorf("the API returns Spark %s", actual)
	}
}

func TestConsoleRemovesEnvironmentsAndNotebooks(t *testing.T) {
	cluster := simulator.New(simulator.Options{})
	cluster.AddGroup(simulator.Group{Name: "team", UserNotebooks: []simulator.UserNotebook{{Username: "alice"}, {Username: "bob"}}})
	cluster.AddAnacondaInstance(simulator.AnacondaInstance{Name: "conda", Environments: []simulator.CondaEnvironment{{Name: "py37"}}})
	handler := newConsoleHandler(cluster, log.New(io.Discard, "", 0))
	for path, expectedStatus := range map[string]int{
		"team/notebooks/alice":                http.StatusOK,
		"anaconda/conda/environments/py37":    http.StatusNoContent,
		"anaconda/conda/environments/missing": http.StatusNotFound,
	} {
		recorder := httptest.NewRecorder()
		handler.ServeHTTP(recorder, httptest.NewRequest(http.MethodDelete, "/console/"+path, nil))
		if recorder.Code != expectedStatus {
			t.Errorf("DELETE %s returned %d, expected %d", path, recorder.Code, expectedStatus)
		}
	}
	notebooks := cluster.GetGroup("team").UserNotebooks
	if environments := cluster.ListAnacondaInstances()[0].Environments; len(environments) > 0 || len(notebooks) != 1 || notebooks[0].Username != "bob" {
		t.Errorf("the cluster has %v and %v", environments, notebooks)
	}
}

func TestFlagsChooseGroupsDialectAndTLS(t *testing.T) {
	caFile := filepath.Join(t.TempDir(), "it's $mine.pem")
	s := startSession(t, "-groups", "etl, ml,etl", "-dialect", "settings=hidden", "-tls", caFile)
	groups := s.listGroups(t)
	if len(groups) != 2 || groups[1].Name != "ml" || groups[1].Settings != nil {
		t.Errorf("got %d groups, the last %+v", len(groups), groups[len(groups)-1])
	}
	if !strings.HasPrefix(s.server.URL, "https://127.0.0.1:") {
		t.Errorf("it serves %s", s.server.URL)
	}
	s.server.Close()
	if _, err := os.Stat(caFile); err == nil {
		t.Error("the certificate outlived the server")
	}
}

func TestBadFlagsAreRejected(t *testing.T) {
	caFile := filepath.Join(t.TempDir(), "cacert.pem")
	requireNoError(t, os.WriteFile(caFile, []byte("a real cluster's"), 0o600))
	_, usedPort, _ := strings.Cut(startSession(t).server.URL, "127.0.0.1:")
	for arg, expected := range map[string]string{
		"-dialect=settings=lost": "settings=nested",
		"-tls=" + caFile:         "needs a new file",
		"-port=" + usedPort:      "choose another with -port",
		"etl":                    "is not a flag",
	} {
		if _, err := startWithArgs([]string{arg}, io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s returned %v, expected an error with %q", arg, err, expected)
		}
	}
	if got := readFile(t, caFile); got != "a real cluster's" {
		t.Errorf("the existing certificate became %q", got)
	}
}
