package eventlog

import "encoding/binary"

// Spark writes the chunk format of compress-lzf.
const (
	lzfMagic          = "ZV"
	lzfHeaderBytes    = len(lzfMagic) + 3
	lzfTypeStored     = 0
	lzfTypeCompressed = 1
)

func readLZFBlock(reader *blockReader) ([]byte, error) {
	header, err := reader.readHeader(lzfHeaderBytes)
	if err != nil {
		return nil, err
	}
	chunkType := header[2]
	storedLength := uint32(binary.BigEndian.Uint16(header[3:]))
	if string(header[:2]) != lzfMagic || chunkType > lzfTypeCompressed {
		return nil, errCorruptBlock
	}
	if chunkType == lzfTypeStored {
		return reader.readBody(storedLength)
	}
	// The original length precedes the compressed bytes.
	body, err := reader.readBody(2 + storedLength)
	if err != nil {
		return nil, err
	}
	output, err := reader.allocateOutput(uint32(binary.BigEndian.Uint16(body)))
	if err != nil {
		return nil, err
	}
	return output, decompressLZF(body[2:], output)
}

// decompressLZF fills output exactly. In each control byte, the top three bits are 0 for a literal run,
// and otherwise the length of a back reference, of which 7 means that a length byte follows.
func decompressLZF(input, output []byte) error {
	outputIndex := 0
	for len(input) > 1 {
		length := int(input[0] >> 5)
		lowBits := int(input[0] & 0x1f)
		input = input[1:]
		if length == 0 {
			literalLength := lowBits + 1
			if literalLength > min(len(input), len(output)-outputIndex) {
				return errCorruptBlock
			}
			outputIndex += copy(output[outputIndex:], input[:literalLength])
			input = input[literalLength:]
			continue
		}
		if length == 7 {
			length += int(input[0])
			input = input[1:]
		}
		if len(input) == 0 {
			return errCorruptBlock
		}
		startIndex := outputIndex - (lowBits<<8 | int(input[0])) - 1
		endIndex := outputIndex + length + 2
		input = input[1:]
		if startIndex < 0 || endIndex > len(output) {
			return errCorruptBlock
		}
		// A reference that overlaps its own output repeats it.
		for outputIndex < endIndex {
			outputIndex += copy(output[outputIndex:endIndex], output[startIndex:outputIndex])
		}
	}
	if len(input) > 0 || outputIndex != len(output) {
		return errCorruptBlock
	}
	return nil
}
