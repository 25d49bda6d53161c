// Package realcluster checks the provider on a cluster that the user names, and reports that cluster's variant of each
// open point of the API. It writes only to objects that it registers itself.
package realcluster

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"terraform-provider-spectrumconductor/internal/conductor"
)

const variablePrefix = "SPECTRUMCONDUCTOR_"

// Target is a cluster, and the inputs for registering objects on it.
type Target struct {
	// Config has a Transport, which the probe wraps.
	Config conductor.Config
	// Env contains the provider's variables, for the CLI.
	Env []string

	SparkVersion, ExecutionUser string
	DeployParent                string
	ConsumerPath, ResourceGroup string

	// AnacondaDistribution enables the steps for Anaconda, and NotebookUser those for notebooks.
	AnacondaDistribution, EnvironmentFile string
	NotebookUser                          string
	Notebook                              conductor.NotebookType
}

// variables contains the provider's environment variables, without their prefix.
type variables map[string]string

func (v variables) getTrimmedValue(name string) string { return strings.TrimSpace(v[name]) }

// ParseTarget reads NAME=value entries. No cluster is assumed: one error names every variable that is missing.
func ParseTarget(environ []string) (Target, error) {
	v := variables{}
	for _, entry := range environ {
		if entry, hasPrefix := strings.CutPrefix(entry, variablePrefix); hasPrefix {
			name, value, _ := strings.Cut(entry, "=")
			v[name] = strings.TrimRight(strings.TrimPrefix(value, "\ufeff"), "\r\n")
		}
	}
	if err := v.checkComplete(); err != nil {
		return Target{}, err
	}
	t := Target{
		SparkVersion:         v.getTrimmedValue("TEST_SPARK_VERSION"),
		ExecutionUser:        v.getTrimmedValue("TEST_EXECUTION_USER"),
		DeployParent:         v.getTrimmedValue("TEST_DEPLOY_PARENT"),
		ConsumerPath:         cmp.Or(v.getTrimmedValue("TEST_CONSUMER_PATH"), "/"),
		ResourceGroup:        cmp.Or(v.getTrimmedValue("TEST_RESOURCE_GROUP"), "ComputeHosts"),
		AnacondaDistribution: v.getTrimmedValue("TEST_ANACONDA_DISTRIBUTION"),
		EnvironmentFile:      cmp.Or(v["TEST_ENVIRONMENT_YAML"], defaultEnvironmentFile),
		NotebookUser:         v.getTrimmedValue("TEST_NOTEBOOK_USER"),
		Notebook: conductor.NotebookType{
			Name:    cmp.Or(v.getTrimmedValue("TEST_NOTEBOOK"), "Jupyter"),
			Version: v.getTrimmedValue("TEST_NOTEBOOK_VERSION"),
		},
	}
	if !path.IsAbs(t.DeployParent) {
		return Target{}, fmt.Errorf("%sTEST_DEPLOY_PARENT must be an absolute path on the cluster's hosts", variablePrefix)
	}
	var err error
	if file := v.getTrimmedValue("CA_CERTIFICATE_FILE"); file != "" {
		// The CLI runs in another directory.
		if v["CA_CERTIFICATE_FILE"], err = filepath.Abs(file); err != nil {
			return Target{}, err
		}
	}
	for name, value := range v {
		t.Env = append(t.Env, variablePrefix+name+"="+value)
	}
	arguments := conductor.Arguments{Getenv: func(name string) string { return v[strings.TrimPrefix(name, variablePrefix)] }}
	t.Config, err = arguments.BuildConfig()
	for _, problem := range arguments.Errors {
		err = errors.Join(err, fmt.Errorf("%s: %w", problem.Source, problem.Cause))
	}
	t.Config.UserAgent = "terraform-provider-spectrumconductor/testacc"
	t.Config.Transport = t.Config.BuildTransport()
	return t, err
}

func (v variables) checkComplete() error {
	var missing strings.Builder
	requireVariable := func(name, description string) {
		if v.getTrimmedValue(name) == "" {
			fmt.Fprintf(&missing, "\n  %s%s: %s", variablePrefix, name, description)
		}
	}
	requireVariable("ENDPOINT", "the cluster's REST address")
	if v.getTrimmedValue("TOKEN") == "" {
		requireVariable("USERNAME", "an account that may register groups")
		requireVariable("PASSWORD", "its password (or, in place of both, "+variablePrefix+"TOKEN)")
	}
	requireVariable("TEST_SPARK_VERSION", "a Spark version that the cluster has, such as 2.4.3")
	requireVariable("TEST_EXECUTION_USER", "the operating-system user that runs the test groups")
	requireVariable("TEST_DEPLOY_PARENT", "a directory on the hosts, which that user can write to, for the test groups' own directories")
	if v.getTrimmedValue("TEST_NOTEBOOK_USER") != "" {
		requireVariable("TEST_ANACONDA_DISTRIBUTION", "an Anaconda distribution for the notebook, such as Anaconda2019.03-Python3-Linux-x86_64")
		requireVariable("TEST_NOTEBOOK_VERSION", "the version of the notebook type, such as 5.4.0")
	}
	if missing.Len() > 0 {
		return errors.New("these tests register and remove groups on a real cluster. Export:" + missing.String())
	}
	return nil
}
