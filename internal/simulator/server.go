package simulator

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

const apiRoot = "/platform/rest/conductor/v1/"

type response struct {
	status           int
	header           http.Header
	body             []byte
	groupRecordCount int
}

func newTextResponse(status int, contentType, body string) response {
	return response{status: status, header: http.Header{"Content-Type": {contentType}}, body: []byte(body)}
}

func newJSONResponse[T any](status int, value T) response {
	return response{status: status, header: http.Header{"Content-Type": {"application/json"}}, body: mustMarshal(value)}
}

func newErrorResponse(status int, message string) response {
	return newTextResponse(status, "text/plain", fmt.Sprintf("Error %d: %s", status, message))
}

var (
	acceptedResponse      = response{status: http.StatusNoContent}
	groupNotFoundResponse = newErrorResponse(http.StatusNotFound, "The instance group does not exist.")
)

// rejectRequest returns the dialect's response to a wrong state or a duplicate name.
func (s *Simulator) rejectRequest(message string) response {
	switch dialect := s.options.Dialect; {
	case dialect.HasVariant(Rejection409):
		return newErrorResponse(http.StatusConflict, message)
	case dialect.HasVariant(Rejection500):
		return newErrorResponse(http.StatusInternalServerError, message)
	}
	return newErrorResponse(http.StatusBadRequest, message)
}

// apiRequest is a request with its route and its decoded body.
type apiRequest struct {
	*http.Request
	route route
	// pathValues are the path segments that match the * segments of the route's pattern.
	pathValues []string
	body       []byte
}

// handler is called with the simulator locked.
type handler func(*Simulator, apiRequest) response

type route struct {
	method, pattern string
	op              Op
	handle          handler
}

var routes = []route{
	{http.MethodGet, "auth/logon", OpLogon, (*Simulator).handleLogon},
	{http.MethodGet, "ascdconf", OpVersion, (*Simulator).getVersion},
	{http.MethodGet, "instances", OpList, (*Simulator).listGroups},
	{http.MethodPost, "instances", OpRegister, (*Simulator).registerGroup},
	{http.MethodGet, "instances/parametersinuse", OpPorts, (*Simulator).listUsedPorts},
	{http.MethodDelete, "instances/*", OpRemove, newGroupHandler((*Simulator).removeGroup)},
	{http.MethodGet, "instances/*/applications", OpApplications, newGroupHandler((*Simulator).listApplications)},
	{http.MethodPut, "instances/*/stop", OpStop, newGroupHandler((*Simulator).stopGroup)},
	{http.MethodPut, "instances/*/configuration", OpSave, newGroupHandler((*Simulator).saveSettings)},
	{http.MethodPut, "instances/*/deploy", OpDeploy, newGroupHandler((*Simulator).deployGroup)},
	{http.MethodPut, "instances/*/start", OpStart, newGroupHandler((*Simulator).startGroup)},
	{http.MethodGet, "instances/*/notebooks", OpListNotebooks, newGroupHandler((*Simulator).listNotebooks)},
	{http.MethodPost, "instances/*/notebooks", OpCreateNotebook, newGroupHandler((*Simulator).createNotebooks)},
	{http.MethodDelete, "instances/*/notebooks", OpRemoveNotebook, newGroupHandler((*Simulator).removeNotebooks)},

	{http.MethodGet, "anaconda/instances", OpListAnaconda, (*Simulator).listAnacondaInstances},
	{http.MethodPost, "anaconda/instances", OpRegisterAnaconda, (*Simulator).registerAnacondaInstance},
	{http.MethodGet, "anaconda/instances/*", OpGetAnaconda, newAnacondaHandler((*Simulator).getAnacondaInstance)},
	{http.MethodDelete, "anaconda/instances/*", OpRemoveAnaconda, newAnacondaHandler((*Simulator).removeAnacondaInstance)},
	{http.MethodPut, "anaconda/instances/*/deploy", OpDeployAnaconda, newAnacondaHandler((*Simulator).deployAnacondaInstance)},
	{http.MethodGet, "anaconda/instances/*/environments", OpListEnvironments, newAnacondaHandler((*Simulator).listEnvironments)},
	{http.MethodPost, "anaconda/instances/*/environments", OpCreateEnvironment, newAnacondaHandler((*Simulator).createEnvironment)},
	{http.MethodGet, "anaconda/instances/*/environments/*", OpGetEnvironment, newEnvironmentHandler((*Simulator).getEnvironment)},
	{http.MethodDelete, "anaconda/instances/*/environments/*", OpRemoveEnvironment, newEnvironmentHandler((*Simulator).removeEnvironment)},
	{http.MethodPut, "anaconda/instances/*/environments/*/install", OpUpdateEnvironment, newEnvironmentHandler((*Simulator).updateEnvironment)},
}

