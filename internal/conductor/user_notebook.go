package conductor

import (
	"context"
	"net/http"
	"slices"

	"golang.org/x/text/unicode/norm"
)

// UserNotebook is one user's notebook service on a group. The server is not known to return its type or version.
type UserNotebook struct {
	Username    string `json:"username"`
	ServiceName string `json:"servicename"`
}

// NotebookType identifies a kind of notebook that is enabled on a group.
type NotebookType struct {
	Name    string `json:"notebook"`
	Version string `json:"version"`
}

// ListUserNotebooks returns the notebook services of all users of a group.
func (c *Client) ListUserNotebooks(ctx context.Context, groupID string) ([]UserNotebook, error) {
	var notebooks []UserNotebook
	err := c.executeRequest(ctx, request{method: http.MethodGet, path: buildGroupPath(groupID, "/notebooks"), decode: func(body []byte) (err error) {
		notebooks, err = decodeRecords(body, func(notebook *UserNotebook) bool { return notebook.Username != "" })
		return err
	}})
	if err != nil {
		return nil, err
	}
	for i := range notebooks {
		notebooks[i].Username = norm.NFC.String(notebooks[i].Username)
		notebooks[i].ServiceName = norm.NFC.String(notebooks[i].ServiceName)
	}
	return notebooks, nil
}

// ListNotebookUsers returns the sorted names of the users who have a notebook on a group, each as one line that contains no secret.
func (c *Client) ListNotebookUsers(ctx context.Context, groupID string) ([]string, error) {
	notebooks, err := c.ListUserNotebooks(ctx, groupID)
	usernames := make([]string, len(notebooks))
	for i, notebook := range notebooks {
		usernames[i] = c.sanitizeMessage(notebook.Username)
	}
	slices.Sort(usernames)
	return slices.Compact(usernames), err
}

// CreateUserNotebook requests a notebook service for one user. The service starts by itself.
func (c *Client) CreateUserNotebook(ctx context.Context, groupID, username string, notebookType NotebookType) error {
	body := struct {
		Usernames []string       `json:"userlist"`
		Types     []NotebookType `json:"notebookinfolist"`
	}{Usernames: []string{username}, Types: []NotebookType{notebookType}}
	return c.executeJSONRequest(ctx, request{method: http.MethodPost, path: buildGroupPath(groupID, "/notebooks")}, body)
}

// DeleteUserNotebook requests the removal of one user's notebook service.
func (c *Client) DeleteUserNotebook(ctx context.Context, groupID, username string, notebookType NotebookType) error {
	body := map[string]map[string][]NotebookType{"usernotebooks": {username: {notebookType}}}
	return c.executeJSONRequest(ctx, request{method: http.MethodDelete, path: buildGroupPath(groupID, "/notebooks")}, body)
}
