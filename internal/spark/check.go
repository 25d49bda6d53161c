package spark

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"
)

// CheckConf returns the problems of conf that do not depend on the Spark version or on other settings, sorted by key.
func CheckConf(conf Conf) []Problem {
	r := newReport(conf)
	for key, value := range conf.iterateDesiredValues() {
		isSecret := value != "" && IsSecret(key, value)
		if isSecret {
			r.problems = append(r.problems, newSecretProblem(key, conf.Standalone))
		}
		if r.uncheckedKeys[key] {
			continue
		}
		r.checkKeyName(key)
		if !isSecret && value != "" {
			r.checkValue(key, value)
			r.checkDeploymentSyntax(key, value)
		}
	}
	r.checkDelimiters()
	r.checkRules()
	return r.sortProblems()
}

// CheckConfOnGroup returns the problems that depend on group's version and settings, which CheckConf does not report.
// Each problem is attributed to a key that conf names or restores.
func CheckConfOnGroup(conf Conf, group Group) []Problem {
	r := newReport(conf)
	r.version = group.Version
	for key, value := range conf.iterateDesiredValues() {
		if r.uncheckedKeys[key] {
			continue
		}
		if s := getCatalogue().settings[key]; s != nil {
			isSupported := r.checkVersionSupport(key, value, s, group.Version)
			if isSupported && value != "" {
				r.checkValueOnGroup(key, value, s, group)
			}
		}
		r.checkValueTruncation(key, value, group.Version)
	}
	r.checkSharedBatchSupport(group.Version)
	r.checkRulesOnGroup(group)
	return r.sortProblems()
}

// CheckExistingSettings returns a warning for each error in the settings that group already has, sorted by key.
// It skips secrets and masks, and its messages quote only numbers, sizes and times.
func CheckExistingSettings(group Group) []Problem {
	conf := Conf{Settings: map[string]string{}}
	for key, value := range group.Settings {
		if IsSecret(key, value) || strings.Contains(value, "***") {
			conf.UnknownKeys = append(conf.UnknownKeys, key)
		} else {
			conf.Settings[key] = value
		}
	}
	r := newReport(conf)
	for _, problem := range slices.Concat(CheckConf(conf), CheckConfOnGroup(conf, group)) {
		if problem.Severity == Error {
			r.addProblem(problem.Key, Warning, problem.Summary, problem.Detail)
		}
	}
	return r.sortProblems()
}

// checkRules reports the rules that the named settings violate on their own.
func (r *report) checkRules() {
	for _, rule := range listRules(r.conf) {
		if problem, isViolated := r.evaluateRule(rule, nil); isViolated {
			r.problems = append(r.problems, problem)
		}
	}
}

// checkRulesOnGroup reports the violations on group that checkRules does not report.
func (r *report) checkRulesOnGroup(group Group) {
	for _, rule := range listRules(r.conf) {
		problem, isViolated := r.evaluateRule(rule, &group)
		if !isViolated {
			continue
		}
		if _, isReportedByCheckRules := r.evaluateRule(rule, nil); !isReportedByCheckRules {
			r.problems = append(r.problems, problem)
		}
	}
}

// iterateDesiredValues yields each key to set with its trimmed value, or with "" if the value is unknown.
// It skips keys to unset, which may have any name so that a misspelt key can be removed.
func (c Conf) iterateDesiredValues() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for key, value := range c.Settings {
			value = trimValue(key, value)
			isRemoval := value == "" && trimSpace(key) != ""
			if !isRemoval && !yield(key, value) {
				return
			}
		}
		for _, key := range c.UnknownKeys {
			if IsBlank(c.Settings[key]) && !yield(key, "") {
				return
			}
		}
	}
}

// report collects the problems of one Conf.
type report struct {
	conf          Conf
	uncheckedKeys map[string]bool
	unknownKeys   map[string]bool
	// version is the target's Spark version, for which a suggestion must be valid.
	version Version
	// isValidatingCandidate is set while a suggestion is validated, which must not produce further suggestions.
	isValidatingCandidate bool
	// parsedOptions caches the Java options of each key, which its own check and several rules read.
	parsedOptions map[javaOptionsInput]*jvmArguments
	problems      []Problem
}

func newReport(conf Conf) *report {
	return &report{
		conf:          conf,
		uncheckedKeys: buildKeySet(conf.UncheckedKeys),
		unknownKeys:   buildKeySet(conf.UnknownKeys),
		parsedOptions: map[javaOptionsInput]*jvmArguments{},
	}
}

