package spark

import (
	"slices"
	"strings"
)

// IsBlank reports whether value unsets its key. A line break is content, as it is in spark-defaults.conf.
func IsBlank(value string) bool { return trimExceptLineBreaks(value) == "" }

// trimValue removes the whitespace around value that is not content. A line break is content in a delimiter and in a
// value that has no other characters. Anywhere else it is the final newline of a heredoc or a file.
func trimValue(key, value string) string {
	trimmed := trimSpace(value)
	if len(trimmed) == len(value) || trimmed != "" && !isDelimiterKey(key) {
		return trimmed
	}
	return trimExceptLineBreaks(value)
}

// trimExceptLineBreaks implements Spark's Utils.trimExceptCRLF.
func trimExceptLineBreaks(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' && r != '\r' && r != '\n' })
}

// checkDelimiters reports a delimiter, such as a tab, that would be shortened or would unset its key.
func (r *report) checkDelimiters() {
	for key, value := range r.conf.Settings {
		isTrimmed := value != trimExceptLineBreaks(value)
		if isTrimmed && isDelimiterKey(key) && !r.uncheckedKeys[key] {
			r.addProblem(key, Error, "Spark would trim the delimiter in "+formatKey(key),
				"Spark removes spaces, tabs and control characters, except CR and LF, from both ends of a value in spark-defaults.conf. "+
					`Set this delimiter in the application, or use "" to unset the key.`)
		}
	}
}

func isDelimiterKey(key string) bool {
	return isProperty(key) && slices.ContainsFunc(splitWords(key), func(word string) bool {
		return containsWord("delimiter delimiters delim separator sep linesep terminator newline eol", word)
	})
}
