package conffile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	masterOpts      = "SPARK_MASTER_OPTS"
	defaultCoresKey = "spark.deploy.defaultCores"
	coresOption     = "-D" + defaultCoresKey + "="
	// coresLinePrefix starts the line that is added when no assignment can take the option.
	coresLinePrefix = `export ` + masterOpts + `="${` + masterOpts + `:-} `
)

var coresOptionPattern = regexp.MustCompile(`(?:^|[\s"'}-])` + regexp.QuoteMeta(coresOption) + `([\w.+-]+)`)

func (s script) recordCoreCounts(statement *syntax.Stmt) {
	source := getSpan(statement)
	if !strings.Contains(s.text[source.start:source.end], coresOption) {
		return
	}
	syntax.Walk(statement, func(node syntax.Node) bool {
		assign, ok := node.(*syntax.Assign)
		if !ok || assign.Name == nil || assign.Name.Value != masterOpts || assign.Value == nil {
			return true
		}
		value := getSpan(assign.Value)
		for _, match := range coresOptionPattern.FindAllStringSubmatchIndex(s.text[value.start:value.end], -1) {
			s.coreCounts = append(s.coreCounts, span{value.start + match[2], value.start + match[3]})
		}
		return false
	})
}

func (s script) getDefaultCores() Value {
	return findProperty(s.getState(masterOpts).value, defaultCoresKey)
}

// findProperty returns the value that the JVM takes for a system property from options: that of the last -D for it.
// A value inherited from the environment can override an option, but does not count as setting one.
func findProperty(options, key string) Value {
	isOverridable := false
	for _, option := range slices.Backward(splitOptions(options)) {
		text, isMatch := strings.CutPrefix(option, "-D"+key+"=")
		switch {
		case isMatch && isResolved(text) && !isOverridable:
			return Value{Known, text}
		case strings.Contains(option, "-D"+key+"=") || strings.Contains(option, unknownText):
			return Value{State: Unresolved}
		case strings.Contains(option, inheritedText):
			isOverridable = true
		}
	}
	return Value{State: Unset}
}

// setDefaultCores makes count the effective -Dspark.deploy.defaultCores, and returns warnings about what the text leaves undetermined.
// The JVM takes the last -D for a property, so an option that comes last is effective whatever precedes it.
func (s script) setDefaultCores(count string, mode readMode) (_ script, warnings []string, err error) {
	desired := Value{Known, count}
	locations := s.locateEffectiveCount()
	var splices []splice
	if s.getDefaultCores() != desired && len(locations) == 0 {
		splices = s.extendFinalAssignment(coresOption + count)
	}
	// Text that Terraform stores gets the new count everywhere, so that no stale one misleads a reader.
	// On a host, any other occurrence stays, so that the edit can be reverted.
	if mode == modeStored {
		locations = s.coreCounts
	}
	for _, location := range locations {
		splices = append(splices, splice{location.start, location.end, count})
	}
	if s, err = s.replaceText(applySplices(s.text, splices)); err != nil {
		return script{}, nil, err
	}
	if s.getDefaultCores() != desired {
		warnings = s.warnAboutOverride()
		if s, err = s.insertLines(coresLinePrefix + coresOption + count + `"`); err != nil {
			return script{}, nil, err
		}
	}
	if s.getDefaultCores() != desired {
		return script{}, nil, s.explainFailedEdit(masterOpts)
	}
	return s, append(warnings, s.warnAboutReturn(masterOpts)...), nil
}

// locateEffectiveCount returns the location of the effective count, if an unconditional assignment spells it out.
func (s script) locateEffectiveCount() []span {
	current := s.getDefaultCores()
	for _, location := range slices.Backward(s.listUnconditionalCounts()) {
		if current.State == Known && s.text[location.start:location.end] == current.Text {
			return []span{location}
		}
	}
	return nil
}

func (s script) listUnconditionalCounts() []span {
	var locations []span
	assignments := s.getState(masterOpts).assignments
	for _, location := range s.coreCounts {
		for len(assignments) > 0 && assignments[0].value.end < location.end {
			assignments = assignments[1:]
		}
		if len(assignments) > 0 && assignments[0].value.start <= location.start {
			locations = append(locations, location)
		}
	}
	return locations
}

// warnAboutOverride returns a warning if the added line overrides a core count that the script may set differently.
func (s script) warnAboutOverride() []string {
	state := s.getState(masterOpts)
	isOnlyInclude := state.changedBy == s.lastInclude && len(s.coreCounts) == 0
	if !state.isOpaque || isOnlyInclude {
		return nil
	}
	return []string{fmt.Sprintf("What line %d does to %s cannot be determined from the text. "+
		"The default cores are therefore set in a new line after it, which overrides any earlier value.", s.getLine(state.changedBy), masterOpts)}
}

// extendFinalAssignment adds option inside the closing quote of the final assignment, if there is one.
func (s script) extendFinalAssignment(option string) []splice {
	final, exists := s.getFinalAssignment(masterOpts)
	if !exists || final.closingQuote == 0 {
		return nil
	}
	offset := final.value.end - 1
	isEmpty := offset == final.value.start+1 && !final.isAppend
	if !isEmpty {
		option = " " + option
	}
	return []splice{{offset, offset, option}}
}

// restoreDefaultCores reverts setDefaultCores.
func (s script) restoreDefaultCores(previous Value) (script, error) {
	switch previous.State {
	case Known:
		restored, _, err := s.setDefaultCores(previous.Text, modeOnHost)
		return restored, err
	case Unresolved:
		return s.removeOptions(s.locateEffectiveCount())
	default:
		return s.removeOptions(s.listUnconditionalCounts())
	}
}

// removeOptions removes the options that end in the given counts, and a line that setDefaultCores added for one.
func (s script) removeOptions(counts []span) (script, error) {
	var splices []splice
	for _, count := range counts {
		start := count.start - len(coresOption)
		isAddedLine := strings.HasSuffix(s.text[:start], coresLinePrefix) && strings.HasPrefix(s.text[count.end:], "\"\n")
		if isAddedLine {
			splices = append(splices, s.removeStatement(span{start - len(coresLinePrefix), count.end + 1}))
			continue
		}
		if strings.HasSuffix(s.text[:start], `\ `) {
			start -= 2
		} else if s.text[start-1] == ' ' {
			start--
		}
		splices = append(splices, splice{start, count.end, ""})
	}
	return s.replaceText(applySplices(s.text, splices))
}