func buildKeySet(keys []string) map[string]bool {
	set := make(map[string]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set
}

func (r *report) addProblem(key string, severity Severity, summary, detail string) {
	r.problems = append(r.problems, Problem{key, severity, summary, detail})
}

// isNamed reports whether the Conf sets or unsets key.
func (r *report) isNamed(key string) bool {
	_, isInSettings := r.conf.Settings[key]
	return isInSettings || r.unknownKeys[key]
}

// hasDesiredValue reports whether the Conf sets key to a known or unknown value.
func (r *report) hasDesiredValue(key string) bool {
	return !IsBlank(r.conf.Settings[key]) || r.unknownKeys[key]
}

func (r *report) sortProblems() []Problem {
	slices.SortFunc(r.problems, func(a, b Problem) int {
		return cmp.Or(strings.Compare(a.Key, b.Key), int(b.Severity-a.Severity), strings.Compare(a.Summary, b.Summary),
			strings.Compare(a.Detail, b.Detail))
	})
	return slices.Compact(r.problems)
}

func newSecretProblem(key string, isStandalone bool) Problem {
	cause := "The name of this setting marks it as a secret"
	fix := "Move it to secret_spark_conf_wo."
	if !IsSecretKey(key) {
		cause = "The value contains a password or token"
		fix = "Move the setting to secret_spark_conf_wo, or store the secret in a file on the hosts."
	}
	if isStandalone {
		fix = "Move it to secret_spark_conf_wo of spectrumconductor_standalone_config, or keep it out of Terraform: " +
			"add it on the host, or pass it to spark-submit."
	}
	return Problem{key, Error, "Secret in " + formatKey(key), cause + ", and Terraform would store it in plans and state. " + fix}
}

// checkValue reports a value that every release rejects or misreads.
func (r *report) checkValue(key, value string) {
	if _, isJavaOptions := javaProcesses[key]; isJavaOptions {
		r.checkJavaOptions(key, value)
		return
	}
	s := getCatalogue().settings[key]
	if s == nil {
		r.checkUncataloguedValue(key, value)
		return
	}
	_, d, err := s.parseValue(value, allReleases)
	if d.isFreeText() && r.checkQuotesAndComments(key, value, s) {
		return
	}
	// A format's error is more specific than that of a class.
	if formatErr := r.validateFormat(key, value, s, Version{}); formatErr != nil {
		r.addValueProblem(key, "", d, formatErr)
	} else if err == nil {
		r.checkUnit(key, value, s.getNewestDefinition())
	} else if !isSubstituted(key, value, d) {
		r.addValueProblem(key, "", d, err)
	}
}

var isResourceAmountKey = newMatcher(`^spark\.(driver|executor|task|worker)\.resource\.[^.]+\.amount$`)

// checkUncataloguedValue checks the value of a key that is under an open prefix or unknown.
func (r *report) checkUncataloguedValue(key, value string) {
	if !strings.HasSuffix(key, ".amount") || !isResourceAmountKey(key) || containsReference(value) {
		r.checkQuotesAndComments(key, value, nil)
		return
	}
	if _, err := parseDouble(value); err != nil {
		r.addProblem(key, Error, "Invalid number for "+formatKey(key), `Spark reads a number of devices. Write a number without a unit, such as "1".`)
	}
}

// checkValueOnGroup reports the problems of a value that checkValue does not report.
func (r *report) checkValueOnGroup(key, value string, s *catalogueEntry, group Group) {
	if _, isJavaOptions := javaProcesses[key]; isJavaOptions {
		r.checkJavaOptionsOnGroup(key, value, group)
		return
	}
	r.checkValueForVersion(key, value, s, group.Version)
}

// checkValueForVersion reports a value that version rejects and another release accepts.
func (r *report) checkValueForVersion(key, value string, s *catalogueEntry, version Version) {
	if len(s.definitions) == 1 && s.format == nil {
		return // Every release has the grammar that checkValue applied.
	}
	_, d, err := s.parseValue(value, getCatalogue().findNearestReleases(version))
	if err == nil {
		err = r.validateFormat(key, value, s, version)
	}
	if err == nil || d == nil {
		return
	}
	if _, _, anyReleaseErr := s.parseValue(value, allReleases); anyReleaseErr != nil || r.validateFormat(key, value, s, Version{}) != nil {
		return
	}
	cause, _ := errors.AsType[parseError](err)
	if d.isInteger() {
		cause.suggestion = value // selectFix removes the unit that only other releases accept.
	}
	r.addValueProblem(key, " on Spark "+version.String(), d, cause)
}

func (r *report) addValueProblem(key, summarySuffix string, d *definition, err error) {
	cause := r.selectFix(key, d, err)
	adjective := "Invalid "
	if cause.isWarning {
		adjective = "Suspicious "
	}
	r.addProblem(key, cause.getSeverity(), adjective+d.getTypeName()+" for "+key+summarySuffix, cause.formatDetail())
}

// isSubstituted reports whether Spark replaces a reference such as ${env:NAME} before it parses value.
// Only the core registry does that; heap sizes and SQL settings are parsed as written.
func isSubstituted(key, value string, d *definition) bool {
	isCoreProperty := isProperty(key) && !strings.HasPrefix(key, "spark.sql.")
	return isCoreProperty && !d.isHeapSize() && containsReference(value)
}

func containsReference(value string) bool {
	return strings.Contains(value, "${env:") || strings.Contains(value, "${system:") || strings.Contains(value, "${spark.")
}
