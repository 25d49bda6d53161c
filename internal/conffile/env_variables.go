package conffile

import (
	"maps"
	"slices"
	"strings"

	"terraform-provider-spectrumconductor/internal/spark"
)

// overrideComment ends each line that is added for a variable, so that a later edit can remove exactly that line.
const overrideComment = " # set by Terraform"

func (s script) getVariable(name string) Value {
	state := s.getState(name)
	switch {
	case state.isUnset || !state.changedBy.isPresent():
		return Value{State: Unset}
	case isResolved(state.value):
		return Value{Known, state.value}
	}
	return Value{State: Unresolved}
}

// hasValue reports whether the variable already has the desired value or an equivalent one.
func (s script) hasValue(name string, desired Value) bool {
	current := s.getVariable(name)
	if current == desired {
		return true
	}
	isComparable := current.State == Known && desired.State == Known && isSparkVariable(name)
	return isComparable && spark.EqualValues(name, current.Text, desired.Text) && spark.NormalizeValue(name, current.Text) == current.Text
}

func isSparkVariable(name string) bool { return strings.HasPrefix(name, "SPARK_") }

// convertVariable converts a configured value. A blank one removes its variable.
func convertVariable(name, text string) Value {
	if isSparkVariable(name) {
		text = spark.NormalizeValue(name, text)
	}
	if spark.IsBlank(text) {
		return Value{State: Unset}
	}
	return Value{Known, text}
}

// restoreVariables reverts setVariables.
func (s script) restoreVariables(previous map[string]Value) (script, error) {
	var splices []splice
	determined := map[string]Value{}
	for name, value := range previous {
		if value.State != Unresolved {
			determined[name] = value
		}
		for _, a := range s.getState(name).assignments {
			if s.isOverride(a) && !s.hasValue(name, value) {
				splices = append(splices, s.removeStatement(a.statement))
			}
		}
	}
	s, err := s.replaceText(applySplices(s.text, splices))
	if err != nil {
		return script{}, err
	}
	return s.setVariables(determined)
}

func (s script) isOverride(a assignment) bool {
	return a.isSingleVariable && strings.HasPrefix(s.text[a.statement.end:], overrideComment)
}

// setVariables gives each variable its Known or Unset value.
// It edits the existing assignments where that is safe, and adds a last line for each other variable.
func (s script) setVariables(values map[string]Value) (script, error) {
	names := slices.Sorted(maps.Keys(values))
	var splices []splice
	for _, name := range names {
		if !s.hasValue(name, values[name]) {
			splices = append(splices, s.editAssignments(name, values[name])...)
		}
	}
	s, err := s.replaceText(applySplices(s.text, splices))
	if err != nil {
		return script{}, err
	}

	var lines []string
	for _, name := range names {
		if !s.hasValue(name, values[name]) {
			lines = append(lines, formatOverride(name, values[name]))
		}
	}
	if s, err = s.insertLines(lines...); err != nil {
		return script{}, err
	}
	for _, name := range names {
		if !s.hasValue(name, values[name]) {
			return script{}, s.explainFailedEdit(name)
		}
	}
	return s, nil
}

func formatOverride(name string, value Value) string {
	if value.State == Unset {
		return "unset " + name + overrideComment
	}
	return "export " + name + "=" + quoteValue(value.Text, 0) + overrideComment
}

// editAssignments returns the splices that move a variable towards value without adding a line.
func (s script) editAssignments(name string, value Value) []splice {
	final, hasFinal := s.getFinalAssignment(name)
	if value.State == Known && hasFinal && final.isLiteral {
		return []splice{{final.value.start, final.value.end, quoteValue(value.Text, final.closingQuote)}}
	}
	// Removing an assignment would break other lines that use the variable, and lose an expression that a revert needs.
	isRemovable := value.State == Unset && hasFinal && s.getVariable(name).State == Known && !s.usedNames[name]
	var splices []splice
	for _, a := range s.getState(name).assignments {
		if s.isOverride(a) || isRemovable && a.isSingleVariable && a.isLiteral {
			splices = append(splices, s.removeStatement(a.statement))
		}
	}
	return splices
}
