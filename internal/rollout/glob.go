package rollout

import (
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
	"mvdan.cc/sh/v3/pattern"
)

// Glob matches whole names with *, ? and [sets]. A slash has no special meaning. Both sides are compared in NFC.
type Glob struct{ expression *regexp.Regexp }

// ParseGlob compiles text, ignoring leading and trailing whitespace.
func ParseGlob(text string) (Glob, error) {
	source, err := pattern.Regexp(norm.NFC.String(strings.TrimSpace(text)), pattern.EntireString)
	var expression *regexp.Regexp
	if err == nil {
		expression, err = regexp.Compile(source)
	}
	if err != nil {
		return Glob{}, fmt.Errorf(`%w. Use * for any text, ? for one character, [abc] for one of several, and \\ to escape one of these characters`, err)
	}
	return Glob{expression}, nil
}

// MatchName reports whether the pattern matches the whole name.
func (g Glob) MatchName(name string) bool { return g.expression.MatchString(norm.NFC.String(name)) }
