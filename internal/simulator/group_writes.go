package simulator

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"time"
)

func (s *Simulator) rejectWrongState(g *group) response {
	return s.rejectRequest("The operation is not allowed while the instance group is " + g.State + ".")
}

func (s *Simulator) stopGroup(g *group, _ apiRequest) response {
	if !g.isStableIn(StateStarted, StateError) {
		return s.rejectWrongState(g)
	}
	for _, application := range g.Applications {
		if application.State != ApplicationFinished {
			g.Interrupted = append(g.Interrupted, application.Name)
		}
	}
	g.Applications = nil
	s.beginTransition(g, "STOPPING", s.options.Delays.Stop, func() { g.State = StateReady })
	return acceptedResponse
}

func (s *Simulator) deployGroup(g *group, _ apiRequest) response {
	isRejectedRedeploy := g.State == StateReady && s.options.Dialect.HasVariant(RedeployRejected)
	if isRejectedRedeploy || !g.isStableIn(StateRegistered, StateReady, StateDeployError) {
		return s.rejectWrongState(g)
	}
	s.beginTransition(g, "DEPLOYING", s.options.Delays.Deploy, func() {
		isDirectoryUsed := g.getDeployDirectory() != "" && s.hasOtherGroup(g, func(other *group) bool {
			return other.Deployed != nil && other.getDeployDirectory() == g.getDeployDirectory()
		})
		if isDirectoryUsed || s.hasStepFailure(OpDeploy, g.Saved) {
			g.State = StateDeployError
			return
		}
		g.State, g.Deployed = StateReady, maps.Clone(g.Saved)
	})
	return acceptedResponse
}

func (s *Simulator) startGroup(g *group, _ apiRequest) response {
	if !g.isStableIn(StateReady) {
		return s.rejectWrongState(g)
	}
	delays := s.options.Delays
	var startedTime time.Time
	s.beginTransition(g, "STARTING", max(delays.Start, delays.StartError), func() { s.completeStart(g, startedTime) })
	startedTime = g.transition.endTime
	if delays.StartError > 0 {
		g.transition.reportedState = StateError
		g.transition.reportedStateEnd = time.Now().Add(delays.StartError)
	}
	return acceptedResponse
}

func (s *Simulator) completeStart(g *group, startedTime time.Time) {
	isPortUsed := s.hasOtherGroup(g, func(other *group) bool {
		return other.State == StateStarted && slices.ContainsFunc(PortKeys, func(key string) bool {
			return g.Deployed[key] != "" && g.Deployed[key] == other.Deployed[key]
		})
	})
	if isPortUsed || s.hasStepFailure(OpStart, g.Deployed) {
		g.State = StateError
		return
	}
	g.State = StateStarted
	if s.options.Dialect.HasVariant(StartCrashes) || s.hasStepFailure(StepAfterStart, g.Deployed) {
		g.crashTime = startedTime.Add(cmp.Or(s.options.Delays.Crash, time.Second))
	}
	if s.options.Dialect.HasVariant(MasterPortLate) {
		g.missingPortEnd = startedTime.Add(s.options.Delays.Stale)
	}
}

func (s *Simulator) hasOtherGroup(g *group, matches func(*group) bool) bool {
	return slices.ContainsFunc(s.groups, func(other *group) bool { return other != g && matches(other) })
}

func (s *Simulator) saveSettings(g *group, r apiRequest) response {
	var request struct {
		Settings jsonObject `json:"sparkparameters"`
	}
	if err := json.Unmarshal(r.body, &request); err != nil {
		return newErrorResponse(http.StatusBadRequest, "The body needs a sparkparameters object.")
	}
	dialect := s.options.Dialect
	submitted, err := dialect.decodeValues(request.Settings)
	if err != nil {
		return newErrorResponse(http.StatusBadRequest, "Invalid sparkparameters: "+err.Error())
	}
	if !g.isStableIn(StateRegistered, StateReady, StateDeployError) {
		return s.rejectWrongState(g)
	}
	next := map[string]string{}
	if dialect.HasVariant(OmittedKept) {
		maps.Copy(next, g.Saved)
	}
	for key, value := range submitted {
		if value == "" && s.options.RejectEmptyValues {
			return newErrorResponse(http.StatusBadRequest, "The value of "+key+" must not be empty.")
		}
		next[key] = value
	}
	if dialect.HasVariant(UnsettableIgnored) {
		delete(next, UnsettableKey)
		if old, ok := g.Saved[UnsettableKey]; ok {
			next[UnsettableKey] = old
		}
	}
	if dialect.HasVariant(SaveLate) {
		g.staleSettings = g.getReportedSettings()
		g.staleSettingsEnd = time.Now().Add(s.options.Delays.Stale)
	}
	g.Saved = s.applyDefaults(next)
	switch before := g.State; {
	case dialect.HasVariant(SaveRegistered):
		s.beginTransition(g, StateRegistered, 0, func() {})
	case dialect.HasVariant(SaveBusy):
		s.beginTransition(g, "UPDATING", s.options.Delays.Save, func() { g.State = before })
	}
	return acceptedResponse
}

