package group_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"terraform-provider-spectrumconductor/internal/provider/acctest"
	"terraform-provider-spectrumconductor/internal/simulator"
)

func combineChecks(checks ...resource.TestCheckFunc) resource.TestCheckFunc {
	return resource.ComposeAggregateTestCheckFunc(checks...)
}

func (f *fixture) assertChecks(checks ...resource.TestCheckFunc) {
	f.t.Helper()
	if err := combineChecks(checks...)(nil); err != nil {
		f.t.Error(err)
	}
}

// checkWrites checks every write of the step, in order.
func (f *fixture) checkWrites(expected ...simulator.Op) resource.TestCheckFunc {
	return f.checkGroupWrites("", expected...)
}

func (f *fixture) checkGroupWrites(group string, expected ...simulator.Op) resource.TestCheckFunc {
	return func(*terraform.State) error {
		if actual := f.ListWrites(group); !slices.Equal(actual, expected) {
			return fmt.Errorf("the server saw the writes %v, expected %v", actual, expected)
		}
		return nil
	}
}

// The expected values of checkStoredAttributes for what the state must not contain.
const (
	absentResource = "(absent resource)"
	absentMember   = "(absent member)"
)

// checkStoredAttributes checks a resource in the state file, which a failed step writes too.
// Each path, such as "ports.master", must have the JSON that follows it.
func (f *fixture) checkStoredAttributes(address string, pathsAndJSON ...string) resource.TestCheckFunc {
	return func(*terraform.State) error {
		attributes, err := f.readStoredAttributes(address)
		if err != nil {
			return err
		}
		for pair := range slices.Chunk(pathsAndJSON, 2) {
			actual := absentResource
			if attributes != nil {
				actual, err = getJSONMember(attributes, pair[0])
			}
			if err != nil {
				return fmt.Errorf("%s: %w", address, err)
			}
			if actual != pair[1] {
				return fmt.Errorf("%s stores %s = %s, expected %s", address, pair[0], actual, pair[1])
			}
		}
		return nil
	}
}

// readStoredAttributes returns nil if the state file does not contain the resource.
func (f *fixture) readStoredAttributes(address string) (json.RawMessage, error) {
	typeName, name, _ := strings.Cut(address, ".")
	if !f.resourceLabels[fmt.Sprintf("resource %q %q", typeName, name)] {
		return nil, fmt.Errorf("no configuration of this test declares %q", address)
	}
	content, err := os.ReadFile(f.findStateFile())
	if err != nil {
		return nil, err
	}
	var state struct {
		Resources []struct {
			Type, Name string
			Instances  []struct{ Attributes json.RawMessage }
		}
	}
	if err := json.Unmarshal(content, &state); err != nil {
		return nil, err
	}
	for _, stored := range state.Resources {
		if stored.Type == typeName && stored.Name == name && len(stored.Instances) > 0 {
			return stored.Instances[0].Attributes, nil
		}
	}
	return nil, nil
}

// getJSONMember returns the compact JSON at path, which is an attribute name and optionally a key of that attribute.
// A missing key gives absentMember, and a missing attribute is an error.
func getJSONMember(document json.RawMessage, path string) (string, error) {
	for depth, name := range strings.SplitN(path, ".", 2) {
		var members map[string]json.RawMessage
		if err := json.Unmarshal(document, &members); err != nil {
			return "", err
		}
		document = members[name]
		if document == nil && depth == 0 {
			return "", fmt.Errorf("the state has no attribute %q", name)
		}
	}
	if document == nil {
		return absentMember, nil
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, document)
	return compact.String(), err
}

// checkGroupSettings checks a group's state, and that it has saved and deployed each key with the value that follows it.
func (f *fixture) checkGroupSettings(name, state string, keysAndValues ...string) resource.TestCheckFunc {
	return func(*terraform.State) error {
		group := f.GetGroup(name)
		if group.State != state {
			return fmt.Errorf("%s is %q, expected %q", name, group.State, state)
		}
		for pair := range slices.Chunk(keysAndValues, 2) {
			if key, expected := pair[0], pair[1]; group.Saved[key] != expected || group.Deployed[key] != expected {
				return fmt.Errorf("%s has %s saved as %q and deployed as %q, expected %q", name, key, group.Saved[key], group.Deployed[key], expected)
			}
		}
		return nil
	}
}

// checkWarning checks that one warning of the step contains all the phrases, in order.
func (f *fixture) checkWarning(phrases ...string) resource.TestCheckFunc {
	return func(*terraform.State) error {
		return checkAnyMessageMatches(f.transcript.ListMessages(tfprotov6.DiagnosticSeverityWarning), phrases)
	}
}

// checkError is checkWarning for errors.
func (f *fixture) checkError(phrases ...string) resource.TestCheckFunc {
	return func(*terraform.State) error {
		return checkAnyMessageMatches(f.transcript.ListMessages(tfprotov6.DiagnosticSeverityError), phrases)
	}
}

func checkAnyMessageMatches(texts, phrases []string) error {
	if !slices.ContainsFunc(texts, acctest.MatchPhrases(phrases...).MatchString) {
		return fmt.Errorf("no diagnostic matches %q among:\n%s", phrases, strings.Join(texts, "\n"))
	}
	return nil
}

func (f *fixture) checkNoWarning() resource.TestCheckFunc { return f.checkNoWarningAbout("") }

func (f *fixture) checkNoWarningAbout(subject string) resource.TestCheckFunc {
	return func(*terraform.State) error {
		for _, warning := range f.transcript.ListMessages(tfprotov6.DiagnosticSeverityWarning) {
			if strings.Contains(warning, subject) {
				return fmt.Errorf("unexpected warning %q", warning)
			}
		}
		return nil
	}
}

// expectPlannedAction takes "" for no check of rollout, and unknownValue for one that is not known.
func expectPlannedAction(address string, action plancheck.ResourceActionType, rollout string) resource.ConfigPlanChecks {
	checks, at := []plancheck.PlanCheck{plancheck.ExpectResourceAction(address, action)}, tfjsonpath.New("rollout")
	if rollout == unknownValue {
		checks = append(checks, plancheck.ExpectUnknownValue(address, at))
	} else if rollout != "" {
		checks = append(checks, plancheck.ExpectKnownValue(address, at, knownvalue.StringExact(rollout)))
	}
	return resource.ConfigPlanChecks{PreApply: checks}
}

var emptyPlanChecks = resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectEmptyPlan()}}
