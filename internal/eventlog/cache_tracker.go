package eventlog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

var errNoCachedRDD = errors.New("no RDD is cached on the heap")

// cacheTracker follows every persisted RDD from its first stage until it is unpersisted.
// An RDD on disk or off the heap is not counted, but reads of its blocks are in Bytes Read too.
type cacheTracker struct {
	query       Query
	environment *environmentBuilder
	rdds        map[int64]*trackedRDD
	// lifetimes has an element for each counted RDD that a task reached, in that order.
	lifetimes []*rddLifetime

	livePartitionCount int64
	liveCountedRDDs    int
	uncountedRDDCount  int
	// blockSource is empty until the log has shown that it records block sizes.
	blockSource       EvidenceSource
	evictedBlockCount int64
}

// rddLifetime is what remains of a counted RDD after it is unpersisted.
type rddLifetime struct {
	cachedRDD CachedRDD
	err       error
	// endIndex is the length of cacheTracker.lifetimes when the RDD was unpersisted.
	endIndex int
}

func (c *cacheTracker) declareRDD(info *rddInfo) (*trackedRDD, error) {
	rdd := c.rdds[info.ID]
	if rdd == nil {
		if len(c.rdds) >= maxObjectCount {
			return nil, newCountLimitError("cached RDDs", maxObjectCount)
		}
		rdd = newTrackedRDD(info, info.Level.isOnHeap() && c.query.isRDDCounted(info.Name))
		c.rdds[info.ID] = rdd
	}
	if rdd.partitionCount != int64(info.PartitionCount) {
		return nil, errInvalidEvent
	}
	return rdd, nil
}

// activateRDD adds rdd to the cache. A stage also lists cached ancestors that its tasks never reach.
func (c *cacheTracker) activateRDD(rdd *trackedRDD) error {
	if rdd.partitions != nil {
		return nil
	}
	c.livePartitionCount += rdd.partitionCount
	if c.livePartitionCount > maxPartitionCount {
		return newCountLimitError("cached partitions", maxPartitionCount)
	}
	if len(c.lifetimes) >= maxObjectCount {
		return newCountLimitError("cached RDDs", maxObjectCount)
	}
	rdd.partitions = make([]partition, rdd.partitionCount)
	if !rdd.isCounted {
		if rdd.level.isOnHeap() {
			c.uncountedRDDCount++
		}
		return nil
	}
	rdd.lifetime = &rddLifetime{}
	c.lifetimes = append(c.lifetimes, rdd.lifetime)
	c.liveCountedRDDs++
	return nil
}

// recordTask attributes a task to the cached RDDs of its stage: it builds each block until it reaches a built one.
func (c *cacheTracker) recordTask(taskStage *stage, finished task, partitionIndex int64) error {
	var descendant *trackedRDD
	for _, rdd := range taskStage.alignedRDDs {
		if rdd.isUnpersisted {
			continue
		}
		if partitionIndex < 0 || partitionIndex >= rdd.partitionCount {
			return errInvalidEvent
		}
		if err := c.activateRDD(rdd); err != nil {
			return err
		}
		if descendant != nil && descendant.id > rdd.id {
			descendant.cachedAncestor = rdd
		}
		if rdd.partitions[partitionIndex].isBuilt {
			rdd.recordRead(partitionIndex, finished, taskStage.runsAllPartitions)
			return nil
		}
		rdd.recordBuild(partitionIndex, finished)
		taskStage.hasBuiltCounted = taskStage.hasBuiltCounted || rdd.isCounted
		descendant = rdd
	}
	return c.recordIndirectBuilds(taskStage)
}

// recordUnattributedTask handles a task whose partition is unknown: before Spark 3.3, in a stage that runs only some.
func (c *cacheTracker) recordUnattributedTask(taskStage *stage) error {
	// take and show scan 1, 4, 20... further partitions from index 0, so those before the stage's are a quarter as many.
	scannedCount := taskStage.taskCount + (taskStage.taskCount+2)/4
	alignedRDDs := taskStage.alignedRDDs
	taskStage.alignedRDDs = nil
	for _, rdd := range alignedRDDs {
		if rdd.isBuilt() {
			taskStage.indirectRDDs = nil
			return nil
		}
		if err := c.markAmbiguous(rdd, scannedCount); err != nil {
			return err
		}
	}
	return c.recordIndirectBuilds(taskStage)
}

func (c *cacheTracker) recordIndirectBuilds(taskStage *stage) error {
	for _, rdd := range taskStage.indirectRDDs {
		if err := c.markAmbiguous(rdd, rdd.partitionCount); err != nil {
			return err
		}
	}
	taskStage.indirectRDDs = nil
	return nil
}

