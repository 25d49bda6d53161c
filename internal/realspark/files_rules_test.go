//go:build realspark

package realspark_test

import (
	"context"
	_ "embed"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/conffile"
)

//go:embed java/GrantProbe.java
var grantProbeSource string

// masterState is the part of a master's /json/ page that shows what it granted.
type masterState struct {
	AliveWorkers int `json:"aliveworkers"`
	ActiveApps   []struct {
		Cores int `json:"cores"`
	} `json:"activeapps"`
}

// TestRulesAcrossFilesAgreeWithAStandaloneCluster has no expected values of its own:
// an error must occur exactly when the master grants no cores, and a warning exactly when log_level has no effect.
func TestRulesAcrossFilesAgreeWithAStandaloneCluster(t *testing.T) {
	const (
		version = "3.5.5"
		// Each of the three sources gives the master a different number of default cores.
		clusterEnv = "SPARK_DAEMON_JAVA_OPTS=-Dspark.deploy.defaultCores=1\nSPARK_MASTER_OPTS=-Dspark.deploy.defaultCores=2\n" +
			"SPARK_WORKER_CORES=4\nSPARK_WORKER_MEMORY=1g\n"
		clusterDefaults = "spark.deploy.defaultCores 8\n"
		log4j1Text      = "log4j.rootLogger=INFO, a\nlog4j.appender.a=org.apache.log4j.ConsoleAppender\nlog4j.appender.a.target=System.err\n"
		log4j2Text      = "property.root = INFO, a\nrootLogger = ${root}\nappender.a.type=Console\nappender.a.name=a\nappender.a.target=SYSTEM_ERR\n"
	)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	cluster := newStandaloneCluster(t, version, map[string]string{"spark-env.sh": clusterEnv, "spark-defaults.conf": clusterDefaults})
	cluster.compileProbe(ctx, t, "GrantProbe", grantProbeSource)
	uiPort := reservePort(t)
	master := "spark://" + cluster.startDaemon(ctx, t, "master.Master", "--webui-port", uiPort)
	cluster.startWorker(ctx, t, master)
	stateURL := "http://127.0.0.1:" + uiPort + "/json/"
	waitForWorker(ctx, t, stateURL)

	for name, test := range map[string]struct{ env, defaults, log4jName, log4j string }{
		"executor variable above default cores": {"SPARK_EXECUTOR_CORES=4", "", "log4j.properties", log4j1Text},
		"setting overrides variable":            {"SPARK_EXECUTOR_CORES=4", "spark.executor.cores 2", "log4j2.properties", log4j2Text},
		"submit option above default cores":     {"SPARK_SUBMIT_OPTS=-Dspark.executor.cores=3", "spark.log.level INFO", "log4j2.properties", log4j2Text},
		"variable overrides submit option":      {"SPARK_SUBMIT_OPTS=-Dspark.executor.cores=3\nSPARK_EXECUTOR_CORES=2", "", "log4j2.properties", ""},
		"executor above worker cores":           {"", "spark.cores.max 8\nspark.executor.cores 5", "log4j2.properties", ""},
		"heap variable above worker memory":     {"SPARK_EXECUTOR_MEMORY=1025m", "", "log4j2.properties", ""},
	} {
		t.Run(name, func(t *testing.T) {
			env, defaults := clusterEnv+test.env, clusterDefaults+test.defaults
			// Naming every key, with its present value or as unset, makes the rules report conflicts among them.
			settings, err := conffile.ParseDefaults(defaults)
			if err != nil {
				t.Fatal(err)
			}
			_, coreProblems := conffile.RenderFiles(conffile.Request{
				SparkVersion: new(version), ExistingSparkEnv: &env, ExistingSparkDefaults: &defaults,
				SparkConf: map[string]string{"spark.executor.cores": settings["spark.executor.cores"], "spark.executor.memory": ""},
			})
			files, levelProblems := conffile.RenderFiles(conffile.Request{
				SparkVersion: new(version), LogLevel: new("WARN"), ExistingSparkDefaults: &defaults, ExistingLog4j: &test.log4j,
			})
			if levelProblems.HasError() {
				t.Fatal(levelProblems)
			}

			client := newStandaloneCluster(t, version, map[string]string{"spark-env.sh": env, "spark-defaults.conf": defaults, test.log4jName: *files.Log4j})
			level, stateText, _ := strings.Cut(client.submitProbe(ctx, t, master, cluster.directory, "GrantProbe", stateURL), "\n")
			var state masterState
			if err := json.Unmarshal([]byte(stateText), &state); err != nil || len(state.ActiveApps) != 1 {
				t.Fatalf("%v: %s", err, stateText)
			}
			cores := state.ActiveApps[0].Cores
			t.Logf("%d cores, level %s", cores, level)
			if coreProblems.HasError() != (cores == 0) {
				t.Errorf("the master granted %d cores, and the problems are %v", cores, coreProblems)
			}
			if (len(levelProblems.Inputs) > 0) != (level != "WARN") {
				t.Errorf("the application logs at %s, and the problems are %v", level, levelProblems)
			}
		})
	}
}

func waitForWorker(ctx context.Context, t *testing.T, stateURL string) {
	t.Helper()
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, stateURL, nil)
		if err != nil {
			t.Fatal(err)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			continue
		}
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		var state masterState
		if err == nil && json.Unmarshal(body, &state) == nil && state.AliveWorkers > 0 {
			return
		}
	}
	t.Fatal("no worker registered with the master")
}
