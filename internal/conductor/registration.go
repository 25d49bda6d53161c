package conductor

import (
	"context"
	"encoding/json/jsontext"
	"net/http"
)

// Registration describes a new group.
type Registration struct {
	Name          string            `json:"conductorinstancename"`
	SparkVersion  string            `json:"sparkversion"`
	ConsumerPath  string            `json:"consumerpath"`
	Parameters    map[string]string `json:"parameters"`
	Settings      map[string]string `json:"sparkparameters"`
	Notebooks     []Notebook        `json:"notebooks"`
	MonitoringTTL string            `json:"monitoringttl,omitempty"`
	Anaconda      Anaconda          `json:"anacondalinkparameters,omitzero"`
	// Extra contains additional top-level sections.
	Extra map[string]jsontext.Value `json:",embed"`
}

// RegistrationSections are the top-level sections that have a field in Registration.
var RegistrationSections = []string{
	"conductorinstancename", "sparkversion", "consumerpath", "parameters", "sparkparameters",
	"notebooks", "monitoringttl", "anacondalinkparameters",
}

// Anaconda links a group to a conda environment.
type Anaconda struct {
	InstanceName string `json:"anacondainstancename,omitempty"`
	InstanceID   string `json:"anacondainstanceid,omitempty"`
	Environment  string `json:"condaenvname,omitempty"`
}

// Notebook is a notebook service of a new group.
type Notebook struct {
	Name          string           `json:"name"`
	Version       string           `json:"version"`
	ResourceGroup string           `json:"rg"`
	Consumer      string           `json:"consumer"`
	ExecutionUser string           `json:"executionuser"`
	DeployDir     string           `json:"deploydir"`
	DataDir       string           `json:"basedatadir"`
	Anaconda      NotebookAnaconda `json:"anacondadetails,omitzero"`
}

// NotebookAnaconda is the conda environment that a notebook runs in.
type NotebookAnaconda struct {
	Environment string `json:"condaenvname,omitempty"`
	InstanceID  string `json:"anacondainstanceuuid,omitempty"`
}

// RegisterGroup creates a group and returns its UUID. After an error for which HadNoEffect is false, the group may exist.
func (c *Client) RegisterGroup(ctx context.Context, registration Registration) (id string, err error) {
	err = c.executeJSONRequest(ctx, request{method: http.MethodPost, path: "/instances", decode: decodeIDInto(&id)}, registration)
	return id, err
}
