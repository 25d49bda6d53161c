package conffile

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxExpansionBytes limits the total size of the variable references that one trace resolves,
// because repeated self-references grow a value exponentially. Later references are unresolved.
const maxExpansionBytes = 2 << 20

// trace is what the text of a script determines about its variables, without running it.
// It keeps offsets and no syntax nodes, so that each statement's tree can be freed.
type trace struct {
	variables     map[string]*variable
	expandedBytes int

	// lastInclude is the last statement that runs code which is not in the text, such as source or eval.
	lastInclude span
	// lastExternalCall is the last command after lastInclude, which may be a function that the included code defined.
	lastExternalCall span

	functions map[string]bool
	// functionTargets contains the variables that any function may change, when lastFunctionCall or an earlier call runs.
	functionTargets    map[string]bool
	lastFunctionCall   span
	hasIncludeFunction bool

	// conditionalReturn is the first return that may not run, and finalReturn is one that always does.
	conditionalReturn, finalReturn span
	// coreCounts locates the number in each -Dspark.deploy.defaultCores that an assignment to SPARK_MASTER_OPTS spells out.
	coreCounts []span
}

// variable is the state of one shell variable after the statements traced so far.
type variable struct {
	// value may contain unknownText and inheritedText.
	value   string
	isUnset bool
	// isOpaque is true if changedBy may change the variable in a way that the text does not determine.
	isOpaque              bool
	changedBy, readOnlyBy span
	// assignments lists the unconditional top-level statements that assign or unset the variable.
	assignments []assignment
}

// assignment locates NAME=value, or the name in an unset command.
type assignment struct {
	statement, word, value span
	// isSingleVariable is true if the statement changes no other variable.
	isSingleVariable bool
	// isLiteral is true if the value contains no expansion and replaces the previous value.
	isLiteral, isAppend, isUnset bool
	// closingQuote is the quote that ends the value, or zero.
	closingQuote byte
}

func newTrace() *trace {
	return &trace{variables: map[string]*variable{}, functions: map[string]bool{}, functionTargets: map[string]bool{}}
}

func (t *trace) getOrAddVariable(name string) *variable {
	if t.variables[name] == nil {
		t.variables[name] = &variable{value: inheritedText}
	}
	return t.variables[name]
}

// getState returns a variable's state, including the effect of later includes and function calls.
func (t *trace) getState(name string) variable {
	state := variable{value: inheritedText}
	if t.variables[name] != nil {
		state = *t.variables[name]
	}
	if t.lastInclude.end > state.changedBy.end {
		state.isOpaque, state.changedBy = true, t.lastInclude
	}
	if t.functionTargets[name] && t.lastFunctionCall.end > state.changedBy.end {
		state.isOpaque, state.changedBy = true, t.lastFunctionCall
	}
	if state.isOpaque || t.lastExternalCall.end > state.changedBy.end {
		state.value, state.isUnset = unknownText, false
	}
	return state
}

// getFinalAssignment returns the assignment after which nothing can change the variable.
func (t *trace) getFinalAssignment(name string) (_ assignment, exists bool) {
	state := t.getState(name)
	if state.isOpaque || len(state.assignments) == 0 || t.lastExternalCall.end > state.changedBy.end {
		return assignment{}, false
	}
	return state.assignments[len(state.assignments)-1], true
}

// addStatement advances the trace over one top-level statement.
func (t *trace) addStatement(statement *syntax.Stmt) {
	if t.finalReturn.isPresent() {
		return
	}
	source := getSpan(statement)
	isSimple := !statement.Background && !statement.Negated && len(statement.Redirs) == 0
	if getCommandName(statement.Cmd) == "return" && !statement.Background {
		t.finalReturn = source
		return
	}
	if isSimple && (t.applyAssignments(statement.Cmd, source) || t.applyUnset(statement.Cmd, source)) {
		return
	}
	effectScanner{trace: t, statement: source}.scanNode(statement)
}

// applyUnset applies the command if it is "unset NAME", and reports whether it is.
func (t *trace) applyUnset(command syntax.Command, statement span) bool {
	call, ok := command.(*syntax.CallExpr)
	if !ok || len(call.Args) != 2 || len(call.Assigns) > 0 || call.Args[0].Lit() != "unset" || !syntax.ValidName(call.Args[1].Lit()) {
		return false
	}
	t.assignVariable(call.Args[1].Lit(), "", assignment{statement: statement, word: getSpan(call.Args[1]), isSingleVariable: true, isUnset: true})
	return true
}

