package spark

import (
	"strconv"
)

// parseError contains the reason why Spark would reject or misread a value, and the fix.
type parseError struct {
	reason string
	// fix describes the valid values. It is printed if there is no suggestion.
	fix string
	// suggestion is the value that the user probably intended, and example illustrates fix.
	// Both are candidates, which report.selectFix validates against the key.
	suggestion string
	example    string
	// isOverflow is set if the number does not fit its type.
	isOverflow bool
	// isWarning is set if Spark accepts the value, but probably not with the intended meaning.
	isWarning bool
}

func newParseError(reason, fix string) parseError { return parseError{reason: reason, fix: fix} }

func newOverflowError(reason, fix string) parseError {
	return parseError{reason: reason, fix: fix, isOverflow: true}
}

func newParseWarning(reason, fix string) parseError {
	return parseError{reason: reason, fix: fix, isWarning: true}
}

func (e parseError) withSuggestion(suggestion string) parseError {
	e.suggestion = suggestion
	return e
}

func (e parseError) withExample(example string) parseError {
	e.example = example
	return e
}

func (e parseError) Error() string { return e.reason + "; " + e.formatFix() }

func (e parseError) formatFix() string {
	switch {
	case e.suggestion != "":
		return "use " + strconv.Quote(e.suggestion)
	case e.example != "":
		return e.fix + ", such as " + strconv.Quote(e.example)
	}
	return e.fix
}

// formatDetail formats e as the detail of a diagnostic.
func (e parseError) formatDetail() string {
	return capitalizeSentence(e.reason) + ". " + capitalizeSentence(e.formatFix()) + "."
}

func (e parseError) getSeverity() Severity {
	if e.isWarning {
		return Warning
	}
	return Error
}
