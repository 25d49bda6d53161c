package conffile

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// effectScanner finds the variables that a statement may change, where the statement is not a simple assignment.
type effectScanner struct {
	*trace
	statement span
	// isInFunction is true within a function body, whose effects apply only when a function is called.
	isInFunction bool
}

var (
	identifierPattern = regexp.MustCompile(`[A-Za-z_]\w*`)

	// assigningBuiltins take the names of the variables that they change as arguments.
	assigningBuiltins = []string{"unset", "read", "readarray", "mapfile", "getopts", "let"}
	// neutralBuiltins change no variable of Spark's, and are assumed not to be redefined by an included file.
	neutralBuiltins = []string{"[", "test", "echo", "printf", "true", "false", ":", "cd", "set", "shopt", "umask", "ulimit", "type", "hash"}
)

func (s effectScanner) scanNode(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.Subshell:
			return false
		case *syntax.FuncDecl:
			if node.Name != nil {
				s.functions[node.Name.Value] = true
			}
			effectScanner{trace: s.trace, statement: s.statement, isInFunction: true}.scanNode(node.Body)
			return false
		case *syntax.CallExpr:
			s.scanCall(node.Args)
		case *syntax.DeclClause:
			s.scanDeclaration(node)
		case *syntax.Assign:
			if !node.Naked && node.Name != nil {
				s.markChanged(node.Name.Value)
			}
		case *syntax.WordIter:
			s.markChanged(node.Name.Value)
		case *syntax.ParamExp:
			if hasDefault(node) && strings.Contains(node.Exp.Op.String(), "=") {
				s.markChanged(node.Param.Value)
			}
		case *syntax.BinaryArithm:
			isComparison := slices.Contains([]syntax.BinAritOperator{syntax.Eql, syntax.Neq, syntax.Leq, syntax.Geq}, node.Op)
			if strings.HasSuffix(node.Op.String(), "=") && !isComparison {
				s.markOperandChanged(node.X)
			}
		case *syntax.UnaryArithm:
			if node.Op == syntax.Inc || node.Op == syntax.Dec {
				s.markOperandChanged(node.X)
			}
		case *syntax.LetClause:
			for _, expression := range node.Exprs {
				s.markOperandChanged(expression)
			}
		}
		return true
	})
}

func (s effectScanner) scanCall(arguments []*syntax.Word) {
	if len(arguments) == 0 {
		return
	}
	command, firstArgument := flattenLiteral(arguments[0]), ""
	if len(arguments) > 1 {
		firstArgument = arguments[1].Lit()
	}
	isLookup := command == "command" && strings.EqualFold(firstArgument, "-v")
	isProgramPath := strings.Contains(command, "/")
	if isLookup || isProgramPath {
		return
	}
	switch {
	case s.functions[command]:
		s.markFunctionCall()
	case command == "return":
		if !s.isInFunction && !s.conditionalReturn.isPresent() {
			s.conditionalReturn = getSpan(arguments[0])
		}
	case slices.Contains([]string{".", "source", "eval", "command", "builtin"}, command) || !isResolved(command):
		s.markInclude()
	case slices.Contains(assigningBuiltins, command):
		for _, argument := range arguments[1:] {
			s.markNamesChanged(argument)
		}
	case command == "printf" && firstArgument == "-v" && len(arguments) > 2:
		s.markNamesChanged(arguments[2])
	case !slices.Contains(neutralBuiltins, command):
		s.markExternalCall()
	}
}

func (s effectScanner) scanDeclaration(declaration *syntax.DeclClause) {
	s.recordReadOnly(declaration, s.statement)
	changesAttributes := false
	for _, argument := range declaration.Args {
		switch {
		case argument.Name != nil:
			if changesAttributes {
				s.markChanged(argument.Name.Value)
			}
		case argument.Value.Lit() == "-n" && declaration.Variant.Value != "export":
			// A name reference can change any variable.
			s.markInclude()
		case hasAnyPrefix(argument.Value.Lit(), "-", "+"):
			changesAttributes = changesAttributes || !isValuePreservingFlag(argument.Value.Lit())
		default:
			s.markNamesChanged(argument.Value)
		}
	}
}

func (s effectScanner) markOperandChanged(operand syntax.ArithmExpr) {
	if word, ok := operand.(*syntax.Word); ok {
		s.markNamesChanged(word)
	}
}

// markNamesChanged marks the variables that word names, up to an equals sign.
func (s effectScanner) markNamesChanged(word *syntax.Word) {
	names, _, _ := strings.Cut(flattenLiteral(word), "=")
	if syntax.ValidName(names) {
		s.markChanged(names)
		return
	}
	if !isResolved(names) {
		s.markInclude()
	}
	for _, name := range identifierPattern.FindAllString(names, -1) {
		s.markChanged(name)
	}
}

func (s effectScanner) markChanged(name string) {
	if s.isInFunction {
		s.functionTargets[name] = true
		return
	}
	v := s.getOrAddVariable(name)
	v.isOpaque, v.changedBy = true, s.statement
}

func (s effectScanner) markInclude() {
	if s.isInFunction {
		s.hasIncludeFunction = true
	} else {
		s.lastInclude = s.statement
	}
}

func (s effectScanner) markFunctionCall() {
	if s.isInFunction {
		return
	}
	s.lastFunctionCall = s.statement
	if s.hasIncludeFunction {
		s.markInclude()
	}
	// An included file may have redefined the function.
	s.markExternalCall()
}

func (s effectScanner) markExternalCall() {
	if !s.isInFunction && s.lastInclude.isPresent() {
		s.lastExternalCall = s.statement
	}
}
