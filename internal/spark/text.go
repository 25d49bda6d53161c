package spark

import (
	"strings"
	"unicode"
)

// trimSpace implements Java's String.trim, which removes control characters but no Unicode spaces.
func trimSpace(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' })
}

// toLower matches Java's String.toLowerCase wherever the result is ASCII: a dotted capital I becomes two characters.
func toLower(text string) string { return strings.ToLower(strings.ReplaceAll(text, "İ", "i\u0307")) }

// containsWord reports whether word is in a list separated by single spaces.
func containsWord(list, word string) bool {
	// Most words are not in the list, and a substring search is faster than splitting.
	if !strings.Contains(list, word) {
		return false
	}
	for candidate := range strings.SplitSeq(list, " ") {
		if candidate == word {
			return true
		}
	}
	return false
}

// describeUnexpectedCharacters names characters in text that are easy to overlook, without quoting text.
func describeUnexpectedCharacters(text string) string {
	switch {
	case strings.ContainsAny(text, `"'`):
		return ", because quotation marks count as part of it"
	case strings.Contains(text, " #"):
		return ", because a comment counts as part of it"
	case strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }):
		return ", which contains a non-ASCII character that may be invisible"
	}
	return ""
}

// joinChoices formats choices as "a, b or c".
func joinChoices(choices []string) string {
	last := len(choices) - 1
	if last < 1 {
		return strings.Join(choices, "")
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}

func capitalizeSentence(sentence string) string { return strings.ToUpper(sentence[:1]) + sentence[1:] }

func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isUpper(c byte) bool        { return 'A' <= c && c <= 'Z' }
func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }
func isLetter(c byte) bool       { return isUpper(c) || 'a' <= c && c <= 'z' }
