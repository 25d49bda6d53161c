package conffile

import (
	"slices"
	"strings"

	"terraform-provider-spectrumconductor/internal/spark"
)

const (
	executorCoresKey = "spark.executor.cores"
	maxCoresKey      = "spark.cores.max"
	taskCPUsKey      = "spark.task.cpus"

	daemonOpts = "SPARK_DAEMON_JAVA_OPTS"
	submitOpts = "SPARK_SUBMIT_OPTS"
)

// fallbackVariables maps a setting to the variable that spark-submit reads if spark-defaults.conf does not set it.
var fallbackVariables = map[string]string{
	executorCoresKey:      "SPARK_EXECUTOR_CORES",
	spark.ExecutorMemory:  "SPARK_EXECUTOR_MEMORY",
	"spark.driver.memory": "SPARK_DRIVER_MEMORY",
}

// effectiveValue is the value that Spark uses after the edit.
type effectiveValue struct {
	Value
	// origin names the source of the value, for messages.
	origin string
	// sources lists the keys and variables that were consulted, in order of precedence.
	sources []string
}

// withFallback returns v if it is set, and otherwise fallback.
func (v effectiveValue) withFallback(fallback effectiveValue) effectiveValue {
	if v.State != Unset {
		return v
	}
	fallback.sources = append(v.sources, fallback.sources...)
	return fallback
}

// getFileSetting returns a key's value in spark-defaults.conf.
func (r *renderer) getFileSetting(key string) effectiveValue {
	result := effectiveValue{Value: Value{Known, r.settings[key]}, origin: key, sources: []string{key}}
	_, isSecret := r.SecretSparkConf[key]
	isUnread := r.OnHost && r.ExistingSparkDefaults == nil && !r.isConfigured(key)
	switch {
	case isSecret || isUnread || slices.Contains(r.UnknownKeys, key):
		result.Value = Value{State: Unresolved}
	case result.Text == "":
		result.State = Unset
	}
	return result
}

// getEnvText returns the text of a variable, with markers for what the script does not determine.
func (r *renderer) getEnvText(name string) string {
	_, isConfigured := r.SparkEnv[name]
	isConfigured = isConfigured || name == masterOpts && r.DefaultCores != nil
	if r.OnHost && r.ExistingSparkEnv == nil && !isConfigured {
		return unknownText
	}
	// Spark's daemons and spark-submit are assumed to start without Spark variables in their environment.
	return strings.ReplaceAll(r.env.getState(name).value, inheritedText, "")
}

func (r *renderer) getEnvVariable(name string) effectiveValue {
	result := effectiveValue{Value: Value{Known, r.getEnvText(name)}, origin: name + " in spark-env.sh", sources: []string{name}}
	switch {
	case !isResolved(result.Text):
		result.Value = Value{State: Unresolved}
	case result.Text == "":
		result.State = Unset
	}
	return result
}

// getEnvProperty returns the value of the option -Dkey in a variable.
func (r *renderer) getEnvProperty(variable, key string) effectiveValue {
	return effectiveValue{Value: findProperty(r.getEnvText(variable), key), origin: "-D" + key + " in " + variable, sources: []string{variable}}
}

// getApplicationSetting follows spark-submit: spark-defaults.conf, then the key's variable, then a -D option of its own JVM.
func (r *renderer) getApplicationSetting(key string) effectiveValue {
	return r.getFileSetting(key).withFallback(r.getEnvFallback(key))
}

func (r *renderer) getEnvFallback(key string) effectiveValue {
	property := r.getEnvProperty(submitOpts, key)
	if name, exists := fallbackVariables[key]; exists {
		return r.getEnvVariable(name).withFallback(property)
	}
	return property
}

// getDaemonProperty follows spark-class: the daemon's own options, then those of all daemons. Both override spark-defaults.conf.
func (r *renderer) getDaemonProperty(daemonVariable, key string) effectiveValue {
	return r.getEnvProperty(daemonVariable, key).withFallback(r.getEnvProperty(daemonOpts, key))
}

func (r *renderer) getEffectiveDefaultCores() effectiveValue {
	cores := r.getDaemonProperty(masterOpts, defaultCoresKey).withFallback(r.getFileSetting(defaultCoresKey))
	if r.DefaultCores != nil {
		cores.origin, cores.sources = inputDefaultCores, []string{inputDefaultCores}
	} else if r.Restore.DefaultCores != nil && r.CheckRestored {
		cores.sources = append(cores.sources, inputDefaultCores)
	}
	return cores
}

// buildFallbacks returns the values that applications take from spark-env.sh, for the rules of package spark.
func (r *renderer) buildFallbacks() map[string]spark.Fallback {
	fallbacks := map[string]spark.Fallback{}
	for key, value := range listProperties(r.getEnvText(submitOpts)) {
		fallbacks[key] = spark.Fallback{Value: value, Origin: "-D" + key + " in " + submitOpts, Unknown: !isResolved(value)}
	}
	for key, name := range fallbackVariables {
		if variable := r.getEnvVariable(name); variable.State != Unset {
			fallbacks[key] = spark.Fallback{Value: variable.Text, Origin: variable.origin, Unknown: variable.State == Unresolved}
		}
	}
	return fallbacks
}

// listSystemProperties returns the -D options of every JVM that the other two files configure.
// The values of an option that occurs more than once are concatenated.
func (r *renderer) listSystemProperties() map[string]string {
	sources := []string{daemonOpts, submitOpts, masterOpts, "SPARK_WORKER_OPTS", "SPARK_HISTORY_OPTS"}
	for i, name := range sources {
		sources[i] = r.getEnvText(name)
	}
	for _, key := range []string{"driver.extraJavaOptions", "driver.defaultJavaOptions", "executor.extraJavaOptions", "executor.defaultJavaOptions"} {
		sources = append(sources, r.settings["spark."+key])
	}
	systemProperties := map[string]string{}
	for _, options := range sources {
		for key, value := range listProperties(options) {
			systemProperties[key] += value
		}
	}
	return systemProperties
}

// listProperties returns the system properties that options define.
func listProperties(options string) map[string]string {
	systemProperties := map[string]string{}
	for _, option := range splitOptions(options) {
		if definition, isProperty := strings.CutPrefix(option, "-D"); isProperty {
			key, value, _ := strings.Cut(definition, "=")
			systemProperties[key] = value
		}
	}
	return systemProperties
}

// splitOptions splits Java options as Spark's launcher does. If their quotes are unbalanced, as they may be around
// an unresolved expansion, it splits them at whitespace.
func splitOptions(options string) []string {
	// The launcher's splitting is defined on valid UTF-8, which inheritedText is not.
	const inheritedRune = "\u0085"
	words, err := spark.SplitJavaOptions(strings.ReplaceAll(options, inheritedText, inheritedRune))
	if err != nil {
		return strings.Fields(options)
	}
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, inheritedRune, inheritedText)
	}
	return words
}
