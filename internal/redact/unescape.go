package redact

import (
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"strconv"
)

// maxEscapeDepth is how many nested encodings are reversed, such as JSON inside JSON inside HTML.
const maxEscapeDepth = 3

// escapeScheme is one way to escape text. Schemes are reversed separately, because a secret can itself contain an escape sequence.
type escapeScheme struct {
	sequencePattern *regexp.Regexp
	decodeSequence  func(string) string
}

var escapeSchemes = []escapeScheme{
	{regexp.MustCompile(`(?s)\\(?:u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|x[[:xdigit:]]{2}|[0-7]{3}|.)`), decodeBackslashSequence},
	{regexp.MustCompile(`%[[:xdigit:]]{2}`), decodePercentSequence},
	{regexp.MustCompile(`%[[:xdigit:]]{2}|\+`), decodePercentSequence},
	{regexp.MustCompile(`&#?\w+;`), html.UnescapeString},
	{regexp.MustCompile(`'\\''|'"'"'`), func(string) string { return "'" }},
}

func decodeBackslashSequence(sequence string) string {
	quoted := `"` + sequence + `"`
	if decoded, err := strconv.Unquote(quoted); err == nil {
		return decoded
	}
	// Only JSON has surrogate pairs.
	var decoded string
	if json.Unmarshal([]byte(quoted), &decoded) == nil {
		return decoded
	}
	return sequence[1:]
}

func decodePercentSequence(sequence string) string {
	decoded, _ := url.QueryUnescape(sequence) // the pattern matches only valid sequences
	return decoded
}

// decodedText is the original text after zero or more escape schemes were reversed.
type decodedText struct {
	text string
	// sourceOffsets maps each byte offset of text, and len(text), to an offset in the original text.
	sourceOffsets []int
}

// listDecodings returns text itself, and each different result of reversing up to maxEscapeDepth schemes.
func listDecodings(text string) []decodedText {
	original := decodedText{text: text, sourceOffsets: make([]int, len(text)+1)}
	for i := range original.sourceOffsets {
		original.sourceOffsets[i] = i
	}
	decodings := []decodedText{original}
	isListed := map[string]bool{text: true}
	levelStart := 0
	for range maxEscapeDepth {
		level := decodings[levelStart:]
		levelStart = len(decodings)
		for _, source := range level {
			for _, scheme := range escapeSchemes {
				decoded := scheme.unescapeText(source)
				if !isListed[decoded.text] {
					isListed[decoded.text] = true
					decodings = append(decodings, decoded)
				}
			}
		}
	}
	return decodings
}

func (s escapeScheme) unescapeText(source decodedText) decodedText {
	matches := s.sequencePattern.FindAllStringIndex(source.text, -1)
	if matches == nil {
		return source
	}
	text := make([]byte, 0, len(source.text))
	offsets := make([]int, 0, len(source.sourceOffsets))
	copiedEnd := 0
	for _, match := range matches {
		start, end := match[0], match[1]
		decoded := s.decodeSequence(source.text[start:end])
		text = append(text, source.text[copiedEnd:start]...)
		text = append(text, decoded...)
		offsets = append(offsets, source.sourceOffsets[copiedEnd:start]...)
		for range len(decoded) {
			offsets = append(offsets, source.sourceOffsets[start])
		}
		copiedEnd = end
	}
	text = append(text, source.text[copiedEnd:]...)
	offsets = append(offsets, source.sourceOffsets[copiedEnd:]...)
	return decodedText{text: string(text), sourceOffsets: offsets}
}
