package eventlog

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// Storage levels, as the value of "Storage Level".
const (
	levelNone          = `{"Use Disk":false,"Use Memory":false,"Deserialized":false,"Replication":1}`
	levelMemory        = `{"Use Disk":false,"Use Memory":true,"Deserialized":true,"Replication":1}`
	levelMemoryTwice   = `{"Use Disk":false,"Use Memory":true,"Deserialized":true,"Replication":2}`
	levelMemoryAndDisk = `{"Use Disk":true,"Use Memory":true,"Deserialized":true,"Replication":1}`
	levelSerialized    = `{"Use Disk":true,"Use Memory":true,"Deserialized":false,"Replication":1}`
	levelDisk          = `{"Use Disk":true,"Use Memory":false,"Deserialized":false,"Replication":1}`
	levelOffHeap       = `{"Use Disk":true,"Use Memory":true,"Use Off Heap":true,"Deserialized":false,"Replication":1}`

	applicationEndLine = `{"Event":"SparkListenerApplicationEnd","Timestamp":9}` + "\n"
)

// logBuilder writes synthetic logs, for the cases that a real run cannot produce deterministically.
type logBuilder struct {
	strings.Builder
	stageID int
	clock   int64
}

func newLogBuilder(applicationID, applicationName string, startTime int64) *logBuilder {
	builder := &logBuilder{}
	builder.addEvent("LogStart", `"Spark Version":"3.5.5"`)
	builder.addEvent("ApplicationStart", `"App Name":%q,"App ID":%q,"Timestamp":%d`, applicationName, applicationID, startTime)
	return builder
}

func (b *logBuilder) addEvent(eventType, fieldsFormat string, args ...any) {
	fmt.Fprintf(b, `{"Event":"SparkListener%s",%s}`+"\n", eventType, fmt.Sprintf(fieldsFormat, args...))
}

type testRDD struct {
	id             int
	level          string
	partitionCount int
	parentIDs      []int
	name           string
	isDataFrame    bool
}

type testTask struct {
	byteCount, recordCount int64
	shuffleRecordCount     int64
	peakBytes, spillBytes  int64
	executorID             string
	hasFailed              bool
	// overlapsPrevious launches the task before every earlier task has finished.
	overlapsPrevious bool
	omitsPartitionID bool
}

// addStage runs tasks on the first partitions of rdds[0].
func (b *logBuilder) addStage(rdds []testRDD, tasks ...testTask) {
	b.stageID++
	var rddInfos []string
	for _, rdd := range rdds {
		scope := `{"id":"1","name":"map"}`
		if rdd.isDataFrame {
			scope = `{"id":"1","name":"mapPartitionsInternal"}`
		}
		parentIDs, _ := json.Marshal(rdd.parentIDs)
		rddInfos = append(rddInfos, fmt.Sprintf(`{"RDD ID":%d,"Name":%q,"Scope":%q,"Parent IDs":%s,"Storage Level":%s,"Number of Partitions":%d}`,
			rdd.id, rdd.name, scope, parentIDs, cmp.Or(rdd.level, levelNone), cmp.Or(rdd.partitionCount, len(tasks))))
	}
	properties := "{}"
	if rdds[0].isDataFrame {
		properties = `{"spark.sql.execution.id":"1"}`
	}
	b.addEvent("StageSubmitted", `"Stage Info":{"Stage ID":%d,"Stage Attempt ID":0,"Number of Tasks":%d,"RDD Info":[%s]},"Properties":%s`,
		b.stageID, len(tasks), strings.Join(rddInfos, ","), properties)
	submissionTime := b.clock + 1
	for index, finished := range tasks {
		b.addTask(index, finished)
	}
	b.addEvent("StageCompleted", `"Stage Info":{"Stage ID":%d,"Stage Attempt ID":0,"Submission Time":%d,"Completion Time":%d}`,
		b.stageID, submissionTime, b.clock+1)
}

