package eventlog

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// TestMain seeds the property tests; -rapid.seed=0 makes them random.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

const (
	noCacheHitError        = "no task is known to have read one of its blocks"
	ambiguousAncestorError = "persisted ancestor"
)

func TestCacheSizeFromEvents(t *testing.T) {
	objects := []testRDD{{id: 1, level: levelMemory}}
	twoObjects := []testRDD{{id: 1, level: levelMemory, partitionCount: 2}}
	objectsOnDisk := []testRDD{{id: 1, level: levelMemoryAndDisk}}
	dataFrame := []testRDD{{id: 1, level: levelMemoryAndDisk, isDataFrame: true}}
	chain := []testRDD{{id: 2, level: levelMemory, parentIDs: []int{1}, name: "child"}, objects[0]}
	diskDescendant := []testRDD{{id: 2, level: levelDisk, parentIDs: []int{1}}, objects[0]}
	diskAncestor := []testRDD{chain[0], {id: 1, level: levelDisk}}
	// source is the input of a build or a miss, and hit is that of a hit on a block of 300 bytes.
	source, hit := readInput(100, 10), readInput(300, 10)
	addCompression := func(b *logBuilder) {
		b.addEvent("EnvironmentUpdate", `"Spark Properties":{"spark.rdd.compress":"True"}`)
	}

	for name, test := range map[string]struct {
		addEvents     func(*logBuilder)
		rddName       string
		expectedBytes int64
		expectedError string
	}{
		"miss is scaled from the hit": {expectedBytes: 900, addEvents: func(b *logBuilder) {
			b.addStage(objects, source, readInput(200, 20))
			b.addStage(objects, hit, readInput(200, 20))
		}},
		"wider rows are scaled by bytes": {expectedBytes: 1500, addEvents: func(b *logBuilder) {
			b.addStage(objects, source, readInput(400, 10))
			b.addStage(objects, hit, readInput(400, 10))
		}},
		"narrower rows are scaled by records": {expectedBytes: 1500, addEvents: func(b *logBuilder) {
			b.addStage(objects, source, readInput(100, 40))
			b.addStage(objects, hit, readInput(100, 40))
		}},
		"JDBC source has no bytes": {expectedBytes: 900, addEvents: func(b *logBuilder) {
			b.addStage(objects, readInput(0, 10), readInput(0, 20))
			b.addStage(objects, hit, readInput(0, 20))
		}},
		"later miss does not replace the hit": {expectedBytes: 300, addEvents: func(b *logBuilder) {
			b.addStage(objects, source)
			b.addStage(objects, hit)
			b.addStage(objects, source)
		}},
		"replicas count": {expectedBytes: 600, addEvents: func(b *logBuilder) {
			b.addStage([]testRDD{{id: 1, level: levelMemoryTwice}}, source)
			b.addStage(objects, hit)
		}},
		"remote read is ignored": {expectedBytes: 600, addEvents: func(b *logBuilder) {
			b.addStage(objects, source, source)
			b.addStage(objects, hit, testTask{byteCount: 120, recordCount: 10, executorID: "2"})
		}},
		"rebuild moves the block to another executor": {expectedBytes: 300, addEvents: func(b *logBuilder) {
			b.addStage(objects, source)
			b.addStage(objects, testTask{byteCount: 100, recordCount: 10, executorID: "2"})
			b.addStage(objects, readInput(999, 10))
			b.addStage(objects, testTask{byteCount: 300, recordCount: 10, executorID: "2"})
		}},
		"failed read is ignored": {expectedError: noCacheHitError, addEvents: func(b *logBuilder) {
			b.addStage(objects, source)
			b.addStage(objects, testTask{byteCount: 50, recordCount: 5, hasFailed: true})
		}},
		"read with a shuffle is ignored": {expectedError: noCacheHitError, addEvents: func(b *logBuilder) {
			b.addStage(objects, source)
			b.addStage(objects, testTask{byteCount: 100, recordCount: 10, shuffleRecordCount: 5})
		}},
		"no block fitted": {expectedError: noCacheHitError, addEvents: func(b *logBuilder) {
			b.addStage(objects, source, source)
			b.addStage(objects, source, source)
		}},
		"DataFrame miss with other bytes is not a hit": {expectedError: noCacheHitError, addEvents: func(b *logBuilder) {
			b.addStage(dataFrame, source)
			b.addStage(dataFrame, readInput(101, 10))
		}},
		"waiting task finishes before the builder": {expectedError: noCacheHitError, addEvents: func(b *logBuilder) {
			b.addStage(objects, hit)
			b.addStage(objects, testTask{byteCount: 100, recordCount: 10, overlapsPrevious: true})
			b.addStage(objects, hit)
		}},
		"retry hits the block of a failed task": {expectedError: noCacheHitError, addEvents: func(b *logBuilder) {
			b.addStage(objects, testTask{hasFailed: true})
			b.addStage(objects, hit)
			b.addStage(objects, source)
		}},
		"block built through a union is evicted": {expectedError: noCacheHitError, addEvents: func(b *logBuilder) {
			b.addStage([]testRDD{{id: 3, parentIDs: []int{1, 2}}, {id: 1, level: levelMemory, partitionCount: 1}, {id: 2}}, source, source)
			b.addStage(objects, hit)
			b.addStage(objects, source)
		}},
		"take reads a prefix of a block that does not fit": {expectedError: noCacheHitError, addEvents: func(b *logBuilder) {
			b.addStage(twoObjects, readInput(50, 5))
			b.addStage(objects, source, source)
		}},
		"JDBC build stops at a block that does not fit": {expectedBytes: 600, addEvents: func(b *logBuilder) {
			b.addStage(objects, readInput(0, 10), readInput(0, 4))
			b.addStage(objects, hit, readInput(0, 10))
		}},
		"file build stops at a block that does not fit": {expectedBytes: 600, addEvents: func(b *logBuilder) {
			b.addStage(objects, source, readInput(40, 4))
			b.addStage(objects, hit, source)
		}},
		"DataFrame build stops at a block that does not fit": {expectedBytes: 600, addEvents: func(b *logBuilder) {
			b.addStage([]testRDD{{id: 1, level: levelMemory, isDataFrame: true}}, source, readInput(90, 4))
			b.addStage(objects, readInput(300, 1), source)
		}},
		"limit reads a prefix of a missing block": {expectedBytes: 600, addEvents: func(b *logBuilder) {
			b.addStage(objects, source, source)
			b.addStage(objects, readInput(300, 2), readInput(40, 4))
		}},
		"flatMap has more records than its source": {expectedBytes: 300, addEvents: func(b *logBuilder) {
			b.addStage(objects, source)
			b.addStage(objects, readInput(300, 70))
		}},
		"take before Spark 3.3 builds an unknown partition": {expectedBytes: 600, addEvents: func(b *logBuilder) {
			b.addStage(twoObjects, testTask{byteCount: 100, recordCount: 10, omitsPartitionID: true})
			b.addStage(objects, hit, source)
			b.addStage(objects, source, hit)
		}},
		"miss that hits a cached ancestor": {rddName: "child", expectedError: noCacheHitError, addEvents: func(b *logBuilder) {
			b.addStage(chain, source)
			b.addStage(chain, hit)
			b.addStage(objects, hit)
		}},
		"miss after the ancestor is unpersisted": {rddName: "child", expectedError: noCacheHitError, addEvents: func(b *logBuilder) {
			b.addStage(objects, source)
			b.addStage(chain, hit)
			b.addEvent("UnpersistRDD", `"RDD ID":1`)
			b.addStage([]testRDD{chain[0], {id: 1}}, source)
		}},
		"ancestor behind a built RDD is never reached": {expectedBytes: 300, addEvents: func(b *logBuilder) {
			b.addStage([]testRDD{chain[0], {id: 1}}, source)
			b.addStage(chain, hit)
		}},
		"read of a DISK_ONLY descendant is not a hit": {expectedError: noCacheHitError, addEvents: func(b *logBuilder) {
			b.addStage(diskDescendant, source)
			b.addStage(diskDescendant, readInput(20, 10))
		}},
		"larger DISK_ONLY descendant does not replace the hit": {expectedBytes: 300, addEvents: func(b *logBuilder) {
			b.addStage(diskDescendant, source)
			b.addStage(objects, hit)
			b.addStage(diskDescendant, readInput(5000, 10))
		}},
		"build of a DISK_ONLY descendant is a hit": {expectedBytes: 300, addEvents: func(b *logBuilder) {
			b.addStage(objects, source)
			b.addStage(diskDescendant, hit)
		}},
		"read of an OFF_HEAP descendant is not a hit": {expectedError: noCacheHitError, addEvents: func(b *logBuilder) {
			rdds := []testRDD{{id: 2, level: levelOffHeap, parentIDs: []int{1}}, objects[0]}
			b.addStage(rdds, source)
			b.addStage(rdds, readInput(20, 10))
		}},
		"miss that reads a DISK_ONLY ancestor": {expectedError: ambiguousAncestorError, addEvents: func(b *logBuilder) {
			b.addStage(diskAncestor, source)
			b.addStage(diskAncestor, readInput(120, 10))
		}},
		"read that may hit an excluded ancestor": {rddName: "child", expectedError: ambiguousAncestorError, addEvents: func(b *logBuilder) {
			b.addStage(chain, source)
			b.addStage(chain, hit)
		}},
		"read after the ancestor is unpersisted is a hit": {rddName: "child", expectedBytes: 300, addEvents: func(b *logBuilder) {
			b.addStage(chain, source)
			b.addStage(chain, readInput(900, 10))
			b.addEvent("UnpersistRDD", `"RDD ID":1`)
			b.addStage([]testRDD{chain[0], {id: 1}}, hit)
		}},
		"DataFrame that can go to disk never reads its ancestor": {expectedBytes: 300, addEvents: func(b *logBuilder) {
			rdds := []testRDD{{id: 2, level: levelMemoryAndDisk, isDataFrame: true, parentIDs: []int{1}}, diskAncestor[1]}
			b.addStage(rdds, source)
			b.addStage(rdds, readInput(300, 1))
		}},
		"hit differs from the known size of a DISK_ONLY ancestor": {expectedBytes: 300, addEvents: func(b *logBuilder) {
			b.addStage(diskAncestor[1:], source)
			b.addStage(diskAncestor, readInput(120, 10))
			b.addStage(diskAncestor, hit)
		}},
		"block updates of a DISK_ONLY ancestor do not count": {expectedBytes: 300, addEvents: func(b *logBuilder) {
			b.addStage(diskAncestor, source)
			b.addBlockUpdate("rdd_1_0", levelDisk, 0, 120)
			b.addBlockUpdate("rdd_2_0", levelMemory, 300, 0)
		}},
		"partition without a build task": {expectedError: "no successful build task", addEvents: func(b *logBuilder) {
			b.addStage(objects, source, testTask{hasFailed: true})
			b.addStage(objects, hit, testTask{hasFailed: true})
		}},
		"generated data has no weights": {expectedError: "report no input", addEvents: func(b *logBuilder) {
			b.addStage(objects, testTask{}, testTask{})
			b.addStage(objects, hit, testTask{})
		}},
		"peak over time": {expectedBytes: 700, addEvents: func(b *logBuilder) {
			b.addCache(1, "", 300)
			b.addCache(2, "", 400)
			b.addEvent("UnpersistRDD", `"RDD ID":1`)
			b.addCache(3, "", 200)
		}},
		"RDD is persisted again": {expectedBytes: 500, addEvents: func(b *logBuilder) {
			b.addCache(1, "", 300)
			b.addEvent("UnpersistRDD", `"RDD ID":1`)
			b.addCache(1, "", 500)
		}},
		"name filter": {rddName: "accounts", expectedBytes: 300, addEvents: func(b *logBuilder) {
			b.addCache(1, "accounts", 300)
			b.addStage([]testRDD{{id: 2, level: levelMemory}}, source)
		}},
		"name filter matches nothing": {rddName: "accounts", expectedError: "matches rdd_name_pattern", addEvents: func(b *logBuilder) {
			b.addCache(1, "orders", 300)
		}},
		"off heap": {expectedError: "no RDD is cached on the heap", addEvents: func(b *logBuilder) {
			b.addStage([]testRDD{{id: 1, level: levelOffHeap}}, source)
		}},
		"compressed DataFrame may be on disk": {expectedError: "logBlockUpdates.enabled=true", addEvents: func(b *logBuilder) {
			addCompression(b)
			b.addStage(dataFrame, source)
			b.addStage(dataFrame, readInput(300, 1))
		}},
		"serialized block is compressed in memory too": {expectedBytes: 300, addEvents: func(b *logBuilder) {
			addCompression(b)
			b.addStage([]testRDD{{id: 1, level: levelSerialized}}, source)
			b.addStage(objects, hit)
		}},
		"disk size of objects is ignored": {expectedBytes: 600, addEvents: func(b *logBuilder) {
			b.addStage(objectsOnDisk, source, source)
			b.addBlockUpdate("rdd_1_0", levelMemory, 300, 0)
			b.addBlockUpdate("rdd_1_1", levelDisk, 0, 120)
			b.addStage(objectsOnDisk, hit, readInput(120, 10))
		}},
		"disk size of a DataFrame is used": {expectedBytes: 420, addEvents: func(b *logBuilder) {
			b.addStage(dataFrame, source, source)
			b.addBlockUpdate("rdd_1_0", levelMemory, 300, 0)
			b.addBlockUpdate("rdd_1_1", levelDisk, 0, 120)
		}},
		"block updates show that no block fitted": {expectedError: "larger heap", addEvents: func(b *logBuilder) {
			b.addBlockUpdate("broadcast_0_piece0", levelMemory, 5, 0)
			b.addStage(objects, source)
		}},
		"block outside its RDD": {expectedError: "line 6: the line is not a valid", addEvents: func(b *logBuilder) {
			b.addStage(objects, source)
			b.addBlockUpdate("rdd_1_1", levelMemory, 300, 0)
		}},
		"negative metric": {expectedError: "line 4: the line is not a valid", addEvents: func(b *logBuilder) {
			b.addStage(objects, readInput(-1, 1))
		}},
		"size overflows": {expectedError: "exceeds 8 PiB", addEvents: func(b *logBuilder) {
			b.addStage(objects, readInput(1, 1), readInput(maxMetricValue, 1))
			b.addStage(objects, readInput(maxMetricValue, 1), readInput(maxMetricValue, 1))
		}},
		"too many partitions": {expectedError: "line 4: the number of cached partitions exceeds", addEvents: func(b *logBuilder) {
			b.addStage([]testRDD{{id: 1, level: levelMemory, partitionCount: 2_000_000_000}}, source)
		}},
		"cyclic lineage": {expectedError: noCacheHitError, addEvents: func(b *logBuilder) {
			b.addStage([]testRDD{chain[0], {id: 1, level: levelMemory, parentIDs: []int{2}}}, source)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			builder := newLogBuilder("app-1", "etl", 1)
			test.addEvents(builder)
			var query Query
			if test.rddName != "" {
				query.MatchRDDName = func(name string) bool { return name == test.rddName }
			}
			measurement, err := measureFile(t, "app-1", builder.String()+applicationEndLine, query)
			assertOutcome(t, measurement, err, test.expectedBytes, test.expectedError)
		})
	}
}

