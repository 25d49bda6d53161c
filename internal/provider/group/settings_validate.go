package group

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/spark"
)

// validateSettings reports the problems of a configuration that do not depend on its group.
func (m *settingsModel) validateSettings(diags *diag.Diagnostics) {
	m.configuredSecrets = m.Secrets
	conf, secrets := m.buildSparkConf(), m.getConfiguredSecrets().Values
	problems := slices.Concat(checkPlainValues(conf), checkSecretValues(secrets), m.checkDuplicateKeys(secrets))
	slices.SortFunc(problems, func(a, b spark.Problem) int { return strings.Compare(a.Key, b.Key) })
	problems = append(problems, spark.CheckConf(conf)...)
	if len(problems) > 0 {
		diagnostics.AddProblems(diags, problems, m.buildPathResolver())
	}
	if len(secrets) > 0 && m.SecretsVersion.IsNull() {
		diags.AddAttributeError(secretsPath, "Missing "+secretsName+"_version",
			"Terraform cannot detect a change to a write-only value. Add "+secretsName+"_version = 1, and raise it whenever a secret changes.")
	}
	for operation, limit := range m.Timeouts.Attributes() {
		duration, err := time.ParseDuration(attrvalue.GetTrimmedString(limit))
		if err == nil && duration <= 0 {
			diags.AddAttributeError(path.Root("timeouts").AtName(operation), "Invalid timeouts."+operation,
				fmt.Sprintf(`timeouts.%s must be a positive duration, such as "60m".`, operation))
		}
	}
}

func newErrorProblem(key, summary, detail string) spark.Problem {
	return spark.Problem{Key: key, Severity: spark.Error, Summary: summary, Detail: detail}
}

func checkPlainValues(conf spark.Conf) []spark.Problem {
	var problems []spark.Problem
	for key, value := range conf.Settings {
		// spark.CheckConf reports a value under the key of a secret.
		isMask := value == settings.RedactedPlaceholder || (settings.IsPlaceholder(key, value) && !spark.IsSecret(key, value))
		if isMask {
			problems = append(problems, newErrorProblem(key, "A mask in place of a value for "+key,
				"This text is shown instead of a hidden value, and saving it would overwrite that value. Give the real value, or omit the key."))
		}
		if isPortKey(key) && settings.IsUnset(value) && !slices.Contains(conf.UncheckedKeys, key) {
			problems = append(problems, newErrorProblem(key, key+" cannot be unset",
				"The group would take Spark's default port, which is unlikely to be free. Give a port, or omit the key."))
		}
	}
	return problems
}

func checkSecretValues(secrets settings.Map) []spark.Problem {
	var problems []spark.Problem
	for key, value := range secrets {
		switch {
		case value == "":
			problems = append(problems, newErrorProblem(key, "Empty secret for "+key, `Give its value. To unset the key, set it to "" in spark_conf.`))
		case settings.IsPlaceholder(key, value):
			problems = append(problems, newErrorProblem(key, "A mask in place of the secret for "+key,
				"A server shows this text instead of a secret, and saving it would overwrite the secret. Give the real value."))
		case isPortKey(key):
			problems = append(problems, newErrorProblem(key, key+" cannot be a secret",
				"The group publishes its ports, and the plan must check that they are free. Move it to spark_conf."))
		case !strings.HasPrefix(key, "spark.") && strings.ContainsAny(value, "\r\n"):
			problems = append(problems, newErrorProblem(key, "Line break in "+key,
				"Conductor writes variables into a shell file, where the second line would run as a command. Give it on one line."))
		}
	}
	return problems
}

// checkDuplicateKeys ignores unknown values, which may turn out to be null.
func (m *settingsModel) checkDuplicateKeys(secrets settings.Map) []spark.Problem {
	var problems []spark.Problem
	isSeen := map[string]bool{}
	for _, values := range []settings.Map{attrvalue.ToPartialMap(m.SparkConf).Values, m.getTypedSettings().Values, secrets} {
		for key := range values {
			if isSeen[key] {
				problems = append(problems, newErrorProblem(key, key+" is given twice", "Another attribute of this resource sets it too. Keep one of the two."))
			}
			isSeen[key] = true
		}
	}
	return problems
}
