package group

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/provider/providerdata"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

// providerState is what the group types of one configured provider share during one plan or apply.
type providerState struct {
	*providerdata.Data
	policy       settings.Policy
	registry     conflictRegistry
	ruleWaiter   ruleWaiter
	warningCount atomic.Int64
}

// getProviderState returns nil before the provider is configured.
func getProviderState(data *providerdata.Data) *providerState {
	return providerdata.GetFamilyState(data, func() *providerState {
		return &providerState{Data: data, policy: settings.Policy{IsPublicKey: data.IsPublicKey, IsRequiredKey: isPortKey}}
	})
}

func (p *providerState) getEndpoint() string { return p.Client.ListEndpoints()[0] }

// readWithDiagnostics calls read if the provider is configured, and converts its error to a diagnostic.
func readWithDiagnostics[T any](p *providerState, diags *diag.Diagnostics, read func() (T, error)) (result T, ok bool) {
	if !p.CheckConfigured(diags) {
		return result, false
	}
	result, err := read()
	if err != nil {
		diags.AddError(diagnostics.SummarizeReadError(err), diagnostics.FormatError(err))
	}
	return result, err == nil
}

// getRecordedGroup returns the group of a stored resource, or nil if it was deleted.
// An absence is an error unless the group was last seen at this endpoint.
func (p *providerState) getRecordedGroup(ctx context.Context, stored *settingsModel, diags *diag.Diagnostics) (group *conductor.Group, ok bool) {
	id := stored.ID.ValueString()
	group, ok = readWithDiagnostics(p, diags, func() (*conductor.Group, error) { return p.Groups.Cache.GetGroupByID(ctx, id) })
	if group != nil || !ok {
		return group, ok
	}
	recordedEndpoint, isRecorded := attrvalue.GetString(stored.Endpoint)
	if recordedEndpoint == p.getEndpoint() {
		return nil, true
	}
	if !isRecorded {
		recordedEndpoint = "an address that the state does not record"
	}
	diags.AddError("The endpoint may belong to another cluster", fmt.Sprintf(
		"Instance group %s was last seen at %s, and %s does not list it. Nothing was changed.\n\n"+
			"Check the provider's endpoint and %s. If the endpoint is right and the group was deleted, remove this resource with `terraform state rm`.",
		id, recordedEndpoint, p.getEndpoint(), conductor.GetEnvVarName("endpoint")))
	return nil, false
}

// requireRecordedGroup is getRecordedGroup, but returns nil only with an error.
func (p *providerState) requireRecordedGroup(ctx context.Context, stored *settingsModel, diags *diag.Diagnostics) *conductor.Group {
	group, ok := p.getRecordedGroup(ctx, stored, diags)
	if ok && group == nil {
		diags.AddError(formatNotFoundSummary(stored), diagnostics.FormatError(rollout.ErrNotFound)+" Plan again, with a refresh.")
	}
	return group
}

func formatNotFoundSummary(stored *settingsModel) string {
	return fmt.Sprintf("Instance group %s was not found", stored.ID.ValueString())
}

func (p *providerState) listGroups(ctx context.Context, diags *diag.Diagnostics) ([]*conductor.Group, bool) {
	return readWithDiagnostics(p, diags, func() ([]*conductor.Group, error) { return p.Groups.Cache.ListGroups(ctx) })
}

// findGroup returns the group whose name or UUID is reference. It returns nil only with an error.
func (p *providerState) findGroup(ctx context.Context, reference string, attributePath path.Path, diags *diag.Diagnostics) *conductor.Group {
	reference = strings.TrimSpace(reference)
	if reference == "" {
		diags.AddAttributeError(attributePath, "No instance group is named", "Give the group's name or its UUID.")
		return nil
	}
	group, ok := readWithDiagnostics(p, diags, func() (*conductor.Group, error) { return p.Groups.Cache.FindGroup(ctx, reference) })
	if ok && group == nil {
		diags.AddAttributeError(attributePath, fmt.Sprintf("Instance group %q not found", reference), p.suggestName(ctx, reference)+
			"No group has this name or UUID, or this account may not view it. For a group that this configuration creates, use that resource's id.")
	}
	return group
}

// findPlannedGroup is findGroup for a plan. A group that cannot be read yet has no ID, and is assumed to be started.
// It also returns the group's key in the conflictRegistry, or "" if that is unknown.
func (p *providerState) findPlannedGroup(ctx context.Context, reference types.String, diags *diag.Diagnostics) (group *conductor.Group, registryKey string) {
	name := attrvalue.GetTrimmedString(reference)
	if reference.IsUnknown() || p.IsConfigUnknown() || p.registry.getEntry(name).pendingCreate {
		return &conductor.Group{Name: cmp.Or(name, "(known after apply)"), State: conductor.StateStarted}, name
	}
	group = p.findGroup(ctx, name, instanceGroupPath, diags)
	if group == nil {
		return nil, ""
	}
	return group, group.ID
}

func (p *providerState) suggestName(ctx context.Context, name string) string {
	const maxDistance = 2
	// If the list cannot be read, the error has no suggestion.
	groups, _ := p.Groups.Cache.ListGroups(ctx)
	suggestion, bestDistance := "", maxDistance+1
	for _, group := range groups {
		distance := levenshtein.Distance(strings.ToLower(name), strings.ToLower(group.Name), nil)
		if distance < bestDistance {
			suggestion, bestDistance = fmt.Sprintf("Did you mean %q? ", group.Name), distance
		}
	}
	return suggestion
}
