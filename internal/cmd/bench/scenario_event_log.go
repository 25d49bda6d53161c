//go:build unix

package main

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"terraform-provider-spectrumconductor/internal/realspark"
	"terraform-provider-spectrumconductor/internal/tfcli"
)

//go:embed EventLogCompressor.java
var compressorSource string

const (
	historyServerVersion = "3.5.5"
	largeApplicationID   = "local-1"
)

var eventLogCodecs = []string{"lz4", "lzf", "snappy", "zstd"}

func init() {
	// The scenario installs Spark with micromamba, and needs 3 GB of disk space.
	registerScenario(scenario{name: "event-log", isOptional: true, run: benchmarkEventLog})
}

func benchmarkEventLog(r *runner) {
	spark := requireValue(realspark.InstallSpark(historyServerVersion))
	directory := requireValue(os.MkdirTemp(r.dir, "event-logs"))
	defer os.RemoveAll(directory)
	generator := newLogGenerator()
	logDirectory := filepath.Join(directory, "medium")
	logPath := filepath.Join(logDirectory, largeApplicationID)
	logBytes := generator.writeLog(logDirectory, largeApplicationID, tasksPerJob, int64(r.scaleSize(300_000_000)))

	measurePlain := r.preparePlan(logPath, "")
	samples := r.measureMedianUsages(func() resourceUsage { return r.replayLog(spark, logDirectory) }, measurePlain)
	replay, plain := samples[0], samples[1]
	printTableHeader(fmt.Sprintf("A plan that measures event logs, beside a replay by the history server of Spark %s. "+
		"CPU time and memory are the provider's, or the server's with its startup.", historyServerVersion),
		"Reader", "Input", "Time", "CPU time", "Peak memory", "Speed relative to the history server")
	printUsage := func(reader, input string, inputBytes int64, usage resourceUsage) {
		replayTime := time.Duration(float64(replay.wallTime) * float64(inputBytes) / float64(logBytes))
		printRow(reader, fmt.Sprintf("%d MB, %s", inputBytes/1_000_000, input), formatSeconds(usage.wallTime),
			formatSeconds(usage.cpuTime), formatMiB(usage.peakBytes), formatRatio(replayTime, usage.wallTime))
	}
	printUsage("History server", "uncompressed", logBytes, replay)
	printUsage("Provider", "uncompressed", logBytes, plain)

	compressor := requireValue(spark.CompileProbe(r.ctx, directory, "EventLogCompressor", compressorSource))
	requireValue(realspark.CaptureOutput(compressor.BuildCommand(r.ctx, nil, append([]string{logPath}, eventLogCodecs...)...)))
	for _, codec := range eventLogCodecs {
		printUsage("Provider", codec, logBytes, r.measureMedianUsages(r.preparePlan(logPath+"."+codec, ""))[0])
	}
	abortOnError(os.RemoveAll(logDirectory))

	largeBytes := generator.writeLog(logDirectory, largeApplicationID, tasksPerJob, 10*logBytes)
	printUsage("Provider", "uncompressed", largeBytes, r.measureMedianUsages(r.preparePlan(logPath, ""))[0])
	abortOnError(os.RemoveAll(logDirectory))

	logCount := r.scaleSize(1000)
	var totalBytes int64
	for index := range logCount {
		totalBytes += generator.writeLog(logDirectory, fmt.Sprint("local-", index), 4, 0)
	}
	for _, runCount := range []int{min(5, logCount), logCount} {
		measurePlan := r.preparePlan(logDirectory, fmt.Sprintf("application_name = \"strings\"\nrun_count = %d", runCount))
		usage := r.measureMedianUsages(measurePlan)[0]
		printRow("Provider", fmt.Sprintf("%d MB in %d logs, the latest %d measured", totalBytes/1_000_000, logCount, runCount),
			formatSeconds(usage.wallTime), formatSeconds(usage.cpuTime), formatMiB(usage.peakBytes), "")
	}
}

// preparePlan returns a task that runs a plan, which fails unless every partition of the cached RDD was observed.
func (r *runner) preparePlan(logPath, arguments string) func() resourceUsage {
	workspace := r.newWorkspace(meteredMirror, tfcli.RequiredProviders+fmt.Sprintf(`
		data "spectrumconductor_measured_executor_heap" "this" {
		  event_log_path = %q
		  %s
		  lifecycle {
		    postcondition {
		      condition     = !one(self.cached_rdds).is_extrapolated
		      error_message = "Some partitions were not observed."
		    }
		  }
		}`, logPath, arguments))
	return func() resourceUsage { return r.measureUsage(workspace, "plan") }
}

// measureMedianUsages is measureMedians for tasks that report their resource usage.
func (r *runner) measureMedianUsages(tasks ...func() resourceUsage) []resourceUsage {
	samples := make([][]resourceUsage, len(tasks))
	for range r.runCount {
		for index, task := range tasks {
			samples[index] = append(samples[index], task())
		}
	}
	medians := make([]resourceUsage, len(tasks))
	for index := range tasks {
		slices.SortFunc(samples[index], func(a, b resourceUsage) int { return cmp.Compare(a.wallTime, b.wallTime) })
		medians[index] = samples[index][r.runCount/2]
	}
	return medians
}

// replayLog starts a history server on loopback. The wall time is that of the first request that makes it replay the log.
func (r *runner) replayLog(spark realspark.Spark, logDirectory string) resourceUsage {
	listener := requireValue(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	abortOnError(listener.Close())
	command := exec.CommandContext(r.ctx, spark.Java, append(spark.ListJavaOptions(), "-Xmx1g",
		fmt.Sprint("-Dspark.history.ui.port=", listener.Addr().(*net.TCPAddr).Port), "-Dspark.history.fs.logDirectory="+logDirectory,
		"-cp", filepath.Join(spark.Home, "jars", "*"), "org.apache.spark.deploy.history.HistoryServer")...)
	command.Env = spark.ListEnvVars()
	abortOnError(command.Start())

	var wallTime time.Duration
	err := catchAbort(func() {
		applicationsURL := "http://" + listener.Addr().String() + "/api/v1/applications"
		r.waitUntilListed(applicationsURL)
		startTime := time.Now()
		body := requireValue(r.fetchBody(applicationsURL + "/" + largeApplicationID + "/executors"))
		wallTime = time.Since(startTime)
		if !strings.Contains(body, "completedTasks") {
			abortOnError(fmt.Errorf("the history server did not replay the log: %s", body))
		}
	})
	abortOnError(command.Process.Kill())
	_ = command.Wait() // It reports the kill.
	abortOnError(err)
	state := command.ProcessState
	return resourceUsage{wallTime: wallTime, cpuTime: state.UserTime() + state.SystemTime(), peakBytes: getPeakBytes(state)}
}

func (r *runner) waitUntilListed(applicationsURL string) {
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline) && r.ctx.Err() == nil; time.Sleep(500 * time.Millisecond) {
		body, err := r.fetchBody(applicationsURL)
		if err == nil && strings.Contains(body, largeApplicationID) {
			return
		}
	}
	abortOnError(errors.New("the history server did not list the log"))
}

func (r *runner) fetchBody(address string) (string, error) {
	response, err := http.DefaultClient.Do(requireValue(http.NewRequestWithContext(r.ctx, http.MethodGet, address, nil)))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
