package group

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
	"terraform-provider-spectrumconductor/internal/settings"
)

// Terraform taints a resource whose creation fails, and replaces it in the next apply. So that this finishes the same group,
// Delete passes the stored resource to Create instead of removing the group.
func (r *instanceGroupResource) passToReplacement(prior *instanceGroupModel, diags *diag.Diagnostics) {
	r.provider.registry.addIncompleteGroup(prior)
	diags.AddWarning(fmt.Sprintf("Instance group %q was kept for its replacement", prior.getName()),
		"Its creation failed earlier, so a replacement with the same name or deploy_home finishes it or, if the registration has changed, removes it. "+
			"If both have changed, or the apply ends before the replacement, this group stays: import it or remove it in the console.")
}

func (r *instanceGroupResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	defer r.provider.ruleWaiter.trackCall()()
	var planned instanceGroupModel
	diags := &resp.Diagnostics
	diags.Append(req.Plan.Get(ctx, &planned)...)
	planned.loadSecrets(ctx, req.Config, diags)
	if diags.HasError() || !r.provider.CheckConfigured(diags) {
		return
	}
	ctx, cancel := rolloutschema.WithOperationTimeout(ctx, "create", planned.Timeouts.Create, diags)
	defer cancel()

	var stored *instanceGroupModel
	if incomplete := r.provider.registry.findIncompleteGroup(&planned); incomplete != nil {
		stored = r.resumeCreation(ctx, &planned, incomplete, diags)
	}
	if stored == nil {
		stored = r.createGroup(ctx, &planned, diags)
	}
	if stored == nil {
		return
	}
	stateWriter{&resp.State, resp.Identity, resp.Private, diags}.storeModel(ctx, stored)
	if sent, err := json.Marshal(flattenRegistration(stored.buildRegistration())); err == nil {
		diags.Append(resp.Private.SetKey(ctx, registeredKey, sent)...)
	}
}

// buildCreateRequest returns the request for a group that has just been registered with its settings.
func (p *providerState) buildCreateRequest(planned *settingsModel) changeRequest {
	request := p.buildChangeRequest(planned, nil)
	request.priorState = conductor.StateRegistered
	request.PendingSteps.Deploy = true
	request.JustRegistered = true
	return request
}

// createGroup returns the model to store, or nil if no group was registered.
func (r *instanceGroupResource) createGroup(ctx context.Context, planned *instanceGroupModel, diags *diag.Diagnostics) *instanceGroupModel {
	p := r.provider
	request := p.buildCreateRequest(&planned.settingsModel)
	request.Change.LastKnownValues = request.Change.GetDesiredValues()
	request.Change.AppliedSecretKeys = slices.Collect(maps.Keys(request.Change.Secrets))
	// No key had a value before the registration.
	request.baseline.Record = p.policy.CommitPartial(request.config, settings.Record{}, settings.Map{})
	request.baseline.Record.OwnedKeys = nil

	registration := planned.buildRegistration()
	registration.Settings = request.Change.BuildPayload(nil, false)
	for _, secret := range request.Change.Secrets {
		p.Client.RegisterSecrets(secret)
	}
	registered, err := p.Groups.RegisterGroup(ctx, registration)
	if _, isConflict := errors.AsType[*instancegroup.NameConflictError](err); isConflict {
		diags.AddAttributeError(path.Root(nameField), fmt.Sprintf("Instance group %q exists already", registration.Name),
			"It was not changed. Choose another name, or import the group:\n\n"+formatImportBlock(registration.Name))
		return nil
	}
	if err != nil {
		diagnostics.AddFailure(diags, "Creation", diagnostics.ToFailure(err))
		return nil
	}

	request.Change.FallbackValues = buildAddress(registered, nil, p.policy).getPortSettings()
	// Resources that refer to the group by its ID are planned again after this, and are then compared with this claim.
	p.registry.claimChange(registered.ID, request, &planned.settingsModel, diags)
	group := p.applyRequest(ctx, request, registered, &planned.settingsModel, diags).group
	if group == nil {
		group = registered
		planned.PendingRollout = types.StringValue(pendingCreation)
		p.resolveUnknowns(&planned.settingsModel, group, p.policy.Commit(request.config, request.baseline.Record, nil, group.Settings))
	}
	if group.Settings == nil && planned.managesSettings() && !request.AllowBlindSave {
		diags.AddWarning("Settings cannot be checked for drift",
			fmt.Sprintf("The server does not return the settings of instance group %q, so every refresh will fail. %s", group.Name, blindRefreshAdvice))
	}
	planned.resolveAddress(buildAddress(group, registered.Settings, p.policy))
	return planned
}

// resumeCreation finishes the group of incomplete, and returns the model to store.
// It returns nil if that group no longer exists, so that a new one must be registered.
func (r *instanceGroupResource) resumeCreation(ctx context.Context, planned, incomplete *instanceGroupModel, diags *diag.Diagnostics) *instanceGroupModel {
	p := r.provider
	group, ok := p.getRecordedGroup(ctx, &incomplete.settingsModel, diags)
	if !ok {
		return incomplete
	}
	if group == nil {
		return nil
	}
	changedFields := listReregisteredFields(planned, incomplete, group)
	switch {
	case len(changedFields) == 0:
		incomplete.State = types.StringValue(string(group.State))
		p.registry.claimChange(group.ID, p.buildChangeRequest(&planned.settingsModel, nil), &planned.settingsModel, diags)
		return r.updateGroup(ctx, planned, incomplete, diags)
	case planned.isProtected():
		addReregistrationError(group.Name, changedFields, diags)
		return incomplete
	case r.removeGroup(ctx, incomplete, "", diags):
		return nil
	default:
		return incomplete
	}
}

// listReregisteredFields returns the registration fields in which planned differs from the group of incomplete.
func listReregisteredFields(planned, incomplete *instanceGroupModel, group *conductor.Group) []string {
	fields, sent := flattenRegistration(planned.buildRegistration()), flattenRegistration(incomplete.buildRegistration())
	for field := range sent {
		if _, isConfigured := fields[field]; !isConfigured {
			fields[field] = ""
		}
	}
	changedFields, _ := compareFields(fields, sent, group)
	return changedFields
}

func addReregistrationError(name string, changedFields []string, diags *diag.Diagnostics) {
	diags.AddError(formatProtectionSummary(name), fmt.Sprintf(
		"Its creation failed earlier, and %s. The group was not changed.\n\n"+
			"To remove it and register it again, set deletion_protection = false. %s To finish the same group, undo that change.",
		formatReplacementCause(changedFields), removalConsequences))
}
