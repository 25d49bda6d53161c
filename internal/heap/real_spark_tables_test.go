package heap

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"
)

// tableRow is one measurement of real Spark, by column name.
type tableRow map[string]string

func readTable(t *testing.T, name string) []tableRow {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimRight(string(text), "\n"), "\n")
	columns := strings.Split(lines[0], "\t")
	var rows []tableRow
	for _, line := range lines[1:] {
		cells := tableRow{}
		for i, cell := range strings.Split(line, "\t") {
			cells[columns[i]] = cell
		}
		rows = append(rows, cells)
	}
	return rows
}

func (r tableRow) getInteger(t *testing.T, column string) int64 {
	t.Helper()
	number, err := strconv.ParseInt(r[column], 10, 64)
	if err != nil {
		t.Fatalf("%v: %v", r, err)
	}
	return number
}

// getCollector returns "" for a run with other JVM flags.
func (r tableRow) getCollector() Collector {
	_, name, _ := strings.Cut(r["jvm"], "-")
	return Collector(name)
}

func TestMaxMemoryMatchesRealJVMs(t *testing.T) {
	checkedCount := 0
	for _, r := range readTable(t, "max-memory.tsv") {
		heapMiB := r.getInteger(t, "heap_mib")
		expected := r.getInteger(t, "max_memory")
		if r.getCollector() == "" {
			if actual := Parallel.computeMaxMemoryBytes(heapMiB); actual > expected {
				t.Errorf("%v: the default collector assumes %d bytes, more than this JVM has", r, actual)
			}
			continue
		}
		checkedCount++
		if actual := r.getCollector().computeMaxMemoryBytes(heapMiB); actual != expected {
			t.Errorf("%v: got %d", r, actual)
		}
	}
	if checkedCount != 81 {
		t.Errorf("checked %d starts, expected 81", checkedCount)
	}
}

func TestStorageCapacityMatchesRealSpark(t *testing.T) {
	for _, r := range readTable(t, "caching.tsv") {
		parsed, _ := parseRequest(Request{GarbageCollector: new(string(r.getCollector()))})
		heapMiB := r.getInteger(t, "heap_mib")
		canStart := heapMiB >= parsed.collector.GetMinHeapMiB()
		if canStart != (r["result"] == "ran") {
			t.Errorf("%v: canStart = %t", r, canStart)
		}
		if r["result"] != "ran" {
			continue
		}
		if strings.Contains(r["heap_from"], "useLegacyMode") {
			parsed, _ = parseRequest(Request{SparkVersion: new("1.5.2")})
		}
		actual := parsed.computeCapacityMiB(heapMiB)
		expected := convertToMiB(r.getInteger(t, "max_storage"))
		if math.Abs(actual-expected) > convertToMiB(1) {
			t.Errorf("%v: storage memory is %f MiB, expected %f", r, actual, expected)
		}
	}
}

func TestHeapExceedsEveryInsufficientMeasuredHeap(t *testing.T) {
	failureCount := 0
	for _, r := range readTable(t, "caching.tsv") {
		if r["cached_pct"] == "100.0" {
			continue
		}
		failureCount++
		defaultRequest := Request{DataSize: new(r["in_memory_mib"] + "m"), ExpansionFactor: new(1.0)}
		exactRequest := defaultRequest
		exactRequest.GarbageCollector = new(string(r.getCollector()))
		exactRequest.PartitionSize = new(fmt.Sprintf("%fm", float64(r.getInteger(t, "in_memory_mib"))/float64(r.getInteger(t, "partitions"))))
		exactRequest.TasksPerExecutor = new(map[string]int64{"local[2]": 2, "local[4]": 4, "local[8]": 8, "local-cluster": 2}[r["master"]])
		for _, request := range []Request{defaultRequest, exactRequest} {
			result := mustComputeHeap(t, request)
			heapMiB := result.HeapMiB
			if strings.Contains(r["heap_from"], "shuffle") {
				heapMiB = result.EvictionSafeMiB
			}
			if heapMiB <= r.getInteger(t, "heap_mib") {
				t.Errorf("%v: computed only %dm", r, heapMiB)
			}
		}
	}
	if failureCount < 20 {
		t.Errorf("only %d failed runs in the table", failureCount)
	}
}