// applyDefaults returns a copy of submitted, with Defaults added under AddsDefaults.
func (s *Simulator) applyDefaults(submitted map[string]string) map[string]string {
	settings := map[string]string{}
	maps.Copy(settings, submitted)
	if s.options.Dialect.HasVariant(AddsDefaults) {
		for key, value := range Defaults {
			if settings[key] == "" {
				settings[key] = value
			}
		}
	}
	return settings
}

func (s *Simulator) removeGroup(g *group, r apiRequest) response {
	undeploy := r.URL.Query().Get("undeploy") == "true"
	if !g.isStableIn(StateRegistered, StateReady, StateDeployError) {
		return s.rejectWrongState(g)
	}
	s.beginTransition(g, "REMOVING", s.options.Delays.Remove, func() {
		delete(s.byID, g.ID)
		if undeploy {
			s.erasedDirectories = append(s.erasedDirectories, g.getDeployDirectory())
		}
	})
	return acceptedResponse
}

var (
	groupNamePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]{0,79}$`)
	// The Kubernetes edition registers without deploy_home.
	requiredParameters = []string{
		"execution_user", "sparkms_batch_rg_param", "sparkhs_rg_param",
		"driver_rg_param", "executor_rg_param", "driver_consumer_param", "executor_consumer_param",
	}
)

func (s *Simulator) registerGroup(r apiRequest) response {
	var request struct {
		Name         string         `json:"conductorinstancename"`
		SparkVersion string         `json:"sparkversion"`
		ConsumerPath string         `json:"consumerpath"`
		Parameters   jsonObject     `json:"parameters"`
		Settings     jsonObject     `json:"sparkparameters"`
		Notebooks    []NotebookType `json:"notebooks"`
	}
	if err := json.Unmarshal(r.body, &request); err != nil {
		return newErrorResponse(http.StatusBadRequest, "The body is not a registration.")
	}
	if !groupNamePattern.MatchString(request.Name) {
		return newErrorResponse(http.StatusBadRequest, "The instance group name is not valid.")
	}
	if request.SparkVersion == "" || request.ConsumerPath == "" || request.Settings == nil || request.Notebooks == nil {
		return newErrorResponse(http.StatusBadRequest, "sparkversion, consumerpath, sparkparameters and notebooks are required.")
	}
	parameters, parametersErr := s.options.Dialect.decodeValues(request.Parameters)
	settings, settingsErr := s.options.Dialect.decodeValues(request.Settings)
	if err := cmp.Or(parametersErr, settingsErr); err != nil {
		return newErrorResponse(http.StatusBadRequest, "Invalid parameters or sparkparameters: "+err.Error())
	}
	for _, name := range requiredParameters {
		if parameters[name] == "" {
			return newErrorResponse(http.StatusBadRequest, "The parameter "+name+" is required.")
		}
	}
	if s.findGroupByName(request.Name) != nil {
		return s.rejectRequest("An instance group named " + request.Name + " already exists.")
	}
	g := s.insertGroup(Group{
		Name: request.Name, State: StateRegistered, SparkVersion: request.SparkVersion, ConsumerPath: request.ConsumerPath,
		Parameters: parameters, Saved: settings, NotebookTypes: request.Notebooks, Registration: string(r.body),
	})
	_ = json.Unmarshal(r.body, &g.anacondaSections) // the body was parsed above
	maps.DeleteFunc(g.anacondaSections, func(name string, _ json.RawMessage) bool {
		return name != "anacondalinkparameters" && name != "notebooks"
	})
	return newJSONResponse(http.StatusCreated, g.ID)
}
