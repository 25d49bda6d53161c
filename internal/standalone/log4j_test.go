package standalone_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/sshtest"
	"terraform-provider-spectrumconductor/internal/standalone"
)

const log4jPath = confDirectory + "/log4j.properties"

var warnLevel = settings.Map{standalone.LogLevelKey: "WARN"}

func (f *fixture) startLog4jRun(text string) *providerRun {
	f.SetContent(log4jPath, text)
	run := f.startRun()
	run.service.Log4jFile, run.service.Restart = "log4j.properties", nil
	return run
}

func TestAppendersFromAVariableAreNotInlined(t *testing.T) {
	const text = "root.logger=INFO,console\nlog4j.rootLogger=${root.logger}\n"
	// An option in a start command or in Liberty's jvm.options appears in no file that the provider reads.
	for name, env := range map[string]string{"option_in_spark_env": `SPARK_DAEMON_JAVA_OPTS="-Droot.logger=INFO,file"`, "option_elsewhere": ""} {
		runWithFakeClock(t, name, func(t *testing.T) {
			f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
			f.SetContent(envPath, env)
			_, err := f.applyValues(f.startLog4jRun(text), warnLevel)
			f.assertErrorContains(err, "appenders cannot be determined")
			assertEqual(t, "text", f.GetContent(log4jPath), text)
		})
	}
}

func TestLog4jReviewReadsSparksFiles(t *testing.T) {
	for name, test := range map[string]struct{ env, defaults, expected string }{
		"level_override":       {defaults: "spark.log.level INFO\n", expected: "spark.log.level overrides log_level"},
		"option_adds_appender": {env: "SPARK_DAEMON_JAVA_OPTS=-Dlevel=INFO,file\n", expected: "appenders cannot be determined"},
		"unrelated_warnings":   {env: "export A=-Dx=1 -Dy=2\n", defaults: "spark.app.name \"a\"\n"},
		"unparsable_script":    {env: "if\n"},
	} {
		runWithFakeClock(t, name, func(t *testing.T) {
			f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
			f.SetContent(envPath, test.env)
			f.SetContent(defaultsPath, test.defaults)
			service := f.startLog4jRun("level=INFO\nlog4j.rootLogger=${level}, console\n").service
			review, err := service.ReviewChange(t.Context(), settings.Change{Values: warnLevel}, conffile.Request{OnHost: true, LogLevel: new("WARN")})
			f.assertNoError(err)
			problems := review.Problems.Inputs
			if (len(problems) == 0) != (test.expected == "") || !strings.Contains(fmt.Sprint(problems), test.expected) {
				t.Errorf("problems = %v, expected %q", problems, test.expected)
			}
		})
	}
}

func TestLog4jRefreshReadsNoOtherFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
		run := f.startLog4jRun("log4j.rootLogger=WARN, console\n")
		_, err := run.manager.Refresh(t.Context(), run.service, warnLevel)
		f.assertNoError(err)
		operations := fmt.Sprint(f.ListOperations())
		for name, isRead := range map[string]bool{"log4j.properties": true, standalone.EnvFile: false, standalone.DefaultsFile: false} {
			assertEqual(t, name+" is read", strings.Contains(operations, name), isRead)
		}
	})
}
