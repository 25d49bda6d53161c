package conffile

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These markers stand for text that a script does not determine. prepareText rejects input that contains either.
const (
	// unknownText is the result of an expansion that cannot be resolved.
	unknownText = "\x00"
	// inheritedText is the value that a variable had in the environment before the script ran.
	inheritedText = "\xff"
)

func isResolved(value string) bool {
	return !strings.Contains(value, unknownText) && !strings.Contains(value, inheritedText)
}

// flattenWord returns a word's text after quote removal, with the result of expand for each expansion.
func flattenWord(word *syntax.Word, expand func(syntax.WordPart) string) string {
	if word == nil {
		return ""
	}
	return flattenParts(word.Parts, false, expand)
}

func flattenParts(parts []syntax.WordPart, isQuoted bool, expand func(syntax.WordPart) string) string {
	if len(parts) == 1 {
		return flattenPart(parts[0], isQuoted, expand)
	}
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(flattenPart(part, isQuoted, expand))
	}
	return text.String()
}

func flattenPart(part syntax.WordPart, isQuoted bool, expand func(syntax.WordPart) string) string {
	switch part := part.(type) {
	case *syntax.Lit:
		return removeBackslashes(part.Value, isQuoted)
	case *syntax.DblQuoted:
		return flattenParts(part.Parts, true, expand)
	case *syntax.SglQuoted:
		if !part.Dollar || !strings.Contains(part.Value, `\`) {
			return part.Value
		}
	}
	return expand(part)
}

func removeBackslashes(literal string, isQuoted bool) string {
	if !strings.Contains(literal, `\`) {
		return literal
	}
	var text strings.Builder
	for i := 0; i < len(literal); i++ {
		isEscape := literal[i] == '\\' && i+1 < len(literal) && (!isQuoted || strings.IndexByte("$`\"\\\n", literal[i+1]) >= 0)
		if isEscape {
			i++
		}
		if !isEscape || literal[i] != '\n' {
			text.WriteByte(literal[i])
		}
	}
	return text.String()
}

// flattenLiteral returns a word's text with unknownText for each expansion.
func flattenLiteral(word *syntax.Word) string {
	return flattenWord(word, func(syntax.WordPart) string { return unknownText })
}

// hasTildeOrBrace reports whether bash may apply tilde or brace expansion to the value of an assignment.
func hasTildeOrBrace(word *syntax.Word) bool {
	if word == nil {
		return false
	}
	for _, part := range word.Parts {
		literal, ok := part.(*syntax.Lit)
		if ok && (strings.HasPrefix(literal.Value, "~") || strings.Contains(literal.Value, ":~") || strings.Contains(literal.Value, "{")) {
			return true
		}
	}
	return false
}

// hasDefault matches ${NAME:-default} and ${NAME:=default}, with or without the colon.
func hasDefault(param *syntax.ParamExp) bool {
	return param.Param != nil && param.Exp != nil && strings.ContainsAny(param.Exp.Op.String(), "-=")
}

// isWholeValue matches the expansions that give a variable's whole value when it has one.
func isWholeValue(param *syntax.ParamExp) bool {
	isTransformed := param.Excl || param.Length || param.Index != nil || param.Slice != nil || param.Repl != nil
	return param.Param != nil && !isTransformed && (param.Exp == nil || hasDefault(param))
}

// getCommandName returns the name of a simple command, or "".
func getCommandName(command syntax.Command) string {
	call, ok := command.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return ""
	}
	return flattenLiteral(call.Args[0])
}

var unquotedValue = regexp.MustCompile(`^[\w./:,@%+=-]*$`)

// quoteValue returns a shell word that expands to exactly value. It uses preferredQuote, if that is a quote and can represent value.
func quoteValue(value string, preferredQuote byte) string {
	switch {
	case preferredQuote == '"' && !strings.ContainsAny(value, "$`\"\\!"):
		return `"` + value + `"`
	case preferredQuote != '\'' && unquotedValue.MatchString(value):
		return value
	}
	return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}
