package eventlog

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/klauspost/compress/zstd"
)

const (
	readBufferBytes = 128 << 10
	eventPrefix     = `{"Event":"`
	byteOrderMark   = "\ufeff"
)

var (
	errInvalidEvent = errors.New("the line is not a valid Spark event, so the log is corrupt. Copy the log again")
	errNotEventLog  = errors.New("the file is not a Spark event log, or has an unknown codec. " +
		"A log is UTF-8 text with one JSON event on each line, or has the extension .lz4, .lzf, .snappy or .zstd")
	errTruncated = errors.New("the log is truncated. Copy it again or, if its application has not finished, add " +
		inProgressSuffix + " to its name")
	// errStopScan is returned by a handler to end a scan without an error.
	errStopScan = errors.New("scan stopped")
)

// Spark before 3.0 wrote logs in the platform's charset.
var decodeOptions = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// eventHandler processes one type of event.
type eventHandler struct {
	handleLine func(line []byte) error
	// ignoresLine is true if handleLine does not read its argument, which then need not be buffered.
	ignoresLine bool
}

// newEventHandler decodes each line into an Event. It discards the JSON library's error, which may quote a secret.
func newEventHandler[Event any](handleEvent func(*Event) error) eventHandler {
	return eventHandler{handleLine: func(line []byte) error {
		var event Event
		if json.Unmarshal(line, &event, decodeOptions) != nil {
			return errInvalidEvent
		}
		return handleEvent(&event)
	}}
}

// scanner streams the lines of logs to handlers. It reuses its buffers, so its memory does not grow with a log.
type scanner struct {
	storedReader *bufio.Reader
	lineReader   *bufio.Reader
	longLine     []byte

	handlers map[string]eventHandler
	// remainingBytes is what the current log may still decompress to, after which sizeError is returned.
	remainingBytes int64
	sizeError      error
	// fileName and lineNumber are the position of the last line that was read.
	fileName   string
	lineNumber int64
}

func newScanner() *scanner {
	return &scanner{storedReader: bufio.NewReaderSize(nil, readBufferBytes), lineReader: bufio.NewReaderSize(nil, readBufferBytes)}
}

// scanLog passes every event of log to the handler for its type.
func (s *scanner) scanLog(ctx context.Context, log applicationLog, handlers map[string]eventHandler) error {
	s.handlers = handlers
	s.remainingBytes = maxLogBytes
	s.sizeError = newSizeLimitError("the decompressed log", maxLogBytes)
	if ratioLimit := log.storedBytes*maxCompressionRatio + decompressionAllowanceBytes; ratioLimit < maxLogBytes {
		s.remainingBytes = ratioLimit
		s.sizeError = fmt.Errorf("the log expands to over %d times its stored size, which is the limit. "+
			"If it is a real event log, decompress it first", maxCompressionRatio)
	}
	for index, filePath := range log.filePaths {
		s.fileName = log.source.describePath(filePath)
		s.lineNumber = 0
		isBeingWritten := log.isInProgress && index == len(log.filePaths)-1
		err := s.scanFile(ctx, log.source.fileSystem, filePath, isBeingWritten)
		if errors.Is(err, errStopScan) {
			return nil
		}
		if err != nil {
			return s.addPosition(err)
		}
	}
	return nil
}

func (s *scanner) addPosition(err error) error {
	if s.lineNumber == 0 {
		return fmt.Errorf("%s: %w", s.fileName, err)
	}
	return fmt.Errorf("%s, line %d: %w", s.fileName, s.lineNumber, err)
}

func (s *scanner) scanFile(ctx context.Context, fileSystem fs.FS, filePath string, isBeingWritten bool) error {
	file, err := fileSystem.Open(filePath)
	if err != nil {
		return removePath(err)
	}
	defer file.Close()
	s.storedReader.Reset(contextReader{ctx, file})
	decompressor, err := newDecompressor(filePath, s.storedReader)
	if err != nil {
		return err
	}
	defer decompressor.Close()
	s.lineReader.Reset(decompressor)

	err = s.scanLines()
	if isBeingWritten && errors.Is(err, errTruncated) {
		return nil
	}
	return err
}

func (s *scanner) scanLines() error {
	for {
		s.lineNumber++
		line, isAbridged, readErr := s.readLine()
		isAtEnd := errors.Is(readErr, io.EOF)
		if readErr != nil && !isAtEnd {
			return classifyReadError(readErr)
		}
		if isAtEnd && len(line) == 0 {
			s.lineNumber--
			return nil
		}
		err := s.dispatchLine(line, isAbridged)
		if errors.Is(err, errInvalidEvent) {
			return s.classifyInvalidLine(line)
		}
		if err != nil || isAtEnd {
			return err
		}
	}
}

