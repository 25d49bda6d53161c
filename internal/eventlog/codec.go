package eventlog

import (
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

var errCorruptBlock = errors.New("a compressed block is corrupt, or the file's extension does not name its codec. Copy the log again")

// newDecompressor selects the codec by the extension of fileName, as Spark does. Any other extension means plain text.
// The result returns io.ErrUnexpectedEOF if source ends inside a block.
func newDecompressor(fileName string, source io.Reader) (io.ReadCloser, error) {
	switch path.Ext(strings.TrimSuffix(strings.ToLower(fileName), inProgressSuffix)) {
	case ".lz4":
		return newBlockReader(source, readLZ4Block), nil
	case ".lzf":
		return newBlockReader(source, readLZFBlock), nil
	case ".snappy":
		return newBlockReader(source, readSnappyBlock), nil
	case ".zstd":
		decoder, err := zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxBlockBytes))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	default:
		return io.NopCloser(source), nil
	}
}

// blockReader adapts a codec that consists of independent blocks to io.Reader.
type blockReader struct {
	source io.Reader
	// readBlock returns the next decompressed block, or io.EOF at a block boundary.
	readBlock func(*blockReader) ([]byte, error)
	// input and output are reused for every block.
	input       []byte
	output      []byte
	unreadBytes []byte
}

func newBlockReader(source io.Reader, readBlock func(*blockReader) ([]byte, error)) io.ReadCloser {
	return io.NopCloser(&blockReader{source: source, readBlock: readBlock})
}

func (r *blockReader) Read(buffer []byte) (int, error) {
	for len(r.unreadBytes) == 0 {
		block, err := r.readBlock(r)
		if err != nil {
			return 0, err
		}
		r.unreadBytes = block
	}
	byteCount := copy(buffer, r.unreadBytes)
	r.unreadBytes = r.unreadBytes[byteCount:]
	return byteCount, nil
}

// readHeader reads the first byteCount bytes of a block. The result is valid until the next read.
func (r *blockReader) readHeader(byteCount int) ([]byte, error) {
	r.input = slices.Grow(r.input[:0], byteCount)[:byteCount]
	_, err := io.ReadFull(r.source, r.input)
	return r.input, err
}

// readBody is readHeader for the remainder of a block, where the end of the input is unexpected.
func (r *blockReader) readBody(byteCount uint32) ([]byte, error) {
	if byteCount > maxBlockBytes {
		return nil, errCorruptBlock
	}
	body, err := r.readHeader(int(byteCount))
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	}
	return body, err
}

func (r *blockReader) allocateOutput(byteCount uint32) ([]byte, error) {
	if byteCount > maxBlockBytes {
		return nil, errCorruptBlock
	}
	r.output = slices.Grow(r.output[:0], int(byteCount))[:byteCount]
	return r.output, nil
}
