package remote

import (
	"fmt"
	"hash/crc32"
	"math/bits"
	"strings"
)

// Checksum is the CRC and the size that the POSIX cksum utility prints, separated by one space.
type Checksum string

// ComputeChecksum returns what cksum prints for content.
func ComputeChecksum(content []byte) Checksum {
	// cksum uses the IEEE polynomial with the opposite bit order, no initial inversion, and the size as a suffix.
	message := make([]byte, 0, len(content)+8)
	for _, code := range content {
		message = append(message, bits.Reverse8(code))
	}
	for size := len(content); size > 0; size >>= 8 {
		message = append(message, bits.Reverse8(byte(size)))
	}
	crc := bits.Reverse32(crc32.Update(^uint32(0), crc32.IEEETable, message))
	return Checksum(fmt.Sprintf("%d %d", crc, len(content)))
}

// parseChecksum reads the output of cksum, whose separators are tabs on z/OS.
func parseChecksum(output string) Checksum {
	fields := strings.Fields(output)
	return Checksum(strings.Join(fields[:min(2, len(fields))], " "))
}
