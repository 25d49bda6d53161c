package conffile

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// levels is ordered from the most to the least verbose.
var levels = []string{"ALL", "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL", "OFF"}

// log4jFormat is the major version of Log4j whose properties format a file uses.
type log4jFormat int

const (
	log4j1 log4jFormat = 1
	log4j2 log4jFormat = 2
)

// rootLevelKey is the only key for a root logger whose value contains no appenders.
const rootLevelKey = "rootLogger.level"

// rootKeys lists the keys that set the root logger's level, in order of precedence.
var rootKeys = map[log4jFormat][]string{
	log4j1: {"log4j.rootLogger", "log4j.rootCategory"},
	log4j2: {"rootLogger", rootLevelKey},
}

// fallbackLevels contains the level that Log4j uses instead of one that it does not know.
var fallbackLevels = map[log4jFormat]string{log4j1: "DEBUG", log4j2: "ERROR"}

var loggerKey = regexp.MustCompile(`^(?:log4j\.(?:logger|category)\.(.+)|logger\.(.+)\.level|logger\.([^.]+))$`)

// log4jFile is a parsed log4j.properties or log4j2.properties.
type log4jFile struct {
	properties
	// formats lists the formats whose keys the file uses. Each Log4j ignores the keys of the other.
	formats []log4jFormat
	// systemProperties contains the names that -D options in the other files define.
	systemProperties map[string]string
}

// NormalizeLevel returns a log level in upper case, and whether it is valid. It accepts WARNING for WARN.
func NormalizeLevel(text string) (level string, isValid bool) {
	level = strings.ToUpper(strings.TrimSpace(text))
	if level == "WARNING" {
		level = "WARN"
	}
	if !slices.Contains(levels, level) {
		return "", false
	}
	return level, true
}

// getLevelIndex returns the index of a level in levels, or -1.
func getLevelIndex(level string) int {
	return slices.Index(levels, strings.ToUpper(trimAsJava(level)))
}

// trimAsJava is Java's String.trim, which removes no Unicode space such as U+00A0.
func trimAsJava(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' })
}

// ReadRootLevel returns the level that Log4j gives the root logger of a file that stays on its host. It accepts secrets.
func ReadRootLevel(text string) (Value, error) {
	file, err := parseLog4j(text, modeOnHost)
	if err != nil {
		return Value{}, err
	}
	result := Value{State: Unset}
	for i, format := range file.formats {
		level := file.getRootLevel(format)
		if i > 0 && level != result {
			return Value{State: Unresolved}, nil
		}
		result = level
	}
	return result, nil
}

func parseLog4j(text string, mode readMode) (log4jFile, error) {
	parsed, err := parseProperties(text, mode, func(key, value string) bool {
		// A logger is named after a package, and packages have names like security.token.
		if hasAnyPrefix(key, "log4j.logger.", "log4j.category.", "log4j.additivity.", "logger.") {
			key = ""
		}
		return isSecretSetting(key, value)
	})
	if err != nil {
		return log4jFile{}, err
	}
	if len(parsed.entries) > 0 && hasAnyPrefix(strings.TrimPrefix(parsed.entries[0].key, byteOrderMark), "<", "{", "Configuration", "---") {
		return log4jFile{}, errors.New("the file is XML, JSON or YAML. Use Log4j's properties format")
	}
	file := log4jFile{properties: parsed}
	if file.hasKeyPrefix("log4j.") {
		file.formats = append(file.formats, log4j1)
	}
	if file.hasKeyPrefix("rootLogger", "appender.", "logger.") {
		file.formats = append(file.formats, log4j2)
	}
	return file, nil
}

func (f log4jFile) hasKeyPrefix(prefixes ...string) bool {
	return slices.ContainsFunc(f.entries, func(e entry) bool { return hasAnyPrefix(e.key, prefixes...) })
}

