package conductor

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"golang.org/x/text/unicode/norm"
)

const anacondaInstancesPath = "/anaconda/instances/"

// StateUnregistering is the State of an Anaconda instance whose removal is in progress.
const StateUnregistering State = "UNREGISTERING"

// AnacondaSpec contains the inputs of an Anaconda instance. No call is known that changes them.
type AnacondaSpec struct {
	Name, DistributionID        string
	DeployHome, ExecutionUser   string
	ConsumerPath, ResourceGroup string
}

// AnacondaInstance is a deployment of an Anaconda distribution. An input that the server did not return is empty.
type AnacondaInstance struct {
	ID    string
	State State
	AnacondaSpec
	// EnvironmentVariables can contain secrets.
	EnvironmentVariables map[string]string
}

type wireAnacondaInstance struct {
	ID                   wireID               `json:"id"`
	Name                 string               `json:"name"`
	State                string               `json:"state"`
	DistributionID       wireValue            `json:"sourcedistributionid"`
	ConsumerPath         wireValue            `json:"consumerpath"`
	EnvironmentVariables map[string]wireValue `json:"environmentvariables"`
	Parameters           struct {
		DeployHome    wireValue `json:"deploy_home"`
		ExecutionUser wireValue `json:"execution_user"`
		ResourceGroup wireValue `json:"anaconda_rg_param"`
	} `json:"parameters"`
}

func (w wireAnacondaInstance) toInstance() AnacondaInstance {
	variables, _ := flattenValues(w.EnvironmentVariables)
	return AnacondaInstance{ID: w.ID.UUID, State: parseState(w.State), EnvironmentVariables: variables, AnacondaSpec: AnacondaSpec{
		Name:           norm.NFC.String(w.Name),
		DistributionID: w.DistributionID.text,
		DeployHome:     w.Parameters.DeployHome.text,
		ExecutionUser:  w.Parameters.ExecutionUser.text,
		ConsumerPath:   w.ConsumerPath.text,
		ResourceGroup:  w.Parameters.ResourceGroup.text,
	}}
}

func buildAnacondaPath(id, suffix string) string {
	return anacondaInstancesPath + url.PathEscape(id) + suffix
}

// ListAnacondaInstances returns every instance that the account may view. The list can omit inputs that GetAnacondaInstance returns.
func (c *Client) ListAnacondaInstances(ctx context.Context) ([]AnacondaInstance, error) {
	var records []wireAnacondaInstance
	err := c.executeRequest(ctx, request{method: http.MethodGet, path: anacondaInstancesPath, decode: func(body []byte) (err error) {
		records, err = decodeRecords(body, func(record *wireAnacondaInstance) bool { return record.ID.UUID != "" })
		return err
	}})
	if err != nil {
		return nil, err
	}
	instances := make([]AnacondaInstance, len(records))
	for i, record := range records {
		instances[i] = record.toInstance()
	}
	return instances, nil
}

// GetAnacondaInstance returns one instance. The response to an unknown id is not documented, so an error does not prove absence.
func (c *Client) GetAnacondaInstance(ctx context.Context, id string) (AnacondaInstance, error) {
	var record wireAnacondaInstance
	err := c.executeRequest(ctx, request{method: http.MethodGet, path: buildAnacondaPath(id, ""), decode: func(body []byte) error {
		decodeErr := json.Unmarshal(body, &record)
		if record.ID.UUID == "" {
			return errors.Join(errors.New("the response is not an Anaconda instance"), decodeErr)
		}
		return nil
	}})
	return record.toInstance(), err
}

// RegisterAnacondaInstance creates an instance and returns its UUID. After an error for which HadNoEffect is false, it may exist.
func (c *Client) RegisterAnacondaInstance(ctx context.Context, spec AnacondaSpec, environmentVariables map[string]string) (id string, err error) {
	type parameters struct {
		DeployHome    string `json:"deploy_home"`
		ExecutionUser string `json:"execution_user"`
		ResourceGroup string `json:"anaconda_rg_param,omitempty"`
	}
	body := struct {
		Name                 string            `json:"anacondainstancename"`
		DistributionID       string            `json:"sourcedistributionid"`
		ConsumerPath         string            `json:"consumerpath"`
		Parameters           parameters        `json:"parameters"`
		EnvironmentVariables map[string]string `json:"environmentvariables"`
	}{
		Name:                 spec.Name,
		DistributionID:       spec.DistributionID,
		ConsumerPath:         spec.ConsumerPath,
		Parameters:           parameters{DeployHome: spec.DeployHome, ExecutionUser: spec.ExecutionUser, ResourceGroup: spec.ResourceGroup},
		EnvironmentVariables: environmentVariables,
	}
	err = c.executeJSONRequest(ctx, request{method: http.MethodPost, path: anacondaInstancesPath, decode: decodeIDInto(&id)}, body)
	return id, err
}

// DeployAnacondaInstance requests a deployment, with the timeout that IBM's scripts use.
func (c *Client) DeployAnacondaInstance(ctx context.Context, id string) error {
	query := url.Values{"timeout": {"6000"}}
	return c.executeRequest(ctx, request{method: http.MethodPut, path: buildAnacondaPath(id, "/deploy"), query: query})
}

// DeleteAnacondaInstance requests the removal of an instance and, if undeploy is true, of its deployment directory.
func (c *Client) DeleteAnacondaInstance(ctx context.Context, id string, undeploy bool) error {
	query := url.Values{}
	if undeploy {
		query.Set("undeploy", "true")
	}
	return c.executeRequest(ctx, request{method: http.MethodDelete, path: buildAnacondaPath(id, ""), query: query})
}
