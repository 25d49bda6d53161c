package instancegroup

import (
	"context"
	"fmt"
	"strings"
	"time"
	"uuid"

	"golang.org/x/text/unicode/norm"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
)

// loadEntries fetches a group that is not cached, either with fetchOne or with the list of all groups.
// It does nothing if the list is cached.
func (c *GroupCache) loadEntries(ctx context.Context, call string, fetchOne func() (found bool, err error)) error {
	if c.listNumber > 0 {
		return nil
	}
	if c.hitCount > 0 || c.missCount > 1 {
		return c.fetchAllGroups(ctx)
	}
	return c.fetchUnlessFailing(call, func() error {
		found, err := fetchOne()
		if found {
			c.hitCount++
		} else {
			c.missCount++
		}
		return err
	})
}

// addOmittedGroup records a group that an earlier response did not contain.
func (c *GroupCache) addOmittedGroup(group *conductor.Group) {
	if c.listNumber > 0 && c.groupsByID[group.ID] == nil {
		if c.isListEmpty {
			c.listNumber = 0
			c.hitCount++
		} else {
			c.isListCapped = true
		}
	}
	c.setEntry(group.ID, group)
}

// GetGroupByID returns the group. It returns nil only if lookups by id have confirmed the absence
// over rollout.AbsenceTimeout, because a list may be capped and any response may be empty for some seconds.
func (c *GroupCache) GetGroupByID(ctx context.Context, id string) (group *conductor.Group, err error) {
	var isCached bool
	absenceStart := time.Now()
	err = c.runLocked(ctx, func() error {
		if group, isCached = c.groupsByID[id]; isCached {
			return nil
		}
		err := c.loadEntries(ctx, "id "+id, func() (bool, error) {
			fetched, err := c.client.GetGroupByID(ctx, id)
			if fetched != nil {
				c.setEntry(id, fetched)
			}
			return fetched != nil, err
		})
		group = c.groupsByID[id]
		if c.listNumber > 0 {
			absenceStart = c.creationTime
		}
		return err
	})
	if err != nil || isCached || group != nil {
		return group, err
	}
	return c.confirmAbsence(ctx, id, absenceStart)
}

// confirmAbsence does not hold the lock while it waits, so that other groups are served and absences are confirmed concurrently.
func (c *GroupCache) confirmAbsence(ctx context.Context, id string, absenceStart time.Time) (group *conductor.Group, err error) {
	err = rollout.ConfirmAbsence(ctx, absenceStart, func(ctx context.Context) (found bool, err error) {
		group, err = c.client.GetGroupByID(ctx, id)
		return group != nil, err
	})
	if err != nil {
		return nil, err
	}
	c.updateLocked(func() {
		if group == nil {
			c.setEntry(id, nil)
		} else {
			c.addOmittedGroup(group)
		}
	})
	return group, nil
}

// GetGroupByName returns the group, or nil if the server does not list it. Unlike FindGroup, it makes
// no request for a name that a cached list omits, so it suits checks of names that are expected to be unused.
func (c *GroupCache) GetGroupByName(ctx context.Context, name string) (*conductor.Group, error) {
	return c.findGroupByName(ctx, name, false)
}

// FindGroup returns the group whose UUID or name is reference, or nil if it does not exist.
func (c *GroupCache) FindGroup(ctx context.Context, reference string) (*conductor.Group, error) {
	reference = strings.TrimSpace(reference)
	if id, err := uuid.Parse(reference); err == nil {
		if group, err := c.GetGroupByID(ctx, id.String()); group != nil || err != nil {
			return group, err
		}
	}
	if group, err := c.findGroupByName(ctx, reference, true); group != nil || err != nil {
		return group, err
	}
	// The lookup may have had a temporarily empty response, during which the list is empty too.
	if _, err := c.ListConfirmedGroups(ctx); err != nil {
		return nil, err
	}
	return c.findGroupByName(ctx, reference, true)
}

func (c *GroupCache) findGroupByName(ctx context.Context, name string, confirmsAbsence bool) (*conductor.Group, error) {
	name = norm.NFC.String(name)
	var matches []*conductor.Group
	var needsLookup bool
	err := c.runLocked(ctx, func() error {
		err := c.loadGroupsByName(ctx, name)
		matches = c.groupsByName[name]
		isUnconfirmedAbsence := len(matches) == 0 && confirmsAbsence
		needsLookup = !c.completeNames[name] && (isUnconfirmedAbsence || c.isListCapped)
		return err
	})
	if err == nil && needsLookup {
		if matches, err = c.client.ListGroupsByName(ctx, name); err == nil {
			c.updateLocked(func() { c.setCompleteName(name, matches) })
		}
	}
	switch {
	case err != nil || len(matches) == 0:
		return nil, err
	case len(matches) > 1:
		return nil, fmt.Errorf("%d groups are named %q: give the UUID of one, such as %s", len(matches), name, matches[0].ID)
	}
	return matches[0], nil
}

// loadGroupsByName fetches the groups of name unless a list or an earlier lookup has done so.
func (c *GroupCache) loadGroupsByName(ctx context.Context, name string) error {
	if c.completeNames[name] || c.listNumber > 0 {
		return nil
	}
	fetchName := func() error {
		matches, err := c.client.ListGroupsByName(ctx, name)
		if err == nil {
			c.setCompleteName(name, matches)
		}
		return err
	}
	// Another group may have the name of one that was read by id. That check does not count as a request for a second group.
	if len(c.groupsByName[name]) > 0 {
		return c.fetchUnlessFailing("name "+name, fetchName)
	}
	return c.loadEntries(ctx, "name "+name, func() (bool, error) {
		err := fetchName()
		return len(c.groupsByName[name]) > 0, err
	})
}

func (c *GroupCache) setCompleteName(name string, matches []*conductor.Group) {
	for _, match := range matches {
		c.addOmittedGroup(match)
	}
	c.completeNames[name] = true
}
