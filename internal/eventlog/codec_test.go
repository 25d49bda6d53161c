package eventlog

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
)

var codecNames = []string{"lz4", "lzf", "snappy", "zstd"}

func runForEachCodec(t *testing.T, runTest func(t *testing.T, name string, stored []byte, trueBytes int64)) {
	for _, codec := range codecNames {
		t.Run(codec, func(t *testing.T) {
			directory := "testdata/3.5.5/" + codec
			name, stored := readRealLog(t, directory)
			runTest(t, name, stored, readBlockManagerBytes(t, directory))
		})
	}
}

func TestTruncatedLogIsRejectedUnlessInProgress(t *testing.T) {
	runForEachCodec(t, func(t *testing.T, name string, stored []byte, trueBytes int64) {
		// lz4 ends with an empty block, without which the log is still complete.
		for length := 1; length < len(stored)-lz4HeaderBytes; length += 97 {
			_, err := measureBytes(t.Context(), name, stored[:length])
			if err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), "truncated") {
				t.Fatalf("%d of %d bytes: got %v", length, len(stored), err)
			}
		}
		// A second stream starts after the whole log, and ends inside its first block.
		measurement, err := measureBytes(t.Context(), name+inProgressSuffix, slices.Concat(stored, stored[:100]))
		assertOutcome(t, measurement, err, trueBytes, "")
	})
}

func TestCorruptBlockIsRejectedWithItsPosition(t *testing.T) {
	runForEachCodec(t, func(t *testing.T, name string, stored []byte, _ int64) {
		corrupt := slices.Clone(stored)
		copy(corrupt[len(corrupt)/2:], bytes.Repeat([]byte{0xff}, 64))
		measurement, err := measureBytes(t.Context(), name+inProgressSuffix, corrupt)
		assertOutcome(t, measurement, err, 0, name+inProgressSuffix+`", line `)
		assertOutcome(t, measurement, err, 0, "corrupt")
	})
}

func TestLZ4ChecksumDetectsChangedLiteral(t *testing.T) {
	name, stored := readRealLog(t, "testdata/3.5.5/lz4")
	measurement, err := measureBytes(t.Context(), name, bytes.Replace(stored, []byte("3.5.5"), []byte("3.5.4"), 1))
	assertOutcome(t, measurement, err, 0, "a compressed block is corrupt")
}

func TestDeclaredLengthsAreBounded(t *testing.T) {
	for name, stored := range map[string]string{
		"stored.lz4":      "LZ4Block\x20\xff\xff\xff\x7f\x01\x00\x00\x00\x00\x00\x00\x00",
		"original.lz4":    "LZ4Block\x20\x01\x00\x00\x00\xff\xff\xff\x7f\x00\x00\x00\x00x",
		"stored.snappy":   "\x7f\xff\xff\xff",
		"original.snappy": "\x00\x00\x00\x05\xff\xff\xff\xff\x07",
		"reference.lzf":   "ZV\x01\x00\x02\x00\x03\x20\x00",
		"window.zstd":     "\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00",
	} {
		t.Run(name, func(t *testing.T) {
			expectedError := "a compressed block is corrupt"
			if name == "window.zstd" {
				expectedError = "the zstd window exceeds the limit of 32 MiB"
			}
			measurement, err := measureBytes(t.Context(), name, []byte(stored))
			assertOutcome(t, measurement, err, 0, expectedError)
		})
	}
}

func TestStoredBlocksAndOverlappingReferences(t *testing.T) {
	for name, test := range map[string]struct{ stored, expected string }{
		"stored.lzf":  {"ZV\x00\x00\x03abc", "abc"},
		"overlap.lzf": {"ZV\x01\x00\x06\x00\x0c\x01ab\xe0\x01\x01", "abababababab"},
		"empty.lz4":   {"LZ4Block\x10" + strings.Repeat("\x00", 12), ""},
	} {
		t.Run(name, func(t *testing.T) {
			actual, err := decompressAll(name, []byte(test.stored))
			if err != nil || string(actual) != test.expected {
				t.Errorf("got %q, %v", actual, err)
			}
		})
	}
}

// fuzzCodec checks that no input panics, and that a prefix of the input decodes to a prefix of the output.
func fuzzCodec(f *testing.F, codec string, seeds ...string) {
	name, stored := readRealLog(f, "testdata/3.5.5/"+codec)
	f.Add(stored)
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	decodeLimited := func(t *testing.T, stored []byte) []byte {
		decompressor, err := newDecompressor(name, bytes.NewReader(stored))
		requireNoError(t, err)
		defer decompressor.Close()
		output, _ := io.ReadAll(io.LimitReader(decompressor, mebibyte)) // Most inputs are invalid.
		return output
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		if !bytes.HasPrefix(decodeLimited(t, stored), decodeLimited(t, stored[:len(stored)/2])) {
			t.Fatal("half of the input does not decode to a prefix of the output")
		}
	})
}

func FuzzLZ4(f *testing.F) {
	fuzzCodec(f, "lz4", "LZ4Block\x20\x02\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x10a")
}

func FuzzLZF(f *testing.F) {
	fuzzCodec(f, "lzf", "ZV\x01\x00\x06\x00\x0c\x01ab\xe0\x01\x01")
}

func FuzzSnappy(f *testing.F) {
	fuzzCodec(f, "snappy", snappyMagic+"\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x03\x01\x00a")
}