func TestRunStatistics(t *testing.T) {
	builder := newLogBuilder("app-1", "etl", 1)
	builder.addEvent("EnvironmentUpdate", `"JVM Information":{"Java Version":"1.8.0_392 (IBM)"},"Spark Properties":{"spark.master":"ego-client",`+
		`"spark.executor.memory":" 2G ","spark.driver.memory":"9g","spark.task.cpus":"2","spark.memory.fraction":"0.7","spark.memory.storageFraction":"0"}`)
	for _, executorID := range []string{"1", "driver"} {
		builder.addEvent("BlockManagerAdded", `"Block Manager ID":{"Executor ID":%q},"Maximum Memory":99,"Maximum Onheap Memory":%d`, executorID, len(executorID))
	}
	for _, executorID := range []string{"1", "2", "3"} {
		builder.addEvent("ExecutorAdded", `"Executor ID":%q,"Executor Info":{"Total Cores":8}`, executorID)
		builder.addEvent("ExecutorRemoved", `"Executor ID":"2"`)
		builder.addEvent("JobStart", `"Job ID":0`)
	}
	builder.addEvent("JobEnd", `"Job Result":{"Result":"JobFailed"}`)
	builder.addEvent("JobStart", `"Job ID":0`)
	builder.addStage([]testRDD{{id: 9}}, testTask{peakBytes: 5000})
	builder.addStage([]testRDD{{id: 1, level: levelMemory}}, readInput(1, 1), readInput(1, 1), readInput(1, 1))
	builder.addBlockUpdate("rdd_1_0", levelMemory, 300, 0)
	builder.addBlockUpdate("rdd_1_0", levelNone, 300, 0)
	builder.addStage([]testRDD{{id: 2}}, testTask{peakBytes: 100, spillBytes: 50})
	builder.addStage([]testRDD{{id: 3, isDataFrame: true}}, testTask{peakBytes: 70}, testTask{peakBytes: 9000, hasFailed: true})

	measurement, err := measureFile(t, "app-1.inprogress", builder.String(), Query{})
	assertOutcome(t, measurement, err, 900, "")
	expectedEnvironment := Environment{
		SparkVersion: "3.5.5", JavaVersion: "1.8.0_392", HeapSize: "2g", RegionBytes: 1, MemoryFraction: 0.7, StorageFraction: minFraction,
		TasksPerExecutor: 4, ExecutorCount: 2,
	}
	if measurement.Environment != expectedEnvironment {
		t.Errorf("Environment = %+v", measurement.Environment)
	}
	tasks := measurement.Tasks
	actual := []int64{tasks.SpilledBytes, tasks.PeakTaskExecutionBytes, tasks.PeakJobConcurrency, tasks.FailedJobCount, *measurement.EvictedBlockCount}
	if !slices.Equal(actual, []int64{50, 5000, 3, 1, 1}) || tasks.LongestBuild != 3*time.Second || measurement.IsComplete {
		t.Errorf("got %+v with %+v", measurement, tasks)
	}
	if !maps.Equal(tasks.ExecutionDemand, map[int64]int64{1: 300, 2: 70}) {
		t.Errorf("ExecutionDemand = %v, expected only the stages that ran beside the cache", tasks.ExecutionDemand)
	}
}

