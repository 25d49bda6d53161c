package spark

import (
	"strings"
	"unicode"
)

// SplitJavaOptions splits text into JVM arguments as Spark's launcher does for a driver or a daemon.
// Like the launcher, it fails on an unclosed quotation mark and on a final backslash.
func SplitJavaOptions(text string) ([]string, error) {
	arguments, isComplete := launcherSyntax.splitArguments(text)
	if !isComplete {
		return nil, newParseError("the options have an unclosed quotation mark or end with a backslash, which Spark's launcher rejects",
			"close the quotation mark, or escape the character with a backslash")
	}
	return arguments, nil
}

// optionSyntax describes one of Spark's two splitters of Java options.
type optionSyntax struct {
	isSeparator func(rune) bool
	// allowsUnquotedEscape is set if a backslash escapes outside quotation marks, and not only within double ones.
	allowsUnquotedEscape bool
}

var (
	// launcherSyntax is that of CommandBuilderUtils.parseOptionString.
	launcherSyntax = optionSyntax{isSeparator: isJavaWhitespace, allowsUnquotedEscape: true}
	// executorSyntax is that of Utils.splitCommandString, which accepts an unclosed quotation mark.
	executorSyntax = optionSyntax{isSeparator: func(r rune) bool { return strings.ContainsRune(whitespace, r) }}
)

// isJavaWhitespace implements Character.isWhitespace, which excludes the no-break spaces.
func isJavaWhitespace(r rune) bool {
	isExcluded := r == '\u0085' || r == '\u00a0' || r == '\u2007' || r == '\u202f'
	return !isExcluded && (unicode.IsSpace(r) || '\x1c' <= r && r <= '\x1f')
}

// splitArguments splits text. isComplete is false if text ends within quotation marks or an escape.
func (s optionSyntax) splitArguments(text string) (arguments []string, isComplete bool) {
	// The arguments are consecutive substrings of buffer, which is allocated once.
	var buffer strings.Builder
	buffer.Grow(len(text))
	argumentStart := 0
	var openQuote rune
	var isInArgument, isEscaped bool
	for _, r := range text {
		switch {
		case isEscaped:
			buffer.WriteRune(r)
			isEscaped = false
		case r == '\\' && (openQuote == '"' || openQuote == 0 && s.allowsUnquotedEscape):
			isEscaped = true
		case openQuote != 0 && r == openQuote:
			openQuote = 0
		case openQuote == 0 && (r == '"' || r == '\''):
			openQuote = r
		case openQuote == 0 && s.isSeparator(r):
			if isInArgument {
				arguments = append(arguments, buffer.String()[argumentStart:])
			}
			argumentStart = buffer.Len()
			isInArgument = false
			continue
		default:
			buffer.WriteRune(r)
		}
		isInArgument = true
	}
	if isInArgument {
		arguments = append(arguments, buffer.String()[argumentStart:])
	}
	return arguments, openQuote == 0 && !isEscaped
}
