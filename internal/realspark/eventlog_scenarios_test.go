//go:build realspark

package realspark_test

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"math"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/eventlog"
)

type eventLogScenario struct {
	name string
	// workload defaults to name.
	workload string
	settings []string
	// maxRelativeError is 0 if the measured size must equal the block manager's.
	maxRelativeError float64
	expectedError    string
	// committedReleases lists the releases whose logs are in committedLogDirectory, and supportedReleases the releases that run it.
	committedReleases string
	supportedReleases string
}

const (
	allReleases    = "2.4.6 3.5.5 4.1.2"
	noCacheHitText = "no task is known to have read one of its blocks"
)

func newCodecScenario(codec string) eventLogScenario {
	return eventLogScenario{name: codec, workload: "strings", committedReleases: "3.5.5", settings: []string{
		"spark.eventLog.compress=true", "spark.io.compression.codec=" + codec, "spark.eventLog.compression.codec=" + codec,
	}}
}

var eventLogScenarios = []eventLogScenario{
	{name: "strings", committedReleases: allReleases},
	{name: "dataframe", committedReleases: allReleases},
	{name: "serialized", committedReleases: "3.5.5"},
	{name: "chained", committedReleases: "2.4.6"},
	{name: "replaced", committedReleases: "3.5.5"},
	{name: "after-shuffle", committedReleases: "2.4.6"},
	{name: "take-first", maxRelativeError: 0.001, committedReleases: "2.4.6 3.5.5"},
	{name: "block-updates", workload: "objects-on-disk", settings: []string{blockUpdatesSetting}, committedReleases: "4.1.2"},
	{name: "updated-blocks", workload: "never-read", settings: []string{"spark.taskMetrics.trackUpdatedBlockStatuses=true"}, committedReleases: "2.4.6"},
	{name: "two-executors", workload: "strings", supportedReleases: "3.5.5", committedReleases: "3.5.5", maxRelativeError: 0.001, settings: []string{
		"spark.master=local-cluster[2,1,600]", "spark.executor.memory=600m", "spark.executor.extraJavaOptions=-XX:TieredStopAtLevel=1",
		"spark.cores.max=2", "spark.scheduler.minRegisteredResourcesRatio=1", "spark.scheduler.maxRegisteredResourcesWaitingTime=5min",
	}},
	newCodecScenario("lz4"),
	newCodecScenario("lzf"),
	newCodecScenario("snappy"),
	newCodecScenario("zstd"),
	{name: "uncached", expectedError: "no RDD is cached on the heap"},
	{name: "disk-only", expectedError: "no RDD is cached on the heap", committedReleases: "3.5.5"},
	{name: "objects-on-disk", expectedError: "its blocks can be on disk", committedReleases: "3.5.5"},
	{name: "never-read", expectedError: noCacheHitText, committedReleases: "3.5.5"},
	{name: "take", expectedError: noCacheHitText, committedReleases: "2.4.6 3.5.5"},
	{name: "coalesce", expectedError: noCacheHitText, committedReleases: "3.5.5"},
	{name: "union", expectedError: noCacheHitText, committedReleases: "3.5.5"},
	{name: "zip", expectedError: noCacheHitText, committedReleases: "3.5.5"},
	{name: "failed-build", settings: []string{blockUpdatesSetting}, expectedError: "no successful build task", committedReleases: "3.5.5"},
}

