package realcluster

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"terraform-provider-spectrumconductor/internal/conductor"
)

// openPoint is an open point of the API. Where the simulator serves it, the name and the variants are the simulator's.
type openPoint string

const (
	pointSettings        openPoint = "settings"
	pointValues          openPoint = "values"
	pointOmitted         openPoint = "omitted"
	pointUnsettable      openPoint = "unsettable"
	pointAdds            openPoint = "adds"
	pointSecrets         openPoint = "secrets"
	pointAfterSave       openPoint = "after-save"
	pointAfter204        openPoint = "after-204"
	pointUnknownID       openPoint = "unknown-id"
	pointRejection       openPoint = "refusal"
	pointWrongState      openPoint = "wrong-state"
	pointEmptyValue      openPoint = "empty-value"
	pointKeepFiles       openPoint = "undeploy-false"
	pointReregister      openPoint = "registration-change"
	pointCharset         openPoint = "charset"
	pointRedeploy        openPoint = "redeploy"
	pointStateFilter     openPoint = "state-filter"
	pointAnacondaInputs  openPoint = "anaconda-inputs"
	pointUnknownObject   openPoint = "unknown-object"
	pointEnvironmentList openPoint = "environment-list"
)

var openPoints = []struct {
	point       openPoint
	description string
}{
	{pointSettings, "Location of settings in a response"},
	{pointValues, "JSON type of a value"},
	{pointOmitted, "What a save does with omitted keys"},
	{pointUnsettable, "What a save does with " + unsettableKey},
	{pointAdds, "What the server adds"},
	{pointSecrets, "Secrets on read"},
	{pointAfterSave, "State after a save"},
	{pointAfter204, "State just after a deploy is accepted"},
	{pointUnknownID, "Response to an unknown id"},
	{pointRejection, "Status for a duplicate name"},
	{pointWrongState, "Status for stopping a stopped group"},
	{pointEmptyValue, "A save with an empty value"},
	{pointKeepFiles, "A removal with undeploy=false"},
	{pointCharset, "Charset of a response"},
	{pointRedeploy, "A deploy of a READY group"},
	{pointStateFilter, "Queued states as filters of applications"},
	{pointAnacondaInputs, "Inputs that an Anaconda instance returns"},
	{pointUnknownObject, "Status for an unknown Anaconda instance"},
	{pointEnvironmentList, "JSON type of the list of conda environments"},
	{pointReregister, "Changing a registration field (no call is known)"},
}

const notDetermined = "not determined"

// Report is what a run found. It is safe to share: the only text from the server is a version
// number and the names of states, each restricted to a pattern that matches no host name or secret.
type Report struct {
	cli, version string
	variants     map[openPoint]string
	states       map[string]bool
	checks       []checkResult
}

type checkResult struct {
	name, result string
}

func newReport() *Report { return &Report{variants: map[openPoint]string{}, states: map[string]bool{}} }

var (
	versionPattern   = regexp.MustCompile(`^\d{1,2}\.\d{1,2}(\.\d{1,2})?\b`)
	stateNamePattern = regexp.MustCompile(`^[A-Z_]{1,30}$`)
)

func (r *Report) recordVersion(version string) { r.version = versionPattern.FindString(version) }

func (r *Report) addCheck(name, result string) {
	r.checks = append(r.checks, checkResult{name, result})
}

func (r *Report) recordState(state conductor.State) {
	if stateNamePattern.MatchString(string(state)) {
		r.states[string(state)] = true
	}
}

func (r *Report) getVariant(point openPoint) string { return cmp.Or(r.variants[point], notDetermined) }

func (r *Report) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "==== Report: no secrets and no host names from here to its end ====\n\n")
	fmt.Fprintf(w, "Conductor\t%s\nCLI\t%s\nStates seen\t%s\n\n", cmp.Or(r.version, notDetermined), r.cli,
		cmp.Or(strings.Join(slices.Sorted(maps.Keys(r.states)), ", "), "none"))
	for _, p := range openPoints {
		fmt.Fprintf(w, "%s\t%s\t%s\n", p.point, r.getVariant(p.point), p.description)
	}
	fmt.Fprintln(w)
	for _, c := range r.checks {
		fmt.Fprintf(w, "%s\t%s\n", c.result, c.name)
	}
	if len(r.checks) == 0 {
		fmt.Fprintln(w, "No check ran.")
	}
	fmt.Fprintln(w, "\n==== End of the report ====")
	_ = w.Flush() // a strings.Builder accepts every write
	return text.String()
}