// findRoot returns the entry from which Log4j takes the root logger's level.
func (f log4jFile) findRoot(format log4jFormat) (_ entry, exists bool) {
	for _, key := range rootKeys[format] {
		if root, exists := f.effective[key]; exists {
			return root, true
		}
	}
	return entry{}, false
}

func (f log4jFile) getRootLevel(format log4jFormat) Value {
	root, exists := f.findRoot(format)
	if !exists {
		return Value{State: Unset}
	}
	logger := f.resolveLogger(root, format)
	_, isCustomLevel := f.effective["customLevel."+logger.level]
	switch {
	case logger.isExternal || isCustomLevel:
		return Value{Unresolved, logger.level}
	case logger.level == "":
		return Value{State: Unset}
	case getLevelIndex(logger.level) < 0:
		return Value{Known, fallbackLevels[format]}
	}
	return Value{Known, strings.ToUpper(logger.level)}
}

// loggerValue is a value such as "INFO, console", with the variables in the level's position resolved.
type loggerValue struct {
	// level is trimmed. It is an expression if isExternal is true.
	level string
	// appenders starts with a comma, unless it is empty. Log4j 2 does not trim the last name, so whitespace is kept.
	appenders string
	// isExternal is true if the level depends on a system property or another lookup.
	isExternal bool
	// hidesAppenders is true if that lookup may supply appenders too.
	hidesAppenders bool
}

func (f log4jFile) resolveLogger(e entry, format log4jFormat) loggerValue {
	// Every logger may refer to the same variables, so the work for each is bounded.
	const maxChainLength = 8
	isLevelOnly := format == log4j2 && strings.HasSuffix(e.key, ".level")
	var logger loggerValue
	value := e.value
	for range maxChainLength {
		levelEnd := len(value)
		if !isLevelOnly {
			levelEnd = findLevelEnd(value)
		}
		logger.level = trimAsJava(value[:levelEnd])
		logger.appenders = value[levelEnd:] + logger.appenders
		if !strings.Contains(logger.level, "${") {
			return logger
		}
		var isInternal bool
		if value, isInternal = f.lookUpVariable(logger.level, format); !isInternal {
			break
		}
	}
	logger.isExternal = true
	// Where appenders follow and no default suggests otherwise, the variable can only be meant as a level.
	logger.hidesAppenders = !isLevelOnly && (logger.appenders == "" || strings.Contains(logger.level+value, ","))
	return logger
}

// findLevelEnd returns the offset of the first comma outside ${...}, or the length of value.
func findLevelEnd(value string) int {
	depth := 0
	for i := range len(value) {
		switch {
		case strings.HasPrefix(value[i:], "${"):
			depth++
		case value[i] == '}' && depth > 0:
			depth--
		case value[i] == ',' && depth == 0:
			return i
		}
	}
	return len(value)
}

var variableReference = regexp.MustCompile(`^\$\{(\w+:)?([\w.-]+)(?::-([^{}]*))?\}$`)

// lookUpVariable returns the value of an expression that is a single variable, and whether this file alone determines it.
// For an external variable it returns the values that it is known to take, concatenated.
func (f log4jFile) lookUpVariable(expression string, format log4jFormat) (value string, isInternal bool) {
	const maxValueLength = 1024
	match := variableReference.FindStringSubmatch(expression)
	if match == nil {
		return "", false
	}
	lookup, name := match[1], match[2]
	// A system property overrides the file in Log4j 1. Log4j 2 reads one only through the sys lookup.
	systemValue, isOverridden := f.systemProperties[name]
	// On a host, a start command or Liberty's jvm.options can define one that no file here shows.
	isOverridden = isOverridden || f.mode == modeOnHost
	key := name
	if format == log4j2 {
		key, isOverridden = "property."+name, false
	}
	definition, isDefined := f.effective[key]
	if len(definition.value) > maxValueLength {
		return ",", false
	}
	if isDefined && lookup == "" && !isOverridden {
		return definition.value, true
	}
	return definition.value + systemValue, false
}
