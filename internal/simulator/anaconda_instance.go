package simulator

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"
)

// AnacondaDistribution is one of DistributionIDs.
const AnacondaDistribution = "Anaconda2019.03-Python3-Linux-x86_64"

// DistributionIDs are the built-in Anaconda distributions.
var DistributionIDs = []string{
	AnacondaDistribution, "Anaconda2019.03-Python3-Linux-ppc64le",
	"Anaconda4.8.3-Python3-Linux-x86_64", "Anaconda4.8.3-Python3-Linux-ppc64le",
}

// AnacondaInstance is an Anaconda instance in its actual state, independent of the dialect.
type AnacondaInstance struct {
	ID, Name, State              string
	DistributionID, ConsumerPath string
	Parameters                   map[string]string
	EnvironmentVariables         map[string]string
	Environments                 []CondaEnvironment
}

type anacondaInstance struct {
	AnacondaInstance
	transition *transition
	isRemoved  bool
}

func (a *anacondaInstance) advanceTime(now time.Time) {
	if t := a.transition; t != nil && !now.Before(t.endTime) {
		a.transition = nil
		t.onComplete()
	}
	a.Environments = slices.DeleteFunc(a.Environments, func(environment CondaEnvironment) bool {
		return !environment.removalTime.IsZero() && !now.Before(environment.removalTime)
	})
}

// AddAnacondaInstance puts an instance on the cluster, as if made in the console, and returns its UUID. It is READY unless seed has a State.
func (s *Simulator) AddAnacondaInstance(seed AnacondaInstance) string {
	defer s.lockAndAdvance()()
	seed.State = cmp.Or(seed.State, StateReady)
	seed.DistributionID = cmp.Or(seed.DistributionID, AnacondaDistribution)
	seed.ConsumerPath = cmp.Or(seed.ConsumerPath, "/")
	parameters := map[string]string{"deploy_home": "/opt/anaconda/" + seed.Name, "execution_user": "egoadmin"}
	maps.Copy(parameters, seed.Parameters)
	seed.Parameters = parameters
	return s.insertAnacondaInstance(seed)
}

func (s *Simulator) insertAnacondaInstance(seed AnacondaInstance) string {
	s.createdCount++
	seed.ID = fmt.Sprintf("a4ac04da-0000-4000-8000-%012x", s.createdCount)
	s.anacondaInstances = append(s.anacondaInstances, &anacondaInstance{AnacondaInstance: seed})
	return seed.ID
}

// ListAnacondaInstances returns a copy of every instance.
func (s *Simulator) ListAnacondaInstances() []AnacondaInstance {
	defer s.lockAndAdvance()()
	instances := make([]AnacondaInstance, len(s.anacondaInstances))
	for i, instance := range s.anacondaInstances {
		instances[i] = instance.AnacondaInstance
		instances[i].Environments = slices.Clone(instance.Environments)
	}
	return instances
}

// DeleteAnacondaInstance removes an instance as a console user would. It reports whether the instance existed.
func (s *Simulator) DeleteAnacondaInstance(name string) bool {
	defer s.lockAndAdvance()()
	instance := s.findAnacondaInstance(name)
	if instance != nil {
		instance.isRemoved = true
	}
	return instance != nil
}

func (s *Simulator) findAnacondaInstance(nameOrID string) *anacondaInstance {
	for _, instance := range s.anacondaInstances {
		if instance.Name == nameOrID || instance.ID == nameOrID {
			return instance
		}
	}
	return nil
}

// newAnacondaHandler returns a handler that looks up the instance in the path and passes it to handle.
func newAnacondaHandler(handle func(*Simulator, *anacondaInstance, apiRequest) response) handler {
	return func(s *Simulator, r apiRequest) response {
		instance := s.findAnacondaInstance(r.pathValues[0])
		if instance == nil || instance.ID != r.pathValues[0] {
			return s.newUnknownObjectResponse("The Anaconda distribution instance does not exist.")
		}
		return handle(s, instance, r)
	}
}

func (s *Simulator) newUnknownObjectResponse(message string) response {
	switch dialect := s.options.Dialect; {
	case dialect.HasVariant(UnknownObject400):
		return newErrorResponse(http.StatusBadRequest, message)
	case dialect.HasVariant(UnknownObject500):
		return newErrorResponse(http.StatusInternalServerError, message)
	}
	return newErrorResponse(http.StatusNotFound, message)
}

