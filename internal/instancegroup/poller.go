package instancegroup

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
)

// observation is a group as one request returned it.
type observation struct {
	group        *conductor.Group // nil if the response did not contain the group
	hasFullGroup bool             // false if only the state was fetched
	requestTime  time.Time
}

const (
	// maxLookupCount is the largest number of groups that a poll reads by id instead of listing all groups.
	maxLookupCount = 16
	// maxLookupCountUnlisted replaces maxLookupCount while the number of groups on the cluster is unknown.
	maxLookupCountUnlisted = 3
	// recordsPerLookup is the number of list records that cost the server as much as one lookup.
	recordsPerLookup = 25
)

type waiter struct {
	groupID          string
	startTime        time.Time
	lastResponseTime time.Time
	isDone           func(observation) bool
	result           chan error
}

// statePoller serves all waiters with one sequence of requests. The most recent waiter determines the rate.
type statePoller struct {
	client *conductor.Client

	mu           sync.Mutex
	waiters      map[*waiter]bool
	lastPollTime time.Time
	// newestStartTime belongs to the most recent waiter.
	newestStartTime time.Time
	// lastRequestCount is the number of requests in the last poll.
	lastRequestCount int
	// listedGroupCount is the length of the last list that was not empty, or zero.
	listedGroupCount int
	waiterAdded      chan struct{}
	stopPolling      context.CancelFunc // nil while there are no waiters
}

// waitUntil passes new observations of the group to isDone until it returns true.
// It retries transient errors for up to rollout.OutageTimeout.
func (p *statePoller) waitUntil(ctx context.Context, groupID string, isDone func(observation) bool) error {
	now := time.Now()
	added := &waiter{groupID: groupID, startTime: now, lastResponseTime: now, isDone: isDone, result: make(chan error, 1)}
	p.addWaiter(ctx, added)
	select {
	case err := <-added.result:
		return err
	case <-ctx.Done():
		p.mu.Lock()
		defer p.mu.Unlock()
		p.removeWaiter(added, nil)
		return context.Cause(ctx)
	}
}

func (p *statePoller) addWaiter(ctx context.Context, added *waiter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiters[added] = true
	p.newestStartTime = added.startTime
	if p.stopPolling == nil {
		ctx, p.stopPolling = context.WithCancel(context.WithoutCancel(ctx))
		p.waiterAdded = make(chan struct{}, 1)
		go p.runPollLoop(ctx, p.waiterAdded)
	}
	if len(p.waiterAdded) == 0 {
		p.waiterAdded <- struct{}{}
	}
}

// removeWaiter requires p.mu.
func (p *statePoller) removeWaiter(removed *waiter, err error) {
	if !p.waiters[removed] {
		return
	}
	delete(p.waiters, removed)
	removed.result <- err
	if len(p.waiters) == 0 {
		p.stopPolling()
		p.stopPolling = nil
	}
}

func (p *statePoller) runPollLoop(ctx context.Context, waiterAdded <-chan struct{}) {
	for ctx.Err() == nil {
		waiters, delay := p.listDueWaiters(ctx)
		if len(waiters) > 0 {
			p.pollOnce(ctx, waiters)
			continue
		}
		select {
		case <-ctx.Done():
			return
		case <-waiterAdded:
			continue
		case <-time.After(delay):
			continue
		}
	}
}

// listDueWaiters returns all waiters if a poll is due, and otherwise the delay until it is.
func (p *statePoller) listDueWaiters(ctx context.Context) ([]*waiter, time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if ctx.Err() != nil {
		return nil, 0
	}
	// A poll of several requests delays the next one, so that the request rate stays the same.
	interval := max(
		rollout.GetPollInterval(p.lastPollTime.Sub(p.newestStartTime)),
		time.Duration(min(p.lastRequestCount, maxLookupCount))*rollout.MinPollInterval,
	)
	if delay := time.Until(p.lastPollTime.Add(interval)); delay > 0 {
		return nil, delay
	}
	p.lastPollTime = time.Now()
	waiters := slices.Collect(maps.Keys(p.waiters))
	p.newestStartTime = slices.MaxFunc(waiters, func(a, b *waiter) int { return a.startTime.Compare(b.startTime) }).startTime
	return waiters, 0
}

// shouldList reports whether one list of all groups is cheaper than groupCount lookups.
func (p *statePoller) shouldList(groupCount int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.listedGroupCount == 0 {
		return groupCount > maxLookupCountUnlisted
	}
	return groupCount > maxLookupCount || (groupCount > 1 && groupCount*recordsPerLookup > p.listedGroupCount)
}

// pollOnce reads the group of each waiter. A group that the list omits is looked up by id, because the list may be capped.
func (p *statePoller) pollOnce(ctx context.Context, waiters []*waiter) {
	waitersByID := map[string][]*waiter{}
	for _, served := range waiters {
		waitersByID[served.groupID] = append(waitersByID[served.groupID], served)
	}
	requestCount := 0
	if p.shouldList(len(waitersByID)) {
		requestCount++
		p.serveFromList(ctx, waitersByID)
	}
	p.mu.Lock()
	p.lastRequestCount = requestCount + len(waitersByID)
	p.mu.Unlock()

	var lookups errgroup.Group
	lookups.SetLimit(maxLookupCount)
	for id, groupWaiters := range waitersByID {
		lookups.Go(func() error {
			requestTime := time.Now()
			group, err := p.client.GetGroupByID(ctx, id)
			p.notifyWaiters(groupWaiters, observation{group: group, hasFullGroup: true, requestTime: requestTime}, err)
			return nil
		})
	}
	_ = lookups.Wait() // each error goes to the waiters of its group
}

// serveFromList lists the states of all groups, and deletes the entries of waitersByID that it has served.
func (p *statePoller) serveFromList(ctx context.Context, waitersByID map[string][]*waiter) {
	requestTime := time.Now()
	groups, err := p.client.ListGroupStates(ctx)
	if err != nil {
		for _, groupWaiters := range waitersByID {
			p.notifyWaiters(groupWaiters, observation{}, err)
		}
		clear(waitersByID)
		return
	}
	for _, group := range groups {
		p.notifyWaiters(waitersByID[group.ID], observation{group: group, requestTime: requestTime}, nil)
		delete(waitersByID, group.ID)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listedGroupCount = cmp.Or(len(groups), p.listedGroupCount)
}

func (p *statePoller) notifyWaiters(waiters []*waiter, observed observation, err error) {
	for _, served := range waiters {
		p.notifyWaiter(served, observed, err)
	}
}

func (p *statePoller) notifyWaiter(served *waiter, observed observation, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.waiters[served] {
		return
	}
	if err != nil {
		if !conductor.IsTransient(err) || time.Since(served.lastResponseTime) > rollout.OutageTimeout {
			p.removeWaiter(served, err)
		}
		return
	}
	served.lastResponseTime = time.Now()
	if served.isDone(observed) {
		p.removeWaiter(served, nil)
	}
}
