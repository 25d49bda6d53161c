package spark

import (
	"strings"
	"unicode/utf8"
)

var (
	// hasCommentsFlag matches (?x), under which whitespace and "#" change the syntax.
	hasCommentsFlag       = newMatcher(`\(\?[a-zA-Z]*x`)
	getGroupPrefixPattern = compileLazily(`^\?([=!>]|<[=!]|<[a-zA-Z][a-zA-Z\d]*>|[idmsuxcU]*(-[idmsuxcU]*)?[:)])`)
	getRepetitionPattern  = compileLazily(`^\{\d+(,\d*)?\}`)
	getEscapePattern      = compileLazily(`^(?s)\\([pPxN]\{[^}]*\}|b\{g\}|k<\w+>|[pPc].|u[\da-fA-F]{4}|x[\da-fA-F]{2}|0[0-7]|[^a-zA-Z0]|[abdefhnrstvwzABDGHRSVWXZ])`)
)

// validateJavaRegex finds the syntax errors of java.util.regex.Pattern that are certain. Go's regexp cannot be used,
// because it rejects lookarounds, backreferences and possessive quantifiers.
func validateJavaRegex(pattern string, _ formatTarget) error {
	if hasCommentsFlag(pattern) {
		return nil
	}
	scanner := regexScanner{remainingText: pattern}
	for scanner.remainingText != "" && scanner.failure == "" {
		scanner.scanToken()
	}
	if scanner.failure == "" && scanner.groupDepth > 0 {
		scanner.failure = `an unclosed "("`
	}
	if scanner.failure == "" {
		return nil
	}
	return newParseError("the Java regular expression has "+scanner.failure, `put a backslash before a literal special character, and write ".*" for any text`)
}

type regexScanner struct {
	remainingText string
	groupDepth    int
	// hasOperand is set if a quantifier may follow.
	hasOperand bool
	failure    string
}

func (s *regexScanner) scanToken() {
	hadOperand := s.hasOperand
	s.hasOperand = true
	switch s.remainingText[0] {
	case '\\':
		isEmptyQuote := strings.HasPrefix(s.remainingText, `\Q\E`)
		s.scanEscape()
		s.hasOperand = hadOperand || !isEmptyQuote
	case '[':
		s.scanCharacterClass()
	case '(':
		s.scanGroupStart()
	case ')':
		s.groupDepth--
		if s.groupDepth < 0 {
			s.failure = `an unmatched ")"`
		}
		s.skipRune()
	case '|':
		s.hasOperand = false
		s.skipRune()
	case '*', '+', '?':
		if !hadOperand {
			s.failure = "a quantifier with nothing to repeat"
		}
		s.skipQuantifier(1)
	case '{':
		repetition := getRepetitionPattern().FindString(s.remainingText)
		if repetition == "" {
			s.failure = `a "{" that starts no repetition count`
		}
		s.skipQuantifier(len(repetition))
	default:
		s.skipRune()
	}
}

func (s *regexScanner) skipRune() {
	_, size := utf8.DecodeRuneInString(s.remainingText)
	s.remainingText = s.remainingText[size:]
}

// skipQuantifier skips a quantifier of the given length and its lazy or possessive modifier.
func (s *regexScanner) skipQuantifier(length int) {
	s.remainingText = s.remainingText[length:]
	if strings.HasPrefix(s.remainingText, "?") || strings.HasPrefix(s.remainingText, "+") {
		s.skipRune()
	}
	s.hasOperand = false
}

func (s *regexScanner) scanEscape() {
	if strings.HasPrefix(s.remainingText, `\Q`) {
		_, s.remainingText, _ = strings.Cut(s.remainingText[len(`\Q`):], `\E`)
		return
	}
	escape := getEscapePattern().FindString(s.remainingText)
	if escape == "" {
		s.failure = "an invalid escape sequence"
	}
	s.remainingText = s.remainingText[len(escape):]
}

func (s *regexScanner) scanGroupStart() {
	s.skipRune()
	s.hasOperand = false
	prefix := getGroupPrefixPattern().FindString(s.remainingText)
	if prefix == "" && strings.HasPrefix(s.remainingText, "?") {
		s.failure = `an unknown group type after "(?"`
	}
	s.remainingText = s.remainingText[len(prefix):]
	isFlagsOnly := strings.HasSuffix(prefix, ")")
	if !isFlagsOnly {
		s.groupDepth++
	}
}

// scanCharacterClass skips a class with its nested classes. A "]" is literal at the start of a class.
func (s *regexScanner) scanCharacterClass() {
	for depth := 0; s.failure == ""; {
		switch {
		case s.remainingText == "":
			s.failure = `an unclosed "["`
		case s.remainingText[0] == '\\':
			s.scanEscape()
		case s.remainingText[0] == '[':
			depth++
			s.remainingText = strings.TrimPrefix(strings.TrimPrefix(s.remainingText[1:], "^"), "]")
		case s.remainingText[0] == ']':
			depth--
			s.skipRune()
			if depth == 0 {
				return
			}
		default:
			s.scanCharacterRange()
		}
	}
}

// scanCharacterRange skips one literal character of a class, or a range of two literal ASCII characters.
func (s *regexScanner) scanCharacterRange() {
	isRange := len(s.remainingText) >= len("a-z") && s.remainingText[1] == '-' && isAlphanumeric(s.remainingText[0]) && isAlphanumeric(s.remainingText[2])
	if !isRange {
		s.skipRune()
		return
	}
	if s.remainingText[0] > s.remainingText[2] {
		s.failure = "a character range in descending order"
	}
	s.remainingText = s.remainingText[len("a-z"):]
}
