package conffile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxSize is the maximum size of an input, in bytes.
const MaxSize = 1 << 20

const byteOrderMark = "\ufeff"

// readMode selects how strictly a file is read.
type readMode int

const (
	// modeStored is for text that Terraform stores: secrets and invisible characters are errors, and a byte-order mark is removed.
	modeStored readMode = iota
	// modeOnHost is for a file that stays on its host: it is read exactly as Spark reads it, and is never quoted in a message.
	modeOnHost
)

var errTooLarge = errors.New("the file is larger than the limit of 1 MiB. Check that it is the right file")

// prepareText rejects text that is too large or wrongly encoded. In modeStored it removes a byte-order mark.
func prepareText(text string, mode readMode) (string, error) {
	if len(text) > MaxSize {
		return "", errTooLarge
	}
	if !utf8.ValidString(text) {
		return "", errors.New("the file is not valid UTF-8. Convert it to UTF-8")
	}
	if offset := strings.IndexByte(text, 0); offset >= 0 {
		return "", fmt.Errorf("line %d has a NUL character, as UTF-16 and corrupted files do. Remove it, or save the file as UTF-8",
			getLineNumber(text, offset))
	}
	if offset := strings.IndexRune(text, '\u0085'); offset >= 0 {
		return "", fmt.Errorf("line %d has U+0085, which is EBCDIC's line ending. Convert the file again, line endings included",
			getLineNumber(text, offset))
	}
	if mode == modeOnHost {
		return text, nil
	}
	return strings.TrimLeft(text, byteOrderMark), nil
}

// checkPrintable rejects a name that contains an invisible character. offset is the name's position in text.
func checkPrintable(name, text string, offset int) error {
	for _, r := range name {
		if !unicode.IsPrint(r) && !strings.ContainsRune(controlCharacters, r) {
			return fmt.Errorf("line %d has the invisible character %U, which would be read as part of a name. "+
				"Text copied from a web page or a terminal often has one. Type the line again", getLineNumber(text, offset), r)
		}
	}
	return nil
}

// span is a range of byte offsets in a file. The zero value means none.
type span struct{ start, end int }

func (s span) isPresent() bool { return s.end > 0 }

// splice replaces text[start:end].
type splice struct {
	start, end int
	text       string
}

// applySplices applies splices that do not overlap, given in any order.
func applySplices(text string, splices []splice) string {
	slices.SortFunc(splices, func(a, b splice) int { return a.start - b.start })
	var edited strings.Builder
	offset := 0
	for _, s := range splices {
		edited.WriteString(text[offset:s.start])
		edited.WriteString(s.text)
		offset = s.end
	}
	edited.WriteString(text[offset:])
	return edited.String()
}

// detectLineEnding returns the last line ending in text, or LF if there is none.
func detectLineEnding(text string) string {
	last := strings.LastIndexAny(text, "\r\n")
	switch {
	case last < 0:
		return "\n"
	case strings.HasSuffix(text[:last+1], "\r\n"):
		return "\r\n"
	}
	return text[last : last+1]
}

// appendLines appends lines with the line ending that text uses.
func appendLines(text string, lines ...string) string {
	if len(lines) == 0 {
		return text
	}
	ending := detectLineEnding(text)
	if text != "" {
		text = strings.TrimSuffix(text, ending) + ending
	}
	// A final backslash would join the first new line to the last existing one.
	if strings.HasSuffix(text, `\`+ending) {
		text += ending
	}
	return text + strings.Join(lines, ending) + ending
}

// measureLineEnding returns the length of the line ending at text[offset], or zero.
func measureLineEnding(text string, offset int) int {
	switch {
	case strings.HasPrefix(text[offset:], "\r\n"):
		return 2
	case offset < len(text) && (text[offset] == '\r' || text[offset] == '\n'):
		return 1
	}
	return 0
}

// getLineNumber returns the number of the line that contains text[offset].
func getLineNumber(text string, offset int) int {
	prefix := text[:min(offset, len(text))]
	return 1 + strings.Count(prefix, "\n") + strings.Count(prefix, "\r") - strings.Count(prefix, "\r\n")
}

// locationList contains the first few locations that a warning applies to.
type locationList []string

// addLine appends the line at offset in text, with a label unless that is empty.
func (l *locationList) addLine(label, text string, offset int) {
	const maxListed = 10
	switch {
	case len(*l) == maxListed:
		*l = append(*l, "and more")
	case len(*l) < maxListed && label == "":
		*l = append(*l, fmt.Sprintf("line %d", getLineNumber(text, offset)))
	case len(*l) < maxListed:
		*l = append(*l, fmt.Sprintf("%s (line %d)", label, getLineNumber(text, offset)))
	}
}

func (l locationList) String() string { return strings.Join(l, ", ") }
