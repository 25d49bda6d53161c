package conffile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

const whitespace = " \t\f"

// properties is a file in the format of java.util.Properties. No library for it gives the offsets that splicing needs.
type properties struct {
	text    string
	mode    readMode
	entries []entry
	// effective contains each key's last entry, which overrides the earlier ones.
	effective map[string]entry
}

// entry is one logical line. Its positions are offsets into the file.
type entry struct {
	key string
	// value is unescaped but not trimmed, as Java returns it.
	value                               string
	start, keyEnd, valueStart, valueEnd int
	// end is after the line ending.
	end int
}

// secretDetector reports whether an entry contains a secret.
type secretDetector func(key, value string) bool

// parseProperties rejects a file that Java cannot read and, in modeStored, one in which isSecret finds a secret.
func parseProperties(text string, mode readMode, isSecret secretDetector) (properties, error) {
	text, err := prepareText(text, mode)
	if err != nil {
		return properties{}, err
	}
	file := properties{text: text, mode: mode, effective: map[string]entry{}}
	for start := 0; start < len(text); {
		first := skipWhitespace(text, start)
		isCommentOrBlank := first == len(text) || strings.IndexByte("#!\r\n", text[first]) >= 0
		if isCommentOrBlank {
			end := first
			for end < len(text) && measureLineEnding(text, end) == 0 {
				end++
			}
			if mode == modeStored && isSecretComment(text[first:end], isSecret) {
				return properties{}, newSecretError(text, first)
			}
			start = end + measureLineEnding(text, end)
			continue
		}
		e, err := scanEntry(text, start)
		if err != nil {
			return properties{}, fmt.Errorf("line %d %w", getLineNumber(text, first), err)
		}
		if mode == modeStored {
			if isSecret(e.key, trimValue(e.value)) {
				return properties{}, newSecretError(text, first)
			}
			if err := checkPrintable(text[first:e.keyEnd], text, first); err != nil {
				return properties{}, err
			}
		}
		file.entries = append(file.entries, e)
		file.effective[e.key] = e
		start = e.end
	}
	return file, nil
}

func (p properties) isEffective(e entry) bool { return p.effective[e.key].start == e.start }

// trimValue trims a value as Spark does: it keeps CR and LF, so that they can serve as delimiters.
func trimValue(value string) string {
	return strings.TrimFunc(value, func(r rune) bool { return r <= ' ' && r != '\r' && r != '\n' })
}

func scanEntry(text string, start int) (entry, error) {
	e := entry{start: start}
	keyStart := skipWhitespace(text, start)
	e.keyEnd = skipUntil(text, keyStart, "=:\r\n"+whitespace)
	e.valueStart = skipWhitespace(text, e.keyEnd)
	if e.valueStart < len(text) && (text[e.valueStart] == '=' || text[e.valueStart] == ':') {
		e.valueStart = skipWhitespace(text, e.valueStart+1)
	}
	e.valueEnd = skipUntil(text, e.valueStart, "\r\n")
	e.end = e.valueEnd + measureLineEnding(text, e.valueEnd)

	var err error
	if e.key, err = unescapeText(text[keyStart:e.keyEnd]); err == nil {
		e.value, err = unescapeText(text[e.valueStart:e.valueEnd])
	}
	return e, err
}

// skipContinuation skips a backslash that ends a line, and the next line's indentation.
func skipContinuation(text string, i int) int {
	isContinuation := text[i] == '\\' && (i+1 == len(text) || measureLineEnding(text, i+1) > 0)
	if !isContinuation {
		return i
	}
	nextLine := text[i+1+measureLineEnding(text, i+1):]
	return len(text) - len(strings.TrimLeft(nextLine, whitespace))
}

func skipWhitespace(text string, i int) int {
	for i < len(text) {
		switch next := skipContinuation(text, i); {
		case next > i:
			i = next
		case strings.IndexByte(whitespace, text[i]) >= 0:
			i++
		default:
			return i
		}
	}
	return i
}

// skipUntil returns the offset of the first unescaped byte that is in stops.
func skipUntil(text string, i int, stops string) int {
	for i < len(text) && strings.IndexByte(stops, text[i]) < 0 {
		i = max(skipContinuation(text, i), i+measureCharacter(text, i))
	}
	return i
}

// measureCharacter returns 2 for a backslash and the byte that it escapes, and otherwise 1.
func measureCharacter(text string, i int) int {
	if text[i] == '\\' && i+1 < len(text) {
		return 2
	}
	return 1
}

func joinContinuations(raw string) string {
	var joined strings.Builder
	for i := 0; i < len(raw); {
		next := skipContinuation(raw, i)
		if next == i {
			next += measureCharacter(raw, i)
			joined.WriteString(raw[i:next])
		}
		i = next
	}
	return joined.String()
}

// The control characters that have an escape of one letter, and those letters.
const (
	controlCharacters = "\t\n\r\f"
	controlLetters    = "tnrf"
)

var errInvalidEscape = errors.New(`has \u without four hexadecimal digits, so Java cannot read the file. Double the backslash, as in C:\\users`)

func unescapeText(raw string) (string, error) {
	if !strings.Contains(raw, `\`) {
		return raw, nil
	}
	var units []uint16
	for rest := []rune(joinContinuations(raw)); len(rest) > 0; rest = rest[1:] {
		r := rest[0]
		if r == '\\' {
			rest = rest[1:]
			r = rest[0]
			if i := strings.IndexRune(controlLetters, r); i >= 0 {
				r = rune(controlCharacters[i])
			} else if r == 'u' {
				unit, err := strconv.ParseUint(string(rest[1:min(5, len(rest))]), 16, 16)
				if err != nil || len(rest) < 5 {
					return "", errInvalidEscape
				}
				units, rest = append(units, uint16(unit)), rest[4:]
				continue
			}
		}
		units = utf16.AppendRune(units, r)
	}
	return string(utf16.Decode(units)), nil
}

// escapeText writes only ASCII, which every reader and every transfer to z/OS keeps.
func escapeText(text, special string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		switch r := rune(unit); {
		case strings.ContainsRune(controlCharacters, r):
			escaped.WriteString(`\` + string(controlLetters[strings.IndexRune(controlCharacters, r)]))
		case r < ' ' || r > '~':
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		case r == '\\' || strings.ContainsRune(special, r):
			escaped.WriteString(`\` + string(r))
		default:
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func escapeValue(value string) string {
	if strings.IndexAny(value, "=: ") == 0 {
		return `\` + escapeText(value, "")
	}
	return escapeText(value, "")
}

func formatEntry(key, value string) string {
	return escapeText(key, "=:#! ") + " " + escapeValue(value)
}

// replaceValue changes the entry's value, and keeps its key and separator as they are written.
func (e entry) replaceValue(value string) splice {
	if e.valueStart == e.valueEnd {
		// An entry without a value may lack a separator, or end in a continuation.
		return splice{e.start, e.valueEnd, formatEntry(e.key, value)}
	}
	return splice{e.valueStart, e.valueEnd, escapeValue(value)}
}
