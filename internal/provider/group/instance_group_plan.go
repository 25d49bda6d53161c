package group

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/rollout"
)

func (r *instanceGroupResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	defer r.provider.ruleWaiter.trackCall()()
	diags := &resp.Diagnostics
	planned := instanceGroupCodec.DecodeModel(ctx, req.Plan.Schema, req.Plan.Raw, diags)
	prior := instanceGroupCodec.DecodeModel(ctx, req.State.Schema, req.State.Raw, diags)
	equalsPrior := func() bool { return reflect.DeepEqual(planned, prior) }
	// If nothing differs, no registration field does, and the configuration need not be decoded.
	isProposedUnchanged := equalsPrior()
	var config *instanceGroupModel
	if planned != nil && !isProposedUnchanged {
		config = instanceGroupCodec.DecodeModel(ctx, req.Config.Schema, req.Config.Raw, diags)
	}
	if planned != nil {
		planned.loadSecrets(ctx, req.Config, diags)
	}
	if prior != nil {
		prior.loadPrivateState(ctx, req.Private, diags)
	}
	switch {
	case diags.HasError():
		return
	case planned == nil:
		storeDestroyAction(ctx, r.planRemoval(ctx, prior, prior.isProtected(), "the resource is being destroyed", diags), resp)
		return
	case prior == nil:
		r.planCreate(ctx, config, planned, diags)
	case isProposedUnchanged || !r.planReplacement(ctx, req, resp, config, planned, prior):
		planned.addressModel = prior.addressModel
		plan := r.provider.planUpdate(ctx, req.Config, &planned.settingsModel, &prior.settingsModel, equalsPrior, diags)
		if plan == nil && isProposedUnchanged {
			return
		}
		if plan != nil {
			planned.planAddress(plan)
			r.provider.reservePorts(plan)
		}
	}
	instanceGroupCodec.SetPlan(ctx, &resp.Plan, planned, diags)
}

// planAddress marks what the rollout can change as unknown. A master can come up on another host after any start.
// Outputs keeps its keys across a restart, so that the diff does not show them as removed.
func (m *addressModel) planAddress(plan *rolloutPlan) {
	if plan.mayChangePorts() {
		m.Ports = types.ObjectUnknown(portTypes)
	}
	if plan.maxAction == rollout.None {
		return
	}
	m.MasterURL, m.MasterRESTURL = types.StringUnknown(), types.StringUnknown()
	isRestart := plan.priorState == conductor.StateStarted && plan.DesiredState != rollout.Stopped && plan.DesiredState != ""
	if !isRestart {
		m.Outputs = types.MapUnknown(types.StringType)
	} else if plan.mayChangePorts() {
		m.Outputs = markElementsUnknown(m.Outputs, slices.Collect(maps.Keys(m.Outputs.Elements())))
	}
}

func (r *instanceGroupResource) planCreate(ctx context.Context, config, planned *instanceGroupModel, diags *diag.Diagnostics) {
	p, name := r.provider, planned.getName()
	entry := p.registry.getEntry(name)
	// Only the refresh that precedes it distinguishes a taint or -replace from another creation.
	if entry.isProtected || (entry.isManaged && planned.DeletionProtection.ValueBool()) {
		addProtectionError(name, "this plan creates a group of that name, as a taint or -replace does"+untaintAdvice, diags)
		return
	}
	setCreationDefaults(config, planned, diags)
	plan := planRollout(p.buildCreateRequest(&planned.settingsModel), &planned.settingsModel)
	incomplete := p.registry.findIncompleteGroup(planned)
	if incomplete != nil && !incomplete.getState().IsStopped() {
		plan.priorState = conductor.StateStarted
		plan = planRollout(plan.changeRequest, plan.model)
	}
	plan.setCreateValues(p)
	if diags.HasError() || planned.Name.IsUnknown() {
		return
	}

	group := &conductor.Group{Name: name, SparkVersion: attrvalue.GetTrimmedString(planned.SparkVersion)}
	p.registry.updateEntry(name, func(entry *groupEntry) { entry.pendingCreate = true })
	p.registry.claimChange(name, plan.changeRequest, plan.model, diags)
	plan.checkRules(ctx, p, group, diags)
	if p.IsConfigUnknown() {
		return
	}
	groups, ok := p.listGroups(ctx, diags)
	if !ok {
		return
	}
	existingName := name
	if incomplete != nil && incomplete.getName() != name {
		existingName = incomplete.getName()
		p.registry.updateEntry(incomplete.ID.ValueString(), func(entry *groupEntry) { entry.pendingReplace = true })
	}
	p.reservePorts(plan)
	p.checkPorts(ctx, group, plan, diags)
	if directory := cleanDirectory(planned.DeployHome); directory != "" {
		p.checkDirectory(groups, name, directory, diags)
	}
	index := slices.IndexFunc(groups, func(other *conductor.Group) bool { return other.Name == existingName })
	if index < 0 {
		return
	}
	if incomplete == nil {
		r.addExistingGroupWarning(ctx, groups[index], plan.BusyPolicy, diags)
	} else if len(config.listUnknownAttributes(ctx)) > 0 || !r.planReregistration(ctx, planned, incomplete, groups[index], diags) {
		r.addResumeWarning(ctx, groups[index], plan, diags)
	}
}

