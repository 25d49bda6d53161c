package standalone_test

import (
	"strings"
	"testing"
	"testing/synctest"

	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/sshtest"
	"terraform-provider-spectrumconductor/internal/standalone"
)

// Each case sets a value and then restores the value that the first apply found.
func TestRevertRestoresTheFile(t *testing.T) {
	const log4jName = "log4j.properties"
	for name, test := range map[string]struct{ fileName, text, key, value string }{
		"new_property":            {standalone.DefaultsFile, "# none\r\n", "spark.task.maxFailures", "6"},
		"byte_order_mark":         {standalone.DefaultsFile, "\ufeff# site\nspark.executor.memory=1g\n", "spark.executor.memory", "2g"},
		"literal_variable":        {standalone.EnvFile, "export SPARK_WORKER_MEMORY='4g'\n", "SPARK_WORKER_MEMORY", "8g"},
		"computed_variable":       {standalone.EnvFile, "SPARK_WORKER_CORES=$(nproc)\n", "SPARK_WORKER_CORES", "2"},
		"cores_without_option":    {standalone.EnvFile, "export SPARK_MASTER_OPTS=\"-Da=1\"\n", standalone.DefaultCoresKey, "2"},
		"cores_from_variable":     {standalone.EnvFile, "SPARK_MASTER_OPTS=\"-Dspark.deploy.defaultCores=$(nproc)\"\n", standalone.DefaultCoresKey, "2"},
		"cores_inside_an_if":      {standalone.EnvFile, "if [ -d /big ]; then SPARK_MASTER_OPTS=-Dspark.deploy.defaultCores=8; fi\n", standalone.DefaultCoresKey, "2"},
		"level":                   {log4jName, "log4j.rootLogger=INFO, file\n", standalone.LogLevelKey, "WARN"},
		"level_from_variable":     {log4jName, "log4j.rootLogger=${level}, file\n", standalone.LogLevelKey, "WARN"},
		"level_from_own_variable": {log4jName, "level=INFO\nlog4j.rootLogger=${level}, file\n", standalone.LogLevelKey, "WARN"},
	} {
		runWithFakeClock(t, name, func(t *testing.T) {
			f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
			filePath := confDirectory + "/" + test.fileName
			f.SetContent(filePath, test.text)
			run := f.startRun()
			run.service.Restart = nil
			if test.fileName == log4jName {
				run.service.Log4jFile = log4jName
			}
			values := settings.Map{test.key: test.value}
			result, err := f.applyValues(run, values)
			f.assertNoError(err)
			observation, err := run.manager.Refresh(t.Context(), run.service, values)
			f.assertNoError(err)
			assertEqual(t, "value after the apply", observation.Values[test.key], test.value)

			_, err = f.applyValues(run, result.Before)
			f.assertNoError(err)
			assertEqual(t, "text after the revert", f.GetContent(filePath), test.text)
		})
	}
}

func TestOriginalValueOfAScriptWithCRLF(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
		f.SetContent(envPath, strings.ReplaceAll(originalEnv, "\n", "\r\n"))
		result, err := f.applyValues(f.startRun(), tunedValues)
		f.assertNoError(err)
		f.assertFiles(tunedEnv, tunedDefaults)
		assertEqual(t, "original value", result.Before[standalone.DefaultCoresKey], "4")
	})
}
