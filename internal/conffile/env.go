package conffile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// script is a traced spark-env.sh. Spark's launchers read it with bash, and export every variable that it assigns.
type script struct {
	text string
	*trace
	// resumeOffset is where parsing must start to read the last statement and what follows it.
	resumeOffset int
	// usedNames contains every name that the user's script has other than as the target of an assignment.
	usedNames map[string]bool
	// malformedAssignments lists the statements that look like an assignment but do not assign the intended value.
	malformedAssignments locationList
}

// Env gives the values that a spark-env.sh sets, as far as its text determines them.
type Env struct {
	script script
	// hasCarriageReturns is true for a file with CR line endings, which bash misreads.
	hasCarriageReturns bool
}

// ReadEnv parses a spark-env.sh that stays on its host. It accepts secrets and does not run the script.
func ReadEnv(text string) (Env, error) {
	s, err := readScript(text, modeOnHost)
	return Env{script: s, hasCarriageReturns: s.text != text}, err
}

// GetVariable returns the value of a variable after the script has run.
func (e Env) GetVariable(name string) Value {
	return e.adjustForLineEndings(e.script.getVariable(name))
}

// GetDefaultCores returns the effective -Dspark.deploy.defaultCores in SPARK_MASTER_OPTS.
func (e Env) GetDefaultCores() Value {
	return e.adjustForLineEndings(e.script.getDefaultCores())
}

// GetDaemonDefaultCores returns the -Dspark.deploy.defaultCores that the master gets from either of its variables.
func (e Env) GetDaemonDefaultCores() Value {
	r := renderer{env: e.script}
	return e.adjustForLineEndings(r.getDaemonProperty(masterOpts, defaultCoresKey).Value)
}

func (e Env) adjustForLineEndings(value Value) Value {
	if e.hasCarriageReturns && value.State == Known {
		return Value{State: Unresolved}
	}
	return value
}

// readScript validates and traces a user's script, with its line endings converted to LF.
func readScript(text string, mode readMode) (script, error) {
	text, err := prepareText(text, mode)
	if err != nil {
		return script{}, err
	}
	s := script{text: convertLineEndings(text), trace: newTrace(), usedNames: map[string]bool{}}
	lastEnd := 0
	s.resumeOffset, err = parseStatements(s.text, mode == modeStored, func(statement *syntax.Stmt) error {
		if err := s.inspectStatement(statement, mode); err != nil {
			return err
		}
		lastEnd = getSpan(statement).end
		s.traceStatement(statement)
		return nil
	})
	if err == nil && mode == modeStored {
		err = s.checkTrailingComments(lastEnd)
	}
	if err != nil {
		return script{}, err
	}
	return s, nil
}

// replaceText traces an edited version of the script.
func (s script) replaceText(text string) (script, error) {
	if text == s.text {
		return s, nil
	}
	s.text, s.trace = text, newTrace()
	return s.resumeTrace(0, 0)
}

// resumeTrace parses the script from parseOffset, and adds the statements from traceOffset on to its trace.
func (s script) resumeTrace(parseOffset, traceOffset int) (_ script, err error) {
	// Padding keeps the parser's offsets equal to those in the script.
	padded := strings.Repeat(" ", parseOffset) + s.text[parseOffset:]
	s.resumeOffset, err = parseStatements(padded, false, func(statement *syntax.Stmt) error {
		if int(statement.Pos().Offset()) >= traceOffset {
			s.traceStatement(statement)
		}
		return nil
	})
	if err != nil {
		return script{}, errors.New("the edit cannot be made safely, because the result would not be valid shell. Simplify the lines that set the variable")
	}
	return s, nil
}

func (s script) traceStatement(statement *syntax.Stmt) {
	s.recordCoreCounts(statement)
	s.addStatement(statement)
}

// inspectStatement validates a statement of the user's script, and records its malformed assignments and used names.
func (s *script) inspectStatement(statement *syntax.Stmt, mode readMode) (err error) {
	depth := 0
	var assignedName *syntax.Lit
	syntax.Walk(statement, func(node syntax.Node) bool {
		if node == nil {
			depth--
			return true
		}
		if err != nil {
			return false
		}
		depth++
		if depth > maxTreeDepth {
			err = newNestingError(s.getLine(getSpan(statement)))
			return false
		}
		switch node := node.(type) {
		case *syntax.Assign:
			assignedName = node.Name
		case *syntax.Lit:
			if node != assignedName && syntax.ValidName(node.Value) {
				s.usedNames[node.Value] = true
			}
		}
		if isMalformedAssignment(node) {
			s.malformedAssignments.addLine("", s.text, getSpan(node).start)
		}
		if mode == modeStored {
			err = s.checkStoredNode(node)
		}
		return err == nil
	})
	return err
}

