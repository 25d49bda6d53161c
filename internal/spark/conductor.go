package spark

import (
	"math"
	"slices"
	"strings"
)

const (
	executorIdleTimeout = "SPARK_EGO_EXECUTOR_IDLE_TIMEOUT"
	adaptiveGPU         = "SPARK_EGO_GPU_ADAPTIVE_ENABLE"
)

var (
	oldestVersion     = Version{1, 5, 2}
	sharedContextKeys = []string{SharedContextPoolSize, SharedContextMaxJobs, SharedRDDWaitTimeout}
)

var conductorRules = []rule{
	{[]string{CachedExecutorIdleTimeout, executorIdleTimeout}, checkCachedIdleTimeout},
	{[]string{SharedRDDWaitTimeout}, checkRDDWaitTimeout},
	{[]string{adaptiveGPU}, checkAdaptiveGPUSupport},
}

func checkCachedIdleTimeout(c *ruleContext) *violation {
	cachedTimeout := c.getNumber(CachedExecutorIdleTimeout, math.MaxInt32)
	if cachedTimeout == math.MaxInt32 {
		return nil
	}
	const summary = "Cached blocks may be lost early"
	const fix = " IBM advises the highest value, 2147483647."
	cachedSetting := c.formatSetting(CachedExecutorIdleTimeout, "")
	if c.isSet(executorIdleTimeout) && cachedTimeout < c.getNumber(executorIdleTimeout, 0) {
		return newWarning(summary, cachedSetting+" is below "+c.formatSetting(executorIdleTimeout, "")+
			", so executors with cached blocks exit sooner than executors without."+fix)
	}
	usesSharedBatch := c.conf.SharedBatch || slices.ContainsFunc(sharedContextKeys, c.hasDesiredValue)
	if cachedTimeout < 0 || usesSharedBatch && c.hasDesiredValue(CachedExecutorIdleTimeout) {
		return newWarning(summary, "With "+cachedSetting+", idle executors exit and their shared RDDs are lost."+fix)
	}
	return nil
}

func checkRDDWaitTimeout(c *ruleContext) *violation {
	if c.getNumber(SharedRDDWaitTimeout, 60000) >= 1000 {
		return nil
	}
	timeout := c.getText(SharedRDDWaitTimeout)
	return newWarning(SharedRDDWaitTimeout+" is under a second", "Its unit is milliseconds. For "+timeout+" seconds, write "+timeout+"000.")
}

func checkAdaptiveGPUSupport(c *ruleContext) *violation {
	if c.version != oldestVersion || !c.isEnabled(adaptiveGPU, false) {
		return nil
	}
	return newError(adaptiveGPU+" is not supported on Spark "+c.version.String(), "Remove it, or upgrade the group's Spark version.")
}

func (r *report) checkSharedBatchSupport(version Version) {
	isUnsupported := version == oldestVersion || version == Version{3, 0, 0}
	isSupported := !isUnsupported && !version.IsAtLeast(3, 0)
	if r.conf.Standalone || isSupported {
		return
	}
	keys := sharedContextKeys
	if r.conf.SharedBatch {
		keys = append([]string{CachedExecutorIdleTimeout}, keys...)
	}
	for _, key := range keys {
		if !r.hasDesiredValue(key) || r.uncheckedKeys[key] {
			continue
		}
		if !isUnsupported {
			r.addProblem(key, Warning, "Shared batch applications may not work on Spark "+version.String(),
				"IBM excludes Spark 3.0.0 and does not document later versions. If they work on your cluster, list "+key+" in unchecked_keys.")
			return // One warning covers all the keys.
		}
		r.addProblem(key, Error, key+" is not supported on Spark "+version.String(),
			"IBM supports no shared batch applications on Spark 1.5.2 or 3.0.0. Remove the setting, or use a group with another Spark version.")
	}
}

// checkDeploymentSyntax reports a value that Conductor's deployment, which writes variables unquoted into a shell file, may alter or execute.
func (r *report) checkDeploymentSyntax(key, value string) {
	if r.conf.Standalone {
		return
	}
	hasLineBreak := strings.ContainsAny(value, "\r\n")
	switch {
	case hasLineBreak && isProperty(key) && (isDelimiterKey(key) || trimSpace(value) == ""):
		r.addProblem(key, Warning, "Line break in "+formatKey(key), "The value is saved as given, but Conductor's deployment may not escape the line break. "+
			"Check the deployed spark-defaults.conf, then "+uncheckedKeysHint+".")
	case hasLineBreak && isProperty(key):
		r.addProblem(key, Warning, "Line break in "+formatKey(key),
			"Conductor writes one property per line, so Spark may read only the first line. Join the lines with spaces.")
	case hasLineBreak:
		r.addProblem(key, Error, "Line break in "+formatKey(key),
			"Conductor writes variables into a shell file, where the next line would run as a command. Put the value on one line.")
	case !isProperty(key):
		if syntax := findShellCommandSyntax(value); syntax != "" {
			r.addProblem(key, Warning, "Shell syntax in "+formatKey(key), "Conductor may write this variable unquoted into a shell file, where "+
				syntax+" would run a command on each host. If it is literal text, put the value in single quotes.")
		}
	}
}

func (r *report) checkValueTruncation(key, value string, version Version) {
	if version == oldestVersion && !r.conf.Standalone && strings.ContainsAny(value, " \t") {
		r.addProblem(key, Warning, formatKey(key)+" may be truncated on Spark "+version.String(),
			"That version's deployment keeps only the first word of a value. Write it without spaces, or upgrade the group's Spark version.")
	}
}

// findShellCommandSyntax describes the first construct in value that a shell would run as a command, or returns "".
func findShellCommandSyntax(value string) string {
	var openQuote byte
	for i := 0; i < len(value); i++ {
		char := value[i]
		isSubstitution := char == '`' || strings.HasPrefix(value[i:], "$(") && !strings.HasPrefix(value[i:], "$((")
		switch {
		case openQuote != 0 && char == openQuote:
			openQuote = 0
		case openQuote == '\'':
			continue
		case char == '\\':
			i++
		case isSubstitution:
			return "its command substitution"
		case openQuote == 0 && (char == '"' || char == '\''):
			openQuote = char
		case openQuote == 0 && char == ';':
			return `the text after its ";"`
		}
	}
	return ""
}
