package e2e

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/hashicorp/go-version"

	"terraform-provider-spectrumconductor/internal/simulator"
)

var recordedRelease = flag.String("record", "", "the release whose state snapshots to write (see testdata/README.md)")

const (
	snapshotsDir = "testdata/state"
	clusterFile  = "cluster.json"

	// unmarkedSecretKey contains no word that identifies a secret, so release 0.1.0 stored its value in the state.
	unmarkedSecretKey   = "additionalEnv_DB2_PW"
	unmarkedSecretValue = "not-a-real-db2-password"
)

// stateScenario produces a state with the main.tf of the snapshot directory that has its name, and verifies a later
// release against that state.
type stateScenario struct {
	name   string
	record func(*fixture)
	verify func(*fixture)
	// changingNames are the attributes and private state keys that a refresh may change, because the cluster differs from the
	// state or because a later release stores them differently. verify checks their effect.
	changingNames []string
}

var stateScenarios = []stateScenario{
	{name: "all-attributes", record: recordAllAttributes, verify: verifyAllAttributes},
	{name: "failed-creation", record: recordFailedCreation, verify: verifyFailedCreation, changingNames: []string{"state", "outputs", "pending_rollout", "deletion_protection", "protect_later"}},
	{name: "failed-rollback", record: recordFailedRollback, verify: verifyFailedRollback, changingNames: []string{"state"}},
	{name: "failed-removal", record: recordFailedRemoval, verify: verifyFailedRemoval},
}

func recordAllAttributes(f *fixture) {
	f.addGroup(groupName)
	f.SetSetting(groupName, unmarkedSecretKey, unmarkedSecretValue)
	f.runApply()
}

func verifyAllAttributes(f *fixture) {
	f.assertNotContains(f.readFile(stateFile), unmarkedSecretValue)
	f.assertEmptyPlan()
	// The server does not return this field, so only the private state can show that it differs.
	f.writeFile("override.tf", `resource "spectrumconductor_instance_group" "owned" { monitoring_ttl = "99d" }`)
	f.assertContains(f.runFailingCLI("plan"), "protected from deletion", "monitoring_ttl")
	f.assertWrites()
}

// rejectRequests makes the server respond to every request of one kind with 403.
func (f *fixture) rejectRequests(op simulator.Op) {
	f.InjectFaults(func(call simulator.Call) simulator.Fault {
		if call.Op == op {
			return simulator.Forbid
		}
		return simulator.NoFault
	})
}

func recordFailedCreation(f *fixture) {
	f.rejectRequests(simulator.OpStart)
	f.runFailingApply()
}

func verifyFailedCreation(f *fixture) {
	f.assertStateIsProtected()
	id := f.requireGroup(groupName).ID
	f.assertApplyConverges(settings{memoryKey: "4g"})
	f.assertOnlyGroup(id)
}

func recordFailedRollback(f *fixture) {
	f.addGroup(groupName)
	config := f.readFile("main.tf")
	f.writeConfig(sparkConfig.formatResource(formatMemory(consoleSettings[memoryKey])))
	f.runApply()
	f.writeConfig(config)
	f.rejectRequests(simulator.OpStart)
	f.runFailingApply()
}

// With desired_state = "unchanged", only pending_rollout records that the group must be started.
func verifyFailedRollback(f *fixture) {
	f.assertApplyConverges(tunedSettings)
}

func recordFailedRemoval(f *fixture) {
	f.runApply()
	f.rejectRequests(simulator.OpRemove)
	f.runFailingApply("-destroy")
}

func verifyFailedRemoval(f *fixture) {
	f.runApply("-destroy")
	if groups := f.ListGroups(); len(groups) > 0 {
		f.t.Errorf("the cluster has %+v after the destroy, expected no group", groups)
	}
}

func (f *fixture) saveSnapshot(dir string) {
	f.t.Helper()
	cluster, err := json.MarshalIndent(f.ListGroups(), "", "  ")
	requireNoError(f.t, err)
	requireNoError(f.t, os.WriteFile(filepath.Join(dir, clusterFile), append(cluster, '\n'), 0o644))
	requireNoError(f.t, os.WriteFile(filepath.Join(dir, stateFile), []byte(f.readFile(stateFile)), 0o644))
}

func (f *fixture) loadSnapshot(dir string) {
	f.t.Helper()
	var groups []simulator.Group
	requireNoError(f.t, json.Unmarshal([]byte(readFile(f.t, filepath.Join(dir, clusterFile))), &groups))
	for _, group := range groups {
		if id := f.AddGroup(group); id != group.ID {
			f.t.Fatalf("the simulator assigned the id %s to %s, and the snapshot has %s", id, group.Name, group.ID)
		}
	}
	f.writeFile(stateFile, readFile(f.t, filepath.Join(dir, stateFile)))
}

// storedInstance is a resource instance in a state file.
type storedInstance struct {
	Attributes map[string]json.RawMessage
	Private    []byte
}

// readStoredInstances returns the first instance of each resource in the state, by address.
func (f *fixture) readStoredInstances() map[string]storedInstance {
	f.t.Helper()
	var state struct {
		Resources []struct {
			Type      string
			Name      string
			Instances [1]storedInstance
		}
	}
	requireNoError(f.t, json.Unmarshal([]byte(f.readFile(stateFile)), &state))
	if len(state.Resources) == 0 {
		f.t.Fatal("the state contains no resource")
	}
	instances := map[string]storedInstance{}
	for _, resource := range state.Resources {
		instances[resource.Type+"."+resource.Name] = resource.Instances[0]
	}
	return instances
}

