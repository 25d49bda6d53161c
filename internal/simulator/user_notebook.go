package simulator

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// UserNotebook is one user's notebook service on a group.
type UserNotebook struct {
	Username, ServiceName string
	Type                  NotebookType
}

// wireNotebookType is NotebookType as the notebook calls spell it.
type wireNotebookType struct {
	Name    string `json:"notebook"`
	Version string `json:"version"`
}

// DeleteUserNotebooks removes a user's notebooks as a console user would. It reports whether the group exists.
func (s *Simulator) DeleteUserNotebooks(groupName, username string) bool {
	return s.EditGroup(groupName, func(g *Group) {
		g.UserNotebooks = slices.DeleteFunc(g.UserNotebooks, func(notebook UserNotebook) bool { return notebook.Username == username })
	})
}

func (s *Simulator) listNotebooks(g *group, _ apiRequest) response {
	records := []map[string]string{}
	isHidden := g.State != StateStarted && s.options.Dialect.HasVariant(StoppedNotebooksHidden)
	if isHidden || s.areListsEmpty() {
		return newJSONResponse(http.StatusOK, records)
	}
	for _, notebook := range g.UserNotebooks {
		records = append(records, map[string]string{"username": notebook.Username, "servicename": notebook.ServiceName, "id": g.ID})
	}
	return newJSONResponse(http.StatusOK, records)
}

func (g *group) findNotebookIndex(username string, notebookType wireNotebookType) int {
	return slices.IndexFunc(g.UserNotebooks, func(notebook UserNotebook) bool {
		return notebook.Username == username && notebook.Type == NotebookType(notebookType)
	})
}

func (s *Simulator) createNotebooks(g *group, r apiRequest) response {
	var request struct {
		Usernames []string           `json:"userlist"`
		Types     []wireNotebookType `json:"notebookinfolist"`
	}
	if json.Unmarshal(r.body, &request) != nil || len(request.Usernames) == 0 || len(request.Types) == 0 {
		return newErrorResponse(http.StatusBadRequest, "userlist and notebookinfolist are required.")
	}
	if !g.isStableIn(StateStarted) {
		return s.rejectWrongState(g)
	}
	dialect := s.options.Dialect
	var created []UserNotebook
	for _, notebookType := range request.Types {
		if !slices.Contains(g.NotebookTypes, NotebookType(notebookType)) {
			return s.rejectRequest(fmt.Sprintf("The notebook %s %s is not enabled on the instance group.", notebookType.Name, notebookType.Version))
		}
		for _, username := range request.Usernames {
			isDuplicate := g.findNotebookIndex(username, notebookType) >= 0 && !dialect.HasVariant(DuplicateCreated)
			if isDuplicate && dialect.HasVariant(DuplicateIgnored) {
				continue
			}
			if isDuplicate {
				return s.rejectRequest("The user " + username + " already has this notebook.")
			}
			s.createdCount++
			serviceName := fmt.Sprintf("%s-%s-%d", g.Name, notebookType.Name, s.createdCount)
			created = append(created, UserNotebook{Username: username, ServiceName: serviceName, Type: NotebookType(notebookType)})
		}
	}
	g.UserNotebooks = append(g.UserNotebooks, created...)
	return response{status: http.StatusCreated}
}

func (s *Simulator) removeNotebooks(g *group, r apiRequest) response {
	var request struct {
		TypesByUser map[string][]wireNotebookType `json:"usernotebooks"`
	}
	if json.Unmarshal(r.body, &request) != nil || len(request.TypesByUser) == 0 {
		return newErrorResponse(http.StatusBadRequest, "usernotebooks is required.")
	}
	for username, types := range request.TypesByUser {
		for _, notebookType := range types {
			index := g.findNotebookIndex(username, notebookType)
			if index < 0 {
				return s.newUnknownObjectResponse("The user " + username + " does not have this notebook.")
			}
			g.UserNotebooks = slices.Delete(g.UserNotebooks, index, index+1)
		}
	}
	return acceptedResponse
}
