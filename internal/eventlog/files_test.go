package eventlog

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"
)

func buildZip(t *testing.T, files map[string]string) string {
	t.Helper()
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for name, content := range files {
		entry, err := writer.Create(name)
		requireNoError(t, err)
		_, err = io.WriteString(entry, content)
		requireNoError(t, err)
	}
	requireNoError(t, writer.Close())
	return archive.String()
}

func TestLineFormats(t *testing.T) {
	log := formatLog("app-1", "etl", 1, 300)
	lines := slices.Collect(strings.Lines(log))
	insertLine := func(line string) string { return strings.Join(slices.Insert(slices.Clone(lines), 2, line+"\n"), "") }
	longText := strings.Repeat("x", 3*readBufferBytes)
	for name, test := range map[string]struct{ content, expectedError string }{
		"crlf":                {content: strings.ReplaceAll(log, "\n", "\r\n")},
		"byte-order-mark":     {content: byteOrderMark + log},
		"blank-lines":         {content: "\n" + strings.ReplaceAll(log, "\n", " \n\n")},
		"no-final-newline":    {content: strings.TrimSpace(log)},
		"reformatted.json":    {content: strings.ReplaceAll(log, `":`, `": `)},
		"latin-1":             {content: strings.Replace(log, "etl", "caf\xe9", 1)},
		"braces-in-string":    {content: insertLine(`{"Event":"Custom","plan":"}{ {"}`)},
		"long-ignored-line":   {content: insertLine(`{"Event":"Custom","plan":"` + longText + `"}`)},
		"long-decoded-line":   {content: strings.Replace(log, "etl", longText, 1)},
		"cut-line.inprogress": {content: strings.TrimSuffix(log, "9}\n")},

		"cut-line":                {strings.TrimSuffix(log, "9}\n"), `cut-line", line 9: the log is truncated`},
		"cut-between-lines":       {strings.Join(lines[:8], ""), `line 8: the log is truncated`},
		"garbage.inprogress":      {insertLine(secretMarker), `line 3: the line is not a valid Spark event`},
		"cut-ignored-line":        {insertLine(`{"Event":"Custom","a":{"b":"` + secretMarker + `"}`), `line 3: the line is not a valid`},
		"cut-long-line":           {insertLine(`{"Event":"Custom","plan":"` + longText), `line 3: the line is not a valid`},
		"joined-lines":            {insertLine(`{"Event":"Custom"}{"Event":"Custom"}`), `line 3: the line is not a valid`},
		"wrong-type":              {insertLine(`{"Event":"SparkListenerUnpersistRDD","RDD ID":"` + secretMarker + `"}`), `line 3: the line is not a valid`},
		"oversized-line":          {insertLine(strings.Repeat("x", maxDecodedLineBytes+1)), `line 3: the line exceeds the limit of 16 MiB`},
		"two-applications":        {log + log, "line 11: a second application starts here"},
		"empty":                   {"", "has no SparkListenerApplicationStart event"},
		"unknown-codec.gz":        {"\x1f\x8b\x08" + secretMarker, "has an unknown codec"},
		"plain-text-named.lz4":    {log, "extension does not name its codec"},
		"plain-text-named.zstd":   {log, "extension does not name its codec"},
		"plain-text-named.snappy": {log, "extension does not name its codec"},
		"plain-text-named.zip":    {log, "is not a complete zip archive"},
	} {
		t.Run(name, func(t *testing.T) {
			measurement, err := measureFile(t, name, test.content, Query{})
			assertOutcome(t, measurement, err, 300, test.expectedError)
			assertNoSecret(t, fmt.Sprint(err))
		})
	}
}

func TestInvalidIdentifiersAreNotReturned(t *testing.T) {
	log := strings.Replace(formatLog("password="+secretMarker, "etl", 1, 300), "3.5.5", "3.5.5-"+secretMarker, 1)
	measurement, err := measureFile(t, "log", log, Query{})
	assertOutcome(t, measurement, err, 300, "")
	assertNoSecret(t, fmt.Sprint(measurement))
}

// splitRollingLog puts each line of log in its own file, so that a lexical order of the names would be wrong.
func splitRollingLog(log, statusSuffix string) map[string]string {
	files := map[string]string{
		"eventlog_v2_app-1/appstatus_app-1" + statusSuffix: "",
		"eventlog_v2_app-1/.events_1_app-1.crc":            "checksum",
	}
	for index, line := range slices.Collect(strings.Lines(log)) {
		files[fmt.Sprintf("eventlog_v2_app-1/events_%d_app-1", index+1)] = line
	}
	return files
}

