package conffile

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-spectrumconductor/internal/spark"
)

// checkAcrossFiles checks the configuration that results from the three files together.
func (r *renderer) checkAcrossFiles() {
	group := spark.Group{Version: r.version, Fallbacks: r.buildFallbacks()}
	if r.ExistingSparkDefaults != nil {
		group.Settings = r.originalSettings
	}
	conf := r.buildConf()
	if r.CheckRestored {
		conf.RestoredValues = map[string]string{}
		for key, value := range r.Restore.SparkConf {
			conf.RestoredValues[key] = value.Text
		}
	}
	r.problems.Settings = append(r.problems.Settings, spark.CheckConfOnGroup(conf, group)...)
	r.checkCores()
	r.checkWorkerMemory()
	r.checkOverriddenSettings()
	r.checkOverriddenVariables()
	r.checkLevelOverride()
	// These messages name keys of the existing file, which must not leave a host.
	if r.mode == modeStored && r.ExistingSparkDefaults != nil && !r.problems.HasError() {
		r.checkExistingSettings()
	}
}

// checkExistingSettings warns about the settings that spark_conf does not name and that Spark rejects.
func (r *renderer) checkExistingSettings() {
	const maxWarnings = 10
	settings := maps.Clone(r.settings)
	maps.DeleteFunc(settings, func(key, _ string) bool { return !strings.HasPrefix(key, "spark.") })
	warningCount := 0
	for _, problem := range spark.CheckExistingSettings(spark.Group{Version: r.version, Settings: settings}) {
		// Quotes and comments have a warning of their own.
		isReported := quoteOrCommentPattern.MatchString(settings[problem.Key])
		if isReported || r.isConfigured(problem.Key) || r.uncheckedKeys[problem.Key] {
			continue
		}
		r.problems.addWarning(InputSparkDefaults, problem.Summary, problem.Detail+" To correct the setting, add it to spark_conf.")
		warningCount++
		if warningCount == maxWarnings {
			return
		}
	}
}

// addRuleProblem reports a problem on the first configured source of values, unless any source is unchecked.
// A conflict that involves nothing configured is not reported.
func (r *renderer) addRuleProblem(severity spark.Severity, summary, detail string, values ...effectiveValue) {
	var sources []string
	for _, value := range values {
		sources = append(sources, value.sources...)
	}
	if slices.ContainsFunc(sources, func(source string) bool { return r.uncheckedKeys[source] }) {
		return
	}
	for _, source := range sources {
		problem := spark.Problem{Key: source, Severity: severity, Summary: summary, Detail: detail}
		switch {
		case source == inputDefaultCores || source == inputLogLevel:
			r.problems.Inputs = append(r.problems.Inputs, problem)
		case r.changesSetting(source):
			r.problems.Settings = append(r.problems.Settings, problem)
		case r.changesVariable(source):
			r.problems.Variables = append(r.problems.Variables, problem)
		default:
			continue
		}
		return
	}
}

func (r *renderer) changesSetting(key string) bool {
	_, isRestored := r.Restore.SparkConf[key]
	return r.isConfigured(key) || isRestored && r.CheckRestored
}

func (r *renderer) changesVariable(name string) bool {
	_, isConfigured := r.SparkEnv[name]
	_, isRestored := r.Restore.SparkEnv[name]
	return isConfigured || isRestored && r.CheckRestored
}

// parseCount returns a positive integer, or zero if the value is not known to be one.
func (v effectiveValue) parseCount() int64 {
	count, err := strconv.ParseInt(strings.TrimSpace(v.Text), 10, 32)
	if err != nil || count < 0 {
		return 0
	}
	return count
}

// parseMiB returns a memory size, or zero if the value is not known to be one.
func (v effectiveValue) parseMiB() int64 {
	size, err := spark.ParseSize(v.Text, 1)
	if err != nil {
		return 0
	}
	return size / spark.MiB
}

