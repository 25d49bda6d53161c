package sizing_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"terraform-provider-spectrumconductor/internal/provider/acctest"
)

const measuredHeapType = "spectrumconductor_measured_executor_heap"

func getLogDirectory(t *testing.T, name string) string {
	t.Helper()
	directory, err := filepath.Abs("../../eventlog/testdata/3.5.5/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return filepath.ToSlash(directory)
}

func formatMeasuredHeap(label, argumentsFormat string, args ...any) string {
	return fmt.Sprintf("data %q %q {\n%s\n}\n", measuredHeapType, label, fmt.Sprintf(argumentsFormat, args...))
}

func expectMeasured(label, attribute string, check knownvalue.Check) statecheck.StateCheck {
	return statecheck.ExpectKnownValue("data."+measuredHeapType+"."+label, tfjsonpath.New(attribute), check)
}

// startSparkServer serves a history server with the log in logDirectory under /history, and a driver's UI under /driver.
// Any other request blocks until it is canceled.
func startSparkServer(t *testing.T, logDirectory string) string {
	mux := http.NewServeMux()
	mux.HandleFunc("/history/api/v1/applications/app-1/logs", func(writer http.ResponseWriter, _ *http.Request) {
		archive := zip.NewWriter(writer)
		if err := errors.Join(archive.AddFS(os.DirFS(logDirectory)), archive.Close()); err != nil {
			t.Error(err)
		}
	})
	for path, body := range map[string]string{
		"":                   `[{"id":"app-2","attempts":[{"completed":false}]}]`,
		"/app-2/executors":   `[]`,
		"/app-2/environment": `{}`,
		"/app-2/storage/rdd": `[{"id":7,"numPartitions":1,"storageLevel":"Memory Deserialized 1x Replicated","partitions":[{"memoryUsed":1073741824}]}]`,
	} {
		mux.HandleFunc("/driver/api/v1/applications"+path, func(writer http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(writer, body) })
	}
	mux.HandleFunc("/", func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func TestAccMeasuredHeapReadsEverySource(t *testing.T) {
	serverURL := startSparkServer(t, getLogDirectory(t, "lz4"))
	transcript := &acctest.Transcript{}
	config := `resource "terraform_data" "unknown" { input = { pattern = "line?", scale = 10000 } }` + "\n" +
		formatMeasuredHeap("file", `event_log_path = " file://%s "
			rdd_name_pattern  = terraform_data.unknown.output.pattern
			data_scale_factor = terraform_data.unknown.output.scale`, getLogDirectory(t, "strings")) +
		formatMeasuredHeap("extrapolated", `event_log_path = %q`, getLogDirectory(t, "small-rows")) +
		formatMeasuredHeap("two_executors", `event_log_path = %q`, getLogDirectory(t, "two-executors")) +
		formatMeasuredHeap("history", "history_server_url = \"%s/history/\"\napplication_id = \"app-1\"", serverURL) +
		formatMeasuredHeap("live", `application_url = "%s/driver"`, serverURL) +
		formatMeasuredHeap("kept", `application_url = "%s/stalled"
			timeout                  = "10 ms"
			on_insufficient_evidence = "Keep_Current"
			current_settings         = { "spark.executor.memory" = "2g", SPARK_EGO_SHARED_CONTEXT_MAX_JOBS = "150" }`, serverURL)

	resource.ParallelTest(t, resource.TestCase{
		ProtoV6ProviderFactories: acctest.NewFactories(transcript),
		Steps: []resource.TestStep{{
			Config: config,
			ConfigStateChecks: []statecheck.StateCheck{
				expectMeasured("file", "in_memory_mib", knownvalue.Int64Exact(3953)),
				expectMeasured("file", "largest_partition_mib", knownvalue.Int64Exact(989)),
				expectMeasured("file", "required_executor_memory_mib", knownvalue.Int64Exact(8538)),
				expectMeasured("file", "executor_memory", knownvalue.StringExact("9472m")),
				expectMeasured("file", "eviction_safe_memory", knownvalue.StringExact("18560m")),
				expectMeasured("file", "executors", knownvalue.Int64Exact(1)),
				expectMeasured("file", "explanation", knownvalue.StringRegexp(regexp.MustCompile(`RDD 1 \(MEMORY_ONLY\): 0.40 MiB, from 4 of 4`))),
				expectMeasured("history", "cached_rdds", knownvalue.ListExact([]knownvalue.Check{knownvalue.ObjectExact(map[string]knownvalue.Check{
					"id":                       knownvalue.Int64Exact(1),
					"storage_level":            knownvalue.StringExact("MEMORY_ONLY"),
					"partition_count":          knownvalue.Int64Exact(4),
					"observed_partition_count": knownvalue.Int64Exact(4),
					"in_memory_bytes":          knownvalue.Int64Exact(414464),
					"is_extrapolated":          knownvalue.Bool(false),
					"evidence_source":          knownvalue.StringExact("input_metrics"),
				})})),
				expectMeasured("history", "evidence", knownvalue.ObjectExact(map[string]knownvalue.Check{
					"application_ids":           knownvalue.ListSizeExact(1),
					"spark_version":             knownvalue.StringExact("3.5.5"),
					"java_version":              knownvalue.StringRegexp(regexp.MustCompile(`^17\.`)),
					"observed_executor_count":   knownvalue.Int64Exact(1),
					"evicted_block_count":       knownvalue.Null(),
					"spilled_bytes":             knownvalue.Int64Exact(0),
					"peak_task_execution_bytes": knownvalue.Int64Exact(0),
					"is_complete":               knownvalue.Bool(true),
				})),
				expectMeasured("history", "executor_memory", knownvalue.StringExact("600m")),
				expectMeasured("live", "in_memory_mib", knownvalue.Int64Exact(1024)),
				expectMeasured("live", "shared_batch", knownvalue.ObjectExact(map[string]knownvalue.Check{
					"cached_executor_idle_timeout": knownvalue.Int64Exact(2147483647),
					"context_pool_size":            knownvalue.Null(),
					"max_jobs":                     knownvalue.Int64Exact(100),
					"rdd_wait_timeout_ms":          knownvalue.Int64Exact(60000),
				})),
				expectMeasured("kept", "executor_memory", knownvalue.StringExact("2048m")),
				expectMeasured("kept", "in_memory_mib", knownvalue.Null()),
				expectMeasured("kept", "shared_batch", knownvalue.ObjectPartial(map[string]knownvalue.Check{
					"max_jobs": knownvalue.Int64Exact(150), "rdd_wait_timeout_ms": knownvalue.Null(),
				})),
			},
		}},
	})

	warnings := transcript.ListMessages(tfprotov6.DiagnosticSeverityWarning)
	expected := []string{"current_settings are kept: GET", "is extrapolated: RDD", "the measured run had 2"}
	if !slices.EqualFunc(warnings, expected, strings.Contains) || !strings.Contains(warnings[0], "timed out after 10ms") {
		t.Errorf("got the warnings %q, expected %q", warnings, expected)
	}
}

func TestAccMeasuredHeapRejectsInvalidInput(t *testing.T) {
	const withURL = `history_server_url = "http://127.0.0.1:1"` + "\n"
	const withPath = `event_log_path = "logs"` + "\n"
	const keepCurrent = "\non_insufficient_evidence = \"keep_current\"\ncurrent_settings = {}"
	type invalidInput struct{ arguments, expectedError string }
	// One invalid configuration would prevent every read, so each phase has its own run.
	for phase, inputs := range map[string][]invalidInput{
		"validate": {
			{"", "Exactly one of these attributes must be configured"},
			{`event_log_path = "hdfs://name-node/logs"`, "copy them or set history_server_url"},
			{`application_url = "https://etl:secret@127.0.0.1:1"`, "must not contain user information"},
			{withURL + `application_id = "../environment"`, "ID must consist of letters"},
			{withURL + `timeout = "0s"`, "Set timeout to a positive duration"},
			{withPath + "application_id = \"a\"\napplication_name = \"b\"", "cannot be configured together: [application_id,application_name]"},
			{withPath + `attempt_id = "1"`, `"application_id" must be specified`},
			{withPath + `run_count = 3`, `"application_name" must be specified`},
			{withPath + `rdd_name_pattern = "[z-a]"`, "Invalid rdd_name_pattern"},
			{withPath + `margin_fraction = 10`, "margin_fraction is a fraction"},
			{withPath + `on_insufficient_evidence = "keep_current"`, "Missing current_settings"},
		},
		"read": {
			{withPath, `"logs": no such file or directory`},
			{fmt.Sprintf("event_log_path = %q", getLogDirectory(t, "never-read")), "spark.eventLog.logBlockUpdates.enabled=true"},
			{withURL + `ca_certificate_file = "absent.pem"` + keepCurrent, "ca_certificate_file is not usable"},
		},
	} {
		t.Run(phase, func(t *testing.T) {
			isRejected := false
			var config strings.Builder
			for index, input := range inputs {
				config.WriteString(formatMeasuredHeap(fmt.Sprint("input", index), "%s", input.arguments))
			}
			resource.ParallelTest(t, resource.TestCase{
				ProtoV6ProviderFactories: acctest.ProviderFactories,
				Steps:                    []resource.TestStep{{Config: config.String()}},
				ErrorCheck: func(err error) error {
					isRejected = true
					for _, input := range inputs {
						if !acctest.MatchPhrases(input.expectedError).MatchString(err.Error()) {
							t.Errorf("%q is missing from %v", input.expectedError, err)
						}
					}
					return nil
				},
			})
			if !isRejected {
				t.Error("the configuration was accepted")
			}
		})
	}
}