// checkStoredNode rejects a secret, and an invisible character in a command name.
func (s script) checkStoredNode(node syntax.Node) error {
	if isSecretNode(node) {
		return newSecretError(s.text, getSpan(node).start)
	}
	if call, ok := node.(*syntax.CallExpr); ok {
		return checkPrintable(strings.ReplaceAll(getCommandName(call), unknownText, ""), s.text, int(call.Pos().Offset()))
	}
	return nil
}

// checkTrailingComments checks the comments after the last statement, which the parser attaches to no node.
func (s script) checkTrailingComments(offset int) error {
	for line := range strings.SplitSeq(s.text[offset:], "\n") {
		if isSecretShellComment(line) {
			return newSecretError(s.text, offset)
		}
		offset += len(line) + 1
	}
	return nil
}

// isMalformedAssignment matches "A = 1", "export A= 1" and "A=-Dx -Dy". Bash runs or ignores the stray word and continues.
func isMalformedAssignment(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.CallExpr:
		if len(node.Assigns) > 0 {
			return strings.HasPrefix(getCommandName(node), "-")
		}
		if len(node.Args) < 2 {
			return false
		}
		name := node.Args[0].Lit()
		isVariableName := syntax.ValidName(name) && name == strings.ToUpper(name)
		return isVariableName && strings.HasPrefix(flattenLiteral(node.Args[1]), "=")
	case *syntax.DeclClause:
		followsName := false
		for _, argument := range node.Args {
			if argument.Name != nil {
				followsName = true
			} else if followsName {
				name, _, _ := strings.Cut(flattenLiteral(argument.Value), "=")
				if isResolved(name) && !syntax.ValidName(name) {
					return true
				}
			}
		}
	}
	return false
}

// insertLines adds lines where they run last: before an unconditional return, or else at the end.
// It advances the trace of s, which must not be used afterwards.
func (s script) insertLines(lines ...string) (script, error) {
	if len(lines) == 0 {
		return s, nil
	}
	if !s.finalReturn.isPresent() {
		originalSize := len(s.text)
		s.text = appendLines(s.text, lines...)
		return s.resumeTrace(s.resumeOffset, originalSize)
	}
	offset := s.finalReturn.start
	edited := s.text[:offset] + strings.Join(lines, "\n") + "\n" + s.text[offset:]
	linePrefix := s.text[strings.LastIndexByte(s.text[:offset], '\n')+1 : offset]
	if strings.TrimSpace(linePrefix) != "" {
		// An earlier statement on that line may have a here-document, whose body the new lines would join.
		return s.replaceText(edited)
	}
	s.text, s.finalReturn = edited, span{}
	s.coreCounts = slices.DeleteFunc(s.coreCounts, func(count span) bool { return count.start > offset })
	return s.resumeTrace(offset, offset)
}

// removeStatement removes a statement, with its whole line if that contains nothing else but overrideComment.
func (s script) removeStatement(statement span) splice {
	before := strings.TrimRight(s.text[:statement.start], " \t")
	after := strings.TrimLeft(strings.TrimPrefix(s.text[statement.end:], overrideComment), " \t")
	startsLine := before == "" || strings.HasSuffix(before, "\n")
	endsLine := after == "" || strings.HasPrefix(after, "\n")
	if startsLine && endsLine {
		return splice{len(before), len(s.text) - len(strings.TrimPrefix(after, "\n")), ""}
	}
	return splice{statement.start, statement.end, ""}
}

// explainFailedEdit returns the reason why an added line did not take effect on a variable.
func (s script) explainFailedEdit(name string) error {
	if readOnlyBy := s.getState(name).readOnlyBy; readOnlyBy.isPresent() {
		return fmt.Errorf("line %d makes %s read-only, so its value cannot be changed. Remove that attribute", s.getLine(readOnlyBy), name)
	}
	return errors.New("a line added at the end of the file would not run. Complete its last command or here-document")
}

// warnAboutReturn returns a warning if a conditional return may skip the final assignment to a variable.
func (s script) warnAboutReturn(name string) []string {
	final, exists := s.getFinalAssignment(name)
	if !exists || !s.conditionalReturn.isPresent() || s.conditionalReturn.start > final.statement.start {
		return nil
	}
	return []string{fmt.Sprintf("Whether line %d returns from the script cannot be determined from the text. If it does, line %d never sets %s.",
		s.getLine(s.conditionalReturn), s.getLine(final.statement), name)}
}

func (s script) getLine(location span) int { return getLineNumber(s.text, location.start) }
