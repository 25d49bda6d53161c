package eventlog

import "fmt"

const mebibyte = 1 << 20

// The limits bound the time and the memory that a corrupt or oversized input can consume. The guide lists them.
const (
	// maxLogBytes applies to one run's log, both as stored and decompressed.
	maxLogBytes = 32 << 30
	// A log may expand to maxCompressionRatio times its stored size, plus decompressionAllowanceBytes.
	maxCompressionRatio         = 500
	decompressionAllowanceBytes = 64 * mebibyte
	// maxBlockBytes applies to a compressed block and to the zstd window. It is the largest block that lz4-java writes.
	maxBlockBytes = 32 * mebibyte
	// maxDecodedLineBytes applies to the events that are decoded. Other lines are not buffered, and have maxLineBytes.
	maxDecodedLineBytes = 16 * mebibyte
	maxLineBytes        = 256 * mebibyte
	maxResponseBytes    = 256 * mebibyte
	maxFileCount        = 100_000
	maxDirectoryDepth   = 16
	// maxPartitionCount applies to the partitions of all RDDs that are cached at the same time.
	maxPartitionCount = 1_000_000
	// maxObjectCount applies to each of cached RDDs, unfinished stages and live executors.
	maxObjectCount = 100_000
	// maxMetricValue is the largest integer that a float64 represents exactly.
	maxMetricValue = 1 << 53
)

// limitError reports an input that exceeds one of the limits.
type limitError struct {
	inputName string
	limit     string
}

func (e limitError) Error() string {
	return fmt.Sprintf("%s exceeds the limit of %s. Measure a shorter or smaller run, and set data_scale_factor", e.inputName, e.limit)
}

func newSizeLimitError(subject string, limitBytes int64) limitError {
	if limitBytes%(1<<30) == 0 {
		return limitError{subject, fmt.Sprintf("%d GiB", limitBytes>>30)}
	}
	return limitError{subject, fmt.Sprintf("%d MiB", limitBytes/mebibyte)}
}

func newCountLimitError(pluralNoun string, limit int) limitError {
	return limitError{"the number of " + pluralNoun, fmt.Sprint(limit)}
}
