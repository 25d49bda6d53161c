package eventlog

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// testdata/VERSION/NAME contains a log from real Spark, and the block manager's size of its cache.
// UPDATE_EVENT_LOGS=1 make test-spark writes them.

func listRealLogs(t testing.TB) []string {
	t.Helper()
	directories, err := filepath.Glob("testdata/[0-9]*/*")
	requireNoError(t, err)
	if len(directories) < 20 {
		t.Fatalf("testdata has only %d logs", len(directories))
	}
	return directories
}

// readRealLog returns the name and the stored bytes of the one events file in directory.
func readRealLog(t testing.TB, directory string) (name string, stored []byte) {
	t.Helper()
	requireNoError(t, filepath.WalkDir(directory, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.LastIndex(entry.Name(), ".") > 0 && !entry.IsDir() && path != directory {
			name = entry.Name()
			stored, err = os.ReadFile(path)
		}
		return err
	}))
	return name, stored
}

func decompressAll(name string, stored []byte) ([]byte, error) {
	decompressor, err := newDecompressor(name, bytes.NewReader(stored))
	if err != nil {
		return nil, err
	}
	defer decompressor.Close()
	return io.ReadAll(decompressor)
}

func readRealLogText(t testing.TB, directory string) string {
	t.Helper()
	text, err := decompressAll(readRealLog(t, directory))
	requireNoError(t, err)
	return string(text)
}

func readBlockManagerBytes(t testing.TB, directory string) int64 {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(directory, ".block_manager_bytes"))
	requireNoError(t, err)
	sizeBytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	requireNoError(t, err)
	return sizeBytes
}

func TestRealLogsMatchBlockManager(t *testing.T) {
	expectedErrors := map[string]string{
		"disk-only":       "no RDD is cached on the heap",
		"objects-on-disk": "the size of RDD 1 is unknown, because its blocks can be on disk",
		"failed-build":    "the size of RDD 2 is unknown, because only 3 of its 4 partitions",
		"never-read":      noCacheHitError, "take": noCacheHitError, "coalesce": noCacheHitError, "union": noCacheHitError, "zip": noCacheHitError,
	}
	expectedSources := map[string]EvidenceSource{"block-updates": BlockUpdates, "updated-blocks": UpdatedBlocks}
	for _, directory := range listRealLogs(t) {
		version, name := filepath.Base(filepath.Dir(directory)), filepath.Base(directory)
		t.Run(version+"/"+name, func(t *testing.T) {
			trueBytes := readBlockManagerBytes(t, directory)
			measurement, err := MeasurePath(t.Context(), directory, Query{})
			assertNoSecret(t, fmt.Sprint(measurement, err))
			if strings.HasPrefix(name, "small-") || version+name == "2.4.6take-first" {
				requireNoError(t, err)
				if !measurement.RDDs[0].IsExtrapolated() || math.Abs(float64(measurement.CacheBytes)/float64(trueBytes)-1) > 0.01 {
					t.Errorf("got %+v, expected an extrapolation within 1%% of %d", measurement.RDDs, trueBytes)
				}
				return
			}
			assertOutcome(t, measurement, err, trueBytes, expectedErrors[name])
			if err != nil {
				return
			}
			rdd := measurement.RDDs[0]
			if rdd.IsExtrapolated() || rdd.EvidenceSource != cmp.Or(expectedSources[name], InputMetrics) {
				t.Errorf("RDDs = %+v", measurement.RDDs)
			}
			if measurement.Environment.SparkVersion != version || !measurement.IsComplete {
				t.Errorf("got %+v", measurement)
			}
		})
	}
}

func TestSparkDoesNotRedactInjectedSecret(t *testing.T) {
	if !strings.Contains(readRealLogText(t, "testdata/3.5.5/strings"), `"spark.ego.passwd":"`+secretMarker) {
		t.Error("the log lacks the secret, so assertNoSecret proves nothing for real logs")
	}
}

func TestRealLogsContainNoMachinePath(t *testing.T) {
	machinePathPattern := regexp.MustCompile(`/(?:tmp|root|home|Users|var|opt|usr)/`)
	for _, directory := range listRealLogs(t) {
		if match := machinePathPattern.FindString(readRealLogText(t, directory)); match != "" {
			t.Errorf("%s contains %q", directory, match)
		}
	}
}

func TestSearchTaskEndAcceptsEverySuccessfulRealTask(t *testing.T) {
	for _, directory := range listRealLogs(t) {
		for line := range strings.Lines(readRealLogText(t, directory)) {
			line = strings.TrimSpace(line)
			isUsualTask := strings.Contains(line, successfulTaskMarker) && strings.HasSuffix(line, noUpdatedBlocksSuffix)
			if compareTaskParsers(t, line) != isUsualTask {
				t.Fatalf("%s: searchTaskEnd did not return %t for %s", directory, isUsualTask, line)
			}
		}
	}
}

// compareTaskParsers fails if searchTaskEnd accepts line with another result than the JSON decoder.
func compareTaskParsers(t *testing.T, line string) (isAccepted bool) {
	t.Helper()
	var searched, unmarshaled taskEndEvent
	if !searchTaskEnd([]byte(line), &searched) {
		return false
	}
	requireNoError(t, unmarshalTaskEnd([]byte(line), &unmarshaled))
	unmarshaled.Metrics.UpdatedBlocks = nil
	if !reflect.DeepEqual(searched, unmarshaled) {
		t.Fatalf("searchTaskEnd returned %+v, and the JSON decoder %+v", searched, unmarshaled)
	}
	return true
}

// FuzzSearchTaskEnd varies the texts and the numbers that an application controls, and then cuts the line.
func FuzzSearchTaskEnd(f *testing.F) {
	var lines []string
	directories, err := filepath.Glob("testdata/*/strings")
	requireNoError(f, err)
	for _, directory := range directories {
		lines = append(lines, regexp.MustCompile(`.*SparkListenerTaskEnd.*`).FindString(readRealLogText(f, directory)))
	}
	f.Add(`"Task Metrics":{"Bytes Read":7,`, int64(5), uint16(900))
	f.Add(`Finish Time`, int64(-1), uint16(3))
	f.Add(`a\`, int64(math.MaxInt64), uint16(2000))
	f.Fuzz(func(t *testing.T, text string, number int64, length uint16) {
		quoted, err := jsontext.AppendQuote(nil, text)
		if err != nil {
			return
		}
		for _, line := range lines {
			for _, original := range []string{`"localhost"`, `"driver"`, `"internal.metrics.resultSize"`} {
				mutated := strings.Replace(line, original, string(quoted), 1)
				mutated = strings.Replace(mutated, `"Memory Bytes Spilled":0`, fmt.Sprint(`"Memory Bytes Spilled":`, number), 1)
				compareTaskParsers(t, mutated)
				compareTaskParsers(t, mutated[:min(int(length), len(mutated))])
			}
		}
	})
}
