package conffile

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"terraform-provider-spectrumconductor/internal/spark"
)

// validateInputs checks each configured value by itself, and reports whether the files can be edited with them.
func (r *renderer) validateInputs() (canEdit bool) {
	r.parseVersion()
	r.parseLevel()
	if r.DefaultCores != nil && (*r.DefaultCores < 1 || *r.DefaultCores > math.MaxInt32) {
		r.problems.addError(inputDefaultCores, "Use a whole number of cores from 1 to 2147483647, such as 2, or omit the attribute.")
	}
	if r.DefaultCores != nil && r.isConfigured(defaultCoresKey) && spark.NormalizeValue(defaultCoresKey, r.SparkConf[defaultCoresKey]) != "" {
		r.problems.addError(inputDefaultCores, "default_cores sets "+defaultCoresKey+", which spark_conf also sets. Remove one of the two.")
	}
	if !r.checkTotalSize("spark_conf", r.SparkConf) || !r.checkTotalSize("spark_env", r.SparkEnv) {
		return false
	}
	r.problems.Settings = spark.CheckConf(r.buildConf())
	return r.validateVariables()
}

func (r *renderer) buildConf() spark.Conf {
	return spark.Conf{
		Settings:      r.SparkConf,
		UnknownKeys:   slices.AppendSeq(slices.Clone(r.UnknownKeys), maps.Keys(r.SecretSparkConf)),
		UncheckedKeys: r.UncheckedKeys,
		Standalone:    true,
	}
}

func (r *renderer) parseVersion() {
	if r.SparkVersion == nil {
		return
	}
	version, err := spark.ParseVersion(*r.SparkVersion)
	if err != nil {
		r.problems.addError("spark_version", `Use a Spark version such as "2.4.3", or omit the attribute.`)
	}
	r.version = version
}

func (r *renderer) parseLevel() {
	if r.LogLevel == nil {
		return
	}
	level, isValid := NormalizeLevel(*r.LogLevel)
	if !isValid {
		r.problems.addError(inputLogLevel, "Use one of "+strings.Join(levels, ", ")+".")
	} else if getLevelIndex(level) < getLevelIndex("WARN") {
		r.problems.addWarning(inputLogLevel, "Logging at "+level+" slows Spark down", "IBM advises WARN or a less verbose level, except while debugging.")
	}
	r.level = level
}

func (r *renderer) checkTotalSize(input string, values map[string]string) (isWithinLimit bool) {
	size := 0
	for key, value := range values {
		size += len(key) + len(value)
	}
	if size > MaxSize {
		r.problems.addError(input, "The keys and values of "+input+" together are larger than the limit of 1 MiB. Keep large data in separate files.")
	}
	return size <= MaxSize
}

// reservedVariables are read-only in bash, or change how Spark's launch scripts are parsed.
var reservedVariables = []string{"BASHOPTS", "BASH_VERSINFO", "EUID", "IFS", "PPID", "SHELLOPTS", "UID"}

// validateVariables reports whether every variable can be written to spark-env.sh.
func (r *renderer) validateVariables() (canWrite bool) {
	for _, name := range slices.Sorted(maps.Keys(r.SparkEnv)) {
		if detail := r.explainUnwritableVariable(name, r.SparkEnv[name]); detail != "" {
			problem := spark.Problem{Key: name, Severity: spark.Error, Summary: "Invalid variable in spark_env", Detail: detail}
			r.problems.Variables = append(r.problems.Variables, problem)
		}
	}
	return len(r.problems.Variables) == 0
}

// checkVariableValues validates the configured variables against the other Spark variables of the edited script.
func (r *renderer) checkVariableValues() {
	if len(r.SparkEnv) == 0 {
		return
	}
	conf := spark.Conf{Settings: map[string]string{}, UncheckedKeys: r.UncheckedKeys, Standalone: true}
	for name, text := range r.SparkEnv {
		conf.Settings[name] = convertVariable(name, text).Text
	}
	group := spark.Group{Version: r.version, Settings: map[string]string{}, Fallbacks: map[string]spark.Fallback{}}
	// An included file may set the variables that others depend on, although the script never names them.
	names := slices.AppendSeq([]string{"SPARK_DAEMON_MEMORY", daemonOpts}, maps.Keys(r.env.variables))
	for _, name := range names {
		_, isConfigured := r.SparkEnv[name]
		if isConfigured || !isSparkVariable(name) {
			continue
		}
		variable := r.getEnvVariable(name)
		if variable.State == Unresolved || r.Incomplete {
			group.Fallbacks[name] = spark.Fallback{Unknown: true}
		} else if variable.State == Known {
			group.Settings[name] = variable.Text
		}
	}
	r.problems.Variables = append(r.problems.Variables, spark.CheckVariables(conf, group)...)
}

func (r *renderer) explainUnwritableVariable(name, value string) string {
	switch {
	case !syntax.ValidName(name):
		return "A variable name consists of letters, digits and _, and does not start with a digit. Put a Spark property in spark_conf."
	case slices.Contains(reservedVariables, name):
		return "Bash reserves " + name + ", and Spark's launch scripts would fail if spark-env.sh set it. Remove it."
	case !utf8.ValidString(value) || strings.ContainsAny(value, "\x00\r\u0085"):
		return "The value of " + name + " contains a NUL, a carriage return or U+0085, which spark-env.sh cannot contain. Remove that character."
	case name == masterOpts && r.DefaultCores != nil:
		return "default_cores also edits " + masterOpts + ". Remove default_cores, and add " + coresOption + "N to this value."
	}
	return ""
}