// readLine returns the next line. Of a long line that no handler decodes, it returns only the start and the end.
func (s *scanner) readLine() (line []byte, isAbridged bool, err error) {
	line, err = s.readChunk()
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, false, err
	}
	eventType, hasEventType := cutEventType(line)
	handler, isHandled := s.handlers[string(eventType)]
	isAbridged = hasEventType && (!isHandled || handler.ignoresLine)
	limitBytes := int64(maxDecodedLineBytes)
	if isAbridged {
		limitBytes = maxLineBytes
	}
	s.longLine = append(s.longLine[:0], line...)
	lineBytes := int64(len(line))
	for errors.Is(err, bufio.ErrBufferFull) {
		line, err = s.readChunk()
		lineBytes += int64(len(line))
		if lineBytes > limitBytes {
			return nil, false, newSizeLimitError("the line", limitBytes)
		}
		if isAbridged && len(line) == readBufferBytes {
			s.longLine = s.longLine[:readBufferBytes]
		}
		s.longLine = append(s.longLine, line...)
	}
	return s.longLine, isAbridged, err
}

func (s *scanner) readChunk() ([]byte, error) {
	chunk, err := s.lineReader.ReadSlice('\n')
	s.remainingBytes -= int64(len(chunk))
	if s.remainingBytes < 0 {
		return nil, s.sizeError
	}
	return chunk, err
}

// cutEventType returns the type of an event in Spark's own formatting, without parsing the line.
func cutEventType(line []byte) (eventType []byte, found bool) {
	remainder, hasPrefix := bytes.CutPrefix(line, []byte(eventPrefix))
	if !hasPrefix {
		return nil, false
	}
	eventType, _, found = bytes.Cut(remainder, []byte(`"`))
	return eventType, found
}

func (s *scanner) dispatchLine(line []byte, isAbridged bool) error {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte(byteOrderMark)))
	if len(line) == 0 {
		return nil
	}
	eventType, hasEventType := cutEventType(line)
	if !hasEventType {
		// Another tool has reformatted the log.
		var event struct{ Event string }
		if json.Unmarshal(line, &event, decodeOptions) != nil || event.Event == "" {
			return errInvalidEvent
		}
		eventType = []byte(event.Event)
	}
	handler, isHandled := s.handlers[string(eventType)]
	isDecoded := isHandled && !handler.ignoresLine
	if !isDecoded && !isIgnoredLineValid(line, isAbridged) {
		return errInvalidEvent
	}
	if !isHandled {
		return nil
	}
	return handler.handleLine(line)
}

func isIgnoredLineValid(line []byte, isAbridged bool) bool {
	if isAbridged {
		return bytes.HasSuffix(line, []byte("}"))
	}
	return isOneBalancedObject(line) || jsontext.Value(line).IsValid(decodeOptions)
}

// isOneBalancedObject detects a truncated line, and two joined lines, many times faster than a JSON parser.
// It counts the braces in strings too, so it can be false for a valid line.
func isOneBalancedObject(line []byte) bool {
	isBalanced := bytes.Count(line, []byte("{")) == bytes.Count(line, []byte("}"))
	return isBalanced && bytes.HasSuffix(line, []byte("}")) && !bytes.Contains(line, []byte("}{"))
}

// classifyInvalidLine distinguishes a file of another type, a truncated last line and a corrupt line.
func (s *scanner) classifyInvalidLine(line []byte) error {
	if s.lineNumber == 1 && !bytes.HasPrefix(line, []byte(eventPrefix)) {
		return errNotEventLog
	}
	_, err := s.lineReader.Peek(1)
	if err != nil {
		return errTruncated
	}
	return errInvalidEvent
}

func classifyReadError(err error) error {
	_, isPathError := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errTruncated
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("the zstd window exceeds the limit of %d MiB. Decompress the log first", maxBlockBytes/mebibyte)
	case errors.Is(err, zstd.ErrMagicMismatch):
		return errCorruptBlock
	case isPathError:
		return removePath(err)
	default:
		return err
	}
}

// removePath unwraps an fs.PathError, whose path is relative to an fs.FS and would mislead.
func removePath(err error) error {
	if pathError, isPathError := errors.AsType[*fs.PathError](err); isPathError {
		return pathError.Err
	}
	return err
}

// contextReader fails once ctx is done, so that Ctrl-C and a timeout interrupt a scan.
type contextReader struct {
	ctx    context.Context
	source io.Reader
}

func (r contextReader) Read(buffer []byte) (int, error) {
	if err := context.Cause(r.ctx); err != nil {
		return 0, err
	}
	return r.source.Read(buffer)
}