func TestRollingLog(t *testing.T) {
	builder := newLogBuilder("app-1", "etl", 1)
	builder.addCache(1, "", 100)
	builder.addCache(2, "", 200)
	const prefix = "eventlog_v2_app-1/events_"
	for name, test := range map[string]struct {
		statusSuffix  string
		editFiles     func(map[string]string)
		expectedError string
	}{
		"complete":              {"", func(map[string]string) {}, ""},
		"in progress":           {inProgressSuffix, func(files map[string]string) { files[prefix+"15_app-1"] = `{"Event":"Spa` }, ""},
		"earlier file is cut":   {inProgressSuffix, func(files map[string]string) { files[prefix+"5_app-1"] = `{"Event":"Spa` }, `5_app-1`},
		"first index is absent": {"", func(files map[string]string) { delete(files, prefix+"1_app-1") }, "lacks the file events_1_*"},
		"later index is absent": {"", func(files map[string]string) { delete(files, prefix+"7_app-1") }, "lacks the file events_7_*"},
		"last index is absent":  {"", func(files map[string]string) { delete(files, prefix+"15_app-1") }, "the log is truncated"},
		"duplicate index":       {"", func(files map[string]string) { files[prefix+"3_app-1.zstd"] = "" }, "two files with index 3"},
		"compacted":             {"", func(files map[string]string) { files[prefix+"3_app-1.compact"] = "" }, "has compacted the log"},
	} {
		files := splitRollingLog(builder.String()+applicationEndLine, test.statusSuffix)
		test.editFiles(files)
		directory := writeFiles(t, files)
		archiveDirectory := writeFiles(t, map[string]string{"logs.ZIP": buildZip(t, files)})
		for source, localPath := range map[string]string{
			"directory": filepath.Join(directory, "eventlog_v2_app-1"), "parent": directory, "zip": filepath.Join(archiveDirectory, "logs.ZIP"),
		} {
			t.Run(name+"/"+source, func(t *testing.T) {
				measurement, err := MeasurePath(t.Context(), localPath, Query{})
				assertOutcome(t, measurement, err, 300, test.expectedError)
			})
		}
	}
}

func TestRunSelection(t *testing.T) {
	withAttempt := func(log, attemptID string) string {
		return strings.Replace(log, `"App ID"`, `"App Attempt ID":"`+attemptID+`","App ID"`, 1)
	}
	directory := writeFiles(t, map[string]string{
		"app-1":            strings.Replace(formatLog("app-1", "etl", 10, 300), `"Bytes Read":300`, `"Bytes Read":1`, 1),
		"app-10":           formatLog("app-10", "etl", 20, 900),
		"app-3":            formatLog("app-3", "etl", 30, 0),
		"renamed.json":     formatLog("app-4", "ETL", 40, 400),
		"app-5.inprogress": formatLog("app-5", "etl", 50, 5000),
		"app-6_1":          withAttempt(formatLog("app-6", "report", 60, 610), "1"),
		"app-6_2":          withAttempt(formatLog("app-6", "report", 61, 600), "2"),
		"app-7":            "corrupt\n",
		"app-8.inprogress": "",
		".app-4.crc":       "checksum",
		"archive/app-9":    formatLog("app-9", "etl", 90, 9000),
	})
	for name, test := range map[string]struct {
		query             Query
		expectedBytes     int64
		expectedIDs       string
		expectedSkipCount int
		expectedError     string
	}{
		"by ID":                   {query: Query{ApplicationID: "APP-10"}, expectedBytes: 900, expectedIDs: "app-10"},
		"by ID of a renamed file": {query: Query{ApplicationID: "app-4"}, expectedBytes: 400, expectedIDs: "app-4", expectedSkipCount: 1},
		"by ID in progress":       {query: Query{ApplicationID: "app-5"}, expectedBytes: 5000, expectedIDs: "app-5"},
		"latest attempt":          {query: Query{ApplicationID: "app-6"}, expectedBytes: 600, expectedIDs: "app-6"},
		"first attempt":           {query: Query{ApplicationID: "app-6", AttemptID: "1"}, expectedBytes: 610, expectedIDs: "app-6"},
		"latest completed run":    {query: Query{ApplicationName: "etl", RunCount: 1}, expectedBytes: 400, expectedIDs: "app-4", expectedSkipCount: 1},
		"largest of three runs":   {query: Query{ApplicationName: "etl", RunCount: 3}, expectedBytes: 900, expectedIDs: "app-4 app-10", expectedSkipCount: 2},
		"unmeasurable run":        {query: Query{ApplicationName: "etl", RunCount: 5}, expectedError: "set run_count = 3"},
		"corrupt selected log":    {query: Query{ApplicationID: "app-7"}, expectedError: `app-7", line 1: the file is not a Spark event log`},
		"unknown ID":              {query: Query{ApplicationID: "app-9"}, expectedError: "no run with that application_id. 1 files were skipped"},
		"unknown attempt":         {query: Query{ApplicationID: "app-6", AttemptID: "3"}, expectedError: "and attempt_id"},
		"unknown name":            {query: Query{ApplicationName: "other"}, expectedError: "no completed run with that application_name"},
		"no selector":             {expectedError: "has 6 applications: set application_id or application_name"},
	} {
		t.Run(name, func(t *testing.T) {
			measurement, err := MeasurePath(t.Context(), directory, test.query)
			assertOutcome(t, measurement, err, test.expectedBytes, test.expectedError)
			if err != nil {
				return
			}
			if strings.Join(measurement.ApplicationIDs, " ") != test.expectedIDs || len(measurement.SkipReasons) != test.expectedSkipCount {
				t.Errorf("measured %v and skipped %v", measurement.ApplicationIDs, measurement.SkipReasons)
			}
		})
	}
}