func TestProportionalPartitionsAreExtrapolatedExactly(t *testing.T) {
	rapid.Check(t, func(property *rapid.T) {
		rowCounts := rapid.SliceOfN(rapid.Int64Range(1, 1e6), 1, 30).Draw(property, "row counts")
		var builds, reads []testTask
		var expectedBytes int64
		for index, rowCount := range rowCounts {
			builds = append(builds, readInput(100*rowCount, rowCount))
			reads = append(reads, builds[index])
			if index == 0 || rapid.Bool().Draw(property, "is hit") {
				reads[index].byteCount = 440 * rowCount
			}
			expectedBytes += 440 * rowCount
		}
		builder := newLogBuilder("app-1", "etl", 1)
		builder.addStage([]testRDD{{id: 1, level: levelMemory}}, builds...)
		builder.addStage([]testRDD{{id: 1, level: levelMemory}}, reads...)
		measurement, err := measureText(t.Context(), builder.String())
		if err != nil || measurement.CacheBytes != expectedBytes {
			property.Fatalf("got %+v, %v; expected %d bytes", measurement, err, expectedBytes)
		}
	})
}

func FuzzMeasureLog(f *testing.F) {
	builder := newLogBuilder("app-1", "etl", 1)
	builder.addStage([]testRDD{{id: 2, level: levelMemory, parentIDs: []int{1}}, {id: 1, level: levelMemory}}, readInput(1, 1), readInput(2, 2))
	builder.addBlockUpdate("rdd_2_0", levelMemory, 300, 0)
	builder.addEvent("UnpersistRDD", `"RDD ID":1`)
	f.Add(builder.String())
	f.Add(formatLog("app-1", "etl", 1, 300))
	f.Fuzz(func(t *testing.T, text string) {
		measurement, err := measureText(t.Context(), strings.ReplaceAll(text, "etl", secretMarker))
		if err != nil {
			assertNoSecret(t, err.Error())
		} else if measurement.CacheBytes <= 0 || measurement.LargestPartitionBytes > measurement.CacheBytes {
			t.Fatalf("got %+v", measurement)
		}
	})
}
