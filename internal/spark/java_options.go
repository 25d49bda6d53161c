package spark

import (
	"errors"
	"slices"
	"strings"
)

const (
	executorOptions        = "spark.executor.extraJavaOptions"
	executorDefaultOptions = "spark.executor.defaultJavaOptions"
	driverOptions          = "spark.driver.extraJavaOptions"
	driverDefaultOptions   = "spark.driver.defaultJavaOptions"
	daemonOptions          = "SPARK_DAEMON_JAVA_OPTS"
	submitOptions          = "SPARK_SUBMIT_OPTS"
	toolOptions            = "JAVA_TOOL_OPTIONS"
	daemonMemory           = "SPARK_DAEMON_MEMORY"
)

// javaProcess describes how Spark starts the JVM that receives the options in a setting.
type javaProcess struct {
	// isExecutor selects executorSyntax instead of launcherSyntax.
	isExecutor bool
	// precedingKey is the setting whose options come first on the command line, if any.
	precedingKey string
	// memoryKey is the setting of the heap size, if any.
	memoryKey string
	// ignoresUnrecognizedFrom is the first release that adds -XX:+IgnoreUnrecognizedVMOptions, if any.
	ignoresUnrecognizedFrom Version
}

var (
	daemonProcess = javaProcess{precedingKey: daemonOptions, memoryKey: daemonMemory, ignoresUnrecognizedFrom: Version{4, 0, 0}}

	// javaProcesses contains every setting whose value is a list of Java options.
	javaProcesses = map[string]javaProcess{
		executorOptions:                  {true, executorDefaultOptions, ExecutorMemory, Version{3, 3, 0}},
		executorDefaultOptions:           {true, "", ExecutorMemory, Version{3, 3, 0}},
		"spark.yarn.am.extraJavaOptions": {true, "", "", Version{3, 3, 0}},
		driverOptions:                    {false, driverDefaultOptions, driverMemory, Version{3, 3, 0}},
		driverDefaultOptions:             {false, submitOptions, driverMemory, Version{3, 3, 0}},
		submitOptions:                    {ignoresUnrecognizedFrom: Version{3, 3, 0}},
		"SPARK_JAVA_OPTS":                {},
		"SPARK_LAUNCHER_OPTS":            {},
		daemonOptions:                    {memoryKey: daemonMemory, ignoresUnrecognizedFrom: Version{4, 0, 0}},
		"SPARK_MASTER_OPTS":              daemonProcess,
		"SPARK_WORKER_OPTS":              daemonProcess,
		"SPARK_HISTORY_OPTS":             daemonProcess,
		"SPARK_SHUFFLE_OPTS":             daemonProcess,
		toolOptions:                      {},
	}
)

var getCommandSubstitutionPattern = compileLazily(`\$\([^)]*\)+|` + "`[^`]*`")

type javaOptionsInput struct{ key, value string }

// getParsedOptions returns the cached result of parseJavaOptions, which the caller must not modify.
func (r *report) getParsedOptions(key, value string) *jvmArguments {
	input := javaOptionsInput{key, value}
	if r.parsedOptions[input] == nil {
		r.parsedOptions[input] = r.parseJavaOptions(key, value, r.version)
	}
	return r.parsedOptions[input]
}

// parseJavaOptions splits and checks the value of a key in javaProcesses. version may be unknown.
func (r *report) parseJavaOptions(key, value string, version Version) *jvmArguments {
	result := &jvmArguments{version: version, allowsShellReferences: !r.conf.Standalone}
	value = r.removeShellQuotes(key, value)
	if !r.conf.Standalone && !isProperty(key) {
		// A command substitution is one word, whatever it contains.
		value = getCommandSubstitutionPattern().ReplaceAllLiteralString(value, "$OUTPUT")
	}
	if javaProcesses[key].isExecutor {
		arguments, isComplete := executorSyntax.splitArguments(value)
		result.checkArguments(arguments)
		if !isComplete {
			result.faults = append(result.faults, jvmFault{kind: suspiciousFault,
				detail: "A quotation mark is not closed, so Spark removes it and passes the rest of the value as one argument. Close it."})
		}
		return result
	}
	arguments, err := SplitJavaOptions(value)
	if cause, isParseError := errors.AsType[parseError](err); isParseError {
		result.faults = []jvmFault{{kind: fatalFault, detail: cause.formatDetail()}}
		return result
	}
	result.checkArguments(arguments)
	return result
}

// removeShellQuotes removes quotation marks around a group's variable, which Conductor may write into a shell file as is.
func (r *report) removeShellQuotes(key, value string) string {
	if !r.conf.Standalone && !isProperty(key) && isQuoted(value) && value[0] < 0x80 {
		return value[1 : len(value)-1]
	}
	return value
}

