package eventlog

import (
	"encoding/json/v2"
	"math"
	"unique"
)

// trackedRDD contains the evidence for the size of one cached RDD.
//
// A default log has no block sizes. But a task that hits the cache on its own executor reports the block's exact size
// as Bytes Read, and a task that misses repeats the input of the task that built the block.
type trackedRDD struct {
	id             int64
	level          storageLevel
	partitionCount int64
	isDataFrame    bool
	isCounted      bool
	isUnpersisted  bool

	// partitions is nil until a task reaches the RDD.
	partitions            []partition
	builtCount            int64
	ambiguousPrefixLength int64
	// cachedAncestor is the nearest cached RDD that a cache miss reads. It has the same partition count.
	cachedAncestor *trackedRDD
	// lifetime is nil if the RDD is not counted.
	lifetime *rddLifetime
}

type partition struct {
	buildInput      inputSize
	buildFinishTime int64
	// executorID is where the block was last built.
	executorID unique.Handle[string]
	// readBytes contains the two largest distinct values of Bytes Read that may be cache hits, in descending order.
	readBytes [2]int64
	// isReadAfterAncestor is true if readBytes is from reads after cachedAncestor was unpersisted.
	isReadAfterAncestor bool
	// blockBytes is the size from a block update, in memory unless isDiskSize.
	blockBytes int64
	isDiskSize bool
	isInMemory bool

	isBuilt bool
	// isAmbiguous is true if buildInput may be a cache hit, so that hits and misses cannot be distinguished.
	isAmbiguous bool
}

func newTrackedRDD(info *rddInfo, isCounted bool) *trackedRDD {
	var scope struct {
		Name string `json:"name"`
	}
	hasScope := json.Unmarshal([]byte(info.Scope), &scope, decodeOptions) == nil
	return &trackedRDD{
		id:             info.ID,
		level:          info.Level,
		partitionCount: int64(info.PartitionCount),
		// Spark 2.4 creates a DataFrame's cached RDD in the scope of its first scan.
		isDataFrame: hasScope && (scope.Name == "mapPartitionsInternal" || scope.Name == "InMemoryTableScan"),
		isCounted:   isCounted,
	}
}

func (r *trackedRDD) isBuilt() bool { return r.builtCount == r.partitionCount }

func (r *trackedRDD) isIncomplete() bool { return !r.isBuilt() }

func (r *trackedRDD) recordBuild(partitionIndex int64, builder task) {
	block := &r.partitions[partitionIndex]
	if !builder.isSuccessful {
		// The task may have failed after it stored the block.
		block.isAmbiguous = true
		return
	}
	block.isBuilt = true
	block.buildInput = builder.input
	block.buildFinishTime = builder.finishTime
	block.executorID = builder.executorID
	r.builtCount++
}

// recordRead processes a task that reached a block after its build, and either hit or missed the cache.
func (r *trackedRDD) recordRead(partitionIndex int64, reader task, runsAllPartitions bool) {
	block := &r.partitions[partitionIndex]
	if !reader.isSuccessful {
		return
	}
	if r.isCacheMiss(block.buildInput, reader.input) {
		block.executorID = reader.executorID
		if reader.input.recordCount > block.buildInput.recordCount {
			block.buildInput = reader.input
		}
		return
	}
	// Of two concurrent tasks, one builds the block and the other waits for it, and either can finish first.
	if reader.launchTime < block.buildFinishTime && block.buildInput.byteCount > 0 {
		block.isAmbiguous = true
		block.buildInput.byteCount = max(block.buildInput.byteCount, reader.input.byteCount)
		return
	}
	// A remote read reports the serialized size.
	isLocal := reader.executorID == block.executorID
	if !runsAllPartitions || !isLocal || reader.readsShuffle {
		return
	}
	if r.mayReadUnmeasuredAncestor(int(partitionIndex)) && r.cachedAncestor.isUnpersisted {
		// The earlier reads may have been hits on the ancestor.
		block.readBytes = [2]int64{}
		block.isReadAfterAncestor = true
	}
	block.addReadBytes(reader.input.byteCount)
}

