package conffile

import (
	"fmt"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"terraform-provider-spectrumconductor/internal/spark"
)

// referencePlaceholder replaces text that only refers to a secret, in the form that spark.IsSecret accepts.
const referencePlaceholder = "${REFERENCE}"

var (
	// proseAfterLabelPattern matches the start of a sentence after a label, as in "Password: kept in the key ring".
	// The first word must be a common one or inflected, so that "password: swordfish for the database" stays a secret.
	proseAfterLabelPattern = regexp.MustCompile(`:[ \t]+(?:(?i:(?:a|an|the|in|on|at|by|from|via|for|per|to|of|if|as|it|is|are|was|be|no|not|do|don't|` +
		`can|cannot|may|must|should|will|never|only|also|now|same|our|your|this|that|please|see|ask|use|set|get|put|run|read|keep|kept|held|` +
		`given|taken|known|found|left|leave|contact|refer|check|look|change|rotate|store|supply|provide|pass|enter|fetch|obtain)` +
		`[ \t]+\S|(?:none|n/a|todo|tbd|unused|required|optional|empty|unset|removed)(?:[.,;]?(?:[ \t]|$)))|[A-Za-z][a-z]+(?:ed|ing|ly|[^s]s)[ \t]+[a-z]+\b)`)
	// placeholderValue matches what documentation writes instead of a secret.
	placeholderValue = regexp.MustCompile(`<[A-Za-z][A-Za-z _-]*>|\*{3,}|\.{3}|\b(?:x{3,}|X{3,})\b`)
	shellExpansion   = regexp.MustCompile("\\$[A-Za-z_]\\w*|\\$\\([^()]*\\)|`[^`]*`")
)

func newSecretError(text string, offset int) error {
	return fmt.Errorf("line %d contains a secret, which Terraform would store in its state. "+
		"Remove it, even from a comment, or edit the file on its host with spectrumconductor_standalone_config", getLineNumber(text, offset))
}

func isSecretSetting(key, value string) bool {
	if value != "" && spark.IsSecret(key, value) {
		return true
	}
	// A line such as "export PASSWORD=x" has its name in the value.
	return spark.IsSecret("", key+" "+value)
}

// isSecretProse reports whether free text contains a secret, as opposed to a sentence about one or a placeholder.
func isSecretProse(text string) bool {
	if !spark.IsSecret("", text) {
		return false
	}
	text = proseAfterLabelPattern.ReplaceAllLiteralString(text, " ")
	return spark.IsSecret("", placeholderValue.ReplaceAllLiteralString(text, referencePlaceholder))
}

// isSecretComment checks a comment of a properties file as a commented-out entry if it has that form, and otherwise as prose.
func isSecretComment(comment string, isSecret secretDetector) bool {
	comment = strings.TrimLeft(comment, "#!"+whitespace)
	e, err := scanEntry(comment, 0)
	if err != nil || !hasAnyPrefix(e.key, "spark.", "log4j.", "logger.") {
		return isSecretProse(comment)
	}
	words := strings.Fields(e.value)
	hasEqualsSign := strings.Contains(comment[e.keyEnd:e.valueStart], "=")
	isSentence := len(words) > 1 && words[1][0] != '#' && !hasEqualsSign
	if isSentence {
		return isSecretProse(comment)
	}
	value := trimValue(e.value)
	return isSecret(e.key, value) && placeholderValue.FindString(value) != value
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

func isSecretShellComment(comment string) bool {
	comment = strings.TrimRight(comment, `"' `)
	return isSecretProse(comment) && isSecretProse(shellExpansion.ReplaceAllLiteralString(comment, referencePlaceholder))
}

// isSecretNode checks only literal text: a password that is read from a file or a variable is not in the script.
func isSecretNode(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Comment:
		return isSecretShellComment(node.Text)
	case *syntax.Word:
		return isSecretProse(getLiteralText(node))
	case *syntax.Assign:
		return node.Name != nil && isSecretAssignment(node.Name.Value, node.Value)
	case *syntax.ParamExp:
		return hasDefault(node) && isSecretAssignment(node.Param.Value, node.Exp.Word)
	case *syntax.CallExpr:
		if len(node.Args) < 2 {
			return false
		}
		words := make([]string, len(node.Args))
		for i, word := range node.Args {
			words[i] = getLiteralText(word)
		}
		return isSecretProse(strings.Join(words, " "))
	}
	return false
}

func isSecretAssignment(name string, value *syntax.Word) bool {
	return isSecretProse(name + "=" + getLiteralText(value))
}

// getLiteralText returns a word with each expansion replaced by its literal default, or else by reference.
func getLiteralText(word *syntax.Word) string {
	text := flattenWord(word, func(part syntax.WordPart) string {
		if param, ok := part.(*syntax.ParamExp); ok && hasDefault(param) {
			if fallback := flattenWord(param.Exp.Word, func(syntax.WordPart) string { return "" }); fallback != "" {
				return fallback
			}
		}
		if literal, ok := part.(*syntax.SglQuoted); ok {
			return literal.Value
		}
		return unknownText
	})
	for strings.Contains(text, unknownText+unknownText) {
		text = strings.ReplaceAll(text, unknownText+unknownText, unknownText)
	}
	return strings.ReplaceAll(text, unknownText, referencePlaceholder)
}
