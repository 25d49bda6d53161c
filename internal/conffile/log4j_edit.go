package conffile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const consolePattern = "%d %p %c{1}: %m%n"

// buildRootLogger returns a root logger with a console appender, without which Log4j would drop warnings and errors too.
func buildRootLogger(level string, format log4jFormat, appender string) []string {
	if format == log4j2 {
		return []string{
			rootLevelKey + " = " + level,
			"rootLogger.appenderRef." + appender + ".ref = " + appender,
			"appender." + appender + ".type = Console",
			"appender." + appender + ".name = " + appender,
			"appender." + appender + ".target = SYSTEM_ERR",
			"appender." + appender + ".layout.type = PatternLayout",
			"appender." + appender + ".layout.pattern = " + consolePattern,
		}
	}
	return []string{
		"log4j.rootLogger=" + level + ", " + appender,
		"log4j.appender." + appender + "=org.apache.log4j.ConsoleAppender",
		"log4j.appender." + appender + ".target=System.err",
		"log4j.appender." + appender + ".layout=org.apache.log4j.PatternLayout",
		"log4j.appender." + appender + ".layout.ConversionPattern=" + consolePattern,
	}
}

// The names of the appender that is added to a file without Log4j keys, and to one that may have appenders of its own.
const (
	newFileAppender = "console"
	addedAppender   = "rootConsole"
)

// setRootLevel returns the file's text with the root logger at level, and its appenders unchanged.
// newFormat applies to a file that has no Log4j keys yet.
func (f log4jFile) setRootLevel(level string, newFormat log4jFormat) (string, error) {
	if len(f.formats) == 0 {
		return appendLines(f.text, buildRootLogger(level, newFormat, newFileAppender)...), nil
	}
	var splices []splice
	var addedLines []string
	for _, format := range f.formats {
		if _, exists := f.findRoot(format); !exists {
			lines, err := f.buildMissingRoot(level, format)
			if err != nil {
				return "", err
			}
			addedLines = append(addedLines, lines...)
		}
		for _, key := range rootKeys[format] {
			if root, exists := f.effective[key]; exists {
				rootSplices, err := f.replaceLevel(root, format, level)
				if err != nil {
					return "", err
				}
				splices = append(splices, rootSplices...)
			}
		}
	}
	return appendLines(applySplices(f.text, splices), addedLines...), nil
}

// buildMissingRoot returns the lines that set level in a file with no entry for the root logger's level.
func (f log4jFile) buildMissingRoot(level string, format log4jFormat) ([]string, error) {
	if format == log4j1 {
		return []string{"log4j.rootLogger=" + level}, nil
	}
	if f.hasKeyPrefix("rootLogger.") {
		return []string{rootLevelKey + " = " + level}, nil
	}
	// Log4j 2 gives an unconfigured root logger a console appender, which a level alone would remove.
	if _, listsAppenders := f.effective["appenders"]; listsAppenders {
		return nil, errors.New("the file has no root logger, and a level alone would remove Log4j's default console appender. " +
			"Add rootLogger.appenderRef.main.ref with the name of an appender")
	}
	return buildRootLogger(level, format, addedAppender), nil
}

// replaceLevel replaces the level in a root logger's entry. It moves a trailing comment, which Log4j reads as part of the level, to its own line.
func (f log4jFile) replaceLevel(root entry, format log4jFormat, level string) ([]splice, error) {
	logger := f.resolveLogger(root, format)
	if err := f.checkRootEditable(root, logger, format); err != nil {
		return nil, fmt.Errorf("line %d %w", getLineNumber(f.text, root.start), err)
	}
	if err := checkPrintable(root.value, f.text, root.start); err != nil {
		return nil, err
	}
	isDirect := !strings.HasPrefix(root.value, "${")
	if isDirect && strings.EqualFold(logger.level, level) {
		return nil, nil
	}
	if root.valueStart == root.valueEnd {
		return []splice{root.replaceValue(level)}, nil
	}

	// The appenders that the entry itself names stay byte for byte. Those that came from a variable are written out.
	source := f.text[root.valueStart:root.valueEnd]
	sourceLevel, inlinedAppenders := source, ""
	if root.key != rootLevelKey {
		sourceLevel = source[:findLevelEnd(source)]
		inlinedAppenders = strings.TrimSuffix(logger.appenders, root.value[findLevelEnd(root.value):])
	}
	splices := []splice{{root.valueStart, root.valueStart + len(sourceLevel), escapeValue(level + inlinedAppenders)}}
	if _, comment := cutComment(logger.level); comment != "" && isDirect && !strings.ContainsAny(comment, "\r\n") {
		// One splice for both, since they may start at the same offset.
		prefix := comment + detectLineEnding(f.text) + f.text[root.start:root.valueStart]
		splices[0].start, splices[0].text = root.start, prefix+splices[0].text
	}
	return splices, nil
}