// addTask advances the clock by one second.
func (b *logBuilder) addTask(index int, finished testTask) {
	launchTime := b.clock
	if finished.overlapsPrevious {
		launchTime = 0
	}
	b.clock += 1000
	reason := "Success"
	if finished.hasFailed {
		reason = "ExceptionFailure"
	}
	partitionField := fmt.Sprintf(`"Partition ID":%d,`, index)
	if finished.omitsPartitionID {
		partitionField = ""
	}
	b.addEvent("TaskEnd", `"Stage ID":%d,"Stage Attempt ID":0,"Task End Reason":{"Reason":%q},`+
		`"Task Info":{"Index":%d,%s"Launch Time":%d,"Executor ID":%q,"Finish Time":%d},`+
		`"Task Metrics":{"Peak Execution Memory":%d,"Memory Bytes Spilled":%d,"Shuffle Read Metrics":{"Total Records Read":%d},`+
		`"Input Metrics":{"Bytes Read":%d,"Records Read":%d}}`,
		b.stageID, reason, index, partitionField, launchTime, cmp.Or(finished.executorID, "1"), b.clock,
		finished.peakBytes, finished.spillBytes, finished.shuffleRecordCount, finished.byteCount, finished.recordCount)
}

func (b *logBuilder) addBlockUpdate(blockID, level string, memoryBytes, diskBytes int64) {
	b.addEvent("BlockUpdated", `"Block Updated Info":{"Block ID":%q,"Storage Level":%s,"Memory Size":%d,"Disk Size":%d}`,
		blockID, level, memoryBytes, diskBytes)
}

// addCache builds and reads an RDD of one partition.
func (b *logBuilder) addCache(rddID int, name string, sizeBytes int64) {
	rdds := []testRDD{{id: rddID, level: levelMemory, name: name}}
	b.addStage(rdds, readInput(1, 10))
	b.addStage(rdds, readInput(sizeBytes, 10))
}

func readInput(byteCount, recordCount int64) testTask {
	return testTask{byteCount: byteCount, recordCount: recordCount}
}

// formatLog returns the log of a completed application that caches sizeBytes, or nothing if that is 0.
func formatLog(applicationID, applicationName string, startTime, sizeBytes int64) string {
	builder := newLogBuilder(applicationID, applicationName, startTime)
	if sizeBytes > 0 {
		builder.addCache(1, "", sizeBytes)
	}
	return builder.String() + applicationEndLine
}

// writeFiles returns a new directory that contains files, which maps slash-separated paths to contents.
func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	directory := t.TempDir()
	for name, content := range files {
		filePath := filepath.Join(directory, name)
		requireNoError(t, os.MkdirAll(filepath.Dir(filePath), 0o755))
		requireNoError(t, os.WriteFile(filePath, []byte(content), 0o600))
	}
	return directory
}

func measureFile(t *testing.T, name, content string, query Query) (*Measurement, error) {
	t.Helper()
	return MeasurePath(t.Context(), filepath.Join(writeFiles(t, map[string]string{name: content}), name), query)
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// assertOutcome expects an error that contains expectedError or, if that is empty, a cache of expectedBytes.
func assertOutcome(t *testing.T, measurement *Measurement, err error, expectedBytes int64, expectedError string) {
	t.Helper()
	if expectedError != "" {
		if err == nil || !strings.Contains(err.Error(), expectedError) {
			t.Fatalf("got %+v, %v; expected an error that contains %q", measurement, err, expectedError)
		}
		return
	}
	requireNoError(t, err)
	if measurement.CacheBytes != expectedBytes {
		t.Fatalf("CacheBytes = %d, expected %d; RDDs = %+v", measurement.CacheBytes, expectedBytes, measurement.RDDs)
	}
}

// measureText measures an in-progress log without a file.
func measureText(ctx context.Context, text string) (*Measurement, error) {
	return measureBytes(ctx, "log.inprogress", []byte(text))
}

func measureBytes(ctx context.Context, name string, content []byte) (*Measurement, error) {
	return logSource{fileSystem: fstest.MapFS{name: {Data: content}}}.measureAllLogs(ctx, Query{})
}

// secretMarker is the value that the committed logs contain in settings that Spark does not redact.
const secretMarker = "Zq7planted"

func assertNoSecret(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(text, secretMarker) {
		t.Errorf("the secret is in %q", text)
	}
}
