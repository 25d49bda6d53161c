//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func init() {
	registerScenario(scenario{name: "restart", run: benchmarkRestart})
}

const (
	// scriptPollInterval is the interval of IBM's published scripts.
	scriptPollInterval = 5 * time.Second
	// restartStagger separates the starts of concurrent restarts. They mostly wait, and use the CPU only at their start and end.
	restartStagger = 2 * time.Second
)

var restartDelays = []simulator.Delays{
	{Stop: 2300 * time.Millisecond, Deploy: 6100 * time.Millisecond, Start: 3700 * time.Millisecond},
	{Stop: 9400 * time.Millisecond, Deploy: 31700 * time.Millisecond, Start: 17200 * time.Millisecond},
}

func benchmarkRestart(r *runner) {
	targets := r.addBaselines(sparkConfig, instanceGroup)
	printTableHeader("A restart: the time from the stop request until the CLI exits.",
		r.addBaselineColumn("Stop, deploy and start take", "Client", "Time", "Added to the server's time")...)
	for _, delays := range restartDelays[:r.scaleSize(len(restartDelays))] {
		durations := make([]time.Duration, len(targets))
		var scriptDuration time.Duration
		var tasks errgroup.Group
		startTask := func(task func()) {
			tasks.Go(func() error { return catchAbort(task) })
			time.Sleep(restartStagger)
		}
		for i, s := range targets {
			startTask(func() { durations[i] = r.timeProviderRestart(s, delays) })
		}
		startTask(func() { scriptDuration = r.timeScriptRestart(delays) })
		abortOnError(tasks.Wait())

		for i, s := range targets {
			printRow(append(formatRestartCells(delays, s.label, durations[i]), r.formatBaselineCells(targets, durations, i)...)...)
		}
		printRow(formatRestartCells(delays, fmt.Sprintf("A script that polls every %v", scriptPollInterval), scriptDuration)...)
	}
}

func formatRestartCells(delays simulator.Delays, label string, duration time.Duration) []string {
	serverTime := delays.Stop + delays.Deploy + delays.Start
	overhead := duration - serverTime
	return []string{
		fmt.Sprintf("%g, %g and %g s", delays.Stop.Seconds(), delays.Deploy.Seconds(), delays.Start.Seconds()),
		label,
		formatSeconds(duration),
		fmt.Sprintf("%s (%.1f%%)", formatSeconds(overhead), 100*overhead.Seconds()/serverTime.Seconds()),
	}
}

func (f *fleet) getTimeSinceStop() time.Duration {
	calls := f.ListCalls()
	index := slices.IndexFunc(calls, func(call simulator.Call) bool { return call.Op == simulator.OpStop })
	if index < 0 {
		abortOnError(errors.New("the server received no stop request"))
	}
	return time.Since(calls[index].At)
}

func (r *runner) timeProviderRestart(s benchmarkTarget, delays simulator.Delays) time.Duration {
	f := newFleet(1, typicalSettingCount, delays)
	defer f.Close()
	workspace := r.newManagedWorkspace(f, s, 1)
	abortOnError(workspace.WriteFile("main.tf", f.formatConfig(s, 1, memoryChange)))
	r.timeCommand(workspace, "apply", "-auto-approve")
	return f.getTimeSinceStop()
}

// timeScriptRestart restarts a group as a shell script would: it sends each request, then polls at a fixed interval.
func (r *runner) timeScriptRestart(delays simulator.Delays) time.Duration {
	f := newFleet(1, typicalSettingCount, delays)
	defer f.Close()
	id := f.groups[0].ID
	runTransition := func(operation, expectedState string) {
		r.sendRequest(f, http.MethodPut, "/"+id+"/"+operation, "")
		var groups [1]struct{ State string }
		for groups[0].State != expectedState {
			time.Sleep(scriptPollInterval)
			abortOnError(json.Unmarshal(r.sendRequest(f, http.MethodGet, "?id="+id, ""), &groups))
		}
	}
	runTransition("stop", simulator.StateReady)
	payload := requireValue(json.Marshal(map[string]map[string]string{"sparkparameters": memoryChange}))
	r.sendRequest(f, http.MethodPut, "/"+id+"/configuration", string(payload))
	runTransition("deploy", simulator.StateReady)
	runTransition("start", simulator.StateStarted)
	return f.getTimeSinceStop()
}

// sendRequest returns the body of a successful response. pathSuffix follows the path of the collection of instance groups.
func (r *runner) sendRequest(f *fleet, method, pathSuffix, body string) []byte {
	url := f.URL + "/platform/rest/conductor/v1/instances" + pathSuffix
	request := requireValue(http.NewRequestWithContext(r.ctx, method, url, strings.NewReader(body)))
	request.SetBasicAuth(simulator.Username, simulator.Password)
	request.Header.Set("Content-Type", "application/json")
	response, err := f.Client().Do(request)
	abortOnError(err)
	defer response.Body.Close()
	responseBody := requireValue(io.ReadAll(response.Body))
	if response.StatusCode >= http.StatusMultipleChoices {
		abortOnError(fmt.Errorf("%s %s returned %s: %s", method, url, response.Status, responseBody))
	}
	return responseBody
}
