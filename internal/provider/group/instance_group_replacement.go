package group

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/rollout"
)

const (
	removalConsequences = "Its cached RDDs are lost, and probably its deployment directory, with any notebooks in it."
	untaintAdvice       = ". If it is tainted, `terraform untaint` keeps it"
)

var removalWarning = planWarning{
	operation:       "Removal",
	effect:          "The apply stops the group and removes it. " + removalConsequences,
	stopsGroup:      true,
	failsIfDeferred: true,
}

// planReplacement compares the registration fields, and reports whether the group must be replaced or the comparison failed.
func (r *instanceGroupResource) planReplacement(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
	config, planned, prior *instanceGroupModel,
) bool {
	diags := &resp.Diagnostics
	plannedValues, priorValues := planned.listComputedAttributes(), prior.listComputedAttributes()
	for index, configured := range config.listComputedAttributes() {
		if configured.IsNull() {
			*plannedValues[index] = *priorValues[index]
		}
	}
	var changedAttributes []string
	var cause string
	isProtected := prior.isProtected() || planned.DeletionProtection.ValueBool()
	unknownAttributes := config.listUnknownAttributes(ctx)
	if len(unknownAttributes) == 0 {
		changedFields := r.listChangedFields(ctx, req, &config.registrationModel, planned, prior, diags)
		for _, field := range changedFields {
			changedAttributes = append(changedAttributes, listFieldAttributes(field)...)
		}
		cause = formatReplacementCause(changedFields)
	} else if !isProtected {
		// A protected group is compared once the values are known, and a difference then fails the apply.
		changedAttributes = unknownAttributes
		cause = diagnostics.FormatList(unknownAttributes) + " may change, and " + formatReplacementCause(unknownAttributes)
	}
	if len(changedAttributes) == 0 {
		return diags.HasError()
	}
	for _, name := range changedAttributes {
		resp.RequiresReplace.Append(path.Root(name))
	}
	r.provider.registry.updateEntry(prior.ID.ValueString(), func(entry *groupEntry) { entry.pendingReplace = true })
	r.planRemoval(ctx, prior, isProtected, cause, diags)
	return true
}

func formatReplacementCause(changedFields []string) string {
	cause := "changing " + diagnostics.FormatList(changedFields) + " requires replacing the group, because the Conductor API has no known update operation for it"
	if slices.Contains(changedFields, versionField) {
		cause += ". An upgrade in the console keeps the group's data: do that, and then set the new spark_version " +
			"or, if the server does not return it, omit spark_version"
	}
	return cause
}

// listChangedFields returns the edited fields that differ from the group's, and warns of the edits that have no effect.
func (r *instanceGroupResource) listChangedFields(ctx context.Context, req resource.ModifyPlanRequest, config *registrationModel,
	planned, prior *instanceGroupModel, diags *diag.Diagnostics,
) []string {
	priorFields := prior.getConfiguredFields(&prior.registrationModel)
	// The notebooks' defaults come from other attributes, and an edit of those is not an edit of the notebooks.
	if !prior.Notebooks.IsNull() {
		withPriorNotebooks := planned.registrationModel
		withPriorNotebooks.Notebooks = prior.Notebooks
		priorFields[notebooksField] = flattenRegistration(withPriorNotebooks.buildRegistration())[notebooksField]
	}
	plannedFields := planned.getConfiguredFields(&planned.registrationModel)
	droppedFields := slices.DeleteFunc(slices.Sorted(maps.Keys(priorFields)), func(field string) bool {
		_, isPlanned := plannedFields[field]
		return isPlanned
	})
	editedFields := planned.getConfiguredFields(config)
	maps.DeleteFunc(editedFields, func(field, value string) bool {
		priorValue, found := priorFields[field]
		return found && priorValue == value
	})

	var changedFields, unreadableFields []string
	if len(editedFields) > 0 {
		if group, _ := r.provider.getRecordedGroup(ctx, &prior.settingsModel, diags); group != nil {
			changedFields, unreadableFields = compareFields(editedFields, loadRegisteredFields(ctx, req.Private), group)
		}
	}
	var notes []string
	if len(droppedFields) > 0 {
		notes = append(notes, "These are no longer configured, and stay as they are: "+diagnostics.FormatList(droppedFields)+".")
	}
	if len(unreadableFields) > 0 {
		notes = append(notes, "The server does not return these, so they are recorded without being compared or applied: "+diagnostics.FormatList(unreadableFields)+".")
	}
	if len(notes) > 0 && len(changedFields) == 0 {
		diags.AddWarning(fmt.Sprintf("The registration of instance group %q does not change", prior.getName()), strings.Join(notes, "\n\n"))
	}
	return changedFields
}

// loadRegisteredFields returns nil if the fields were not recorded, in which case they cause no replacement.
func loadRegisteredFields(ctx context.Context, store privateStore) registrationFields {
	var sent registrationFields
	encoded, _ := store.GetKey(ctx, registeredKey)
	if json.Unmarshal(encoded, &sent) != nil {
		return nil
	}
	return sent
}

// planRemoval warns of or rejects the removal of the group of prior, and returns the stop that it requires, if any.
func (r *instanceGroupResource) planRemoval(ctx context.Context, prior *instanceGroupModel, isProtected bool, cause string, diags *diag.Diagnostics) rollout.Action {
	group, _ := r.provider.getRecordedGroup(ctx, &prior.settingsModel, diags)
	if group == nil {
		return rollout.None
	}
	if isProtected {
		addProtectionError(prior.getName(), cause, diags)
	} else {
		r.addRemovalWarning(ctx, prior, group, cause, diags)
	}
	return decideStopAction(group.State)
}

func (r *instanceGroupResource) addRemovalWarning(ctx context.Context, prior *instanceGroupModel, group *conductor.Group, cause string, diags *diag.Diagnostics) {
	warning := removalWarning
	warning.causes = []string{cause}
	warning.addWarning(ctx, r.provider, group, prior.buildStopPolicy(), diags)
}

func decideStopAction(state conductor.State) rollout.Action {
	return rollout.Intent{DesiredState: rollout.Stopped}.DecideAction(state, false)
}

func formatProtectionSummary(name string) string {
	return fmt.Sprintf("Instance group %q is protected from deletion", name)
}

func addProtectionError(name, cause string, diags *diag.Diagnostics) {
	diags.AddError(formatProtectionSummary(name), fmt.Sprintf(
		"It would be removed: %s. The group was not changed.\n\n"+
			"To remove it, first apply deletion_protection = false on its own. %s To keep the group but stop managing it, use a removed block.",
		cause, removalConsequences))
}
