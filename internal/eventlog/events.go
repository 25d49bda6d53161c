package eventlog

import (
	"encoding/json/jsontext"
	"fmt"
)

// The types in this file declare only the fields that are used. The decoder skips all others.

type logStartEvent struct {
	SparkVersion string `json:"Spark Version"`
}

type applicationStartEvent struct {
	Name      string `json:"App Name"`
	ID        string `json:"App ID"`
	AttemptID string `json:"App Attempt ID"`
	StartTime int64  `json:"Timestamp"`
}

type environmentEvent struct {
	JVM struct {
		JavaVersion string `json:"Java Version"`
	} `json:"JVM Information"`
	Properties map[string]string `json:"Spark Properties"`
}

type blockManagerAddedEvent struct {
	BlockManager struct {
		ExecutorID string `json:"Executor ID"`
	} `json:"Block Manager ID"`
	MaxMemoryBytes int64 `json:"Maximum Memory"`
	MaxOnHeapBytes int64 `json:"Maximum Onheap Memory"`
}

type executorEvent struct {
	ExecutorID string `json:"Executor ID"`
	Info       struct {
		CoreCount uint16 `json:"Total Cores"`
	} `json:"Executor Info"`
}

type jobEndEvent struct {
	JobResult struct {
		Result string
	} `json:"Job Result"`
}

type stageKey struct {
	StageID   int64 `json:"Stage ID"`
	AttemptID int64 `json:"Stage Attempt ID"`
}

type stageSubmittedEvent struct {
	Info struct {
		stageKey
		TaskCount int64 `json:"Number of Tasks"`
		// RDDs starts with the stage's last RDD, followed by all of its narrow ancestors.
		RDDs []rddInfo `json:"RDD Info"`
	} `json:"Stage Info"`
	Properties struct {
		SQLExecutionID jsontext.Value `json:"spark.sql.execution.id"`
	}
}

type stageCompletedEvent struct {
	Info struct {
		stageKey
		SubmissionTime int64          `json:"Submission Time"`
		CompletionTime int64          `json:"Completion Time"`
		FailureReason  jsontext.Value `json:"Failure Reason"`
	} `json:"Stage Info"`
}

// rddInfo omits Memory Size and Number of Cached Partitions, which Spark always logs as 0.
type rddInfo struct {
	ID             int64 `json:"RDD ID"`
	Name           string
	Scope          string
	ParentIDs      []int64      `json:"Parent IDs"`
	Level          storageLevel `json:"Storage Level"`
	PartitionCount uint32       `json:"Number of Partitions"`
}

// absentField is the value of an integer field that the event omits. Spark uses it too, for an unknown partition.
const absentField = -1

type taskEndEvent struct {
	stageKey
	EndReason struct {
		Reason string
	} `json:"Task End Reason"`
	Info struct {
		Index int64
		// PartitionID is logged from Spark 3.3.
		PartitionID  int64  `json:"Partition ID"`
		ExecutorID   string `json:"Executor ID"`
		LaunchTime   int64  `json:"Launch Time"`
		FinishTime   int64  `json:"Finish Time"`
		Accumulables jsontext.Value
	} `json:"Task Info"`
	Metrics taskMetrics `json:"Task Metrics"`
}

type taskMetrics struct {
	// PeakExecutionBytes is logged from Spark 3.0. Earlier versions have it as an accumulable.
	PeakExecutionBytes int64 `json:"Peak Execution Memory"`
	SpilledBytes       int64 `json:"Memory Bytes Spilled"`
	ShuffleRead        struct {
		RemoteBytes int64 `json:"Remote Bytes Read"`
		LocalBytes  int64 `json:"Local Bytes Read"`
		RecordCount int64 `json:"Total Records Read"`
	} `json:"Shuffle Read Metrics"`
	Input struct {
		ByteCount   int64 `json:"Bytes Read"`
		RecordCount int64 `json:"Records Read"`
	} `json:"Input Metrics"`
	UpdatedBlocks []struct {
		BlockID string `json:"Block ID"`
		Status  blockStatus
	} `json:"Updated Blocks"`
}

type blockUpdatedEvent struct {
	Info struct {
		BlockID string `json:"Block ID"`
		blockStatus
	} `json:"Block Updated Info"`
}

type blockStatus struct {
	Level       storageLevel `json:"Storage Level"`
	MemoryBytes int64        `json:"Memory Size"`
	DiskBytes   int64        `json:"Disk Size"`
}

type unpersistEvent struct {
	RDDID int64 `json:"RDD ID"`
}

type storageLevel struct {
	UsesDisk       bool  `json:"Use Disk"`
	UsesMemory     bool  `json:"Use Memory"`
	UsesOffHeap    bool  `json:"Use Off Heap"`
	IsDeserialized bool  `json:"Deserialized"`
	Replication    uint8 `json:"Replication"`
}

func (l storageLevel) isPersisted() bool { return l.UsesMemory || l.UsesDisk }

func (l storageLevel) isOnHeap() bool { return l.UsesMemory && !l.UsesOffHeap }

// formatName returns the name of an on-heap level in Spark's StorageLevel class.
func (l storageLevel) formatName() string {
	name := "MEMORY_ONLY"
	if l.UsesDisk {
		name = "MEMORY_AND_DISK"
	}
	if !l.IsDeserialized {
		name += "_SER"
	}
	if l.Replication > 1 {
		name += fmt.Sprintf("_%d", l.Replication)
	}
	return name
}

func areMetricsValid(values ...int64) bool {
	for _, value := range values {
		if value < 0 || value > maxMetricValue {
			return false
		}
	}
	return true
}