func TestMeasuredSizeEqualsBlockManager(t *testing.T) {
	dataDirectory := writeDataSets(t, 4, 0.01)
	for _, version := range eventLogVersions {
		t.Run(version, func(t *testing.T) {
			probe := compileEventLogProbe(t, version, dataDirectory)
			scenarios := slices.DeleteFunc(slices.Clone(eventLogScenarios), func(scenario eventLogScenario) bool {
				return scenario.supportedReleases != "" && scenario.supportedReleases != version
			})
			blocksByName, driverURL, historyURL := probe.startScenarios(t, scenarios)

			committed := map[string]int64{}
			for _, scenario := range scenarios {
				trueBytes := blocksByName[scenario.name].byteCount
				t.Run(scenario.name, func(t *testing.T) {
					measurement, err := eventlog.MeasurePath(t.Context(), filepath.Join(probe.logDirectory, scenario.name), eventlog.Query{})
					scenario.assertMeasurement(t, measurement, err, trueBytes)
				})
				if strings.Contains(scenario.committedReleases, version) {
					committed[scenario.name] = trueBytes
				}
			}
			probe.commitLogs(t, committed)

			for name, source := range map[string]struct {
				measureSource func() (*eventlog.Measurement, error)
				trueBytes     int64
			}{
				"running application": {func() (*eventlog.Measurement, error) {
					return newRESTClient(t, driverURL).MeasureLiveApplication(t.Context(), eventlog.Query{})
				}, blocksByName[driverURL].byteCount},
				"log in progress": {func() (*eventlog.Measurement, error) {
					return eventlog.MeasurePath(t.Context(), filepath.Join(probe.logDirectory, "serve"), eventlog.Query{})
				}, blocksByName[driverURL].byteCount},
				"history server": {func() (*eventlog.Measurement, error) {
					return newRESTClient(t, historyURL).MeasureHistory(t.Context(), eventlog.Query{ApplicationName: "strings"})
				}, blocksByName["lz4"].byteCount},
			} {
				t.Run(name, func(t *testing.T) {
					measurement, err := retryUntilMeasured(source.measureSource)
					eventLogScenario{}.assertMeasurement(t, measurement, err, source.trueBytes)
					environment := measurement.Environment
					isComplete := environment.HeapSize == "600m" && environment.TasksPerExecutor == 2 && environment.RegionBytes > 0
					if environment.SparkVersion != version || !isComplete {
						t.Errorf("Environment = %+v", environment)
					}
				})
			}
		})
	}
}

// startScenarios runs scenarios in one JVM, which then serves a driver's UI and a history server until the test ends.
func (p eventLogProbe) startScenarios(t *testing.T, scenarios []eventLogScenario) (blocksByName map[string]cachedBlocks, driverURL, historyURL string) {
	t.Helper()
	var applications []string
	for _, scenario := range scenarios {
		fields := append([]string{scenario.name, cmp.Or(scenario.workload, scenario.name)}, scenario.settings...)
		applications = append(applications, strings.Join(fields, ","))
	}
	applications = append(applications, "serve,serve,spark.ui.enabled=true,spark.ui.port=0")

	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	failOnError(t, err)
	failOnError(t, listener.Close())
	command := p.buildJavaCommand(t, "600m", []string{
		fmt.Sprint("-Dspark.history.ui.port=", listener.Addr().(*net.TCPAddr).Port),
		"-Dspark.history.fs.logDirectory=" + filepath.Join(p.logDirectory, "lz4"),
	}, applications)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	_, err = command.StdinPipe()
	failOnError(t, err)
	stdout, err := command.StdoutPipe()
	failOnError(t, err)
	failOnError(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // The test's context has killed the process.

	blocksByName = map[string]cachedBlocks{}
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		name, blocks := parseProbeLine(lines.Text())
		blocksByName[name] = blocks
		if strings.HasPrefix(name, "http://") {
			return blocksByName, name, "http://" + listener.Addr().String()
		}
	}
	t.Fatalf("the probe exited with %v:\n%s", command.Wait(), stderr.Bytes()[max(0, stderr.Len()-4000):])
	return nil, "", ""
}

func (s eventLogScenario) assertMeasurement(t *testing.T, measurement *eventlog.Measurement, err error, trueBytes int64) {
	t.Helper()
	if s.expectedError != "" {
		if err == nil || !strings.Contains(err.Error(), s.expectedError) {
			t.Errorf("got %+v, %v; expected the error %q", measurement, err, s.expectedError)
		}
		return
	}
	failOnError(t, err)
	if math.Abs(float64(measurement.CacheBytes-trueBytes)) > s.maxRelativeError*float64(trueBytes) {
		t.Errorf("CacheBytes = %d, but the block manager has %d", measurement.CacheBytes, trueBytes)
	}
}

func newRESTClient(t *testing.T, address string) *eventlog.Client {
	t.Helper()
	baseURL, err := eventlog.ParseURL(address)
	failOnError(t, err)
	client, err := eventlog.NewClient(baseURL, "", "")
	failOnError(t, err)
	return client
}

// retryUntilMeasured waits for Spark, whose servers start and whose listeners run asynchronously.
func retryUntilMeasured(measureSource func() (*eventlog.Measurement, error)) (*eventlog.Measurement, error) {
	deadline := time.Now().Add(time.Minute)
	for {
		measurement, err := measureSource()
		if err == nil && !measurement.RDDs[0].IsExtrapolated() || time.Now().After(deadline) {
			return measurement, err
		}
		time.Sleep(time.Second)
	}
}
