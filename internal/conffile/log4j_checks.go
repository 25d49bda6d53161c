package conffile

import (
	"fmt"
	"slices"
	"strings"
)

// templateInfoLoggers are at INFO in Spark's own templates. They belong to the REPL and log nothing in an application.
var templateInfoLoggers = []string{
	"org.apache.spark.repl.SparkIMain$exprTyper",
	"org.apache.spark.repl.SparkILoop$SparkILoopInterpreter",
}

// listMoreVerboseLoggers lists the loggers whose own level is more verbose than both rootLevel and WARN.
func (f log4jFile) listMoreVerboseLoggers(rootLevel string) locationList {
	threshold := min(getLevelIndex(rootLevel), getLevelIndex("WARN"))
	var loggers locationList
	for _, e := range f.entries {
		match := loggerKey.FindStringSubmatch(e.key)
		if match == nil || !f.isEffective(e) {
			continue
		}
		name, format := match[1], log4j1
		if name == "" {
			name, format = match[2]+match[3], log4j2
			if configuredName, exists := f.effective["logger."+name+".name"]; exists {
				name = strings.TrimSpace(configuredName.value)
			}
		}
		logger := f.resolveLogger(e, format)
		level, cause := strings.ToUpper(logger.level), ""
		isInherited := slices.Contains([]string{"", "INHERITED", "NULL"}, level)
		isStock := level == "INFO" && slices.Contains(templateInfoLoggers, name)
		if logger.isExternal || isInherited || isStock {
			continue
		}
		if getLevelIndex(level) < 0 {
			level, cause = fallbackLevels[format], ", since Log4j does not know its level"
		}
		if getLevelIndex(level) < threshold {
			loggers.addLine(f.formatLabel(name+" at "+level+cause), f.text, e.start)
		}
	}
	return loggers
}

// hasRootAppender reports whether the root logger names an appender in a way that Log4j can resolve.
func (f log4jFile) hasRootAppender(format log4jFormat) bool {
	root, exists := f.findRoot(format)
	if !exists || root.key == rootLevelKey {
		return f.hasKeyPrefix("rootLogger.appenderRef.")
	}
	return slices.ContainsFunc(listAppenders(f.resolveLogger(root, format)), func(name string) bool {
		_, comment := cutComment(name)
		return comment == ""
	})
}

// findStricterThreshold returns the entry that discards messages at level for every logger.
func (f log4jFile) findStricterThreshold(level string) (_ entry, exists bool) {
	for _, e := range f.entries {
		filter, isFilterLevel := strings.CutSuffix(e.key, ".level")
		isGlobalFilter := isFilterLevel && strings.HasPrefix(filter, "filter.") &&
			strings.EqualFold(strings.TrimSpace(f.effective[filter+".type"].value), "ThresholdFilter")
		isThreshold := e.key == "log4j.threshold" || isGlobalFilter
		if isThreshold && f.isEffective(e) && getLevelIndex(e.value) > getLevelIndex(level) {
			return e, true
		}
	}
	return entry{}, false
}

// checkRootLevel warns about the contents of an edited file that override its root level.
func (f log4jFile) checkRootLevel(level string, problems *Problems) {
	if slices.ContainsFunc(f.formats, func(format log4jFormat) bool { return !f.hasRootAppender(format) }) {
		example := "log4j.rootLogger=" + level + ", console"
		if !slices.Contains(f.formats, log4j1) {
			example = "rootLogger.appenderRef.console.ref = console"
		}
		problems.addWarning(InputLog4j, "The root logger has no appender",
			"Log4j drops its messages, and Spark replaces such a configuration with its own, at INFO. "+
				"Name an appender, as in "+example+", with no comment on the same line.")
	}
	if loggers := f.listMoreVerboseLoggers(level); len(loggers) > 0 {
		problems.addWarning(InputLog4j, "Some loggers remain more verbose than "+level,
			"log_level sets only the root logger. Change or remove the levels of: "+loggers.String()+".")
	}
	if threshold, exists := f.findStricterThreshold(level); exists {
		problems.addWarning(inputLogLevel, "A threshold overrides log_level", fmt.Sprintf(
			"Line %d of the Log4j file discards messages at %s for every logger. Change or remove that threshold.",
			getLineNumber(f.text, threshold.start), level))
	}
}
