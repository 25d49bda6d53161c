package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"time"

	"github.com/hashicorp/go-version"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	maxValueBytes = 64 << 10
	consoleUsage  = "Use GET /console/GROUP; PUT /console/GROUP/ with stop, start, version, settings/KEY or applications/NAME; " +
		"PUT /console/failures/STEP/KEY, where STEP is deploy, start or after-start; or DELETE /console/ with failures, sessions, " +
		"GROUP/notebooks/USER or anaconda/INSTANCE/environments/NAME."
)

// newConsoleHandler adds, under /console, the actions of Conductor's web console. No real server has these paths.
func newConsoleHandler(cluster *simulator.Simulator, logger *log.Logger) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", cluster)
	mux.HandleFunc("/console/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, consoleUsage, http.StatusNotFound)
	})
	// Each action returns a description, for the log. The response is the group after the action.
	addRoute := func(pattern string, runAction func(r *http.Request, group simulator.Group) (string, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			name := r.PathValue("group")
			group := cluster.GetGroup(name)
			if group.ID == "" {
				http.Error(w, fmt.Sprintf("No group is named %q.", name), http.StatusNotFound)
				return
			}
			description, err := runAction(r, group)
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			if description != "" {
				logger.Printf("console: %s %q", description, name)
			}
			writeGroupView(w, cluster.GetGroup(name))
		})
	}

	addRoute("GET /console/{group}", func(*http.Request, simulator.Group) (string, error) { return "", nil })
	for verb, state := range map[string]string{"stop": simulator.StateReady, "start": simulator.StateStarted} {
		addRoute("PUT /console/{group}/"+verb, func(_ *http.Request, group simulator.Group) (string, error) {
			cluster.SetState(group.Name, state)
			return verb, nil
		})
	}
	addRoute("PUT /console/{group}/settings/{key}", func(r *http.Request, group simulator.Group) (string, error) {
		value, err := readValue(r)
		if err != nil {
			return "", err
		}
		cluster.SetSetting(group.Name, r.PathValue("key"), value)
		return fmt.Sprintf("edit %q of", r.PathValue("key")), nil
	})
	addRoute("PUT /console/{group}/applications/{name}", func(r *http.Request, group simulator.Group) (string, error) {
		duration, err := time.ParseDuration(cmp.Or(r.URL.Query().Get("for"), "0"))
		if err != nil || duration < 0 {
			return "", fmt.Errorf("%q is not a duration: write for=90s or for=5m.", r.URL.Query().Get("for"))
		}
		if group.State != simulator.StateStarted {
			return "", fmt.Errorf("The group is %s: start it first.", group.State)
		}
		cluster.SubmitApplication(group.Name, r.PathValue("name"), duration)
		return fmt.Sprintf("submit %q to", r.PathValue("name")), nil
	})
	addRoute("PUT /console/{group}/version", func(r *http.Request, group simulator.Group) (string, error) {
		sparkVersion, err := readValue(r)
		if err != nil {
			return "", err
		}
		if err := checkUpgrade(group, sparkVersion); err != nil {
			return "", err
		}
		cluster.SetSparkVersion(group.Name, sparkVersion)
		return "upgrade", nil
	})
	addRoute("DELETE /console/{group}/notebooks/{user}", func(r *http.Request, group simulator.Group) (string, error) {
		cluster.DeleteUserNotebooks(group.Name, r.PathValue("user"))
		return fmt.Sprintf("remove the notebooks of %q from", r.PathValue("user")), nil
	})
	mux.HandleFunc("DELETE /console/anaconda/{instance}/environments/{name}", func(w http.ResponseWriter, r *http.Request) {
		instanceName, name := r.PathValue("instance"), r.PathValue("name")
		if !cluster.DeleteCondaEnvironment(instanceName, name) {
			http.Error(w, fmt.Sprintf("No Anaconda instance %q has an environment named %q.", instanceName, name), http.StatusNotFound)
			return
		}
		logger.Printf("console: remove environment %q from %q", name, instanceName)
		w.WriteHeader(http.StatusNoContent)
	})
	mux.HandleFunc("DELETE /console/sessions", func(w http.ResponseWriter, _ *http.Request) {
		cluster.ExpireSessions()
		logger.Print("console: expire sessions")
		w.WriteHeader(http.StatusNoContent)
	})
	addFailureRoutes(mux, cluster, logger)
	return mux
}

