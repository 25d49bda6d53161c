//go:build unix

package main

import (
	"fmt"
	"os"
	"slices"
	"time"
)

const (
	providerName = "spectrumconductor"
	// restAPIVariable is the path of the binary of Mastercard's restapi provider.
	restAPIVariable = "RESTAPI_PROVIDER"
)

// benchmarkTarget is a resource type that can manage a group's settings, in one build of its provider.
type benchmarkTarget struct {
	label        string
	mirror       string
	providerName string
	resourceType string
	// providerFormat takes the URL, the user name and the password.
	providerFormat string
	// resourceFormat takes the group's name, its UUID and its settings.
	resourceFormat string
	// printsFullWarnings omits -compact-warnings from the timed plans.
	printsFullWarnings bool
	// groupsPerFile divides the resources of the timed plans among files. Zero puts all of them in one file.
	groupsPerFile int
}

const providerFormat = "endpoint = %q\nusername = %q\npassword = %q"

var sparkConfig = benchmarkTarget{
	label:          "`spark_config`",
	mirror:         defaultMirror,
	providerName:   providerName,
	resourceType:   providerName + "_spark_config",
	providerFormat: providerFormat,
	resourceFormat: "instance_group = %[1]q\nspark_conf = %[3]s",
}

var instanceGroup = benchmarkTarget{
	label:          "`instance_group`",
	mirror:         defaultMirror,
	providerName:   providerName,
	resourceType:   providerName + "_instance_group",
	providerFormat: providerFormat,
	resourceFormat: `
		name           = %[1]q
		spark_version  = "2.4.3"
		execution_user = "egoadmin"
		deploy_home    = "/opt/spark/%[1]s"
		spark_conf     = %[3]s`,
}

var noop = benchmarkTarget{
	label:          "A provider that does nothing",
	mirror:         defaultMirror,
	providerName:   "noop",
	resourceType:   "noop_config",
	providerFormat: "# %q %q %q",
	resourceFormat: sparkConfig.resourceFormat,
}

var restAPI = benchmarkTarget{
	label:          "restapi",
	mirror:         defaultMirror,
	providerName:   "restapi",
	resourceType:   "restapi_object",
	providerFormat: "uri = \"%s/platform/rest/conductor/v1\"\nusername = %q\npassword = %q\nid_attribute = \"id/uuid\"",
	resourceFormat: `
		path          = "/instances"
		object_id     = %[2]q
		create_method = "PUT"
		create_path   = "/instances/{id}/configuration"
		update_path   = "/instances/{id}/configuration"
		data          = jsonencode({ sparkparameters = %[3]s })
		read_search = {
		  search_key   = "id/uuid"
		  search_value = %[2]q
		  query_string = "id=%[2]s"
		  search_patch = jsonencode([for field in ["id", "name", "state", "outputs", "sparkinstancegroup", "parameters", "sparkversion", "consumerpath"] :
		    { op = "remove", path = "/${field}" }])
		}`,
}

func requireRestAPI() benchmarkTarget {
	if os.Getenv(restAPIVariable) == "" {
		abortOnError(fmt.Errorf("%s must be the path of the restapi provider's binary: run make bench", restAPIVariable))
	}
	return restAPI
}

func (s benchmarkTarget) withMirror(mirror string) benchmarkTarget {
	s.mirror = mirror
	return s
}

// addBaselines appends the -baseline build of each of this provider's targets, if that flag is set.
func (r *runner) addBaselines(targets ...benchmarkTarget) []benchmarkTarget {
	for _, s := range targets {
		if r.baselineBinary != "" && s.providerName == providerName {
			s.label += ", baseline"
			targets = append(targets, s.withMirror(baselineMirror))
		}
	}
	return targets
}

// findBaseline returns the index of the -baseline build of s, or -1.
func findBaseline(targets []benchmarkTarget, s benchmarkTarget) int {
	return slices.IndexFunc(targets, func(other benchmarkTarget) bool {
		isSameCommand := other.resourceType == s.resourceType && other.printsFullWarnings == s.printsFullWarnings
		return other.mirror == baselineMirror && isSameCommand
	})
}

// formatBaselineCells returns the ratio of durations[index] to that of its baseline, or no cell if -baseline is not set.
func (r *runner) formatBaselineCells(targets []benchmarkTarget, durations []time.Duration, index int) []string {
	if r.baselineBinary == "" {
		return nil
	}
	baselineIndex := findBaseline(targets, targets[index])
	if baselineIndex < 0 {
		return []string{""}
	}
	return []string{formatRatio(durations[index], durations[baselineIndex])}
}

// addBaselineColumn appends the heading of formatBaselineCells, if -baseline is set.
func (r *runner) addBaselineColumn(columns ...string) []string {
	if r.baselineBinary == "" {
		return columns
	}
	return append(columns, "Against the baseline")
}
