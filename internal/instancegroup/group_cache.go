package instancegroup

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
)

const (
	// cacheTTL is how long a read serves plans and data sources. No write depends on such a read.
	cacheTTL = 2 * time.Minute
	// portsTTL is how long the used ports serve registrations.
	portsTTL = 5 * time.Second
	// errorTTL prevents hundreds of resources from each retrying a call that has just failed.
	errorTTL = 10 * time.Second
)

// GroupCache serves the reads of one Terraform run with few requests. It fetches the first requested group alone,
// and all groups when a second one is requested.
type GroupCache struct {
	client *conductor.Client
	// startedListCount numbers the list requests.
	startedListCount atomic.Int64
	// lock guards the fields below. It is held during a fetch, so that concurrent reads share the response.
	lock *semaphore.Weighted

	cacheEntries
	// isListCapped is true if a lookup has found a group that a list with other groups omitted.
	isListCapped bool
	errorsByCall map[string]cachedError
}

// cacheEntries contains everything that expires after cacheTTL.
type cacheEntries struct {
	creationTime time.Time
	// groupsByID has a nil entry for a confirmed absence.
	groupsByID map[string]*conductor.Group
	// groupsByName contains the known groups of each name. completeNames contains the names that have been looked up.
	groupsByName  map[string][]*conductor.Group
	completeNames map[string]bool
	allGroups     []*conductor.Group // nil if it must be rebuilt from groupsByID
	// listNumber identifies the list request that filled the entries. It is zero if none did.
	listNumber  int64
	isListEmpty bool
	// hitCount and missCount count single lookups. One miss causes no list request,
	// because a recreated group is looked up by id and then by name.
	hitCount, missCount int

	usedPorts map[int]bool
	portsTime time.Time
}

type cachedError struct {
	err        error
	expiryTime time.Time
}

func newGroupCache(client *conductor.Client) *GroupCache {
	return &GroupCache{client: client, lock: semaphore.NewWeighted(1), errorsByCall: map[string]cachedError{}}
}

// runLocked calls access with exclusive access to the cache, after dropping expired entries.
func (c *GroupCache) runLocked(ctx context.Context, access func() error) error {
	if err := rollout.AcquireSemaphore(ctx, c.lock); err != nil {
		return err
	}
	defer c.lock.Release(1)
	if time.Since(c.creationTime) > cacheTTL {
		c.resetEntries()
	}
	return access()
}

// updateLocked is runLocked for an update that must not be canceled.
func (c *GroupCache) updateLocked(update func()) {
	_ = c.runLocked(context.Background(), func() error { // fails only if the context ends
		update()
		return nil
	})
}

func (c *GroupCache) resetEntries() {
	c.cacheEntries = cacheEntries{
		creationTime:  time.Now(),
		groupsByID:    map[string]*conductor.Group{},
		groupsByName:  map[string][]*conductor.Group{},
		completeNames: map[string]bool{},
	}
}

// fetchUnlessFailing calls fetch, unless the same call has failed within errorTTL.
func (c *GroupCache) fetchUnlessFailing(call string, fetch func() error) error {
	if cached := c.errorsByCall[call]; time.Now().Before(cached.expiryTime) {
		return cached.err
	}
	err := fetch()
	if conductor.GetErrorKind(err) != 0 {
		c.errorsByCall[call] = cachedError{err: err, expiryTime: time.Now().Add(errorTTL)}
	}
	return err
}

func (c *GroupCache) fetchAllGroups(ctx context.Context) error {
	return c.fetchUnlessFailing("list", func() error {
		listNumber := c.startedListCount.Add(1)
		groups, err := c.client.ListGroups(ctx)
		if err != nil {
			return err
		}
		c.resetEntries()
		for _, group := range groups {
			c.setEntry(group.ID, group)
		}
		c.allGroups = groups
		c.listNumber = listNumber
		c.isListEmpty = len(groups) == 0
		return nil
	})
}

// ListGroups returns every group. The slice is shared: do not modify it.
func (c *GroupCache) ListGroups(ctx context.Context) ([]*conductor.Group, error) {
	return c.listGroupsAfter(ctx, 0)
}

// ListConfirmedGroups is ListGroups for a result from which Terraform may derive deletions.
// It returns an empty list only if the server has returned no group for rollout.AbsenceTimeout.
func (c *GroupCache) ListConfirmedGroups(ctx context.Context) ([]*conductor.Group, error) {
	groups, err := c.ListGroups(ctx)
	if err != nil || len(groups) > 0 {
		return groups, err
	}
	return c.listUntilNotEmpty(ctx)
}

// listUntilNotEmpty makes new list requests until one returns a group or rollout.AbsenceTimeout has passed.
func (c *GroupCache) listUntilNotEmpty(ctx context.Context) (groups []*conductor.Group, err error) {
	err = rollout.ConfirmAbsence(ctx, time.Now(), func(ctx context.Context) (found bool, err error) {
		groups, err = c.listGroupsAfter(ctx, c.startedListCount.Load())
		return len(groups) > 0, err
	})
	return groups, err
}

// listGroupsAfter returns the groups of a list request whose number exceeds listNumber.
func (c *GroupCache) listGroupsAfter(ctx context.Context, listNumber int64) (groups []*conductor.Group, err error) {
	err = c.runLocked(ctx, func() error {
		if c.listNumber <= listNumber {
			if err := c.fetchAllGroups(ctx); err != nil {
				return err
			}
		}
		if c.allGroups == nil {
			for _, group := range c.groupsByID {
				if group != nil {
					c.allGroups = append(c.allGroups, group)
				}
			}
		}
		groups = c.allGroups
		return nil
	})
	return groups, err
}

// ListUsedPorts returns the ports of all groups. The map is shared: do not modify it.
func (c *GroupCache) ListUsedPorts(ctx context.Context) (ports map[int]bool, err error) {
	err = c.runLocked(ctx, func() (err error) {
		if time.Since(c.portsTime) > portsTTL {
			err = c.fetchUnlessFailing("ports", func() (err error) {
				if c.usedPorts, err = c.client.ListUsedPorts(ctx); err == nil {
					c.portsTime = time.Now()
				}
				return err
			})
		}
		ports = c.usedPorts
		return err
	})
	return ports, err
}

func (c *GroupCache) setEntry(id string, group *conductor.Group) {
	if old := c.groupsByID[id]; old != nil {
		hasID := func(other *conductor.Group) bool { return other.ID == id }
		c.groupsByName[old.Name] = slices.DeleteFunc(slices.Clone(c.groupsByName[old.Name]), hasID)
	}
	c.groupsByID[id] = group
	c.allGroups = nil
	if group != nil {
		c.groupsByName[group.Name] = append(c.groupsByName[group.Name], group)
	}
}

// storeGroup records the result of a write. A nil group was removed, which frees its ports.
func (c *GroupCache) storeGroup(id string, group *conductor.Group) {
	c.updateLocked(func() {
		c.setEntry(id, group)
		if group == nil {
			c.portsTime = time.Time{}
		}
	})
}

// invalidateAll drops every entry, after a write whose result is unknown.
func (c *GroupCache) invalidateAll() { c.updateLocked(c.resetEntries) }
