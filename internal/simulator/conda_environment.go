package simulator

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// MissingPackage is a package that no channel has. The creation of an environment whose file contains it fails.
const MissingPackage = "no-such-package"

// CondaEnvironment is an environment of an Anaconda instance.
type CondaEnvironment struct {
	Name string
	// File is the environment file that created it.
	File     string
	IsFailed bool

	// The operation reports its activities from beginTime, and is complete at completionTime.
	beginTime, completionTime time.Time
	removalTime               time.Time
}

// IsComplete reports whether the environment's last operation has ended.
func (e CondaEnvironment) IsComplete() bool {
	return !time.Now().Before(e.completionTime) && e.removalTime.IsZero()
}

// DeleteCondaEnvironment removes an environment as a console user would. It reports whether the environment existed.
func (s *Simulator) DeleteCondaEnvironment(instanceName, name string) bool {
	defer s.lockAndAdvance()()
	instance := s.findAnacondaInstance(instanceName)
	if instance == nil || instance.findEnvironment(name) == nil {
		return false
	}
	instance.findEnvironment(name).removalTime = time.Now()
	return true
}

func (a *anacondaInstance) findEnvironment(name string) *CondaEnvironment {
	index := slices.IndexFunc(a.Environments, func(environment CondaEnvironment) bool { return environment.Name == name })
	if index < 0 {
		return nil
	}
	return &a.Environments[index]
}

// newEnvironmentHandler returns a handler that looks up the environment in the path and passes it to handle.
func newEnvironmentHandler(handle func(*Simulator, *CondaEnvironment) response) handler {
	return newAnacondaHandler(func(s *Simulator, instance *anacondaInstance, r apiRequest) response {
		environment := instance.findEnvironment(r.pathValues[1])
		if environment == nil {
			return s.newUnknownObjectResponse("The conda environment does not exist.")
		}
		return handle(s, environment)
	})
}

func (s *Simulator) listEnvironments(instance *anacondaInstance, _ apiRequest) response {
	names := []string{}
	byName := jsonObject{}
	for _, environment := range instance.Environments {
		if !s.areListsEmpty() {
			names = append(names, environment.Name)
			byName[environment.Name] = json.RawMessage("{}")
		}
	}
	if s.options.Dialect.HasVariant(EnvironmentsObject) {
		return newJSONResponse(http.StatusOK, byName)
	}
	return newJSONResponse(http.StatusOK, names)
}

// getEnvironment reports one activity for each of two hosts. A failed operation fails only on the second host.
func (s *Simulator) getEnvironment(environment *CondaEnvironment) response {
	type activity struct {
		State      string `json:"state,omitempty"`
		ExitStatus *int   `json:"exitstatus,omitempty"`
	}
	isComplete := environment.IsComplete()
	activities := []activity{{State: "RUN"}, {State: "RUN"}}
	switch {
	case time.Now().Before(environment.beginTime):
		activities = []activity{{}}
	case isComplete && environment.IsFailed:
		activities = []activity{{"FINISH", new(0)}, {"FINISH", new(1)}}
	case isComplete:
		activities = []activity{{"FINISH", new(0)}, {"FINISH", new(0)}}
	}
	operation := jsonObject{"allComplete": mustMarshal(isComplete), "activityinfos": mustMarshal(activities)}
	return newJSONResponse(http.StatusOK, jsonObject{"name": mustMarshal(environment.Name), "operations": mustMarshal([]jsonObject{operation})})
}

// readEnvironmentFile returns the part named file of a multipart request, or nil.
func readEnvironmentFile(r apiRequest) []byte {
	formRequest := &http.Request{Header: r.Header, Body: io.NopCloser(bytes.NewReader(r.body))}
	part, _, err := formRequest.FormFile("file")
	if err != nil {
		return nil
	}
	defer func() { _ = part.Close() }()
	file, _ := io.ReadAll(part) // the part is in memory
	return file
}

func (s *Simulator) createEnvironment(instance *anacondaInstance, r apiRequest) response {
	file := readEnvironmentFile(r)
	content := struct{ Name string }{Name: r.URL.Query().Get("name")}
	if (file != nil && yaml.Unmarshal(file, &content) != nil) || content.Name == "" {
		return newErrorResponse(http.StatusBadRequest, "The request needs a name, or an environment file that contains one.")
	}
	if instance.State != StateReady {
		return s.rejectAnacondaState(instance)
	}
	if instance.findEnvironment(content.Name) != nil {
		return s.rejectRequest("A conda environment named " + content.Name + " already exists.")
	}
	isFailed := strings.Contains(string(file), MissingPackage) || s.hasStepFailure(OpCreateEnvironment, map[string]string{"name": content.Name})
	environment := CondaEnvironment{Name: content.Name, File: string(file), IsFailed: isFailed}
	s.beginOperation(&environment)
	instance.Environments = append(instance.Environments, environment)
	return response{status: http.StatusCreated}
}

func (s *Simulator) beginOperation(environment *CondaEnvironment) {
	environment.beginTime = time.Now()
	if s.options.Dialect.HasVariant(StateStale) {
		environment.beginTime = environment.beginTime.Add(s.options.Delays.Stale)
	}
	environment.completionTime = environment.beginTime.Add(s.options.Delays.Deploy)
}

const environmentBusyMessage = "Another operation on the conda environment is in progress."

// updateEnvironment serves an installation of packages, which the provider does not request.
func (s *Simulator) updateEnvironment(environment *CondaEnvironment) response {
	if !environment.IsComplete() {
		return s.rejectRequest(environmentBusyMessage)
	}
	s.beginOperation(environment)
	return acceptedResponse
}

func (s *Simulator) removeEnvironment(environment *CondaEnvironment) response {
	if !environment.IsComplete() {
		return s.rejectRequest(environmentBusyMessage)
	}
	environment.removalTime = time.Now().Add(s.options.Delays.Remove)
	return acceptedResponse
}