func (r *renderer) checkCores() {
	executorCores, required := r.getApplicationSetting(executorCoresKey), r.getRequiredCores()
	r.checkCoreLimit(required, r.getEnvVariable("SPARK_WORKER_CORES"))

	maxCores, defaultCores := r.getApplicationSetting(maxCoresKey), r.getEffectiveDefaultCores()
	if maxCores.State == Known && r.DefaultCores != nil {
		r.addRuleProblem(spark.Warning, "default_cores has no effect with "+maxCoresKey,
			"The master's default applies only to applications that do not set "+maxCoresKey+". Remove "+maxCores.origin+", or remove default_cores.",
			defaultCores, maxCores)
	}
	// Package spark compares these two keys itself when spark_conf names either.
	isCheckedBySpark := maxCores.State == Known && executorCores.State == Known && (r.changesSetting(maxCoresKey) || r.changesSetting(executorCoresKey))
	if !isCheckedBySpark {
		r.checkCoreLimit(required, maxCores.withFallback(defaultCores))
	}
}

func (r *renderer) checkCoreLimit(required, limit effectiveValue) {
	if limit.parseCount() == 0 || required.parseCount() <= limit.parseCount() {
		return
	}
	r.addSchedulingProblem("Too few cores for an application to run",
		fmt.Sprintf("%[1]s is %[2]d, but %[3]s is %[4]d, so an application would wait forever for cores. Raise %[3]s to %[2]d, or lower %[1]s.",
			required.origin, required.parseCount(), limit.origin, limit.parseCount())+formatWorkerHint(limit),
		limit, required)
}

// addSchedulingProblem reports an application that a standalone master cannot schedule.
func (r *renderer) addSchedulingProblem(summary, detail string, values ...effectiveValue) {
	severity, master := spark.Error, r.getApplicationSetting("spark.master")
	if master.State == Known && hasAnyPrefix(master.Text, "local", "yarn", "k8s://", "mesos://") {
		severity = spark.Warning
		detail += " spark.master is not a standalone master, so this affects only an application that is submitted to one with --master."
	}
	r.addRuleProblem(severity, summary, detail, values...)
}

func formatWorkerHint(limit effectiveValue) string {
	if !strings.HasPrefix(limit.origin, "SPARK_WORKER_") {
		return ""
	}
	return " If workers on other hosts are larger, add " + limit.sources[0] + " to unchecked_keys."
}

func (r *renderer) checkWorkerMemory() {
	heap, limit := r.getExecutorHeap(), r.getEnvVariable("SPARK_WORKER_MEMORY")
	if limit.parseMiB() == 0 || heap.parseMiB() <= limit.parseMiB() {
		return
	}
	r.addSchedulingProblem("Too little worker memory for an executor",
		fmt.Sprintf(`%[1]s is %[2]d MiB, but %[3]s is %[4]d MiB, so an application would wait forever for an executor. `+
			`Raise SPARK_WORKER_MEMORY to "%[2]dm", or lower the executor's memory.`,
			heap.origin, heap.parseMiB(), limit.origin, limit.parseMiB())+formatWorkerHint(limit),
		heap, limit)
}

// IsMasterProperty reports whether the master reads key, which it does only when it starts.
func IsMasterProperty(key string) bool {
	return hasAnyPrefix(key, "spark.deploy.", "spark.master.", "spark.dead.worker.") || key == "spark.worker.timeout"
}

// getDaemonVariable returns the variable with the Java options of the daemon that reads key, or "".
func getDaemonVariable(key string) string {
	switch {
	case IsMasterProperty(key):
		return masterOpts
	case strings.HasPrefix(key, "spark.worker."):
		return "SPARK_WORKER_OPTS"
	case strings.HasPrefix(key, "spark.history."):
		return "SPARK_HISTORY_OPTS"
	}
	return ""
}

// checkOverriddenSettings reports each key of spark_conf that spark-env.sh overrides.
func (r *renderer) checkOverriddenSettings() {
	// Each variable is split once, however many keys there are.
	propertiesByVariable := map[string]map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(r.SparkConf)) {
		daemonVariable := getDaemonVariable(key)
		if daemonVariable == "" {
			continue
		}
		for _, variable := range []string{daemonVariable, daemonOpts} {
			if propertiesByVariable[variable] == nil {
				propertiesByVariable[variable] = listProperties(r.getEnvText(variable))
			}
			if text, exists := propertiesByVariable[variable][key]; exists {
				override := effectiveValue{Value: Value{Known, text}, origin: "-D" + key + " in " + variable, sources: []string{variable}}
				r.reportIfOverridden(key, r.getFileSetting(key), override)
				break
			}
		}
	}
	if r.isConfigured("spark.local.dir") {
		r.reportIfOverridden("spark.local.dir", r.getFileSetting("spark.local.dir"), r.getEnvVariable("SPARK_LOCAL_DIRS"))
	}
}

