package standalone_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/sshtest"
	"terraform-provider-spectrumconductor/internal/standalone"
)

func TestRefreshReadsDefaultCores(t *testing.T) {
	for name, test := range map[string]struct {
		env, expected string
		isPending     bool
	}{
		"unchanged":            {originalEnv, "4", false},
		"edited_since_start":   {tunedEnv, "2", true},
		"removed_since_start":  {"", "", true},
		"inside_an_if":         {originalEnv + "if [ -d /big ]; then SPARK_MASTER_OPTS=-Dspark.deploy.defaultCores=8; fi\n", standalone.UnresolvedValue, false},
		"after_another_option": {`export SPARK_MASTER_OPTS="$(site-options) -Dspark.deploy.defaultCores=4"`, "4", false},
	} {
		runWithFakeClock(t, name, func(t *testing.T) {
			f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
			f.SetContent(envPath, test.env)
			run := f.startRun()
			observation, err := run.manager.Refresh(t.Context(), run.service, settings.Map{standalone.DefaultCoresKey: "4"})
			f.assertNoError(err)
			assertEqual(t, "value", observation.Values[standalone.DefaultCoresKey], test.expected)
			assertEqual(t, "restart is pending", observation.IsRestartPending, test.isPending)
			assertEqual(t, "effective cores", observation.EffectiveCores.Value, "4")
		})
	}
}

func TestRefreshAndReviewOnlyRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, zosOptions, sshtest.MasterBehavior{})
		run := f.startRun()
		_, err := run.manager.Refresh(t.Context(), run.service, tunedValues)
		f.assertNoError(err)
		review, err := run.service.ReviewChange(t.Context(), settings.Change{Values: tunedValues}, conffile.Request{OnHost: true})
		f.assertNoError(err)
		assertEqual(t, "changed keys", fmt.Sprint(review.ChangedKeys), "[default_cores spark.executor.memory]")
		readOperation := regexp.MustCompile(`^(Lstat|Stat|Get) |^exec .*\{ (uname -s;|cksum .* && chtag -p|od -An|COLUMNS=\d+ ps)`)
		for _, operation := range f.ListOperations() {
			if !readOperation.MatchString(operation.Kind + " " + operation.Argument) {
				t.Errorf("unexpected operation %s", operation)
			}
		}
	})
}

func TestReviewComparesTheChangeWithTheMaster(t *testing.T) {
	for name, test := range map[string]struct {
		values        settings.Map
		uncheckedKeys []string
		expected      string
	}{
		"memory_variable":     {values: settings.Map{"SPARK_EXECUTOR_MEMORY": "64g", "spark.executor.memory": ""}, expected: "SPARK_EXECUTOR_MEMORY in spark-env.sh is 65536m"},
		"overridden_variable": {values: settings.Map{"SPARK_EXECUTOR_MEMORY": "64g"}},
		"cores_variable":      {values: settings.Map{"SPARK_EXECUTOR_CORES": "5"}, expected: "SPARK_EXECUTOR_CORES in spark-env.sh is 5"},
		"submit_option":       {values: settings.Map{"SPARK_SUBMIT_OPTS": "-Dspark.executor.cores=5"}, expected: "Use at most 4,"},
		"task_cpus":           {values: settings.Map{"spark.task.cpus": "5"}, expected: "spark.task.cpus is 5"},
		"unchecked_variable":  {values: settings.Map{"SPARK_EXECUTOR_CORES": "5"}, uncheckedKeys: []string{"SPARK_EXECUTOR_CORES"}},
		"memory":              {values: settings.Map{"spark.executor.memory": "9g"}, expected: "Use at most 8192m"},
		"cores":               {values: settings.Map{"spark.executor.cores": "5"}, expected: "Use at most 4,"},
		"other_port":          {values: settings.Map{"SPARK_MASTER_PORT": "7078"}, expected: "returns as spark://127.0.0.1:7077"},
		"current_port":        {values: settings.Map{"SPARK_MASTER_PORT": "7077"}},
		"whole_worker":        {values: settings.Map{"spark.executor.memory": "8g", "spark.executor.cores": "4"}},
		"larger_worker":       {values: settings.Map{"spark.executor.memory": "9g", "SPARK_WORKER_MEMORY": "16g"}},
		"unchecked":           {values: settings.Map{"spark.executor.memory": "9g"}, uncheckedKeys: []string{"spark.executor.memory"}},
	} {
		runWithFakeClock(t, name, func(t *testing.T) {
			f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
			request := conffile.Request{OnHost: true, UncheckedKeys: test.uncheckedKeys}
			review, err := f.startRun().service.ReviewChange(t.Context(), settings.Change{Values: test.values}, request)
			f.assertNoError(err)
			assertEqual(t, "has an error", review.Problems.HasError(), test.expected != "")
			assertEqual(t, "names the limit", strings.Contains(fmt.Sprint(review.Problems), test.expected), true)
		})
	}
}

func TestWorkerCapacityDependsOnTheChangedKeys(t *testing.T) {
	const memoryKey = "spark.executor.memory"
	for name, test := range map[string]struct {
		change      settings.Change
		unknownKeys []string
		isRejected  bool
	}{
		"removal_exposes_the_variable": {change: settings.Change{RemovedKeys: []string{memoryKey}}, isRejected: true},
		"oversized_value_is_unchanged": {change: settings.Change{Values: settings.Map{"spark.task.cpus": "5", memoryKey: "2g"}}},
		"secret_is_not_printed":        {change: settings.Change{Secrets: settings.Map{memoryKey: "9g"}}},
		"unknown_key_can_override":     {change: settings.Change{Values: settings.Map{"spark.task.cpus": "6"}}, unknownKeys: []string{"spark.executor.cores"}},
	} {
		runWithFakeClock(t, name, func(t *testing.T) {
			f := newFixture(t, sshtest.Options{}, sshtest.MasterBehavior{})
			f.SetContent(envPath, "SPARK_EXECUTOR_MEMORY=64g\n")
			f.SetContent(defaultsPath, originalDefaults+"spark.task.cpus 5\n")
			review, err := f.startRun().service.ReviewChange(t.Context(), test.change, conffile.Request{OnHost: true, UnknownKeys: test.unknownKeys})
			f.assertNoError(err)
			assertEqual(t, "has an error", review.Problems.HasError(), test.isRejected)
		})
	}
}