// checkJavaOptions reports the faults that depend neither on the Spark version nor on other settings.
func (r *report) checkJavaOptions(key, value string) {
	for _, fault := range r.getParsedOptions(key, value).faults {
		switch fault.kind {
		case fatalFault:
			r.addProblem(key, Error, "Invalid Java options in "+key, fault.detail)
		case suspiciousFault:
			r.addProblem(key, Warning, "Suspicious Java options in "+key, fault.detail)
		case unrecognizedFault, lockedFault, java8Fault:
			continue // checkJavaOptionsOnGroup reports them.
		}
	}
}

// checkJavaOptionsOnGroup reports the faults that the Spark version or the preceding options can make harmless.
func (r *report) checkJavaOptionsOnGroup(key, value string, group Group) {
	process := javaProcesses[key]
	arguments := r.getParsedOptions(key, value)
	context := r.newRuleContext(&group)
	isEnabledEarlier := func(flag string) bool {
		return slices.ContainsFunc([]string{process.precedingKey, toolOptions}, func(precedingKey string) bool {
			return precedingKey != key && (context.isUnknown(precedingKey) || strings.Contains(context.peekValue(precedingKey), "+"+flag))
		})
	}
	mayAddIgnoreFlag := process.ignoresUnrecognizedFrom.IsKnown() && !context.isVersionBefore(process.ignoresUnrecognizedFrom)
	mayIgnoreUnrecognized := mayAddIgnoreFlag || arguments.enabledFlags[ignoreUnrecognizedFlag] || isEnabledEarlier(ignoreUnrecognizedFlag)
	for _, fault := range arguments.faults {
		switch {
		case fault.kind == unrecognizedFault && mayIgnoreUnrecognized:
			r.addProblem(key, Warning, "Unrecognized Java option in "+key,
				"The JVM fails to start on an unrecognized option, or skips it if Spark adds -XX:+"+ignoreUnrecognizedFlag+". "+fault.detail)
		case fault.kind == unrecognizedFault:
			r.addProblem(key, Error, "Invalid Java options in "+key, fault.detail)
		case fault.kind == java8Fault:
			r.addProblem(key, Warning, "Suspicious Java options in "+key, fault.detail)
		case fault.kind == lockedFault && !isEnabledEarlier(fault.unlockOption):
			severity := Error
			if group.Settings == nil && !isProperty(key) && process.precedingKey != "" {
				severity = Warning // The preceding variable is unknown.
			}
			r.addProblem(key, severity, "Invalid Java options in "+key, fault.detail)
		}
	}
}

// listJavaOptionRules returns the rules that relate Java options to other settings or to Spark's own restrictions.
func listJavaOptionRules() []rule {
	rules := []rule{
		newMaxHeapOptionRule(executorOptions, Version{}),
		newMaxHeapOptionRule(executorDefaultOptions, Version{4, 1, 0}),
		newSparkPropertyOptionRule(executorOptions, Version{}),
		newSparkPropertyOptionRule(executorDefaultOptions, Version{4, 1, 0}),
	}
	for key, process := range javaProcesses {
		if process.memoryKey != "" {
			rules = append(rules, newInitialHeapRule(key), newHeapOverrideRule(key))
		}
		if process.memoryKey != "" && !process.isExecutor {
			rules = append(rules, newLauncherMaxHeapRule(key))
		}
		if process.precedingKey != "" {
			rules = append(rules, newCollectorRule(key))
		}
	}
	return rules
}

// getJavaArguments parses the options in key and records key as an input of the rule.
func (c *ruleContext) getJavaArguments(key string) *jvmArguments {
	return c.parseJavaOptions(key, c.getText(key), Version{})
}

// containsAnyText is a cheap precondition of a rule, which avoids parsing the options in key.
func (c *ruleContext) containsAnyText(key string, substrings ...string) bool {
	text := c.getText(key)
	return slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(text, substring) })
}

// isUnreadKey reports whether key is a defaultJavaOptions setting and the version predates them.
func (c *ruleContext) isUnreadKey(key string) bool {
	return strings.HasSuffix(key, ".defaultJavaOptions") && c.isVersionBefore(Version{3, 0, 0})
}

func newInitialHeapRule(optionsKey string) rule {
	memoryKey := javaProcesses[optionsKey].memoryKey
	return rule{[]string{optionsKey, memoryKey}, func(c *ruleContext) *violation {
		if c.isUnreadKey(optionsKey) || !c.containsAnyText(optionsKey, "Xms", "InitialHeapSize") {
			return nil
		}
		arguments := c.getParsedOptions(optionsKey, c.getText(optionsKey))
		initialSize, isValid := parseJVMSize(arguments.initialHeapSize)
		if !isValid || arguments.maxHeapSize != "" || float64(initialSize) <= c.getNumber(memoryKey, float64(GiB)) {
			return nil
		}
		return newError("The initial heap is larger than the heap", "-Xms"+arguments.initialHeapSize+" in "+optionsKey+" is above "+
			c.formatSetting(memoryKey, "1g")+", so the JVM would not start. Lower -Xms or raise "+memoryKey+".")
	}}
}

