package group

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/instancegroup"
)

// findConflictingGroup returns a group with another name that matches, and that this run does not replace.
func (p *providerState) findConflictingGroup(groups []*conductor.Group, name string, matches func(*conductor.Group) bool) *conductor.Group {
	for _, other := range groups {
		if other.Name != name && matches(other) && !p.registry.getEntry(other.ID).pendingReplace {
			return other
		}
	}
	return nil
}

// checkPorts rejects a new port that is in use. A group without an ID does not exist yet.
func (p *providerState) checkPorts(ctx context.Context, group *conductor.Group, plan *rolloutPlan, diags *diag.Diagnostics) {
	for _, setting := range instancegroup.PortSettings {
		port := setting.GetPort(plan.Change.Values)
		isNewPort := port != 0 && port != setting.GetPort(group.Settings) && slices.Contains(plan.changedKeys, setting.Key)
		if !isNewPort || slices.Contains(plan.model.buildSparkConf().UncheckedKeys, setting.Key) {
			continue
		}
		owner := p.findPortOwner(ctx, group, plan, setting, diags)
		if owner == "" {
			continue
		}
		advice := fmt.Sprintf("Choose another port for %s. A new group picks a free port for each omitted key.", setting.Key)
		if slices.Contains(plan.Change.RestoredKeys, setting.Key) {
			advice = fmt.Sprintf("Dropping %s would restore this port, so keep the key in spark_conf.", setting.Key)
		}
		diags.AddAttributeError(plan.model.buildPathResolver()(setting.Key), fmt.Sprintf("Port %d is already in use", port),
			fmt.Sprintf("It belongs to %s, so instance group %q would fail to start. %s", owner, group.Name, advice))
	}
}

// findPortOwner describes what uses the planned port of setting, or returns "" if it is free.
func (p *providerState) findPortOwner(ctx context.Context, group *conductor.Group, plan *rolloutPlan, setting instancegroup.PortSetting, diags *diag.Diagnostics) string {
	port := setting.GetPort(plan.Change.Values)
	if instancegroup.IsReservedPort(port) {
		return "EGO or Conductor's REST server"
	}
	payload := plan.Change.BuildPayload(group.Settings, false)
	for _, other := range instancegroup.PortSettings {
		if other != setting && other.GetPort(payload) == port {
			return "this group's " + other.Key
		}
	}
	groups, ok := p.listGroups(ctx, diags)
	if !ok {
		return ""
	}
	usesPort := func(other *conductor.Group) bool {
		return slices.ContainsFunc(instancegroup.PortSettings, func(s instancegroup.PortSetting) bool { return s.GetPort(other.Settings) == port })
	}
	if other := p.findConflictingGroup(groups, group.Name, usesPort); other != nil {
		return fmt.Sprintf("instance group %q", other.Name)
	}
	if claimant := p.registry.claimPort(port, group.Name); claimant != group.Name {
		return fmt.Sprintf("instance group %q in this configuration", claimant)
	}
	// The list of used ports also covers groups whose settings are unreadable, but does not name the owners.
	mayReleasePort := func(other *conductor.Group) bool {
		return other.Name == group.Name || p.registry.getEntry(other.ID).pendingReplace
	}
	if slices.ContainsFunc(groups, mayReleasePort) {
		return ""
	}
	usedPorts, _ := readWithDiagnostics(p, diags, func() (map[int]bool, error) { return p.Groups.Cache.ListUsedPorts(ctx) })
	if usedPorts[port] {
		return "another instance group"
	}
	return ""
}

// checkDirectory rejects a deployment directory that another group uses. Conductor detects that only at deploy.
func (p *providerState) checkDirectory(groups []*conductor.Group, name, directory string, diags *diag.Diagnostics) {
	owner := p.registry.claimDirectory(directory, name)
	hasOverlap := func(other *conductor.Group) bool {
		return instancegroup.HasDirectoryOverlap(other.GetDeployDirectory(), directory)
	}
	if other := p.findConflictingGroup(groups, name, hasOverlap); other != nil {
		owner = other.Name
	}
	if owner != "" {
		diags.AddAttributeError(path.Root(deployHome), "The deployment directory is already in use", fmt.Sprintf(
			"Instance group %q uses %s, or a parent or child of it. Removing one group would erase the other's files. "+
				"Give %q a separate directory, or remove the other group in an earlier apply.", owner, directory, name))
	}
}

func (p *providerState) reservePorts(plan *rolloutPlan) {
	if p.ConfigError == nil {
		p.Groups.ReservePorts(plan.Change.Values)
	}
}