// newGroupHandler returns a handler that looks up the group in the path and passes it to handle.
func newGroupHandler(handle func(*Simulator, *group, apiRequest) response) handler {
	return func(s *Simulator, r apiRequest) response {
		g := s.byID[r.pathValues[0]]
		if g == nil {
			return groupNotFoundResponse
		}
		return handle(s, g, r)
	}
}

func matchRoute(r *http.Request) (route, []string) {
	relativePath, isUnderRoot := strings.CutPrefix(r.URL.Path, apiRoot)
	segments := strings.Split(strings.TrimSuffix(relativePath, "/"), "/")
	for _, candidate := range routes {
		if !isUnderRoot || candidate.method != r.Method {
			continue
		}
		if pathValues, matches := matchPattern(candidate.pattern, segments); matches {
			return candidate, pathValues
		}
	}
	return route{op: OpUnknown}, nil
}

func matchPattern(pattern string, segments []string) (pathValues []string, matches bool) {
	patternSegments := strings.Split(pattern, "/")
	if len(patternSegments) != len(segments) {
		return nil, false
	}
	for i, expected := range patternSegments {
		if expected == "*" {
			pathValues = append(pathValues, segments[i])
		} else if expected != segments[i] {
			return nil, false
		}
	}
	return pathValues, true
}

// newCall returns the log entry of a request.
func (s *Simulator) newCall(r apiRequest) Call {
	call := Call{At: time.Now(), Op: r.route.op, Body: string(r.body), UserAgent: r.UserAgent()}
	query := r.URL.Query()
	groupID := query.Get("id")
	switch {
	case len(r.pathValues) > 0:
		groupID = r.pathValues[0]
	case call.Op == OpList && groupID+query.Get("name") != "":
		call.Op = OpGet
		call.Group = query.Get("name")
	case call.Op == OpRegister:
		var registration struct {
			Name string `json:"conductorinstancename"`
		}
		if json.Unmarshal(r.body, &registration) == nil {
			call.Group = registration.Name
		}
	}
	defer s.lockAndAdvance()()
	if g := s.byID[groupID]; g != nil {
		call.Group = g.Name
	}
	return call
}

func (s *Simulator) dispatchRequest(r apiRequest) response {
	op := r.route.op
	if op == OpUnknown {
		return newTextResponse(http.StatusNotFound, "text/html", "<html><body>Context root not found</body></html>")
	}
	if op != OpLogon {
		user, rejection := s.authenticateRequest(r.Request)
		if user == "" {
			return rejection
		}
		if user == Viewer && op.IsWrite() {
			return forbiddenResponse
		}
	}
	result := r.route.handle(s, r)
	isAcceptedWrite := op.IsWrite() && result.status/100 == 2
	if isAcceptedWrite && s.options.Dialect.HasVariant(ListEmptyAfterWrite) {
		s.emptyListEnd = time.Now().Add(s.options.Delays.EmptyList)
	}
	return result
}

func (s *Simulator) getVersion(apiRequest) response {
	return newJSONResponse(http.StatusOK, map[string]string{"ASC_VERSION": "2.5.0"})
}
