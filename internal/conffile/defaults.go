package conffile

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"terraform-provider-spectrumconductor/internal/spark"
)

// ParseDefaults returns the settings that Spark reads from the text of a spark-defaults.conf.
// It rejects a text that contains a secret.
func ParseDefaults(text string) (map[string]string, error) {
	return parseSettings(text, modeStored)
}

// ReadDefaults is ParseDefaults for a file that stays on its host, and accepts secrets.
func ReadDefaults(text string) (map[string]string, error) {
	return parseSettings(text, modeOnHost)
}

func parseSettings(text string, mode readMode) (map[string]string, error) {
	file, err := parseProperties(text, mode, isSecretSetting)
	if err != nil {
		return nil, err
	}
	return file.getSettings(), nil
}

func (p properties) getSettings() map[string]string {
	settings := make(map[string]string, len(p.effective))
	for key, e := range p.effective {
		settings[key] = trimValue(e.value)
	}
	return settings
}

var quoteOrCommentPattern = regexp.MustCompile(`^"[^"]*"$|^'[^']*'$|[ \t]#`)

// listQuotedOrCommentedKeys lists the settings that are written as in a shell script, except those for which isSkipped is true.
func (p properties) listQuotedOrCommentedKeys(isSkipped func(key string) bool) locationList {
	var keys locationList
	for _, e := range p.entries {
		isReadBySpark := strings.HasPrefix(e.key, "spark.") && p.isEffective(e)
		if !isReadBySpark || !quoteOrCommentPattern.MatchString(trimValue(e.value)) {
			continue
		}
		// A password may contain any character.
		if !isSkipped(e.key) && !spark.IsSecretKey(e.key) {
			keys.addLine(p.formatLabel(e.key), p.text, e.start)
		}
	}
	return keys
}

// formatLabel returns label, or "" if text of the file must not appear in messages.
func (p properties) formatLabel(label string) string {
	if p.mode == modeOnHost {
		return ""
	}
	return label
}

// applySettings returns the file's text with each key set, or removed if its value is blank.
// The values of verbatimSettings are neither normalized nor compared by meaning.
func (p properties) applySettings(settings map[string]string, verbatimSettings map[string]Value) string {
	values := make(map[string]Value, len(settings)+len(verbatimSettings))
	maps.Copy(values, verbatimSettings)
	for key, value := range settings {
		values[key] = p.selectValue(key, value)
	}

	var splices []splice
	var addedLines []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values[key]
		if value.State != Known {
			continue
		}
		e, isPresent := p.effective[key]
		if !isPresent {
			addedLines = append(addedLines, formatEntry(key, value.Text))
		} else if trimValue(e.value) != trimValue(value.Text) {
			splices = append(splices, e.replaceValue(value.Text))
		}
	}
	for _, e := range p.entries {
		if values[e.key].State == Unset {
			splices = append(splices, splice{e.start, e.end, ""})
		}
	}
	return appendLines(applySplices(p.text, splices), addedLines...)
}

// selectValue returns the value to write for key: the file's own spelling if that is equivalent to desired.
func (p properties) selectValue(key, desired string) Value {
	current := trimValue(p.effective[key].value)
	normalized := spark.NormalizeValue(key, desired)
	if normalized == "" {
		return Value{State: Unset}
	}
	// A value from ParseDefaults keeps the line breaks at its ends, which NormalizeValue trims for most keys.
	if desired == current && normalized == strings.TrimSpace(current) {
		return Value{Known, current}
	}
	// An equivalent value may still be spelled so that it fails, as a driver's "2gb" does.
	isEquivalent := current != "" && spark.EqualValues(key, current, normalized) && spark.NormalizeValue(key, current) == current
	if isEquivalent {
		return Value{Known, current}
	}
	return Value{Known, normalized}
}