func (s *Simulator) listAnacondaInstances(apiRequest) response {
	records := []jsonObject{}
	for _, instance := range s.anacondaInstances {
		if !s.areListsEmpty() {
			records = append(records, instance.renderSummary())
		}
	}
	return newJSONResponse(http.StatusOK, records)
}

func (a *anacondaInstance) renderSummary() jsonObject {
	environments := map[string]string{"ANACONDA_DEPLOY_DIR": a.Parameters["deploy_home"]}
	return jsonObject{
		"id":              renderID(a.ID),
		"name":            mustMarshal(a.Name),
		"state":           renderState(a.transition.getReportedState(a.State)),
		"packages":        mustMarshal([]string{a.Name + "_" + a.DistributionID}),
		"servicepackages": mustMarshal([]jsonObject{{"environments": mustMarshal(environments)}}),
	}
}

func (s *Simulator) getAnacondaInstance(instance *anacondaInstance, _ apiRequest) response {
	returnsInputs := !s.options.Dialect.HasVariant(AnacondaDeployHomeOnly)
	parameters := map[string]map[string]string{}
	for key, value := range instance.Parameters {
		if returnsInputs || key == "deploy_home" {
			parameters[key] = map[string]string{"value": value}
		}
	}
	record := instance.renderSummary()
	record["parameters"] = mustMarshal(parameters)
	if returnsInputs {
		record["sourcedistributionid"] = mustMarshal(instance.DistributionID)
		record["consumerpath"] = mustMarshal(instance.ConsumerPath)
		record["environmentvariables"] = mustMarshal(instance.EnvironmentVariables)
	}
	return newJSONResponse(http.StatusOK, record)
}

func (s *Simulator) registerAnacondaInstance(r apiRequest) response {
	var request struct {
		Name                 string            `json:"anacondainstancename"`
		DistributionID       string            `json:"sourcedistributionid"`
		ConsumerPath         string            `json:"consumerpath"`
		Parameters           map[string]string `json:"parameters"`
		EnvironmentVariables map[string]string `json:"environmentvariables"`
	}
	err := json.Unmarshal(r.body, &request)
	requiredValues := []string{request.Name, request.ConsumerPath, request.Parameters["deploy_home"], request.Parameters["execution_user"]}
	if err != nil || slices.Contains(requiredValues, "") {
		return newErrorResponse(http.StatusBadRequest, "anacondainstancename, consumerpath, deploy_home and execution_user are required.")
	}
	if !slices.Contains(DistributionIDs, request.DistributionID) {
		return s.rejectRequest("The Anaconda distribution " + request.DistributionID + " does not exist.")
	}
	if s.findAnacondaInstance(request.Name) != nil && !s.options.Dialect.HasVariant(DuplicateCreated) {
		return s.rejectRequest("An Anaconda distribution instance named " + request.Name + " already exists.")
	}
	return newJSONResponse(http.StatusCreated, s.insertAnacondaInstance(AnacondaInstance{
		Name:                 request.Name,
		State:                StateRegistered,
		DistributionID:       request.DistributionID,
		ConsumerPath:         request.ConsumerPath,
		Parameters:           request.Parameters,
		EnvironmentVariables: request.EnvironmentVariables,
	}))
}

func (s *Simulator) rejectAnacondaState(instance *anacondaInstance) response {
	return s.rejectRequest("The operation is not allowed while the Anaconda distribution instance is " + instance.State + ".")
}

func (s *Simulator) deployAnacondaInstance(instance *anacondaInstance, _ apiRequest) response {
	if instance.transition != nil {
		return s.rejectAnacondaState(instance)
	}
	instance.transition = s.newTransition(instance.State, s.options.Delays.Deploy, func() {
		instance.State = StateReady
		if s.hasStepFailure(OpDeployAnaconda, instance.Parameters) {
			instance.State = StateDeployError
		}
	})
	instance.State = "DEPLOYING"
	return acceptedResponse
}

func (s *Simulator) removeAnacondaInstance(instance *anacondaInstance, r apiRequest) response {
	if instance.transition != nil {
		return s.rejectAnacondaState(instance)
	}
	undeploy := r.URL.Query().Get("undeploy") == "true"
	instance.transition = s.newTransition(instance.State, s.options.Delays.Remove, func() {
		instance.isRemoved = true
		if undeploy {
			s.erasedDirectories = append(s.erasedDirectories, instance.Parameters["deploy_home"])
		}
	})
	instance.State = "UNREGISTERING"
	return acceptedResponse
}