// isCacheMiss reports whether a task with readInput read the same source as the task with buildInput.
//
// The two inputs are usually equal. But if a block does not fit in memory, a task reads only as much of its source as it
// consumes, which is a prefix for take, for a limit, and for the job with which adaptive execution builds a cache.
func (r *trackedRDD) isCacheMiss(buildInput, readInput inputSize) bool {
	const maxRecordSizeDifference = 0.02
	// A JDBC source reports no bytes, and a cached ancestor reports its whole block however much of it is consumed.
	if readInput.byteCount == 0 || readInput.byteCount == buildInput.byteCount {
		return true
	}
	// A hit on a DataFrame counts batches of rows, so it has fewer records than a source of rows.
	if r.isDataFrame && r.cachedAncestor == nil && buildInput.recordCount > 1 && readInput.recordCount >= buildInput.recordCount {
		return true
	}
	if r.level.UsesDisk || readInput.recordCount == buildInput.recordCount {
		return false
	}
	return math.Abs(readInput.computeRecordSize()/buildInput.computeRecordSize()-1) < maxRecordSizeDifference
}

func (p *partition) addReadBytes(byteCount int64) {
	if byteCount > p.readBytes[0] {
		p.readBytes = [2]int64{byteCount, p.readBytes[0]}
	} else if byteCount < p.readBytes[0] {
		p.readBytes[1] = max(p.readBytes[1], byteCount)
	}
}

// updateStatus reports whether status evicts the block. An eviction still has the block's size in memory.
func (p *partition) updateStatus(status blockStatus) (isEvicted bool) {
	if status.MemoryBytes > 0 {
		p.blockBytes = status.MemoryBytes
		p.isDiskSize = false
	} else if p.blockBytes == 0 {
		p.blockBytes = status.DiskBytes
		p.isDiskSize = true
	}
	isEvicted = p.isInMemory && !status.Level.UsesMemory
	p.isInMemory = status.Level.UsesMemory
	return isEvicted
}

// findHitBytes returns the block's size according to Bytes Read, or 0 if no task is known to have hit the cache.
func (r *trackedRDD) findHitBytes(partitionIndex int) int64 {
	block := &r.partitions[partitionIndex]
	if block.isAmbiguous || r.mayReadUnmeasuredAncestor(partitionIndex) {
		return 0
	}
	for _, byteCount := range block.readBytes {
		if !r.isAncestorInput(partitionIndex, byteCount) {
			return byteCount
		}
	}
	return 0
}

// mayReadUnmeasuredAncestor reports whether a miss would report the size of an ancestor's block that the log shows nowhere else,
// and so look like a hit. A level that uses the disk has no misses.
func (r *trackedRDD) mayReadUnmeasuredAncestor(partitionIndex int) bool {
	block := &r.partitions[partitionIndex]
	if r.cachedAncestor == nil || r.level.UsesDisk || block.isReadAfterAncestor {
		return false
	}
	ancestorBlock := &r.cachedAncestor.partitions[partitionIndex]
	return ancestorBlock.readBytes[0] == 0 && ancestorBlock.buildInput == block.buildInput
}

// isAncestorInput reports whether a task that missed this RDD would report byteCount for a cached ancestor.
func (r *trackedRDD) isAncestorInput(partitionIndex int, byteCount int64) bool {
	const maxDepth = 16
	ancestor := r.cachedAncestor
	for depth := 0; ancestor != nil && depth < maxDepth; depth++ {
		block := &ancestor.partitions[partitionIndex]
		if byteCount == block.readBytes[0] || byteCount == block.readBytes[1] || byteCount == block.buildInput.byteCount {
			return true
		}
		ancestor = ancestor.cachedAncestor
	}
	return false
}