// checkOverriddenVariables warns about each variable of spark_env that spark-defaults.conf overrides.
func (r *renderer) checkOverriddenVariables() {
	for _, key := range slices.Sorted(maps.Keys(fallbackVariables)) {
		if _, isConfigured := r.SparkEnv[fallbackVariables[key]]; isConfigured {
			r.reportIfOverridden(key, r.getEnvVariable(fallbackVariables[key]), r.getFileSetting(key))
		}
	}
}

func (r *renderer) reportIfOverridden(key string, configured, override effectiveValue) {
	if configured.State != Known || override.State != Known || spark.EqualValues(key, configured.Text, override.Text) {
		return
	}
	severity := spark.Warning
	if key == defaultCoresKey && r.RestartsMaster {
		severity = spark.Error
	}
	r.addRuleProblem(severity, configured.sources[0]+" has no effect",
		override.origin+" takes precedence over "+configured.origin+". Remove one of the two, or give both the same value.", configured, override)
}

// checkLevelOverride warns if spark.log.level, which exists from Spark 3.5, replaces log_level in every application.
func (r *renderer) checkLevelOverride() {
	override := r.getApplicationSetting("spark.log.level")
	level, isValid := NormalizeLevel(override.Text)
	isIgnored := r.version.IsKnown() && !r.version.IsAtLeast(3, 5)
	if r.level == "" || !isValid || level == r.level || isIgnored {
		return
	}
	r.addRuleProblem(spark.Warning, "spark.log.level overrides log_level",
		"From Spark 3.5, applications log at the level of "+override.origin+", which is "+level+". Remove that setting, or set it to "+r.level+".",
		effectiveValue{sources: []string{inputLogLevel}}, override)
}

// selectLog4jFormat returns the format that the file's name or else the Spark version requires. The default is Log4j 1.
func (r *renderer) selectLog4jFormat() log4jFormat {
	isUnnamed := r.Log4jFileName != "log4j.properties"
	if strings.HasPrefix(r.Log4jFileName, "log4j2") || isUnnamed && r.version.IsAtLeast(3, 3) {
		return log4j2
	}
	return log4j1
}

// checkLog4jFormat reports a file whose format its reader ignores.
func (r *renderer) checkLog4jFormat(file log4jFile) {
	const conversion = " Convert it, or start from an empty file, which gets a complete configuration."
	if strings.HasPrefix(r.Log4jFileName, "log4j2") && !slices.Contains(file.formats, log4j2) {
		r.problems.addError(inputLogLevel, "The file is named for Log4j 2 but has only Log4j 1 keys (log4j.*), which Log4j 2 ignores."+conversion)
		return
	}
	systemProperties := r.listSystemProperties()
	_, namesLog4j1File := systemProperties["log4j.configuration"]
	_, namesLog4j2File := systemProperties["log4j.configurationFile"]
	hasExplicitReader := namesLog4j1File || namesLog4j2File || systemProperties["log4j1.compatibility"] != ""
	usesLog4j2 := r.version.IsAtLeast(3, 3)
	switch {
	case !r.version.IsKnown() || hasExplicitReader:
		return
	case usesLog4j2 && (!slices.Contains(file.formats, log4j2) || r.Log4jFileName == "log4j.properties"):
		r.problems.addWarning(inputLogLevel, "Spark "+r.version.String()+" ignores a Log4j 1 file",
			"From 3.3, Spark reads only log4j2.properties, so with this file it logs at INFO."+conversion)
	case !usesLog4j2 && !slices.Contains(file.formats, log4j1):
		r.problems.addWarning(inputLogLevel, "Spark "+r.version.String()+" ignores a Log4j 2 file",
			"Before 3.3, Spark reads only log4j.properties with log4j.* keys, so with this file it logs at INFO."+conversion)
	}
}