func readValue(r *http.Request) (string, error) {
	value, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxValueBytes))
	if err != nil {
		return "", fmt.Errorf("Send a value of at most %d bytes: %w.", maxValueBytes, err)
	}
	return strings.TrimSpace(string(value)), nil
}

// checkUpgrade applies the rules of Conductor's console: the group is stopped, and the version does not decrease.
func checkUpgrade(group simulator.Group, sparkVersion string) error {
	target, err := version.NewVersion(sparkVersion)
	if err != nil {
		return fmt.Errorf("%q is not a Spark version: send a version such as 3.0.1.", sparkVersion)
	}
	if current, err := version.NewVersion(group.SparkVersion); err == nil && target.LessThan(current) {
		return fmt.Errorf("The group is on Spark %s, and cannot be downgraded.", group.SparkVersion)
	}
	if group.State == simulator.StateStarted {
		return errors.New("The group is STARTED: stop it first.")
	}
	return nil
}

// addFailureRoutes adds the routes that make a step fail for every group that has a given setting.
func addFailureRoutes(mux *http.ServeMux, cluster *simulator.Simulator, logger *log.Logger) {
	for _, step := range []simulator.Op{simulator.OpDeploy, simulator.OpStart, simulator.StepAfterStart} {
		mux.HandleFunc("PUT /console/failures/"+string(step)+"/{key}", func(w http.ResponseWriter, r *http.Request) {
			value, err := readValue(r)
			if err == nil && value == "" {
				err = errors.New("Send the value that must fail as the body, such as -d 64g.")
			}
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			cluster.InjectStepFailure(step, r.PathValue("key"), value)
			logger.Printf("console: fail %s for a value of %q", step, r.PathValue("key"))
			w.WriteHeader(http.StatusNoContent)
		})
	}
	mux.HandleFunc("DELETE /console/failures", func(w http.ResponseWriter, _ *http.Request) {
		cluster.ClearStepFailures()
		logger.Print("console: clear failures")
		w.WriteHeader(http.StatusNoContent)
	})
}

type groupView struct {
	State        string            `json:"state"`
	SparkVersion string            `json:"spark_version"`
	Settings     map[string]string `json:"settings"`
	Applications []string          `json:"applications"`
}

func writeGroupView(w http.ResponseWriter, group simulator.Group) {
	view := groupView{State: group.State, SparkVersion: group.SparkVersion, Settings: group.Saved, Applications: []string{}}
	for _, application := range group.Applications {
		view.Applications = append(view.Applications, application.Name)
	}
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(view) // the client may have disconnected
}

func formatConsoleHelp(server *simulator.Server, groups []string) string {
	curl, group := "curl", "GROUP"
	if server.CAFile != "" {
		curl += ` --cacert "$SPECTRUMCONDUCTOR_CA_CERTIFICATE_FILE"`
	}
	if len(groups) > 0 {
		group = groups[0]
	}
	return fmt.Sprintf(`# To simulate actions in Conductor's console:
#   %[1]s %[2]s
#   %[1]s -X PUT %[2]s/settings/spark.executor.memory -d 1g
#   %[1]s -X PUT '%[2]s/applications/nightly-etl?for=2m'
#   %[1]s -X PUT %[2]s/stop
#   %[1]s -X PUT %[2]s/start
#   %[1]s -X PUT %[2]s/version -d 3.0.1
# To make every deploy of one value fail, and so rehearse a rollback:
#   %[1]s -X PUT %[3]s/console/failures/deploy/spark.executor.memory -d 64g
`, curl, server.URL+"/console/"+group, server.URL)
}
