package conductor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/text/unicode/norm"
)

// EnvironmentProgress summarizes the operations of a conda environment.
type EnvironmentProgress struct {
	// HasBegun is true once the server reports an activity for the newest operation.
	HasBegun bool
	// IsComplete is true if no operation is in progress.
	IsComplete bool
	// FailedExitStatus is the first exit status of the newest operation that is not 0, or "" if there is none.
	FailedExitStatus string
}

type wireOperation struct {
	IsComplete wireValue `json:"allComplete"`
	Activities []struct {
		State      json.RawMessage `json:"state"`
		ExitStatus wireValue       `json:"exitstatus"`
	} `json:"activityinfos"`
}

func summarizeOperations(operations []wireOperation) EnvironmentProgress {
	progress := EnvironmentProgress{
		IsComplete: !slices.ContainsFunc(operations, func(operation wireOperation) bool { return operation.IsComplete.text != "true" }),
	}
	if len(operations) == 0 || len(operations[0].Activities) == 0 {
		return progress
	}
	progress.HasBegun = operations[0].Activities[0].State != nil
	// There is one activity for each host, and the environment must exist on all of them.
	for i, activity := range operations[0].Activities {
		if i == 0 && activity.ExitStatus.text == "" {
			progress.FailedExitStatus = "unknown"
		}
		if progress.FailedExitStatus == "" && activity.ExitStatus.text != "0" {
			progress.FailedExitStatus = activity.ExitStatus.text
		}
	}
	return progress
}

func buildEnvironmentPath(instanceID, name string) string {
	return buildAnacondaPath(instanceID, "/environments/"+url.PathEscape(name))
}

// ListCondaEnvironments returns the names of an instance's environments, including those whose creation failed.
func (c *Client) ListCondaEnvironments(ctx context.Context, instanceID string) ([]string, error) {
	var names []string
	// The server returns an array of names or an object with the names as keys.
	decodeBody := func(body []byte) error {
		var byName map[string]json.RawMessage
		if json.Unmarshal(body, &byName) == nil && byName != nil {
			names = slices.Sorted(maps.Keys(byName))
			return nil
		}
		return decodeArrayInto(&names)(body)
	}
	err := c.executeRequest(ctx, request{method: http.MethodGet, path: buildAnacondaPath(instanceID, "/environments"), decode: decodeBody})
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		names[i] = norm.NFC.String(name)
	}
	return names, nil
}

// GetEnvironmentProgress returns the progress of an environment. An error does not prove that the environment is absent.
func (c *Client) GetEnvironmentProgress(ctx context.Context, instanceID, name string) (EnvironmentProgress, error) {
	var response struct {
		Operations []wireOperation `json:"operations"`
	}
	err := c.executeRequest(ctx, request{method: http.MethodGet, path: buildEnvironmentPath(instanceID, name), decode: decodeInto(&response)})
	return summarizeOperations(response.Operations), err
}

// CreateCondaEnvironment requests an environment from the text of an environment file, which contains its name.
func (c *Client) CreateCondaEnvironment(ctx context.Context, instanceID string, file []byte) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("file", "environment.yml")
	if err == nil {
		_, err = part.Write(file)
	}
	if err := errors.Join(err, form.Close()); err != nil {
		return fmt.Errorf("encoding the environment file: %w", err)
	}
	return c.executeRequest(ctx, request{
		method:      http.MethodPost,
		path:        buildAnacondaPath(instanceID, "/environments"),
		body:        body.Bytes(),
		contentType: form.FormDataContentType(),
	})
}

// DeleteCondaEnvironment requests the removal of an environment.
func (c *Client) DeleteCondaEnvironment(ctx context.Context, instanceID, name string) error {
	return c.executeRequest(ctx, request{method: http.MethodDelete, path: buildEnvironmentPath(instanceID, name)})
}
