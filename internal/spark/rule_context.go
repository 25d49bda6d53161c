package spark

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// rule is a constraint across keys. It is evaluated only if the Conf names one of keys,
// and a violation is attributed to the first named key that check read.
type rule struct {
	keys  []string
	check func(*ruleContext) *violation
}

// violation is a Problem that has not been attributed to a key yet.
type violation struct {
	severity        Severity
	summary, detail string
}

func newError(summary, detail string) *violation   { return &violation{Error, summary, detail} }
func newWarning(summary, detail string) *violation { return &violation{Warning, summary, detail} }

// fallbackVariables maps a key to the variable that spark-submit reads if the key is not set.
var fallbackVariables = map[string]string{
	ExecutorMemory: "SPARK_EXECUTOR_MEMORY",
	executorCores:  "SPARK_EXECUTOR_CORES",
	driverMemory:   "SPARK_DRIVER_MEMORY",
}

// ruleContext gives a rule the settings that applications would start with, and records which of them it read.
type ruleContext struct {
	*report
	hasGroup        bool
	version         Version
	liveSettings    map[string]string
	restoredValues  map[string]string
	fallbacks       map[string]Fallback
	readKeys        []string
	absentKeys      []string // The readKeys that are not set.
	hasUnknownInput bool     // A value that was read is unknown or invalid, so the rule's result is discarded.
}

// newRuleContext returns the context for group or, if group is nil, for the named settings alone.
func (r *report) newRuleContext(group *Group) *ruleContext {
	c := &ruleContext{report: r}
	if group != nil {
		c.hasGroup = true
		c.version = group.Version
		c.liveSettings = group.Settings
		c.restoredValues = r.conf.RestoredValues
		c.fallbacks = group.Fallbacks
	}
	return c
}

// evaluateRule evaluates constraint against group or, if group is nil, against the named settings alone.
func (r *report) evaluateRule(constraint rule, group *Group) (_ Problem, isViolated bool) {
	isChanged := func(key string) bool {
		_, isRestored := r.conf.RestoredValues[key]
		return r.isNamed(key) || isRestored
	}
	isTrigger := func(key string) bool {
		variable, hasVariable := fallbackVariables[key]
		return isChanged(key) || hasVariable && isChanged(variable)
	}
	if !slices.ContainsFunc(constraint.keys, isTrigger) {
		return Problem{}, false
	}
	c := r.newRuleContext(group)
	result := constraint.check(c)
	if result == nil || c.hasUnknownInput {
		return Problem{}, false
	}
	requiresGroup := group == nil && len(c.absentKeys) > 0
	hasUncheckedInput := slices.ContainsFunc(c.readKeys, func(key string) bool { return r.uncheckedKeys[key] })
	key := cmp.Or(c.findInputKey(constraint, r.isNamed), c.findInputKey(constraint, c.isRestored))
	if requiresGroup || hasUncheckedInput || key == "" {
		return Problem{}, false
	}
	if result.severity == Error && c.liveSettings == nil && len(c.absentKeys) > 0 {
		// Conductor, or a file that was not passed in, may set the absent keys.
		result.severity = Warning
		result.detail += " This assumes that nothing else sets " + joinChoices(c.absentKeys) + "."
	}
	if restoredKey := c.findInputKey(constraint, c.isRestored); restoredKey != "" {
		result.detail += " This change removes " + formatKey(restoredKey) + " from the configuration."
	}
	return Problem{key, result.severity, result.summary, result.detail}, true
}

// findInputKey returns the first key of constraint, or its fallback variable, that was read and matches predicate.
func (c *ruleContext) findInputKey(constraint rule, predicate func(key string) bool) string {
	for _, key := range constraint.keys {
		for _, inputKey := range []string{key, fallbackVariables[key]} {
			if slices.Contains(c.readKeys, inputKey) && predicate(inputKey) {
				return inputKey
			}
		}
	}
	return ""
}

func (c *ruleContext) isRestored(key string) bool {
	_, isRestored := c.restoredValues[key]
	return isRestored && !c.isNamed(key)
}

