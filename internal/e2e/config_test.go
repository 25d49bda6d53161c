package e2e

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	// groupName is the group of a test that needs only one.
	groupName = "analytics"
	memoryKey = "spark.executor.memory"
)

type settings = map[string]string

var (
	// consoleSettings are the initial settings of a group that exists before the test.
	consoleSettings = settings{memoryKey: "2g", "JAVA_HOME": "/opt/java", "spark.sql.shuffle.partitions": "64"}
	// tunedSettings are the settings of that group after an apply of formatMemory("4g").
	tunedSettings = mergeSettings(consoleSettings, settings{memoryKey: "4g"})
)

// mergeSettings returns a copy of base with overrides applied.
func mergeSettings(base, overrides settings) settings {
	merged := maps.Clone(base)
	maps.Copy(merged, overrides)
	return merged
}

func formatMemory(size string) string {
	return fmt.Sprintf("executor_memory = %q", size)
}

// addGroup adds a started group with consoleSettings.
func (f *fixture) addGroup(name string) {
	f.AddGroup(simulator.Group{Name: name, Saved: consoleSettings})
}

// fleetNameExpression is getFleetGroupName in HCL.
const fleetNameExpression = `"team-${count.index}"`

func getFleetGroupName(index int) string {
	return fmt.Sprint("team-", index)
}

func (f *fixture) addFleet(groupCount int) {
	for i := range groupCount {
		f.addGroup(getFleetGroupName(i))
	}
}

// resourceKind is a resource type that manages an instance group, without the provider's prefix.
type resourceKind string

const (
	sparkConfig   resourceKind = "spark_config"
	instanceGroup resourceKind = "instance_group"
)

func runForBothResources(t *testing.T, test func(*testing.T, resourceKind)) {
	t.Parallel()
	for _, kind := range []resourceKind{sparkConfig, instanceGroup} {
		t.Run(string(kind), func(t *testing.T) { test(t, kind) })
	}
}

func (k resourceKind) getTypeName() string {
	return "spectrumconductor_" + string(k)
}

func (k resourceKind) formatAddress(label string) string {
	return k.getTypeName() + "." + label
}

// formatBlock returns a resource block for the group that the HCL expression nameExpression evaluates to.
func (k resourceKind) formatBlock(label, nameExpression string, arguments ...string) string {
	nameAttribute := "instance_group"
	if k == instanceGroup {
		nameAttribute = "name"
	}
	return fmt.Sprintf("resource %q %q {\n%s = %s\n%s\n}\n", k.getTypeName(), label, nameAttribute, nameExpression, strings.Join(arguments, "\n"))
}

// formatResource returns the resource "this" for groupName.
func (k resourceKind) formatResource(arguments ...string) string {
	return k.formatBlock("this", strconv.Quote(groupName), arguments...)
}

// formatFleet returns the resource "this" with one instance for each group of a fleet.
func (k resourceKind) formatFleet(groupCount int, arguments ...string) string {
	return k.formatBlock("this", fleetNameExpression, append(arguments, fmt.Sprint("count = ", groupCount))...)
}

func (k resourceKind) formatImport(label, id string) string {
	return fmt.Sprintf("import {\nto = %s\nid = %q\n}\n", k.formatAddress(label), id)
}

// formatExistingResource is formatResource for a group that already exists, with the import block that an instance_group then needs.
func (k resourceKind) formatExistingResource(arguments ...string) string {
	if k == instanceGroup {
		return k.formatImport("this", groupName) + k.formatResource(arguments...)
	}
	return k.formatResource(arguments...)
}

// formatRegistration returns the arguments that an instance_group requires in order to create a group.
func formatRegistration(directoryName string) string {
	return fmt.Sprintf("spark_version = \"2.4.3\"\nexecution_user = \"egoadmin\"\ndeploy_home = \"/opt/spark/%s\"", directoryName)
}
