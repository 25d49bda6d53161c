// Package conffile reads and edits standalone Spark's spark-env.sh, spark-defaults.conf and Log4j properties file.
package conffile

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-spectrumconductor/internal/spark"
)

// Request describes an edit of the three files. A nil field was not configured.
type Request struct {
	// SparkConf contains settings for spark-defaults.conf. A blank value removes its key.
	SparkConf map[string]string
	// SecretSparkConf contains settings that are written verbatim. Only their names are checked.
	SecretSparkConf map[string]string
	// SparkEnv contains variables for spark-env.sh, as literal text. A blank value removes its variable.
	SparkEnv map[string]string
	// UncheckedKeys lists the settings and variables that are not validated.
	UncheckedKeys []string
	SparkVersion  *string
	DefaultCores  *int64
	LogLevel      *string
	// Restore is applied before the other fields, without validation.
	Restore Snapshot
	// CheckRestored makes the rules across keys also report the conflicts that Restore causes.
	CheckRestored bool

	ExistingSparkEnv      *string
	ExistingSparkDefaults *string
	ExistingLog4j         *string
	// Log4jFileName is the base name of the Log4j file, if known. It selects the format of a new file.
	Log4jFileName string

	// OnHost is true if the files stay on their host. They may then contain secrets, no Problem quotes them,
	// and a file that needs no edit is returned byte for byte.
	OnHost bool
	// RestartsMaster is true if the master is restarted for a change of its default cores, which must then take effect.
	RestartsMaster bool
	// UnknownKeys lists settings whose values are not known yet.
	UnknownKeys []string
	// Incomplete is true if some input is not known yet, which defers the rules across inputs.
	Incomplete bool
}

// Files contains each file's text, or nil for one that was neither given nor has anything to set.
type Files struct {
	SparkEnv, SparkDefaults, Log4j *string
}

// renderer contains the state of one call of RenderFiles.
type renderer struct {
	Request
	mode          readMode
	version       spark.Version
	uncheckedKeys map[string]bool
	problems      Problems

	// level is the normalized LogLevel, or "".
	level string
	// env is spark-env.sh after the edit.
	env script
	// originalSettings and settings are the contents of spark-defaults.conf before and after SparkConf is applied.
	originalSettings, settings map[string]string
}

func newRenderer(request Request) *renderer {
	r := &renderer{Request: request, uncheckedKeys: map[string]bool{}, env: script{trace: newTrace()}}
	if request.OnHost {
		r.mode = modeOnHost
	}
	for _, key := range request.UncheckedKeys {
		r.uncheckedKeys[key] = true
	}
	return r
}

// RenderFiles edits the three files and checks them together. After an error it returns none of them.
func RenderFiles(request Request) (Files, Problems) {
	r := newRenderer(request)
	if !r.validateInputs() {
		return Files{}, r.problems
	}
	var files Files
	files.SparkEnv = r.renderEnv()
	r.checkVariableValues()
	files.SparkDefaults = r.renderDefaults()
	isReadable := !slices.ContainsFunc(r.problems.Inputs, func(p spark.Problem) bool { return p.Severity == spark.Error })
	files.Log4j = r.renderLog4j()
	if isReadable && !request.Incomplete {
		r.checkAcrossFiles()
	}
	if r.problems.HasError() {
		return Files{}, r.problems
	}
	return files, r.problems
}

// getExistingText returns the text of an input, and warns if its byte-order mark will be removed.
func (r *renderer) getExistingText(input string, text *string) string {
	if text == nil {
		return ""
	}
	if r.mode == modeStored && strings.HasPrefix(*text, byteOrderMark) {
		r.warnAboutByteOrderMark(input)
	}
	return *text
}

func (r *renderer) warnAboutByteOrderMark(input string) {
	r.problems.addWarning(input, "Byte-order mark removed from "+fileNames[input], "It made Spark ignore the first line, which now takes effect.")
}

func (r *renderer) renderEnv() *string {
	hasEdit := r.DefaultCores != nil || len(r.SparkEnv) > 0 || r.Restore.DefaultCores != nil || len(r.Restore.SparkEnv) > 0
	if !hasEdit && r.ExistingSparkEnv == nil {
		return nil
	}
	existing := r.getExistingText(InputSparkEnv, r.ExistingSparkEnv)
	s, err := readScript(existing, r.mode)
	if len(s.malformedAssignments) > 0 {
		r.problems.addWarning(InputSparkEnv, "Malformed assignment in spark-env.sh",
			"Bash reports an error and continues without the intended value at "+s.malformedAssignments.String()+
				`. Write no spaces around =, and quote a value that contains spaces, as in export NAME="-Da=1 -Db=2".`)
	}
	hasCarriageReturns := strings.Count(existing, "\r") > strings.Count(s.text, "\r")
	if err == nil {
		s, err = r.editEnv(s)
	}
	if err != nil {
		r.problems.addFileError(InputSparkEnv, err)
		return nil
	}
	r.env = s
	if r.mode == modeOnHost && !hasEdit {
		return &existing
	}
	if hasCarriageReturns {
		r.problems.addWarning(InputSparkEnv, "Line endings changed to LF in spark-env.sh",
			"Bash would read each carriage return as part of a value or a command.")
	}
	return &s.text
}