func setCreationDefaults(config, planned *instanceGroupModel, diags *diag.Diagnostics) {
	attributes := config.getAttributes()
	for _, required := range []string{versionField, executionUser, deployHome} {
		if attributes[required].IsNull() {
			diags.AddAttributeError(path.Root(required), "Missing "+required,
				fmt.Sprintf("A new group needs it. If %q exists already, import it instead:\n\n%s", planned.getName(), formatImportBlock(planned.getName())))
		}
	}
	if config.ConsumerPath.IsNull() {
		planned.ConsumerPath = types.StringValue(defaultConsumerPath)
	}
	if config.ResourceGroup.IsNull() {
		planned.ResourceGroup = types.StringValue(defaultResourceGroup)
	}
}

func formatImportBlock(name string) string {
	return fmt.Sprintf("  import {\n    to = %s.<name of this resource>\n    id = %q\n  }", instanceGroupBase.typeName, name)
}

func (r *instanceGroupResource) addExistingGroupWarning(ctx context.Context, group *conductor.Group, policy rollout.BusyPolicy, diags *diag.Diagnostics) {
	applications, _ := removalWarning.describeUsage(ctx, r.provider, group, policy)
	diags.AddAttributeWarning(path.Root(nameField), fmt.Sprintf("Instance group %q exists", group.Name), fmt.Sprintf(
		"If this plan replaces it, the apply stops and removes it, unless deletion_protection forbids that. %s %s\n\n"+
			"Otherwise the creation fails. To manage the existing group, import it:\n\n%s",
		removalConsequences, applications, formatImportBlock(group.Name)))
}

// planReregistration reports whether the registration has changed since the creation of incomplete failed.
func (r *instanceGroupResource) planReregistration(ctx context.Context, planned, incomplete *instanceGroupModel, group *conductor.Group, diags *diag.Diagnostics) bool {
	changedFields := listReregisteredFields(planned, incomplete, group)
	if len(changedFields) == 0 {
		return false
	}
	if planned.isProtected() {
		addReregistrationError(group.Name, changedFields, diags)
	} else {
		r.addRemovalWarning(ctx, incomplete, group, formatReplacementCause(changedFields), diags)
	}
	return true
}

func (r *instanceGroupResource) addResumeWarning(ctx context.Context, group *conductor.Group, plan *rolloutPlan, diags *diag.Diagnostics) {
	warning := planWarning{
		operation:  "Resumed creation",
		effect:     "An earlier creation failed. Terraform shows a replacement, but the apply finishes the same group and does not delete it.",
		stopsGroup: plan.maxAction.IncludesStop(),
	}
	if warning.stopsGroup {
		warning.effect += fmt.Sprintf(" The group is %s, and is stopped first if its state or settings require that, which loses its cached RDDs.", group.State)
	}
	warning.addWarning(ctx, r.provider, group, plan.BusyPolicy, diags)
}
