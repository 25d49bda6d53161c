package standalone

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/spark"
)

// UnresolvedValue begins a value that depends on a condition, a command or a variable. It is stored in state.
const UnresolvedValue = "(not determined by the file's text)"

func formatValue(value conffile.Value) string {
	if value.State == conffile.Unresolved {
		return UnresolvedValue + value.Text
	}
	return value.Text
}

func parseValue(text string) conffile.Value {
	expression, isUnresolved := strings.CutPrefix(text, UnresolvedValue)
	switch {
	case isUnresolved:
		return conffile.Value{State: conffile.Unresolved, Text: expression}
	case text == "":
		return conffile.Value{State: conffile.Unset}
	default:
		return conffile.Value{State: conffile.Known, Text: text}
	}
}

// parseFile returns the function that looks up a key in file.
func (s *Service) parseFile(file textFile) (getValue func(key string) conffile.Value, err error) {
	switch file.name {
	case s.Log4jFile:
		level, err := conffile.ReadRootLevel(file.text)
		return func(string) conffile.Value { return level }, err
	case DefaultsFile:
		properties, err := conffile.ReadDefaults(file.text)
		return func(key string) conffile.Value { return conffile.Value{State: conffile.Known, Text: properties[key]} }, err
	}
	env, err := conffile.ReadEnv(file.text)
	return func(key string) conffile.Value {
		if key == DefaultCoresKey {
			return env.GetDefaultCores()
		}
		return env.GetVariable(key)
	}, err
}

// readValues returns the value in file of each key of expected. A value that the text does not determine counts as
// the expected one if setting it would leave the text as it is.
func (s *Service) readValues(file textFile, expected settings.Map) (settings.Map, error) {
	getValue, err := s.parseFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot parse %s: %w", file.Path, err)
	}
	values := make(settings.Map, len(expected))
	for key, expectedValue := range expected {
		value := getValue(key)
		values[key] = formatValue(value)
		if value.State != conffile.Unresolved || parseValue(expectedValue).State != conffile.Known {
			continue
		}
		text, err := s.editText(file, settings.Map{key: expectedValue})
		if err == nil && text == file.text {
			values[key] = expectedValue
		}
	}
	return values, nil
}

func toConfSnapshot(values settings.Map) conffile.Snapshot {
	result := conffile.Snapshot{SparkConf: map[string]conffile.Value{}, SparkEnv: map[string]conffile.Value{}}
	for key, text := range values {
		value := parseValue(text)
		switch {
		case key == DefaultCoresKey:
			result.DefaultCores = &value
		case key == LogLevelKey:
			result.LogLevel = &value
		case IsVariable(key):
			result.SparkEnv[key] = value
		default:
			result.SparkConf[key] = value
		}
	}
	return result
}

// addExistingText gives request the text of file.
func (s *Service) addExistingText(request *conffile.Request, file textFile) {
	switch file.name {
	case s.Log4jFile:
		request.ExistingLog4j, request.Log4jFileName = &file.text, file.name
	case DefaultsFile:
		request.ExistingSparkDefaults = &file.text
	default:
		request.ExistingSparkEnv = &file.text
	}
}

// editText returns the text of file with values, which are not validated: they may be original values that are restored.
func (s *Service) editText(file textFile, values settings.Map) (string, error) {
	request := conffile.Request{OnHost: true, Incomplete: true, SparkVersion: s.SparkVersion, Restore: toConfSnapshot(values)}
	// Only a configured level creates a file with an appender.
	if level := request.Restore.LogLevel; level != nil && level.State == conffile.Known {
		request.LogLevel, request.Restore.LogLevel = &level.Text, nil
	}
	s.addExistingText(&request, file)
	files, problems := conffile.RenderFiles(request)
	for _, problem := range slices.Concat(problems.Inputs, problems.Settings, problems.Variables) {
		if problem.Severity == spark.Error {
			return "", fmt.Errorf("cannot edit %s: %s", file.Path, problem.Detail)
		}
	}
	return *cmp.Or(files.Log4j, files.SparkDefaults, files.SparkEnv), nil
}