// markAmbiguous records that an unknown task may have built any of the first partitionCount blocks of rdd.
func (c *cacheTracker) markAmbiguous(rdd *trackedRDD, partitionCount int64) error {
	if rdd.isUnpersisted {
		return nil
	}
	if err := c.activateRDD(rdd); err != nil {
		return err
	}
	for ; rdd.ambiguousPrefixLength < min(partitionCount, rdd.partitionCount); rdd.ambiguousPrefixLength++ {
		block := &rdd.partitions[rdd.ambiguousPrefixLength]
		block.isAmbiguous = block.isAmbiguous || !block.isBuilt
	}
	return nil
}

func (c *cacheTracker) handleBlockUpdated(event *blockUpdatedEvent) error {
	return c.updateBlock(event.Info.BlockID, event.Info.blockStatus, BlockUpdates)
}

func (c *cacheTracker) updateBlock(blockID string, status blockStatus, source EvidenceSource) error {
	// With both sources enabled, Updated Blocks repeats the block updates.
	if source == UpdatedBlocks && c.blockSource == BlockUpdates {
		return nil
	}
	c.blockSource = source
	rddID, partitionIndex, isRDDBlock := parseBlockID(blockID)
	rdd := c.rdds[rddID]
	if !isRDDBlock || rdd == nil {
		return nil
	}
	if partitionIndex >= rdd.partitionCount || !areMetricsValid(status.MemoryBytes, status.DiskBytes) {
		return errInvalidEvent
	}
	if err := c.activateRDD(rdd); err != nil {
		return err
	}
	isEvicted := rdd.partitions[partitionIndex].updateStatus(status)
	if isEvicted && rdd.isCounted {
		c.evictedBlockCount++
	}
	return nil
}

// parseBlockID parses "rdd_<rddID>_<partitionIndex>".
func parseBlockID(blockID string) (rddID, partitionIndex int64, isRDDBlock bool) {
	suffix, hasPrefix := strings.CutPrefix(blockID, "rdd_")
	rddText, partitionText, _ := strings.Cut(suffix, "_")
	rddID, rddErr := strconv.ParseInt(rddText, 10, 64)
	partitionIndex, partitionErr := strconv.ParseInt(partitionText, 10, 64)
	return rddID, partitionIndex, hasPrefix && rddErr == nil && partitionErr == nil && partitionIndex >= 0
}

func (c *cacheTracker) handleUnpersist(event *unpersistEvent) error {
	if rdd := c.rdds[event.RDDID]; rdd != nil {
		c.releaseRDD(rdd)
	}
	return nil
}

func (c *cacheTracker) releaseRDD(rdd *trackedRDD) {
	if rdd.lifetime != nil {
		rdd.lifetime.cachedRDD, rdd.lifetime.err = rdd.estimateSize(c.blockSource, c.environment.isRDDCompressed)
		rdd.lifetime.endIndex = len(c.lifetimes)
		c.liveCountedRDDs--
	}
	// A live descendant may still refer to rdd, but not to the whole lineage of an iterative job.
	rdd.cachedAncestor = nil
	rdd.isUnpersisted = true
	c.livePartitionCount -= int64(len(rdd.partitions))
	delete(c.rdds, rdd.id)
}

func (c *cacheTracker) buildMeasurement() (*Measurement, error) {
	// Descendants have higher IDs, and their estimates need their ancestors.
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(c.rdds))) {
		c.releaseRDD(c.rdds[id])
	}
	if len(c.lifetimes) == 0 {
		return nil, newNoCachedRDDError(c.uncountedRDDCount)
	}
	measurement := &Measurement{}
	if c.blockSource != "" {
		measurement.EvictedBlockCount = &c.evictedBlockCount
	}
	releasedBytes := make([]int64, len(c.lifetimes)+1)
	var liveBytes int64
	for index, lifetime := range c.lifetimes {
		if lifetime.err != nil {
			return nil, lifetime.err
		}
		liveBytes += lifetime.cachedRDD.InMemoryBytes - releasedBytes[index]
		releasedBytes[lifetime.endIndex] += lifetime.cachedRDD.InMemoryBytes
		if liveBytes > maxMetricValue {
			return nil, errCacheTooLarge
		}
		measurement.CacheBytes = max(measurement.CacheBytes, liveBytes)
		measurement.addRDD(lifetime.cachedRDD)
	}
	slices.SortStableFunc(measurement.RDDs, func(a, b CachedRDD) int { return cmp.Compare(a.ID, b.ID) })
	return measurement, nil
}

func (m *Measurement) addRDD(rdd CachedRDD) {
	m.RDDs = append(m.RDDs, rdd)
	m.LargestPartitionBytes = max(m.LargestPartitionBytes, rdd.LargestPartitionBytes)
}

func newNoCachedRDDError(uncountedRDDCount int) error {
	if uncountedRDDCount > 0 {
		return fmt.Errorf("%w with a name that matches rdd_name_pattern, although %d other RDDs are. "+
			"Compare the pattern with the names on the Storage tab of Spark's UI", errNoCachedRDD, uncountedRDDCount)
	}
	return fmt.Errorf("%w. Measure a run that calls cache or persist and then uses the data; DISK_ONLY and OFF_HEAP need no heap", errNoCachedRDD)
}
