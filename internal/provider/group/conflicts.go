package group

import (
	"fmt"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

// conflictRegistry contains what the resources of one run have requested so far. Terraform passes a provider
// one resource at a time, without its address, so the second of two conflicting resources gets the error.
type conflictRegistry struct {
	claims settings.Claims

	mu sync.Mutex
	// entries is keyed by a group's ID or, for what a creation needs, by its name.
	entries map[string]groupEntry
	// directories and ports map each claimed value to the name of its group.
	directories map[string]string
	ports       map[int]string
	// incompleteGroups contains the stored resources whose creation failed.
	incompleteGroups []*instanceGroupModel
}

type groupEntry struct {
	desiredState rollout.DesiredState
	isRefreshed  bool
	// isManaged is true if a refreshed instance_group owns the group, and isProtected if its state has deletion_protection.
	isManaged      bool
	isProtected    bool
	pendingCreate  bool
	pendingReplace bool
	// refreshedRecords contains the owned keys and original values of each refreshed spark_config.
	refreshedRecords []settings.Record
	// pendingSteps and replacedRecords pass from the replaced spark_config resources to those that replace them.
	pendingSteps    rollout.PendingSteps
	replacedRecords []settings.Record
}

func (r *conflictRegistry) addIncompleteGroup(stored *instanceGroupModel) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.incompleteGroups = append(r.incompleteGroups, stored)
}

// findIncompleteGroup returns the failed creation that planned retries: the one with its name or, after a rename, its directory.
func (r *conflictRegistry) findIncompleteGroup(planned *instanceGroupModel) *instanceGroupModel {
	r.mu.Lock()
	defer r.mu.Unlock()
	var sameDirectory *instanceGroupModel
	for _, stored := range r.incompleteGroups {
		if stored.getName() == planned.getName() {
			return stored
		}
		if instancegroup.HasDirectoryOverlap(cleanDirectory(stored.DeployHome), cleanDirectory(planned.DeployHome)) {
			sameDirectory = stored
		}
	}
	return sameDirectory
}

func (r *conflictRegistry) updateEntry(key string, update func(*groupEntry)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.entries = map[string]groupEntry{}
	}
	entry := r.entries[key]
	update(&entry)
	r.entries[key] = entry
}

func (r *conflictRegistry) getEntry(key string) groupEntry {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.entries[key]
}

// claimChange records request, and reports its conflicts with earlier requests on the attributes of m.
func (r *conflictRegistry) claimChange(groupKey string, request changeRequest, m *settingsModel, diags *diag.Diagnostics) {
	for _, key := range r.claims.ClaimChange(groupKey, request.Change) {
		diags.AddAttributeError(m.buildPathResolver()(key), "Two resources disagree about "+key, fmt.Sprintf(
			"Another resource on the same group (%s) sets a different value, or one of the two drops the key. Set it in one resource only.\n\n"+
				"To move a key between resources without changing it, end the old resource's ownership: `terraform state rm` it, "+
				"import it again if it is an instance_group, and apply.", groupKey))
	}
	if request.DesiredState == "" || request.DesiredState == rollout.Unchanged {
		return
	}
	var claimedState rollout.DesiredState
	r.updateEntry(groupKey, func(entry *groupEntry) {
		if entry.desiredState == "" {
			entry.desiredState = request.DesiredState
		}
		claimedState = entry.desiredState
	})
	if claimedState != request.DesiredState {
		diags.AddAttributeError(path.Root("desired_state"), "Two resources disagree about a group's state", fmt.Sprintf(
			`This resource requires the group (%s) to be %s, and another requires it to be %s. Set desired_state = "unchanged" in all but one.`,
			groupKey, request.DesiredState, claimedState))
	}
}

// claimPort returns the name of the group that claimed port first.
func (r *conflictRegistry) claimPort(port int, groupName string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ports == nil {
		r.ports = map[int]string{}
	}
	if r.ports[port] == "" {
		r.ports[port] = groupName
	}
	return r.ports[port]
}

// claimDirectory returns the name of another group that has claimed an overlapping directory, or "".
func (r *conflictRegistry) claimDirectory(directory, groupName string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	for claimed, owner := range r.directories {
		if owner != groupName && instancegroup.HasDirectoryOverlap(claimed, directory) {
			return owner
		}
	}
	if r.directories == nil {
		r.directories = map[string]string{}
	}
	r.directories[directory] = groupName
	return ""
}