func (r *renderer) editEnv(s script) (_ script, err error) {
	if s, err = s.restoreVariables(r.Restore.SparkEnv); err != nil {
		return script{}, err
	}
	if r.Restore.DefaultCores != nil {
		if s, err = s.restoreDefaultCores(*r.Restore.DefaultCores); err != nil {
			return script{}, err
		}
	}
	variables := make(map[string]Value, len(r.SparkEnv))
	for name, text := range r.SparkEnv {
		variables[name] = convertVariable(name, text)
	}
	if s, err = s.setVariables(variables); err != nil {
		return script{}, err
	}
	var warnings []string
	if r.DefaultCores != nil {
		if s, warnings, err = s.setDefaultCores(strconv.FormatInt(*r.DefaultCores, 10), r.mode); err != nil {
			return script{}, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.SparkEnv)) {
		warnings = append(warnings, s.warnAboutReturn(name)...)
	}
	if len(warnings) > 0 {
		r.problems.addWarning(InputSparkEnv, "Part of spark-env.sh cannot be evaluated", strings.Join(warnings, "\n"))
	}
	return s, nil
}

func (r *renderer) renderDefaults() *string {
	file, err := parseProperties(r.getExistingText(InputSparkDefaults, r.ExistingSparkDefaults), r.mode, isSecretSetting)
	if err != nil {
		r.problems.addFileError(InputSparkDefaults, err)
		return nil
	}
	verbatimSettings := map[string]Value{}
	maps.Copy(verbatimSettings, r.Restore.SparkConf)
	for key, value := range r.SecretSparkConf {
		verbatimSettings[key] = Value{Known, value}
		if value == "" {
			verbatimSettings[key] = Value{State: Unset}
		}
	}
	r.originalSettings = file.getSettings()
	for key, value := range verbatimSettings {
		r.originalSettings[key] = value.Text
	}
	r.settings = maps.Clone(r.originalSettings)
	for key, value := range r.SparkConf {
		r.settings[key] = spark.NormalizeValue(key, value)
	}

	keys := file.listQuotedOrCommentedKeys(func(key string) bool {
		_, isVerbatim := verbatimSettings[key]
		return isVerbatim || r.isConfigured(key) || r.uncheckedKeys[key]
	})
	if len(keys) > 0 && !r.Incomplete {
		r.problems.addWarning(InputSparkDefaults, "Spark reads quotes and comments as part of a value",
			"Remove the quotes or the # comment or, if they are intended, add the key to unchecked_keys: "+keys.String()+".")
	}
	if r.SparkConf == nil && len(verbatimSettings) == 0 && r.ExistingSparkDefaults == nil {
		return nil
	}
	return new(file.applySettings(r.SparkConf, verbatimSettings))
}

func (r *renderer) isConfigured(key string) bool {
	_, isConfigured := r.SparkConf[key]
	return isConfigured
}

func (r *renderer) renderLog4j() *string {
	if r.LogLevel == nil && r.Restore.LogLevel == nil && r.ExistingLog4j == nil {
		return nil
	}
	text := r.getExistingText(InputLog4j, r.ExistingLog4j)
	hidesRootLogger := hasAnyPrefix(text, byteOrderMark+"log4j.root", byteOrderMark+"rootLogger")
	if r.mode == modeOnHost && r.level != "" && hidesRootLogger {
		r.warnAboutByteOrderMark(InputLog4j)
		text = strings.TrimPrefix(text, byteOrderMark)
	}
	text, err := r.editLog4j(text)
	if err != nil {
		r.problems.addFileError(InputLog4j, err)
		return nil
	}
	return &text
}

func (r *renderer) editLog4j(text string) (string, error) {
	file, err := parseLog4j(text, r.mode)
	if err != nil {
		return "", err
	}
	if r.level == "" {
		if r.Restore.LogLevel == nil {
			return file.text, nil
		}
		return file.restoreRootLevel(*r.Restore.LogLevel, r.selectLog4jFormat())
	}
	file.systemProperties = r.listSystemProperties()
	if text, err = file.setRootLevel(r.level, r.selectLog4jFormat()); err != nil {
		return "", err
	}
	if text != file.text {
		if file, err = parseLog4j(text, modeOnHost); err != nil {
			return "", err
		}
		file.mode = r.mode
	}
	file.checkRootLevel(r.level, &r.problems)
	if !r.Incomplete {
		r.checkLog4jFormat(file)
	}
	return text, nil
}
