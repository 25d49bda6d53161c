package conffile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxCommandSize limits one top-level command with everything nested in it, in bytes.
// A syntax tree takes up to 200 times the size of its source, and only one command's tree is in memory at a time.
const maxCommandSize = 128 << 10

// maxTreeDepth limits the depth of a syntax tree, in which a nested or chained command takes two levels.
// Walking a tree near the parser's own limit is several times slower for each node.
const maxTreeDepth = 2000

var errCommandTooLarge = errors.New("command too large")

var windowsLineEnding = regexp.MustCompile(`\r+(\n|$)`)

// convertLineEndings converts CRLF and CR line endings to LF. Bash would read each CR as part of a word.
func convertLineEndings(text string) string {
	if !strings.Contains(text, "\r") {
		return text
	}
	if !strings.Contains(text, "\n") {
		return strings.ReplaceAll(text, "\r", "\n")
	}
	return windowsLineEnding.ReplaceAllString(text, "$1")
}

// commandReader supplies a script to the parser, and fails when the current command exceeds maxCommandSize.
type commandReader struct {
	text                 string
	offset, commandStart int
}

func (r *commandReader) Read(buffer []byte) (int, error) {
	if r.offset == len(r.text) {
		return 0, io.EOF
	}
	if r.offset-r.commandStart > maxCommandSize {
		return 0, errCommandTooLarge
	}
	count := copy(buffer, r.text[r.offset:])
	r.offset += count
	return count, nil
}

// skipComments returns the offset of the first byte from offset on that is neither whitespace nor in a comment.
func skipComments(text string, offset int) int {
	rest := strings.TrimLeft(text[offset:], " \t\n")
	for strings.HasPrefix(rest, "#") {
		_, rest, _ = strings.Cut(rest, "\n")
		rest = strings.TrimLeft(rest, " \t\n")
	}
	return len(text) - len(rest)
}

// parseStatements parses a bash script and calls visit for each top-level statement, in order.
// It returns the offset of the last statements that were visited together, from which parsing can be resumed.
func parseStatements(text string, keepComments bool, visit func(*syntax.Stmt) error) (resumeOffset int, err error) {
	reader := &commandReader{text: text, commandStart: skipComments(text, 0)}
	var pending []*syntax.Stmt
	visitPending := func() error {
		for _, statement := range pending {
			if err := visit(statement); err != nil {
				return err
			}
			releaseWords(statement)
		}
		clear(pending)
		pending = pending[:0]
		return nil
	}
	parser := syntax.NewParser(syntax.Variant(syntax.LangBash), syntax.KeepComments(keepComments))
	for statement, err := range parser.StmtsSeq(reader) {
		if err != nil {
			return 0, convertParseError(err, text, reader.commandStart)
		}
		source := getSpan(statement)
		if len(pending) == 0 {
			resumeOffset = source.start
		}
		pending = append(pending, statement)
		// The body of a here-document is parsed only at the end of the line.
		mayAwaitBody := len(pending) > 1 || strings.Contains(text[source.start:source.end], "<<")
		if mayAwaitBody && statement.Semicolon.IsValid() {
			continue
		}
		if err := visitPending(); err != nil {
			return 0, err
		}
		reader.commandStart = skipComments(text, source.end)
	}
	return resumeOffset, visitPending()
}

// releaseWords frees the words of a large statement. The parser allocates words in batches, so it would keep them reachable.
func releaseWords(statement *syntax.Stmt) {
	const minSize = 4 << 10
	if source := getSpan(statement); source.end-source.start < minSize {
		return
	}
	syntax.Walk(statement, func(node syntax.Node) bool {
		word, isWord := node.(*syntax.Word)
		if isWord {
			word.Parts = nil
		}
		return !isWord
	})
}

func newNestingError(line int) error {
	return fmt.Errorf("line %d exceeds the nesting limit of about 1,000 levels, which includes chained commands. Check that it is the right file", line)
}

// convertParseError replaces the parser's message, which may quote a secret.
func convertParseError(err error, text string, commandStart int) error {
	offset := commandStart
	parseError, isParseError := errors.AsType[syntax.ParseError](err)
	if isParseError {
		offset = int(parseError.Pos.Offset())
	}
	line := getLineNumber(text, offset)
	switch {
	case errors.Is(err, errCommandTooLarge):
		return fmt.Errorf("the command at line %d, with everything nested in it, is larger than the limit of 128 KiB. Split it into smaller commands", line)
	case strings.HasPrefix(parseError.Text, "nesting is deeper"):
		return newNestingError(line)
	case parseError.Text == "invalid var name":
		return fmt.Errorf(`line %d declares something that is not a variable name, so bash prints "not a valid identifier" and ignores that word. `+
			`Quote a value that contains spaces, as in export NAME="-Da=1 -Db=2", and use only letters, digits and _ in a name`, line)
	case syntax.IsIncomplete(err):
		return fmt.Errorf("line %d is not valid shell: the file ends before its quote, bracket, block or command is complete. Complete it", line)
	}
	return fmt.Errorf("line %d is not valid shell. Check its quotes, brackets, keywords and ${...} expansions", line)
}

func getSpan(node syntax.Node) span {
	return span{int(node.Pos().Offset()), int(node.End().Offset())}
}