func (f *fixture) assertStateIsProtected() {
	f.t.Helper()
	actual := f.readStoredInstances()[instanceGroup.formatAddress("this")].Attributes["deletion_protection"]
	if string(actual) != "true" {
		f.t.Errorf("deletion_protection is %q in the state, expected true", actual)
	}
}

func isEqualJSON(left, right []byte) bool {
	var leftValue, rightValue any
	isValid := json.Unmarshal(left, &leftValue) == nil && json.Unmarshal(right, &rightValue) == nil
	return isValid && reflect.DeepEqual(leftValue, rightValue)
}

// decodePrivateState removes the framework's base64 encoding of each value.
func (f *fixture) decodePrivateState(instance storedInstance) map[string][]byte {
	f.t.Helper()
	var values map[string][]byte
	if instance.Private != nil {
		requireNoError(f.t, json.Unmarshal(instance.Private, &values))
	}
	return values
}

// assertRefreshPreservesState compares every attribute, because the framework silently drops one that its schema lacks.
func (f *fixture) assertRefreshPreservesState(changingNames []string) {
	f.t.Helper()
	priorInstances := f.readStoredInstances()
	f.runApply("-refresh-only")
	refreshedInstances := f.readStoredInstances()
	for address, prior := range priorInstances {
		refreshed := refreshedInstances[address]
		for name, expected := range f.buildRefreshedAttributes(prior, refreshed) {
			if !slices.Contains(changingNames, name) && !isEqualJSON(expected, refreshed.Attributes[name]) {
				f.t.Errorf("%s.%s is %s after the refresh, expected %s", address, name, refreshed.Attributes[name], expected)
			}
		}
		refreshedPrivate := f.decodePrivateState(refreshed)
		for key, expected := range f.decodePrivateState(prior) {
			if !slices.Contains(changingNames, key) && !isEqualJSON(expected, refreshedPrivate[key]) {
				f.t.Errorf("the private state %q of %s is %s after the refresh, expected %s", key, address, refreshedPrivate[key], expected)
			}
		}
	}
	f.assertWrites()
}

// buildRefreshedAttributes returns the attributes of prior with the changes that every refresh is documented to make.
func (f *fixture) buildRefreshedAttributes(prior, refreshed storedInstance) map[string]json.RawMessage {
	f.t.Helper()
	var hiddenKeys []string
	var effectiveSettings settings
	requireNoError(f.t, json.Unmarshal(refreshed.Attributes["hidden_keys"], &hiddenKeys))
	requireNoError(f.t, json.Unmarshal(prior.Attributes["effective_spark_conf"], &effectiveSettings))
	for _, key := range hiddenKeys {
		delete(effectiveSettings, key)
	}
	publicSettings, err := json.Marshal(effectiveSettings)
	requireNoError(f.t, err)

	expected := maps.Clone(prior.Attributes)
	expected["effective_spark_conf"] = publicSettings
	expected["rollout"] = json.RawMessage(`"none"`)
	// The simulator has a different port in each run.
	delete(expected, "endpoint")
	return expected
}

func (f *fixture) assertEveryAttributeIsSet() {
	f.t.Helper()
	// The first is never stored. The second is covered by the scenarios that fail.
	exemptAttributes := []string{"secret_spark_conf_wo", "pending_rollout"}
	for address, instance := range f.readStoredInstances() {
		for name, value := range instance.Attributes {
			if string(value) == "null" && !slices.Contains(exemptAttributes, name) {
				f.t.Errorf("%s.%s is null in the newest snapshot: see testdata/README.md", address, name)
			}
		}
	}
}

// listReleases returns the releases that have snapshots, oldest first.
func listReleases(t *testing.T) []string {
	t.Helper()
	entries, err := os.ReadDir(snapshotsDir)
	requireNoError(t, err)
	var releases []string
	for _, entry := range entries {
		releases = append(releases, entry.Name())
	}
	slices.SortFunc(releases, func(left, right string) int {
		return version.Must(version.NewVersion(left)).Compare(version.Must(version.NewVersion(right)))
	})
	return releases
}

func TestAccReleasedStateLoadsWithoutDataLoss(t *testing.T) {
	t.Parallel()
	releases := listReleases(t)
	newestRelease := releases[len(releases)-1]
	if *recordedRelease != "" && *recordedRelease != newestRelease {
		t.Fatalf("only the newest release, %s, may be recorded: see testdata/README.md", newestRelease)
	}
	for _, release := range releases {
		for _, scenario := range stateScenarios {
			t.Run(release+"/"+scenario.name, func(t *testing.T) {
				f := newFixture(t)
				dir := filepath.Join(snapshotsDir, release, scenario.name)
				f.writeConfig(readFile(t, filepath.Join(dir, "main.tf")))
				if *recordedRelease == release {
					scenario.record(f)
					f.saveSnapshot(dir)
					return
				}
				f.loadSnapshot(dir)
				f.assertRefreshPreservesState(scenario.changingNames)
				if release == newestRelease && scenario.name == "all-attributes" {
					f.assertEveryAttributeIsSet()
				}
				scenario.verify(f)
			})
		}
	}
}
