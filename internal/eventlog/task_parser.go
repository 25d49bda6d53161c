package eventlog

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
)

// SparkListenerTaskEnd events are most of a log, and decoding them as JSON takes 80% of the time of a scan.
// This file reads the usual one, of a successful task in Spark's own formatting, by searching for its keys in order.
// A key's closing quote and colon cannot occur inside a JSON string, where the quote would be escaped.

const (
	peakMemoryAccumulable = "internal.metrics.peakExecutionMemory"
	successfulTaskMarker  = `"Task End Reason":{"Reason":"Success"},`
	noUpdatedBlocksSuffix = `"Updated Blocks":[]}}`
)

// decodeTaskEnd decodes line into event, which must be zero.
func decodeTaskEnd(line []byte, event *taskEndEvent) error {
	if searchTaskEnd(line, event) {
		return nil
	}
	*event = taskEndEvent{}
	return unmarshalTaskEnd(line, event)
}

func unmarshalTaskEnd(line []byte, event *taskEndEvent) error {
	event.Info.PartitionID = absentField
	event.Metrics.PeakExecutionBytes = absentField
	if json.Unmarshal(line, event, decodeOptions) != nil {
		return errInvalidEvent
	}
	if event.Metrics.PeakExecutionBytes == absentField {
		event.Metrics.PeakExecutionBytes = unmarshalPeakAccumulable(event.Info.Accumulables)
	}
	event.Info.Accumulables = nil
	return nil
}

func unmarshalPeakAccumulable(list jsontext.Value) int64 {
	var accumulables []struct {
		Name   string
		Update jsontext.Value
	}
	if json.Unmarshal(list, &accumulables, decodeOptions) != nil {
		return 0
	}
	for _, accumulable := range accumulables {
		var peakBytes int64
		if accumulable.Name == peakMemoryAccumulable && json.Unmarshal(accumulable.Update, &peakBytes) == nil {
			return peakBytes
		}
	}
	return 0
}

// searchTaskEnd returns false if line must be decoded as JSON instead.
func searchTaskEnd(line []byte, event *taskEndEvent) bool {
	if !bytes.HasSuffix(line, []byte(noUpdatedBlocksSuffix)) || !isOneBalancedObject(line) {
		return false
	}
	cursor := fieldCursor{remainder: line}
	event.StageID = cursor.readInteger(`"Stage ID":`)
	event.AttemptID = cursor.readInteger(`"Stage Attempt ID":`)
	cursor.skipPast(successfulTaskMarker)
	event.EndReason.Reason = taskSucceeded

	info := &event.Info
	info.Index = cursor.readInteger(`"Index":`)
	cursor.readInteger(`"Attempt":`)
	info.PartitionID = absentField
	if bytes.HasPrefix(cursor.remainder, []byte(`,"Partition ID":`)) {
		info.PartitionID = cursor.readInteger(`"Partition ID":`)
	}
	info.LaunchTime = cursor.readInteger(`"Launch Time":`)
	info.ExecutorID = cursor.readString(`"Executor ID":"`)
	info.FinishTime = cursor.readInteger(`"Finish Time":`)

	accumulables := fieldCursor{remainder: cursor.skipPast(`"Task Metrics":{`)}
	metrics := &event.Metrics
	cursor.readInteger(`"Executor CPU Time":`)
	if bytes.HasPrefix(cursor.remainder, []byte(`,"Peak Execution Memory":`)) {
		metrics.PeakExecutionBytes = cursor.readInteger(`"Peak Execution Memory":`)
	} else {
		metrics.PeakExecutionBytes = accumulables.readInteger(`"Name":"` + peakMemoryAccumulable + `","Update":`)
	}
	metrics.SpilledBytes = cursor.readInteger(`"Memory Bytes Spilled":`)
	metrics.ShuffleRead.RemoteBytes = cursor.readInteger(`"Remote Bytes Read":`)
	metrics.ShuffleRead.LocalBytes = cursor.readInteger(`"Local Bytes Read":`)
	metrics.ShuffleRead.RecordCount = cursor.readInteger(`"Total Records Read":`)
	cursor.skipPast(`"Input Metrics":{`)
	metrics.Input.ByteCount = cursor.readInteger(`"Bytes Read":`)
	metrics.Input.RecordCount = cursor.readInteger(`"Records Read":`)
	return !cursor.hasFailed
}

// fieldCursor moves forward through a line. After its first failure, every method returns a zero value.
type fieldCursor struct {
	remainder []byte
	hasFailed bool
}

func (c *fieldCursor) setFailed() {
	c.remainder = nil
	c.hasFailed = true
}

// skipPast moves past marker, which starts with a quote, and returns the bytes before it.
func (c *fieldCursor) skipPast(marker string) (skipped []byte) {
	// bytes.Index is fastest if the first byte is rare, which a quote is not.
	index := bytes.Index(c.remainder, []byte(marker[1:]))
	if index < 1 || c.remainder[index-1] != '"' {
		c.setFailed()
		return nil
	}
	skipped = c.remainder[:index-1]
	c.remainder = c.remainder[index-1+len(marker):]
	return skipped
}

// readInteger reads the non-negative integer after marker.
func (c *fieldCursor) readInteger(marker string) int64 {
	const maxDigitCount = 18
	c.skipPast(marker)
	var value int64
	for index, character := range c.remainder {
		if index > 0 && (character == ',' || character == '}') {
			c.remainder = c.remainder[index:]
			return value
		}
		if character < '0' || character > '9' || index == maxDigitCount {
			break
		}
		value = 10*value + int64(character-'0')
	}
	c.setFailed()
	return 0
}

// readString reads a string without escapes after marker, which includes the opening quote.
func (c *fieldCursor) readString(marker string) string {
	c.skipPast(marker)
	value, remainder, found := bytes.Cut(c.remainder, []byte(`"`))
	if !found || bytes.IndexByte(value, '\\') >= 0 {
		c.setFailed()
		return ""
	}
	c.remainder = remainder
	return string(value)
}
