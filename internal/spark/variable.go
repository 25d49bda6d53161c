package spark

import "strconv"

// CheckVariables returns the problems of environment variables in the spark-env.sh of standalone Spark, sorted by name.
// variables contains the values after shell expansion, and may have any names. In environment, Settings contains the
// file's other variables, and Fallbacks marks those whose values are unknown.
func CheckVariables(variables Conf, environment Group) []Problem {
	variables.Standalone = true
	r := newReport(variables)
	r.version = environment.Version
	for name, value := range variables.iterateDesiredValues() {
		// No shell expands these values, so text such as $NAME is not a reference.
		isSecret := IsSecret(name, value) || IsSecretKey(name) && isReference(value)
		switch {
		case value != "" && isSecret:
			r.problems = append(r.problems, newSecretProblem(name, true))
		case value != "" && !r.uncheckedKeys[name]:
			r.checkLiteralVariable(name, value, environment)
		}
	}
	r.checkRules()
	r.checkRulesOnGroup(environment)
	return r.sortProblems()
}

var (
	// containsShellReference excludes a "$" within a word, as in the name of a nested class.
	containsShellReference = newMatcher(`(^|\W)\$[A-Za-z_]|\$[{(]`)
	// isLaunchVariable matches Spark's variables, paths and Java options. In any other variable, "$" may be intended.
	isLaunchVariable = newMatcher(`^(PY)?SPARK_|(PATH|_HOME|_DIRS?|_OPTS|_OPTIONS)$`)
)

func (r *report) checkLiteralVariable(name, value string, environment Group) {
	problemCount := len(r.problems)
	if s := getCatalogue().settings[name]; s != nil {
		r.checkValue(name, value)
		r.checkValueOnGroup(name, value, s, environment)
		r.checkJVMSizeSpelling(name, value, s)
	}
	if len(r.problems) == problemCount && isLaunchVariable(name) && containsShellReference(value) {
		r.addProblem(name, Warning, "Unexpanded reference in "+formatKey(name), `The value is written as literal text, so the shell does not expand its "$". `+
			"Write the expanded value, or "+uncheckedKeysHint+" if the text is intended.")
	}
}

// checkJVMSizeSpelling reports a valid size that the launcher passes to -Xmx as written, and the JVM rejects.
func (r *report) checkJVMSizeSpelling(name, value string, s *catalogueEntry) {
	if jvmSize := NormalizeValue(name, value); s.getNewestDefinition().kind == xmxKind && jvmSize != value {
		r.addProblem(name, Error, "Invalid size for "+name, "The JVM accepts only the units k, m, g and t. Use "+strconv.Quote(jvmSize)+".")
	}
}
