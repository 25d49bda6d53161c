package instancegroup

import (
	"context"
	"maps"
	"slices"

	"terraform-provider-spectrumconductor/internal/conductor"
)

// IncompleteListReason explains why a directory is kept if ListCurrentGroups cannot confirm its list.
const IncompleteListReason = "the server's list of groups may be incomplete, and a group that it omits may use the directory"

// ListCurrentGroups returns a list that was requested after this call began. isComplete is false if the server is known
// to cap that list, if the ports in use do not confirm it, or if it omits existingID, which is "" or a group that exists.
func (c *GroupCache) ListCurrentGroups(ctx context.Context, existingID string) (groups []*conductor.Group, isComplete bool, err error) {
	if existingID == "" {
		groups, err = c.listGroupsAfter(ctx, c.startedListCount.Load())
	} else {
		groups, err = c.listUntilNotEmpty(ctx)
	}
	containsExisting := existingID == "" || slices.ContainsFunc(groups, func(group *conductor.Group) bool { return group.ID == existingID })
	c.updateLocked(func() { isComplete = containsExisting && !c.isListCapped })
	if err != nil || !isComplete {
		return groups, false, err
	}
	usedPorts, err := c.client.ListUsedPorts(ctx)
	if kind := conductor.GetErrorKind(err); kind == conductor.Forbidden || kind == conductor.ClientError {
		return groups, false, nil
	}
	if err != nil || accountsForPorts(groups, usedPorts) {
		return groups, err == nil, err
	}
	// The first list may have been temporarily empty, or the other ports may belong to groups that were registered after it.
	laterGroups, err := c.listUntilNotEmpty(ctx)
	groupsByID := map[string]*conductor.Group{}
	for _, group := range slices.Concat(groups, laterGroups) {
		groupsByID[group.ID] = group
	}
	groups = slices.Collect(maps.Values(groupsByID))
	return groups, accountsForPorts(groups, usedPorts), err
}

// accountsForPorts reports whether each of usedPorts can belong to one of groups.
// A port setting that a group does not return can account for any one port.
func accountsForPorts(groups []*conductor.Group, usedPorts map[int]bool) bool {
	otherPorts, unknownCount := maps.Clone(usedPorts), 0
	for _, group := range groups {
		for _, setting := range PortSettings {
			port := setting.GetPort(group.Settings)
			delete(otherPorts, port)
			if port == 0 {
				unknownCount++
			}
		}
	}
	return len(otherPorts) <= unknownCount
}
