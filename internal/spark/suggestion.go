package spark

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// selectFix returns err with a suggestion and an example that are valid for key, or without them.
func (r *report) selectFix(key string, d *definition, err error) parseError {
	cause, _ := errors.AsType[parseError](err)
	if r.isValidatingCandidate {
		return cause
	}
	isPercentageKey := strings.Contains(strings.ToLower(key), "percent")
	if isPercentageKey && d.kind == doubleKind {
		cause.suggestion = "" // newDoubleError converts a percentage to a fraction.
	}
	if cause.suggestion != "" {
		cause.suggestion = r.selectPortableSpelling(key, cause.suggestion)
		if !r.isValidCandidate(key, cause.suggestion) {
			cause.suggestion = ""
			if d.ranges != nil {
				cause.fix += " (" + d.ranges.formatLimits(d.getUnitSuffix()) + ")"
			}
		}
	}
	if cause.suggestion == "" && cause.example != "" {
		cause.example = r.selectExample(key, d, cause.example)
	}
	if hint := getFractionHint(key, r.conf.Settings[key]); hint != "" {
		cause.reason += ". " + hint
	}
	return cause
}

// getFractionHint explains a fraction that was given for a memory overhead, which is a size.
func getFractionHint(key, value string) string {
	if !strings.HasSuffix(key, ".memoryOverhead") {
		return ""
	}
	fraction, err := strconv.ParseFloat(trimSpace(value), 64)
	isFraction := err == nil && 0 < fraction && fraction < 1 || strings.HasSuffix(trimSpace(value), "%")
	factorKey := strings.Replace(key, ".yarn.", ".", 1) + "Factor"
	if !isFraction || getCatalogue().settings[factorKey] == nil {
		return ""
	}
	return "This setting is a size; a fraction of the heap belongs in " + factorKey + ", which requires Spark 3.3"
}

// selectPortableSpelling returns candidate without a unit if some release accepts only a plain number for key.
func (r *report) selectPortableSpelling(key, candidate string) string {
	s := getCatalogue().settings[key]
	requiresPlainNumber := slices.ContainsFunc(s.definitions, func(d definition) bool { return d.isInteger() })
	value, d, err := s.parseValue(candidate, allReleases)
	if !requiresPlainNumber || err != nil || !d.isQuantity() {
		return candidate
	}
	count, _ := value.quantity.convertToUnit(d.unit)
	return strconv.FormatInt(count, 10)
}

// selectExample prefers a documented default, which has a realistic magnitude, to the grammar's generic example.
func (r *report) selectExample(key string, d *definition, genericExample string) string {
	candidates := []string{genericExample, "1", "100m", "32k", "1s"}
	if typicalValue := getTypicalValue(key); typicalValue != "" && !d.isHeapSize() {
		candidates = slices.Insert(candidates, 0, typicalValue)
	}
	for _, candidate := range candidates {
		candidate = r.selectPortableSpelling(key, candidate)
		if r.isValidCandidate(key, candidate) {
			return candidate
		}
	}
	return ""
}

// isValidCandidate reports whether candidate, as the only setting, gets no error and no warning about its unit.
// If the version is unknown, every release must accept it.
func (r *report) isValidCandidate(key, candidate string) bool {
	c := getCatalogue()
	releases := c.findNearestReleases(r.version)
	for _, d := range c.settings[key].definitions {
		if _, err := d.parseAndValidate(candidate); err != nil && d.releases&releases != 0 {
			return false
		}
	}
	trial := newReport(Conf{Settings: map[string]string{key: candidate}, Standalone: r.conf.Standalone})
	trial.isValidatingCandidate = true
	trial.checkValue(key, candidate)
	if len(trial.problems) > 0 {
		return false
	}
	trial.checkRules()
	// Each rule for a single key applies either up to or from some release.
	for _, release := range []Version{c.releases[0], c.releases[len(c.releases)-1]} {
		trial.checkRulesOnGroup(Group{Version: cmp.Or(r.version, release)})
	}
	return !slices.ContainsFunc(trial.problems, func(p Problem) bool { return p.Severity == Error })
}
