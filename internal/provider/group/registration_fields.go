package group

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/settings"
)

// registrationFields is a registration in a flat form that can be compared. Private state keeps the one that was sent, so the names
// and the digests are part of the state's format.
type registrationFields map[string]string

// A field has the name of its attribute, and a parameter that name after a prefix.
const (
	nameField      = "name"
	versionField   = "spark_version"
	consumerField  = "consumer_path"
	notebooksField = "notebooks"
	parameterField = "parameters."
)

// computeDigest represents a section that the server never returns. The order of lines does not matter.
func computeDigest(lines ...string) string {
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:8])
}

func formatDigestLine(parts ...string) string { return fmt.Sprintf("%q", parts) }

func flattenRegistration(r conductor.Registration) registrationFields {
	var notebooks, extra []string
	for _, n := range r.Notebooks {
		notebooks = append(notebooks, formatDigestLine(n.Name, n.Version, n.ResourceGroup, n.Consumer, n.ExecutionUser, n.DeployDir, n.DataDir,
			n.Anaconda.Environment, n.Anaconda.InstanceID))
	}
	for name, section := range r.Extra {
		sum, _ := inspectSection(name, section) // the validator has rejected an invalid section
		extra = append(extra, formatDigestLine(name, sum))
	}
	fields := registrationFields{
		nameField: r.Name, versionField: r.SparkVersion, consumerField: r.ConsumerPath, "monitoring_ttl": strings.ToLower(r.MonitoringTTL),
		notebooksField: computeDigest(notebooks...), "extra_registration_json": computeDigest(extra...),
		"anaconda": computeDigest(formatDigestLine(r.Anaconda.InstanceName, r.Anaconda.InstanceID, r.Anaconda.Environment)),
	}
	for name, value := range r.Parameters {
		fields[parameterField+name] = value
	}
	return fields
}

// getLiveFields returns the fields that the server returns.
func getLiveFields(group *conductor.Group) registrationFields {
	fields := registrationFields{nameField: group.Name, versionField: group.SparkVersion, consumerField: group.ConsumerPath}
	for name, value := range group.Parameters {
		if !settings.IsHidden(name, value) {
			fields[parameterField+name] = value
		}
	}
	maps.DeleteFunc(fields, func(_, value string) bool { return value == "" })
	return fields
}

func (m *registrationModel) getAttributes() map[string]attr.Value {
	return map[string]attr.Value{
		nameField: m.Name, versionField: m.SparkVersion, consumerField: m.ConsumerPath, executionUser: m.ExecutionUser, deployHome: m.DeployHome,
		"resource_group": m.ResourceGroup, "parameters": m.Parameters, "monitoring_ttl": m.MonitoringTTL, notebooksField: m.Notebooks,
		"anaconda": m.Anaconda, "extra_registration_json": m.ExtraJSON,
	}
}

// getConfiguredFields returns the fields that config sets, with the values that a registration of the model would have.
func (m *registrationModel) getConfiguredFields(config *registrationModel) registrationFields {
	fields, attributes, parameters := flattenRegistration(m.buildRegistration()), config.getAttributes(), config.getParameters()
	maps.DeleteFunc(fields, func(field, _ string) bool {
		if name, isParameter := strings.CutPrefix(field, parameterField); isParameter {
			return parameters[name] == ""
		}
		return attributes[field].IsNull()
	})
	return fields
}

// listFieldAttributes returns the attributes that can set a field.
func listFieldAttributes(field string) []string {
	name, isParameter := strings.CutPrefix(field, parameterField)
	switch {
	case !isParameter || name == executionUser || name == deployHome:
		return []string{name}
	case slices.Contains(resourceGroupParameters, name):
		return []string{"resource_group", "parameters"}
	}
	return []string{"parameters"}
}

// isSameField accepts the server's spelling of a configured value.
func isSameField(group *conductor.Group, field, configured, actual string) bool {
	switch {
	case configured == actual:
		return true
	case configured == "" || actual == "":
		return false
	case field == consumerField:
		return conductor.IsSameConsumer(group.Name, configured, actual)
	case strings.HasSuffix(field, "_consumer_param"):
		return conductor.IsSameChildConsumer(group.Name, group.ConsumerPath, configured, actual)
	case field == parameterField+deployHome:
		return path.Clean(configured) == path.Clean(actual)
	}
	isBoolean := strings.EqualFold(configured, "true") || strings.EqualFold(configured, "false")
	return isBoolean && strings.EqualFold(configured, actual)
}

// compareFields returns, sorted, the configured fields that differ from the group's and those that cannot be compared.
// sent is nil for a group that this resource did not register.
func compareFields(configured, sent registrationFields, group *conductor.Group) (changedFields, unreadableFields []string) {
	live := getLiveFields(group)
	for _, field := range slices.Sorted(maps.Keys(configured)) {
		actual, isKnown := live[field]
		if !isKnown {
			actual, isKnown = sent[field], sent != nil
		}
		if !isKnown {
			unreadableFields = append(unreadableFields, field)
		} else if !isSameField(group, field, configured[field], actual) {
			changedFields = append(changedFields, field)
		}
	}
	return changedFields, unreadableFields
}

// listUnknownAttributes returns, sorted, the registration attributes that are not fully known.
func (m *registrationModel) listUnknownAttributes(ctx context.Context) []string {
	var names []string
	for name, value := range m.getAttributes() {
		raw, err := value.ToTerraformValue(ctx)
		if err == nil && !raw.IsFullyKnown() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