func newHeapOverrideRule(optionsKey string) rule {
	return rule{[]string{optionsKey}, func(c *ruleContext) *violation {
		if !c.containsAnyText(optionsKey, "MaxHeapSize") || c.getJavaArguments(optionsKey).maxHeapSize == "" {
			return nil
		}
		return newWarning("MaxHeapSize in "+optionsKey, "It can override the heap size that Spark sets and schedules by. Remove it, and set "+
			javaProcesses[optionsKey].memoryKey+" instead.")
	}}
}

// newCollectorRule returns the rule for a conflict between optionsKey and the options that precede it.
func newCollectorRule(optionsKey string) rule {
	precedingKey := javaProcesses[optionsKey].precedingKey
	return rule{[]string{optionsKey, precedingKey}, func(c *ruleContext) *violation {
		if c.isUnreadKey(precedingKey) || c.isUnreadKey(optionsKey) {
			return nil
		}
		if !c.containsAnyText(precedingKey, "GC") || !c.containsAnyText(optionsKey, "GC") {
			return nil
		}
		preceding, combined := c.getJavaArguments(precedingKey), c.getJavaArguments(optionsKey)
		if len(preceding.faults) > 0 || len(combined.faults) > 0 {
			return nil // Each value's own faults are reported first.
		}
		for flag, isEnabled := range preceding.enabledFlags {
			if _, isOverridden := combined.enabledFlags[flag]; !isOverridden {
				combined.enabledFlags[flag] = isEnabled
			}
		}
		first, second := combined.findCollectorConflict()
		if first == "" {
			return nil
		}
		fault := newCollectorFault(first, second)
		result := newError("Conflicting garbage collectors", "Spark passes both "+precedingKey+" and "+optionsKey+" to the JVM. "+fault.detail)
		if fault.kind != fatalFault && !c.isVersionBefore(javaProcesses[optionsKey].ignoresUnrecognizedFrom) {
			result.severity = Warning
		}
		return result
	}}
}

// newMaxHeapOptionRule returns the rule for SparkConf's check of an executor's options, which applies from firstRelease.
func newMaxHeapOptionRule(optionsKey string, firstRelease Version) rule {
	return rule{[]string{optionsKey}, func(c *ruleContext) *violation {
		if c.version.isBefore(firstRelease) || !c.containsAnyText(optionsKey, "-Xmx") {
			return nil
		}
		return newMaxHeapViolation(optionsKey)
	}}
}

// newLauncherMaxHeapRule returns the rule for the launcher's check, which matches "Xmx" anywhere in the value.
// From Spark 4, it matches only a real -Xmx option of a driver.
func newLauncherMaxHeapRule(optionsKey string) rule {
	return rule{[]string{optionsKey}, func(c *ruleContext) *violation {
		text := c.getText(optionsKey)
		if !strings.Contains(text, "Xmx") {
			return nil
		}
		arguments, _ := SplitJavaOptions(c.removeShellQuotes(optionsKey, text))
		if slices.ContainsFunc(arguments, func(argument string) bool { return strings.HasPrefix(argument, "-Xmx") }) {
			return newMaxHeapViolation(optionsKey)
		}
		result := newError(`"Xmx" in `+optionsKey, `Spark's launcher rejects the text "Xmx" anywhere in these options, even within another option. `+
			"Remove it. To change the heap size, set "+javaProcesses[optionsKey].memoryKey+".")
		switch {
		case !isProperty(optionsKey) || c.isVersionBefore(Version{4, 0, 0}):
			return result
		case c.hasGroup && !c.version.IsKnown():
			result.severity = Warning
			result.detail += " Spark 4 accepts it."
			return result
		}
		return nil
	}}
}

func newMaxHeapViolation(optionsKey string) *violation {
	return newError("-Xmx in "+optionsKey, "Spark rejects it at startup. Remove it, and set "+javaProcesses[optionsKey].memoryKey+" instead.")
}

func newSparkPropertyOptionRule(optionsKey string, firstRelease Version) rule {
	return rule{[]string{optionsKey}, func(c *ruleContext) *violation {
		_, rest, isFound := strings.Cut(c.getText(optionsKey), "-Dspark")
		if !isFound || c.version.isBefore(firstRelease) {
			return nil
		}
		key := "spark" + rest
		if end := strings.IndexFunc(key, isKeyTerminator); end >= 0 {
			key = key[:end]
		}
		if !isProperty(key) {
			return newError("-Dspark in "+optionsKey, `Spark rejects any property whose name starts with "spark" there. Rename the property.`)
		}
		// The options may have been read from the server, so only a catalogued key is safe to print.
		key = strings.TrimRight(key, `"'`)
		if getCatalogue().settings[key] == nil {
			key = "the property"
		}
		return newError("-Dspark in "+optionsKey, "Spark rejects its own settings there at startup. Remove it, and set "+key+" in spark_conf instead.")
	}}
}
