package spark

import (
	"strconv"
	"strings"
	"unicode"
)

const (
	propertyPrefix      = "spark."
	egoPropertyPrefix   = "spark.ego."
	extraVariablePrefix = "additionalEnv_"
	uncheckedKeysHint   = "list it in unchecked_keys"
)

func isProperty(key string) bool { return strings.HasPrefix(key, propertyPrefix) }

// isVariableName reports whether name is a valid shell variable name.
func isVariableName(name string) bool {
	for i := range len(name) {
		if c := name[i]; !isLetter(c) && c != '_' && (i == 0 || !isDigit(c)) {
			return false
		}
	}
	return name != ""
}

func isInvisible(r rune) bool {
	return r <= ' ' || r > '~' && (unicode.IsSpace(r) || !unicode.IsGraphic(r))
}

func isKeyTerminator(r rune) bool { return r == '=' || isInvisible(r) }

// formatKey formats key for a diagnostic. It omits the text after a space or "=", which may be a secret value.
func formatKey(key string) string {
	const maxLength = 200
	key = strings.TrimFunc(key, isInvisible)
	if end := strings.IndexFunc(key, isKeyTerminator); end >= 0 {
		key = key[:end] + "..."
	}
	if len(key) > maxLength {
		key = strings.ToValidUTF8(key[:maxLength], "") + "..."
	}
	return RedactSecrets(key)
}

// checkKeyName reports a key that is malformed, misspelt, unknown or without effect on the target.
func (r *report) checkKeyName(key string) {
	c := getCatalogue()
	isKnown := c.settings[key] != nil
	if !isKnown && r.checkKeySyntax(key) {
		return
	}
	if isKnown || c.hasOpenPrefix(key) {
		r.checkKeyScope(key)
		return
	}
	const overrideHint = " If the key is correct, " + uncheckedKeysHint + "."
	keyLabel := formatKey(key)
	suggestion := suggestKey(key)
	if suggestion.isTypo {
		r.addProblem(key, Error, "Misspelt setting "+keyLabel, "Spark would ignore it silently. Did you mean "+formatKey(suggestion.key)+"?"+overrideHint)
		return
	}
	detail := r.describeMisplacedKey(key)
	if detail == "" {
		detail = "The key is not in the provider's catalogue, so its value is sent without validation."
		if suggestion.key != "" {
			detail += " Did you mean " + suggestion.key + "?"
		} else if isVariableName(key) {
			detail += " To define an environment variable, write " + extraVariablePrefix + keyLabel + "."
		}
	}
	r.addProblem(key, Warning, "Unknown setting "+keyLabel, detail+overrideHint)
}

// describeMisplacedKey returns where an unknown key belongs if it is a setting of another component, or "".
func (r *report) describeMisplacedKey(key string) string {
	const ignoredNote = `Spark ignores a property whose name does not start with "spark.". `
	const hadoopNamespaces = "fs dfs mapreduce mapred hadoop yarn io ipc hive parquet orc avro datanucleus hbase google"
	name := strings.TrimPrefix(key, propertyPrefix)
	namespace, _, hasDot := strings.Cut(name, ".")
	isHadoopKey := hasDot && containsWord(hadoopNamespaces, namespace) || strings.HasPrefix(name, "javax.jdo.")
	switch {
	case isProperty(key) && containsWord("fs dfs mapreduce mapred", namespace) && hasDot:
		return "Spark passes only keys that start with spark.hadoop. to Hadoop. Did you mean spark.hadoop." + formatKey(name) + "?"
	case isProperty(key):
		return ""
	case !hasDot && r.conf.Standalone:
		return ignoredNote + "Set environment variables in spark-env.sh."
	case !hasDot:
		return ""
	case strings.HasPrefix(key, "hadoop.fs.") || !isHadoopKey && getCatalogue().hasOpenPrefix(propertyPrefix+key):
		return ignoredNote + "Did you mean spark." + formatKey(key) + "?"
	case isHadoopKey:
		return ignoredNote + "Did you mean spark.hadoop." + formatKey(key) + "?"
	case containsWord("log4j log4j2 rootLogger logger appender", namespace):
		return ignoredNote + "Set it in the Log4j file, or as a -D option in " + driverOptions + " and " + executorOptions + "."
	case containsWord("java javax jdk sun user file http https", namespace):
		return ignoredNote + "Pass a system property as a -D option in " + driverOptions + " and " + executorOptions + "."
	}
	return ignoredNote + "Add that prefix to a setting that the application reads."
}

// checkKeySyntax reports a key that is invalid in any configuration file.
func (r *report) checkKeySyntax(key string) (isMalformed bool) {
	trimmedKey := strings.TrimFunc(key, isInvisible)
	variable, isExtra := strings.CutPrefix(key, extraVariablePrefix)
	summary := "Invalid key " + strconv.Quote(formatKey(key))
	switch {
	case trimmedKey == "":
		r.addProblem(key, Error, "Empty key", "A setting needs a name, such as spark.network.timeout. Name it or remove it.")
	case strings.ContainsAny(trimmedKey, "\r\n"):
		r.addProblem(key, Error, summary, "A key cannot contain a line break. Give each setting an entry of its own.")
	case strings.ContainsFunc(trimmedKey, isKeyTerminator):
		r.addProblem(key, Error, summary, `A key cannot contain a space, an invisible character or "=". Write only the setting's name as the key, and the rest as its value.`)
	case trimmedKey != key:
		r.addProblem(key, Error, summary, "It has a space, line break or invisible character before or after it, so Spark would not recognise it. Remove that.")
	case isExtra && !isVariableName(variable):
		r.addProblem(key, Error, summary, "The text after "+extraVariablePrefix+" names a variable. Use letters, digits and underscores, and do not start with a digit.")
	default:
		return false
	}
	return true
}

// checkKeyScope reports a valid key that has no effect on the type of target.
func (r *report) checkKeyScope(key string) {
	switch {
	case r.conf.Standalone:
		if !isProperty(key) {
			r.addProblem(key, Warning, formatKey(key)+" has no effect in spark-defaults.conf", `Spark reads only keys that start with "spark." there. Set variables in spark-env.sh.`)
		}
	case key == executorInstances:
		r.addProblem(key, Warning, key+" has no effect on Conductor",
			"EGO's slots determine how many executors run. Remove it, and limit them with SPARK_EGO_SLOTS_MAX and SPARK_EGO_EXECUTOR_SLOTS_MAX.")
	case strings.HasPrefix(key, egoPropertyPrefix) && getCatalogue().settings[key] == nil:
		if variable := strings.ToUpper(strings.ReplaceAll(key, ".", "_")); getCatalogue().settings[variable] != nil {
			r.addProblem(key, Warning, key+" is meant for spark-submit", "On an instance group, set "+variable+" instead.")
		}
	}
}
