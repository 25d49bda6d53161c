package remote

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Encoding is the code set of a text file, by its z/OS name.
type Encoding string

// The supported encodings.
const (
	IBM1047 Encoding = "IBM-1047"
	IBM037  Encoding = "IBM-037"
	IBM1140 Encoding = "IBM-1140"
	Latin1  Encoding = "ISO8859-1"
	UTF8    Encoding = "UTF-8"
)

// encodingsByName is keyed without punctuation. The numbers are CCSIDs, which chtag also accepts and prints.
var encodingsByName = map[string]Encoding{
	"IBM1047": IBM1047, "CP1047": IBM1047, "1047": IBM1047,
	"IBM037": IBM037, "CP037": IBM037, "037": IBM037, "37": IBM037,
	"IBM1140": IBM1140, "CP1140": IBM1140, "1140": IBM1140,
	"ISO88591": Latin1, "LATIN1": Latin1, "819": Latin1,
	"UTF8": UTF8, "1208": UTF8,
}

var charmaps = map[Encoding]*charmap.Charmap{
	IBM1047: charmap.CodePage1047,
	IBM037:  charmap.CodePage037,
	IBM1140: charmap.CodePage1140,
	Latin1:  charmap.ISO8859_1,
}

var punctuationRemover = strings.NewReplacer("-", "", "_", "", " ", "")

// ParseEncoding accepts a name in any letter case, with or without its hyphens.
func ParseEncoding(name string) (Encoding, error) {
	encoding, isSupported := encodingsByName[punctuationRemover.Replace(strings.ToUpper(strings.TrimSpace(name)))]
	if !isSupported {
		return "", errors.New("expected IBM-1047, IBM-037, IBM-1140, ISO8859-1 or UTF-8")
	}
	return encoding, nil
}

// swapNewlines exchanges 0x15, the newline of z/OS UNIX, with 0x25, which the EBCDIC tables map to U+000A.
func (e Encoding) swapNewlines(data []byte) []byte {
	if e == Latin1 {
		return data
	}
	swapped := bytes.Clone(data)
	for index, code := range swapped {
		if code == 0x15 || code == 0x25 {
			swapped[index] = 0x15 + 0x25 - code
		}
	}
	return swapped
}

// Decode returns the text of content. It rejects control characters, which indicate another encoding.
// Encode is its exact inverse, and no error quotes content.
func (e Encoding) Decode(content []byte) (string, error) {
	if e != UTF8 {
		var err error
		content, err = charmaps[e].NewDecoder().Bytes(e.swapNewlines(content))
		if err != nil {
			return "", err
		}
	}
	lineNumber := 0
	for line := range bytes.Lines(content) {
		lineNumber++
		if !utf8.Valid(line) {
			return "", fmt.Errorf("line %d is not valid %s", lineNumber, e)
		}
		if bytes.ContainsFunc(line, isUnexpectedControl) {
			return "", fmt.Errorf("line %d contains a control character when it is decoded as %s", lineNumber, e)
		}
	}
	return string(content), nil
}

func isUnexpectedControl(character rune) bool {
	return unicode.IsControl(character) && !strings.ContainsRune("\t\n\f\r", character)
}

// Encode returns the bytes of text. No error quotes text.
func (e Encoding) Encode(text string) ([]byte, error) {
	if strings.ContainsFunc(text, isUnexpectedControl) {
		return nil, errors.New("a value contains a control character")
	}
	if e == UTF8 {
		return []byte(text), nil
	}
	content, err := charmaps[e].NewEncoder().Bytes([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("a value contains a character that %s cannot represent", e)
	}
	return e.swapNewlines(content), nil
}
