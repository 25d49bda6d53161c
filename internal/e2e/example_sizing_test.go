package e2e

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	// sampleEventLogPattern matches a real log with four cached blocks of sampleBlockBytes, and with eventLogSecret in its settings.
	sampleEventLogPattern = "../eventlog/testdata/3.5.5/strings/*.zstd"
	sampleBlockBytes      = "103616"
	eventLogSecret        = "Zq7planted"
)

var applicationStartPattern = regexp.MustCompile(`"App Name":"strings","App ID":"[^"]*","Timestamp":\d+`)

func init() {
	registerExampleTest("measured heap", testMeasuredHeapExample, "data-sources/spectrumconductor_measured_executor_heap/*")
	registerExampleTest("right-sizing", testRightSizingExample, "right-sizing/*.tf")
}

// writeEventLog writes the sample log as a run of "scoring" that caches cacheMiB. A higher runNumber is a later run.
func (f *fixture) writeEventLog(directory string, runNumber, cacheMiB int) {
	f.t.Helper()
	paths, err := filepath.Glob(sampleEventLogPattern)
	requireNoError(f.t, err)
	decoder, err := zstd.NewReader(nil)
	requireNoError(f.t, err)
	defer decoder.Close()
	sample, err := decoder.DecodeAll([]byte(readFile(f.t, paths[0])), nil)
	requireNoError(f.t, err)

	log := strings.ReplaceAll(string(sample), sampleBlockBytes, fmt.Sprint(cacheMiB<<20/4))
	// RDD names contain paths and the literals of filters.
	log = strings.ReplaceAll(log, `"Name":"lines"`, `"Name":"`+eventLogSecret+`"`)
	log = applicationStartPattern.ReplaceAllString(log, fmt.Sprintf(`"App Name":"scoring","App ID":"app-%d","Timestamp":%[1]d`, runNumber))
	f.writeFile(fmt.Sprintf("%s/app-%d", directory, runNumber), log)
}

// testMeasuredHeapExample repeats the loop of plan, apply, new log and plan.
func testMeasuredHeapExample(f *fixture, files fileSet) {
	f.initExample(files, path.Base)
	assertRestartedWith := func(expectedHeap string) {
		f.t.Helper()
		f.ClearCalls()
		f.runApply()
		f.assertGroupWrites(groupName, restartWrites...)
		if actual := f.requireGroup(groupName).Deployed[memoryKey]; actual != expectedHeap {
			f.t.Fatalf("%s = %s, expected %s", memoryKey, actual, expectedHeap)
		}
	}

	f.writeEventLog("event-logs", 1, 3000)
	assertRestartedWith("7296m")
	f.assertEmptyPlan()

	f.writeEventLog("event-logs", 2, 3200)
	f.assertEmptyPlan()

	// 3,400 MiB require 7387m.
	f.writeEventLog("event-logs", 3, 3400)
	assertRestartedWith("8192m")
	f.writeEventLog("event-logs", 4, 2500)
	f.assertEmptyPlan()

	f.writeFile("event-logs/app-4", f.readFile("event-logs/app-4")[:20_000])
	f.assertContains(f.assertEmptyPlan(), "current_settings are kept", "the log is truncated")
}

func testRightSizingExample(f *fixture, files fileSet) {
	var groups []string
	for name, heap := range map[string]string{"small": "2g", "right": "8g", "large": "20g", "unmeasured": "4g"} {
		f.AddGroup(simulator.Group{Name: name, Saved: settings{memoryKey: heap}})
		groups = append(groups, fmt.Sprintf(`%s = { event_log_path = "logs/%[1]s", application_name = "scoring" }`, name))
		if name != "unmeasured" {
			f.writeEventLog("logs/"+name, 1, 3000)
		}
	}
	f.setEnv("TF_VAR_groups={" + strings.Join(groups, ", ") + "}")
	f.initExample(files, path.Base)
	f.ClearCalls()
	f.runApply()
	f.assertWrites()
	expected := `| Group | Current MiB | Required MiB | Recommended MiB | Status |
|---|---|---|---|---|
| large | 20480 | 6554 | 7296 | too large |
| right | 8192 | 6554 | 8192 | right |
| small | 2048 | 6554 | 7296 | too small |
| unmeasured | 4096 | - | 4096 | not measured |
`
	if actual := f.runCLI("output", "-raw", "report"); actual != expected {
		f.t.Errorf("got\n%s\nexpected\n%s", actual, expected)
	}
}

func TestAccEventLogSecretsReachNoRecord(t *testing.T) {
	f := newFixture(t)
	f.setEnv("TF_LOG=TRACE", "TF_LOG_PROVIDER=TRACE", "TF_LOG_PATH="+f.getPath(logFile))
	f.writeEventLog("valid", 71, 3000)
	validLog := f.readFile("valid/app-71")
	f.assertContains(validLog, `"spark.ego.passwd":"`+eventLogSecret)
	f.writeFile("corrupt/app-71", strings.Replace(validLog, `"RDD ID":1`, `"RDD ID":"`+eventLogSecret+`"`, 2))
	f.writeConfig(`
		data "spectrumconductor_measured_executor_heap" "this" {
		  for_each                 = toset(["valid", "corrupt"])
		  event_log_path           = each.key
		  current_settings         = {}
		  on_insufficient_evidence = "keep_current"
		}
		output "results" {
		  value = data.spectrumconductor_measured_executor_heap.this
		}`)
	output := f.runApply()
	f.assertContains(output, "is not a valid Spark event")
	for source, record := range map[string]string{"output": output, stateFile: f.readFile(stateFile), logFile: f.readFile(logFile)} {
		// The application ID shows that the record contains text from the event log.
		if !strings.Contains(record, "app-71") || strings.Contains(record, eventLogSecret) {
			t.Errorf("%s lacks the application ID or contains the secret", source)
		}
	}
}
