package eventlog

import (
	"cmp"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const applicationsPath = "/api/v1/applications"

// serveResponses maps paths under applicationsPath to bodies.
func serveResponses(responses map[string]string) http.HandlerFunc {
	return func(writer http.ResponseWriter, request *http.Request) {
		body, found := responses[strings.TrimPrefix(request.URL.Path, applicationsPath)]
		if !found {
			http.Error(writer, secretMarker, http.StatusNotFound)
			return
		}
		_, _ = io.WriteString(writer, body)
	}
}

func startServer(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func newTestClient(t *testing.T, address, caCertificateFile, token string) *Client {
	t.Helper()
	baseURL, err := ParseURL(address)
	requireNoError(t, err)
	client, err := NewClient(baseURL, caCertificateFile, token)
	requireNoError(t, err)
	return client
}

func buildHistoryResponses(t *testing.T) map[string]string {
	return map[string]string{
		"": `[{"id":"app-1","name":"etl","attempts":[{"startTimeEpoch":1,"completed":true}]},
			{"id":"app-2","name":"etl","attempts":[{"attemptId":"2","startTimeEpoch":3,"completed":true},{"attemptId":"1","startTimeEpoch":2,"completed":true}]},
			{"id":"app-3","name":"etl","attempts":[{"startTimeEpoch":4,"completed":false}]},
			{"id":"../../` + secretMarker + `","name":"etl","attempts":[{"startTimeEpoch":5,"completed":true}]}]`,
		"/app-1/logs":   buildZip(t, splitRollingLog(formatLog("app-1", "etl", 1, 300), "")),
		"/app-2/2/logs": buildZip(t, map[string]string{"app-2_2": formatLog("app-2", "etl", 3, 200)}),
		"/app-4/logs":   "<html>" + secretMarker,
	}
}

func TestHistoryServer(t *testing.T) {
	downloadDirectory := t.TempDir()
	t.Setenv("TMPDIR", downloadDirectory)
	client := newTestClient(t, startServer(t, serveResponses(buildHistoryResponses(t))), "", "")
	for name, test := range map[string]struct {
		query         Query
		expectedBytes int64
		expectedError string
	}{
		"by ID":       {query: Query{ApplicationID: "app-1"}, expectedBytes: 300},
		"by attempt":  {query: Query{ApplicationID: "app-2", AttemptID: "2"}, expectedBytes: 200},
		"latest run":  {query: Query{ApplicationName: "etl", RunCount: 1}, expectedBytes: 200},
		"largest run": {query: Query{ApplicationName: "etl", RunCount: 5}, expectedBytes: 300},
		"no selector": {expectedError: "has 3 applications"},
		"unknown ID":  {query: Query{ApplicationID: "app-9"}, expectedError: "/app-9/logs: HTTP 404. Check application_id"},
		"login page":  {query: Query{ApplicationID: "app-4"}, expectedError: "is not a complete zip archive"},
	} {
		t.Run(name, func(t *testing.T) {
			measurement, err := client.MeasureHistory(t.Context(), test.query)
			assertOutcome(t, measurement, err, test.expectedBytes, test.expectedError)
			assertNoSecret(t, fmt.Sprint(measurement, err))
		})
	}
	if entries, err := os.ReadDir(downloadDirectory); err != nil || len(entries) > 0 {
		t.Errorf("TMPDIR contains %v (error: %v)", entries, err)
	}
}

func TestLiveApplication(t *testing.T) {
	formatRDD := func(level string, partitionCount int, partitions string) string {
		return fmt.Sprintf(`[{"id":7,"name":%q,"numPartitions":%d,"storageLevel":%q,"partitions":[%s]}]`, secretMarker, partitionCount, level, partitions)
	}
	const inMemory, onDisk = `{"memoryUsed":300,"executors":["a"]}`, `{"diskUsed":100,"executors":["a"]}`
	defaultResponses := map[string]string{
		"":                   `[{"id":"app-1","name":"shared","attempts":[{"completed":false,"appSparkVersion":"2.4.3"}]}]`,
		"/app-1/storage/rdd": formatRDD("Memory Deserialized 1x Replicated", 2, inMemory+","+inMemory),
		"/app-1/executors":   `[{"id":"1","totalCores":4,"maxMemory":7,"memoryMetrics":{"totalOnHeapStorageMemory":5}},{"id":"driver","maxMemory":9}]`,
		"/app-1/environment": `{"runtime":{"javaVersion":"1.8.0_392 (IBM)"},"sparkProperties":[["spark.executor.memory","2g"],["spark.ego.passwd","` + secretMarker + `"]]}`,
	}
	for name, test := range map[string]struct {
		rdds, applications string
		query              Query
		expectedBytes      int64
		expectedError      string
	}{
		"complete cache":      {query: Query{ApplicationName: "Shared"}, expectedBytes: 600},
		"one replica missing": {rdds: formatRDD("Memory Deserialized 2x Replicated", 1, inMemory), expectedBytes: 600},
		"serialized on disk":  {rdds: formatRDD("Disk Memory Serialized 1x Replicated", 2, inMemory+","+onDisk), expectedBytes: 400},
		"objects on disk":     {rdds: formatRDD("Disk Memory Deserialized 1x Replicated", 2, inMemory+","+onDisk), expectedError: "RDD 7 is unknown, because only 1 of its 2"},
		"partition missing":   {rdds: formatRDD("Memory Deserialized 1x Replicated", 2, inMemory), expectedError: "RDD 7 is unknown, because only 1 of its 2"},
		"disk only":           {rdds: formatRDD("Disk Serialized 1x Replicated", 1, onDisk), expectedError: "no RDD is cached on the heap"},
		"empty cache":         {rdds: "[]", expectedError: "no RDD is cached on the heap"},
		"name filter":         {query: Query{MatchRDDName: func(string) bool { return false }}, expectedError: "matches rdd_name_pattern"},
		"other ID":            {query: Query{ApplicationID: "app-2"}, expectedError: "is the UI of app-1"},
		"other name":          {query: Query{ApplicationName: "etl"}, expectedError: "is the UI of app-1"},
		"history server":      {applications: `[{"id":"app-1","attempts":[{"completed":true}]}]`, expectedError: "set history_server_url"},
		"invalid response":    {rdds: `[{"id":"` + secretMarker + `"}]`, expectedError: "is not from Spark's REST API"},
	} {
		t.Run(name, func(t *testing.T) {
			responses := maps.Clone(defaultResponses)
			responses[""] = cmp.Or(test.applications, responses[""])
			responses["/app-1/storage/rdd"] = cmp.Or(test.rdds, responses["/app-1/storage/rdd"])
			client := newTestClient(t, startServer(t, serveResponses(responses))+"/jobs/", "", "")
			measurement, err := client.MeasureLiveApplication(t.Context(), test.query)
			assertOutcome(t, measurement, err, test.expectedBytes, test.expectedError)
			assertNoSecret(t, fmt.Sprint(measurement, err))
			expected := Environment{SparkVersion: "2.4.3", JavaVersion: "1.8.0_392", HeapSize: "2g", RegionBytes: 5, TasksPerExecutor: 4, ExecutorCount: 1}
			if err == nil && measurement.Environment != expected {
				t.Errorf("Environment = %+v", measurement.Environment)
			}
		})
	}
}

func TestParseURLRejectsCredentialsWithoutQuotingThem(t *testing.T) {
	for _, format := range []string{
		"https://user:%s@history.example", "https://%s@history.example", "https://history.example/?token=%s",
		"https://history.example/#%s", "history.example:18080/%s", "ftp://history.example/%s", "https://user:%s/@history.example",
	} {
		_, err := ParseURL(fmt.Sprintf(format, secretMarker))
		if err == nil {
			t.Fatalf("ParseURL accepted %s", format)
		}
		assertNoSecret(t, err.Error())
	}
}

func TestTLSAndToken(t *testing.T) {
	responses := buildHistoryResponses(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != "Bearer valid" {
			http.Error(writer, secretMarker, http.StatusUnauthorized)
			return
		}
		serveResponses(responses)(writer, request)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	certificateFile := filepath.Join(writeFiles(t, map[string]string{"ca.pem": string(certificate)}), "ca.pem")

	for name, test := range map[string]struct{ certificateFile, token, expectedError string }{
		"valid":             {certificateFile, "valid\n", ""},
		"wrong token":       {certificateFile, secretMarker, "HTTP 401. Put a valid bearer token"},
		"unknown authority": {"", "valid", "Set ca_certificate_file"},
	} {
		t.Run(name, func(t *testing.T) {
			measurement, err := newTestClient(t, server.URL, test.certificateFile, test.token).MeasureHistory(t.Context(), Query{ApplicationID: "app-1"})
			assertOutcome(t, measurement, err, 300, test.expectedError)
			assertNoSecret(t, fmt.Sprint(err))
		})
	}
}

func TestTokenIsDroppedForPlainHTTPToAnotherMachine(t *testing.T) {
	if client := newTestClient(t, "http://history.example:18080", "", "valid"); client.token != "" {
		t.Error("the client would send the token unencrypted")
	}
}

func TestRedirects(t *testing.T) {
	targetURL := startServer(t, serveResponses(buildHistoryResponses(t)))
	for name, test := range map[string]struct{ location, expectedError string }{
		"other port": {targetURL, ""},
		"other host": {strings.Replace(targetURL, "127.0.0.1", "localhost", 1), "redirected to another host"},
		"loop":       {"", "in a loop"},
	} {
		t.Run(name, func(t *testing.T) {
			address := startServer(t, http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
				http.Redirect(writer, request, test.location+request.URL.Path+"?session="+secretMarker, http.StatusFound)
			}))
			measurement, err := newTestClient(t, address, "", "").MeasureHistory(t.Context(), Query{ApplicationID: "app-1"})
			assertOutcome(t, measurement, err, 300, test.expectedError)
			assertNoSecret(t, fmt.Sprint(err))
		})
	}
}

func TestStalledDownloadReturnsCauseOfCancellation(t *testing.T) {
	errTimeout := errors.New("timed out")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	address := startServer(t, http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		_, _ = io.WriteString(writer, "PK")
		_ = http.NewResponseController(writer).Flush()
		cancel(errTimeout)
		<-request.Context().Done()
	}))
	if _, err := newTestClient(t, address, "", "").MeasureHistory(ctx, Query{ApplicationID: "app-1"}); !errors.Is(err, errTimeout) {
		t.Errorf("got %v", err)
	}
}
