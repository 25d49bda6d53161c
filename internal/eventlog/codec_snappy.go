package eventlog

import (
	"bytes"
	"encoding/binary"

	"github.com/klauspost/compress/snappy"
)

// Spark writes snappy-java's stream: a header, then blocks that each start with their length.
const (
	snappyMagic       = "\x82SNAPPY\x00"
	snappyHeaderBytes = 16
	snappyLengthBytes = 4
)

func readSnappyBlock(reader *blockReader) ([]byte, error) {
	prefix, err := reader.readHeader(snappyLengthBytes)
	if err != nil {
		return nil, err
	}
	// As a length, the magic number would be negative. Concatenated streams repeat the header.
	if string(prefix) == snappyMagic[:snappyLengthBytes] {
		remainder, err := reader.readBody(snappyHeaderBytes - snappyLengthBytes)
		if err == nil && !bytes.HasPrefix(remainder, []byte(snappyMagic[snappyLengthBytes:])) {
			return nil, errCorruptBlock
		}
		return nil, err
	}
	block, err := reader.readBody(binary.BigEndian.Uint32(prefix))
	if err != nil {
		return nil, err
	}
	originalLength, err := snappy.DecodedLen(block)
	if err != nil {
		return nil, errCorruptBlock
	}
	output, err := reader.allocateOutput(uint32(originalLength))
	if err != nil {
		return nil, err
	}
	output, err = snappy.Decode(output, block)
	if err != nil {
		return nil, errCorruptBlock
	}
	return output, nil
}