// getOwnValue returns the value that key has after the change, without any fallback.
func (c *ruleContext) getOwnValue(key string) string {
	switch {
	case c.isNamed(key):
		return trimValue(key, c.conf.Settings[key])
	case c.isRestored(key):
		return trimValue(key, c.restoredValues[key])
	}
	return trimValue(key, c.liveSettings[key])
}

func (c *ruleContext) hasOwnValue(key string) bool {
	return c.unknownKeys[key] || c.getOwnValue(key) != ""
}

// resolveKey returns the group's variable that supplies the value of key, or key itself.
// Standalone Spark has its variables in spark-env.sh, which Group.Fallbacks represents.
func (c *ruleContext) resolveKey(key string) string {
	variable, hasVariable := fallbackVariables[key]
	if hasVariable && !c.conf.Standalone && !c.hasOwnValue(key) && c.hasOwnValue(variable) {
		return variable
	}
	return key
}

func (c *ruleContext) isUnknown(key string) bool {
	return c.unknownKeys[c.resolveKey(key)] || !c.hasOwnValue(key) && c.fallbacks[key].Unknown
}

// peekValue returns the value of key, or "", without recording key as an input of the rule.
func (c *ruleContext) peekValue(key string) string {
	return cmp.Or(c.getOwnValue(c.resolveKey(key)), trimValue(key, c.fallbacks[key].Value))
}

// isSet and mayBeEnabled test a rule's rare exceptions, whose absence must not downgrade an error to a warning.
func (c *ruleContext) isSet(key string) bool {
	return c.isUnknown(key) || c.peekValue(key) != ""
}

func (c *ruleContext) mayBeEnabled(key string) bool {
	return c.isUnknown(key) || toLower(c.peekValue(key)) == "true"
}

// getText returns the value of key, or "" if it is not set, and records key as an input of the rule.
func (c *ruleContext) getText(key string) string {
	if !slices.Contains(c.readKeys, key) {
		c.readKeys = append(c.readKeys, key)
		if variable := c.resolveKey(key); variable != key {
			c.readKeys = append(c.readKeys, variable)
		}
		c.hasUnknownInput = c.hasUnknownInput || c.isUnknown(key)
		if !c.hasOwnValue(key) {
			c.absentKeys = append(c.absentKeys, key)
		}
	}
	return c.peekValue(key)
}

func (c *ruleContext) getParsedValue(key string) (_ parsedValue, isSet bool) {
	text := c.getText(key)
	if text == "" {
		return parsedValue{}, false
	}
	value, _, err := getCatalogue().settings[key].parseValue(text, allReleases)
	c.hasUnknownInput = c.hasUnknownInput || err != nil
	return value, err == nil
}

// getNumber returns the value of key in the key's default unit.
func (c *ruleContext) getNumber(key string, defaultValue float64) float64 {
	if value, isSet := c.getParsedValue(key); isSet {
		return value.number
	}
	return defaultValue
}

// getNumberOrNaN returns NaN, which fails every comparison, if key is not set.
func (c *ruleContext) getNumberOrNaN(key string) float64 { return c.getNumber(key, math.NaN()) }

func (c *ruleContext) isEnabled(key string, defaultValue bool) bool {
	if value, isSet := c.getParsedValue(key); isSet {
		return value.text == "true"
	}
	return defaultValue
}

// isVersionBefore reports whether the version is known and older than release.
func (c *ruleContext) isVersionBefore(release Version) bool {
	return c.version.IsKnown() && c.version.isBefore(release)
}

// formatSetting formats key with its value and the value's origin. Only a parsed value is safe to print.
func (c *ruleContext) formatSetting(key, defaultValue string) string {
	value := c.peekValue(key)
	origin := ""
	switch {
	case value == "":
		value = defaultValue
		origin = " by default"
	case c.resolveKey(key) != key:
		origin = ", from " + c.resolveKey(key)
	case !c.hasOwnValue(key):
		origin = ", from " + c.fallbacks[key].Origin
	case c.isRestored(key):
		origin = ", restored"
	case !c.isNamed(key):
		origin = ", already set"
	}
	return key + " (" + strings.TrimSpace(value+origin) + ")"
}