// applyAssignments applies the command if it only assigns whole variables, and reports whether it does.
func (t *trace) applyAssignments(command syntax.Command, statement span) bool {
	nodes, isSimple := listSimpleAssignments(command)
	if !isSimple {
		return false
	}
	scanner := effectScanner{trace: t, statement: statement}
	expandValue := func(node *syntax.Assign) string {
		if node.Value != nil {
			scanner.scanNode(node.Value)
		}
		return t.expandValue(node)
	}
	// "export A=x B=$A" expands every word before it assigns any.
	declaration, isDeclaration := command.(*syntax.DeclClause)
	values := make([]string, len(nodes))
	if isDeclaration {
		for i, node := range nodes {
			values[i] = expandValue(node)
		}
	}
	nameCount := 0
	for _, node := range nodes {
		if node.Name != nil {
			nameCount++
		}
	}
	for i, node := range nodes {
		if node.Naked {
			continue
		}
		if !isDeclaration {
			values[i] = expandValue(node)
		}
		if node.Append {
			values[i] = t.readVariable(node.Name.Value) + values[i]
		}
		t.assignVariable(node.Name.Value, values[i], newAssignment(node, statement, nameCount == 1))
	}
	if isDeclaration {
		t.recordReadOnly(declaration, statement)
	}
	return true
}

func (t *trace) assignVariable(name, value string, source assignment) {
	v := t.getOrAddVariable(name)
	v.value, v.isUnset, v.changedBy = value, source.isUnset, source.statement
	v.isOpaque = v.readOnlyBy.isPresent()
	v.assignments = append(v.assignments, source)
}

func newAssignment(node *syntax.Assign, statement span, isSingleVariable bool) assignment {
	word := getSpan(node)
	result := assignment{statement: statement, word: word, value: span{word.end, word.end}, isSingleVariable: isSingleVariable, isAppend: node.Append}
	result.isLiteral = !node.Append && !hasTildeOrBrace(node.Value) && isResolved(flattenLiteral(node.Value))
	if node.Value == nil {
		return result
	}
	result.value = getSpan(node.Value)
	switch node.Value.Parts[len(node.Value.Parts)-1].(type) {
	case *syntax.DblQuoted:
		result.closingQuote = '"'
	case *syntax.SglQuoted:
		result.closingQuote = '\''
	}
	return result
}

// listSimpleAssignments returns the arguments of a command that only assigns or exports whole variables.
func listSimpleAssignments(command syntax.Command) (nodes []*syntax.Assign, isSimple bool) {
	switch command := command.(type) {
	case *syntax.CallExpr:
		nodes, isSimple = command.Assigns, len(command.Args) == 0
	case *syntax.DeclClause:
		isGlobal := slices.Contains([]string{"export", "readonly", "declare", "typeset"}, command.Variant.Value)
		nodes, isSimple = command.Args, isGlobal && len(command.Assigns) == 0
	}
	isComplex := func(node *syntax.Assign) bool {
		if node.Name == nil {
			return !isValuePreservingFlag(node.Value.Lit())
		}
		return node.Index != nil || node.Array != nil
	}
	return nodes, isSimple && !slices.ContainsFunc(nodes, isComplex)
}

func isValuePreservingFlag(flag string) bool {
	return slices.Contains([]string{"-x", "-r", "-rx", "-xr"}, flag)
}

func (t *trace) recordReadOnly(declaration *syntax.DeclClause, statement span) {
	isReadOnly := declaration.Variant.Value == "readonly"
	for _, argument := range declaration.Args {
		if argument.Name == nil {
			flag := argument.Value.Lit()
			isReadOnly = isReadOnly || strings.HasPrefix(flag, "-") && strings.Contains(flag, "r")
		} else if isReadOnly {
			v := t.getOrAddVariable(argument.Name.Value)
			if !v.readOnlyBy.isPresent() {
				v.readOnlyBy = statement
			}
		}
	}
}

// readVariable returns a variable's value for use in another value.
func (t *trace) readVariable(name string) string {
	value := t.getState(name).value
	t.expandedBytes += len(value)
	if t.expandedBytes > maxExpansionBytes {
		return unknownText
	}
	return value
}

// expandValue returns the value of an assignment, with a marker for each part that the text does not determine.
func (t *trace) expandValue(node *syntax.Assign) string {
	if node.Naked {
		return ""
	}
	value := flattenWord(node.Value, func(part syntax.WordPart) string {
		param, ok := part.(*syntax.ParamExp)
		if !ok || !isWholeValue(param) {
			return unknownText
		}
		return t.expandParameter(param, node.Name.Value)
	})
	if hasTildeOrBrace(node.Value) {
		return unknownText + " " + value
	}
	return value
}

// expandParameter resolves $NAME or ${NAME:-default} within an assignment to targetName.
func (t *trace) expandParameter(param *syntax.ParamExp, targetName string) string {
	name := param.Param.Value
	value := t.readVariable(name)
	if name != targetName {
		// Another variable of the environment, such as HOME, is likely to have a value.
		value = strings.ReplaceAll(value, inheritedText, unknownText)
	}
	if param.Exp == nil {
		return value
	}
	replacesEmpty := strings.HasPrefix(param.Exp.Op.String(), ":")
	usesDefault := value == inheritedText || t.getState(name).isUnset || value == "" && replacesEmpty
	if !usesDefault {
		return value
	}
	fallback := flattenLiteral(param.Exp.Word)
	// Quotes and tildes in a default depend on the enclosing quotes.
	isPlain := param.Exp.Word == nil || param.Exp.Word.Lit() == fallback && !hasTildeOrBrace(param.Exp.Word)
	if !isPlain {
		return unknownText
	}
	return value + fallback
}