// cutComment splits "info # was debug" at the number sign.
func cutComment(value string) (before, comment string) {
	for i := range len(value) {
		if value[i] == '#' && (i == 0 || value[i-1] == ' ' || value[i-1] == '\t') {
			return strings.TrimSpace(value[:i]), value[i:]
		}
	}
	return value, ""
}

// checkRootEditable returns an error, to follow "line N", if replacing the level could lose an appender or break the file.
func (f log4jFile) checkRootEditable(root entry, logger loggerValue, format log4jFormat) error {
	if root.key == rootLevelKey {
		return nil
	}
	example := root.key + " = INFO, console"
	isQuotedVariable := logger.isExternal && hasAnyPrefix(logger.level, `"`, "'")
	if logger.hidesAppenders && !isQuotedVariable {
		return fmt.Errorf("takes the root logger from a variable that can be set outside this file, "+
			"so its appenders cannot be determined. Write them out, as in %s", example)
	}
	level, _ := cutComment(logger.level)
	_, isAppender := f.effective["log4j.appender."+level]
	isMisplacedText := strings.ContainsAny(level, " \t;") || strings.Count(level, `"`)%2 == 1 || strings.Count(level, "'")%2 == 1
	if isQuotedVariable || !logger.isExternal && (isAppender || isMisplacedText) {
		return fmt.Errorf("does not start the root logger with a level. Write it without quotes, "+
			"and with a comma before each appender, as in %s", example)
	}
	if format == log4j2 && len(listAppenders(logger)) == 0 {
		return fmt.Errorf("gives rootLogger no appender, and Log4j 2 does not start with a level alone there. "+
			"Name one, as in %s, or use the key %s", example, rootLevelKey)
	}
	return nil
}

func listAppenders(logger loggerValue) []string {
	return slices.DeleteFunc(strings.Split(logger.appenders, ","), func(name string) bool { return strings.TrimSpace(name) == "" })
}

// restoreRootLevel reverts setRootLevel.
func (f log4jFile) restoreRootLevel(previous Value, newFormat log4jFormat) (string, error) {
	if previous.Text != "" {
		return f.setRootLevel(previous.Text, newFormat)
	}
	if previous.State == Unresolved {
		return f.text, nil
	}
	var splices []splice
	for _, format := range f.formats {
		if root, exists := f.findRoot(format); exists {
			splices = append(splices, f.removeLevel(root, format)...)
		}
	}
	return applySplices(f.text, splices), nil
}

// removeLevel removes the root logger's level, with the appender that setRootLevel added if that is unchanged.
func (f log4jFile) removeLevel(root entry, format log4jFormat) []splice {
	logger := f.resolveLogger(root, format)
	ending := detectLineEnding(f.text)
	for _, appender := range []string{newFileAppender, addedAppender} {
		added := strings.Join(buildRootLogger(logger.level, format, appender), ending) + ending
		if strings.HasPrefix(f.text[root.start:], added) {
			return []splice{{root.start, root.start + len(added), ""}}
		}
	}
	switch {
	case logger.hidesAppenders || root.key == "rootLogger":
		// Log4j 2 needs a level before the appenders.
		return nil
	case logger.appenders == "":
		return []splice{{root.start, root.end, ""}}
	}
	return []splice{root.replaceValue(logger.appenders)}
}