func TestUnusablePaths(t *testing.T) {
	directory := writeFiles(t, map[string]string{"empty/.keep": "", "oversized": ""})
	requireNoError(t, os.Truncate(filepath.Join(directory, "oversized"), maxLogBytes+1))
	for name, expectedError := range map[string]string{
		"empty": "has no run of a Spark application", "absent": "no such file", "oversized": "the log exceeds the limit of 32 GiB",
	} {
		t.Run(name, func(t *testing.T) {
			measurement, err := MeasurePath(t.Context(), filepath.Join(directory, name), Query{})
			assertOutcome(t, measurement, err, 0, expectedError)
		})
	}
	t.Run("named pipe", func(t *testing.T) {
		measurement, err := logSource{fileSystem: fstest.MapFS{"pipe": {Mode: fs.ModeNamedPipe}}}.measureAllLogs(t.Context(), Query{})
		assertOutcome(t, measurement, err, 0, "must be a regular file")
	})
}

func TestDecompressionBombIsRejected(t *testing.T) {
	encoder, err := zstd.NewWriter(nil)
	requireNoError(t, err)
	frame := encoder.EncodeAll(bytes.Repeat([]byte(" "), mebibyte), []byte{})
	newline := encoder.EncodeAll([]byte("\n"), nil)
	bomb := string(bytes.Repeat(slices.Concat(frame, newline), 100_000))
	measurement, err := measureFile(t, "logs.zip", buildZip(t, map[string]string{"app-1.zstd": bomb}), Query{})
	assertOutcome(t, measurement, err, 0, "expands to over 500 times its stored size")
}

func TestCanceledContextStopsScan(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := measureText(ctx, formatLog("app-1", "etl", 1, 300)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestMemoryDoesNotGrowWithLog(t *testing.T) {
	const stageCount = 5000
	rdds := []testRDD{{id: 1, level: levelMemory}}
	builder := newLogBuilder("app-1", "etl", 1)
	builder.addStage(rdds, readInput(1, 1))
	for index := range stageCount {
		if index%(stageCount-1) == 0 {
			builder.addCache(2+index, "sample", 2)
		}
		builder.addStage(rdds, readInput(300, 1))
	}
	// The name filter runs in the middle of the scan, at the first and at the last of those stages.
	var liveBytes []int64
	query := Query{MatchRDDName: func(name string) bool {
		if name == "sample" {
			var statistics runtime.MemStats
			runtime.GC()
			runtime.GC()
			runtime.ReadMemStats(&statistics)
			liveBytes = append(liveBytes, int64(statistics.HeapAlloc))
		}
		return true
	}}
	measurement, err := measureFile(t, "app-1.inprogress", builder.String(), query)
	assertOutcome(t, measurement, err, 304, "")
	if growthBytes := liveBytes[1] - liveBytes[0]; growthBytes > 16*stageCount {
		t.Errorf("the live heap grew by %d bytes over %d stages", growthBytes, stageCount)
	}
}
