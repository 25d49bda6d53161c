package eventlog

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/pierrec/lz4/v4"
)

// Spark writes lz4-java's block stream, not the standard LZ4 frame format.
const (
	lz4Magic            = "LZ4Block"
	lz4HeaderBytes      = len(lz4Magic) + 13
	lz4MethodStored     = 0x10
	lz4MethodCompressed = 0x20
	lz4ChecksumSeed     = 0x9747b28c
	lz4ChecksumMask     = 0x0fffffff
)

func readLZ4Block(reader *blockReader) ([]byte, error) {
	header, err := reader.readHeader(lz4HeaderBytes)
	if err != nil {
		return nil, err
	}
	fields, hasMagic := bytes.CutPrefix(header, []byte(lz4Magic))
	if !hasMagic {
		return nil, errCorruptBlock
	}
	method := fields[0] & 0xf0
	storedLength := binary.LittleEndian.Uint32(fields[1:])
	originalLength := binary.LittleEndian.Uint32(fields[5:])
	checksum := binary.LittleEndian.Uint32(fields[9:])

	block, err := reader.readBody(storedLength)
	if err != nil {
		return nil, err
	}
	if method == lz4MethodCompressed {
		output, err := reader.allocateOutput(originalLength)
		if err != nil {
			return nil, err
		}
		outputLength, err := lz4.UncompressBlock(block, output)
		if err != nil {
			return nil, errCorruptBlock
		}
		block = output[:outputLength]
	} else if method != lz4MethodStored {
		return nil, errCorruptBlock
	}
	// The empty block that ends a stream has the checksum 0.
	isChecksumValid := len(block) == 0 || computeXXHash32(block, lz4ChecksumSeed)&lz4ChecksumMask == checksum
	if len(block) != int(originalLength) || !isChecksumValid {
		return nil, errCorruptBlock
	}
	return block, nil
}

// computeXXHash32 implements XXH32. The lz4 module's implementation is internal and has no seed.
func computeXXHash32(data []byte, seed uint32) uint32 {
	const prime1, prime2, prime3, prime4, prime5 uint32 = 2654435761, 2246822519, 3266489917, 668265263, 374761393
	mixLane := func(lane uint32, word []byte) uint32 {
		return bits.RotateLeft32(lane+binary.LittleEndian.Uint32(word)*prime2, 13) * prime1
	}
	length := uint32(len(data))
	hash := seed + prime5
	if len(data) >= 16 {
		lane1, lane2, lane3, lane4 := seed+prime1+prime2, seed+prime2, seed, seed-prime1
		for ; len(data) >= 16; data = data[16:] {
			lane1 = mixLane(lane1, data[0:4])
			lane2 = mixLane(lane2, data[4:8])
			lane3 = mixLane(lane3, data[8:12])
			lane4 = mixLane(lane4, data[12:16])
		}
		hash = bits.RotateLeft32(lane1, 1) + bits.RotateLeft32(lane2, 7) + bits.RotateLeft32(lane3, 12) + bits.RotateLeft32(lane4, 18)
	}
	hash += length
	for ; len(data) >= 4; data = data[4:] {
		hash = bits.RotateLeft32(hash+binary.LittleEndian.Uint32(data)*prime3, 17) * prime4
	}
	for _, value := range data {
		hash = bits.RotateLeft32(hash+uint32(value)*prime5, 11) * prime1
	}
	hash = (hash ^ hash>>15) * prime2
	hash = (hash ^ hash>>13) * prime3
	return hash ^ hash>>16
}
