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

const (
	coresProperty = "spark.deploy.defaultCores"
	daemonEnv     = "SPARK_DAEMON_JAVA_OPTS=\"-Dspark.deploy.defaultCores=4\"\n"
)

func TestPropertyRestartsOnlyTheDaemonThatReadsIt(t *testing.T) {
	for key, test := range map[string]struct {
		restartCount int
		isWorkerKey  bool
	}{
		"spark.deploy.retainedApplications": {1, false},
		"spark.master.rest.port":            {1, false},
		"spark.worker.timeout":              {1, true},
		"spark.dead.worker.persistence":     {1, false},
		"spark.worker.cleanup.interval":     {0, true},
		"spark.history.ui.port":             {0, false},
	} {
		runWithFakeClock(t, key, func(t *testing.T) {
			f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
			_, err := f.applyValues(f.startRun(), settings.Map{key: "3000"})
			f.assertNoError(err)
			f.assertMaster("4", test.restartCount)
			assertEqual(t, "is a worker's key", standalone.IsWorkerKey(key), test.isWorkerKey)
		})
	}
}

func TestRevertOfDefaultCoresExposesTheOptionOfAllDaemons(t *testing.T) {
	for name, env := range map[string]string{"literal": daemonEnv, "computed": strings.Replace(daemonEnv, "4", "$(echo 4)", 1)} {
		runWithFakeClock(t, name, func(t *testing.T) {
			f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
			f.SetContent(envPath, env)
			result, err := f.applyValues(f.startRun(), settings.Map{standalone.DefaultCoresKey: "2"})
			f.assertNoError(err)
			f.assertMaster("2", 1)
			// The second apply has nothing to change, and must find no outdated master.
			for range 2 {
				reverted, err := f.applyValues(f.startRun(), result.Before)
				f.assertNoError(err)
				f.assertFiles(env, originalDefaults)
				f.assertMaster("4", 2)
				assertEqual(t, "restart is pending after the apply", reverted.IsRestartPending, false)
			}
			run := f.startRun()
			observation, err := run.manager.Refresh(t.Context(), run.service, result.Before)
			f.assertNoError(err)
			assertEqual(t, "restart is pending after a refresh", observation.IsRestartPending, false)
		})
	}
}

func TestRevertOfAnOverriddenProperty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
		f.SetContent(defaultsPath, coresProperty+" 4\n")
		_, err := f.applyValues(f.startRun(), settings.Map{coresProperty: "1"})
		f.assertNoError(err)
		f.assertMaster("4", 1)
	})
}

func TestOverriddenDefaultCoresFailAtPlan(t *testing.T) {
	for name, test := range map[string]struct {
		env, value           string
		hasRestart, isFailed bool
	}{
		"option_of_the_master":  {originalEnv, "2", true, true},
		"option_of_all_daemons": {daemonEnv, "2", true, true},
		"same_value":            {originalEnv, "4", true, false},
		"without_restart":       {originalEnv, "2", false, false},
	} {
		runWithFakeClock(t, name, func(t *testing.T) {
			f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
			f.SetContent(envPath, test.env)
			service, values := f.startRun().service, settings.Map{coresProperty: test.value}
			if !test.hasRestart {
				service.Restart = nil
			}
			review, err := service.ReviewChange(t.Context(), settings.Change{Values: values}, conffile.Request{OnHost: true, SparkConf: values})
			f.assertNoError(err)
			assertEqual(t, "has an error", review.Problems.HasError(), test.isFailed)
			assertEqual(t, "names the option", strings.Contains(fmt.Sprint(review.Problems), "takes precedence"), test.value != "4")
		})
	}
}
