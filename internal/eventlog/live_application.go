package eventlog

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

type rddResponse struct {
	ID             int64  `json:"id"`
	Name           string `json:"name"`
	PartitionCount int64  `json:"numPartitions"`
	// StorageLevel is a description such as "Disk Memory Deserialized 1x Replicated".
	StorageLevel string `json:"storageLevel"`
	MemoryBytes  int64  `json:"memoryUsed"`
	Partitions   []struct {
		// MemoryBytes and DiskBytes are summed over Executors.
		MemoryBytes int64    `json:"memoryUsed"`
		DiskBytes   int64    `json:"diskUsed"`
		Executors   []string `json:"executors"`
	} `json:"partitions"`
}

type executorResponse struct {
	ID             string `json:"id"`
	CoreCount      uint16 `json:"totalCores"`
	MaxMemoryBytes int64  `json:"maxMemory"`
	MemoryMetrics  struct {
		OnHeapBytes int64 `json:"totalOnHeapStorageMemory"`
	} `json:"memoryMetrics"`
}

type environmentResponse struct {
	Runtime struct {
		JavaVersion string `json:"javaVersion"`
	} `json:"runtime"`
	Properties [][2]string `json:"sparkProperties"`
}

var replicationPattern = regexp.MustCompile(`(\d{1,2})x Replicated`)

// MeasureLiveApplication reads the blocks that a running driver has cached at this moment.
func (c *Client) MeasureLiveApplication(ctx context.Context, query Query) (*Measurement, error) {
	applications, err := getJSON[[]applicationResponse](ctx, c, c.buildURL())
	if err != nil {
		return nil, err
	}
	attempts := listAttempts(applications)
	if len(attempts) != 1 || attempts[0].isCompleted {
		return nil, fmt.Errorf("%s is not the UI of one running application. For a history server, set history_server_url", c.baseURL)
	}
	running := attempts[0]
	// Drivers take the first free port from 4040, so the same URL may now belong to another application.
	matchesName := query.ApplicationName == "" || query.matchesName(running.applicationName)
	query.ApplicationName = ""
	if !matchesName || !query.matchesAttempt(running) {
		return nil, fmt.Errorf("%s is the UI of %s, which does not match application_id or application_name", c.baseURL, running.applicationID)
	}

	rdds, err := getJSON[[]rddResponse](ctx, c, c.buildURL(running.applicationID, running.attemptID, "storage/rdd"))
	if err != nil {
		return nil, err
	}
	measurement, err := measureLiveRDDs(rdds, query)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.baseURL, err)
	}
	builder, err := c.readEnvironment(ctx, running)
	if err != nil {
		return nil, err
	}
	for _, listed := range applications[0].Attempts {
		builder.setSparkVersion(listed.SparkVersion)
	}
	measurement.Environment = builder.buildEnvironment()
	measurement.ApplicationIDs = []string{running.applicationID}
	return measurement, nil
}

func (c *Client) readEnvironment(ctx context.Context, running attempt) (*environmentBuilder, error) {
	environment, err := getJSON[environmentResponse](ctx, c, c.buildURL(running.applicationID, running.attemptID, "environment"))
	if err != nil {
		return nil, err
	}
	executors, err := getJSON[[]executorResponse](ctx, c, c.buildURL(running.applicationID, running.attemptID, "executors"))
	if err != nil {
		return nil, err
	}
	properties := map[string]string{}
	for _, pair := range environment.Properties {
		properties[pair[0]] = pair[1]
	}
	builder := &environmentBuilder{}
	builder.setProperties(environment.Runtime.JavaVersion, properties)
	for _, executor := range executors {
		builder.addRegion(executor.ID, cmp.Or(executor.MemoryMetrics.OnHeapBytes, executor.MaxMemoryBytes))
		// The list includes the driver, which runs tasks only if it is alone.
		builder.addExecutor(executor.CoreCount, max(len(executors)-1, 1))
	}
	return builder, nil
}

func measureLiveRDDs(rdds []rddResponse, query Query) (*Measurement, error) {
	slices.SortFunc(rdds, func(a, b rddResponse) int { return cmp.Compare(a.ID, b.ID) })
	measurement := &Measurement{}
	uncountedRDDCount := 0
	for _, rdd := range rdds {
		level := rdd.parseStorageLevel()
		if !level.isOnHeap() {
			continue
		}
		if !query.isRDDCounted(rdd.Name) {
			uncountedRDDCount++
			continue
		}
		size, err := rdd.sumPartitions(level)
		if err != nil {
			return nil, err
		}
		measurement.addRDD(size)
		measurement.CacheBytes += size.InMemoryBytes
		if measurement.CacheBytes > maxMetricValue {
			return nil, errCacheTooLarge
		}
	}
	if len(measurement.RDDs) == 0 {
		return nil, newNoCachedRDDError(uncountedRDDCount)
	}
	return measurement, nil
}

func (r rddResponse) parseStorageLevel() storageLevel {
	level := storageLevel{
		UsesDisk: strings.Contains(r.StorageLevel, "Disk"),
		// Spark 2.4 reports the level of the block that was updated last, which may be on disk.
		UsesMemory:  strings.Contains(r.StorageLevel, "Memory") || r.MemoryBytes > 0,
		UsesOffHeap: strings.Contains(r.StorageLevel, "off heap"),
		Replication: 1,
	}
	level.IsDeserialized = !strings.Contains(r.StorageLevel, "Memory Serialized")
	if match := replicationPattern.FindStringSubmatch(r.StorageLevel); match != nil {
		level.Replication = uint8(max(parseCount(match[1]), 1))
	}
	return level
}

func (r rddResponse) sumPartitions(level storageLevel) (CachedRDD, error) {
	size := CachedRDD{ID: r.ID, StorageLevel: level.formatName(), PartitionCount: r.PartitionCount, EvidenceSource: RESTAPI}
	for _, block := range r.Partitions {
		replicaBytes := block.MemoryBytes
		if !level.IsDeserialized {
			replicaBytes = max(replicaBytes, block.DiskBytes)
		}
		if !areMetricsValid(replicaBytes, size.InMemoryBytes) {
			return CachedRDD{}, errCacheTooLarge
		}
		blockBytes := replicaBytes / int64(max(len(block.Executors), 1))
		isEmpty := block.MemoryBytes == 0 && block.DiskBytes == 0
		if blockBytes > 0 || isEmpty {
			size.ObservedPartitionCount++
		}
		size.InMemoryBytes += blockBytes * int64(level.Replication)
		size.LargestPartitionBytes = max(size.LargestPartitionBytes, blockBytes)
	}
	if size.IsExtrapolated() || size.InMemoryBytes == 0 {
		cause := fmt.Sprintf("only %d of its %d partitions are in memory, and the REST API has no input sizes from which to scale the others",
			size.ObservedPartitionCount, size.PartitionCount)
		return CachedRDD{}, newEvidenceError(r.ID, cause, "Wait until it is built, measure the application's event log instead")
	}
	return size, nil
}
