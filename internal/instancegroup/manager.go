// Package instancegroup runs rollouts, registrations and removals of Conductor instance groups.
package instancegroup

import (
	"context"
	"sync"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
)

// Manager changes the instance groups of one cluster during one Terraform run. It is safe for concurrent use.
type Manager struct {
	// Cache serves the reads on which no write depends.
	Cache *GroupCache

	client            *conductor.Client
	engine            *rollout.Engine
	poller            *statePoller
	lookupRateLimiter *rollout.RateLimiter
	// wrapTarget is the identity function, except in tests that disable a safeguard.
	wrapTarget func(*groupTarget) rollout.Target

	mu sync.Mutex
	// finalGroups contains, by id, each group as its last successful rollout read it.
	finalGroups map[string]*conductor.Group
	// reservedNames and reservedPorts belong to groups that this run has registered or will register.
	reservedNames map[string]bool
	reservedPorts map[int]bool
}

// NewManager returns a Manager with an Engine of its own. A maxConcurrentRestarts of zero sets no limit.
func NewManager(client *conductor.Client, maxConcurrentRestarts int) *Manager {
	return NewManagerWithEngine(client, rollout.NewEngine(rollout.Options{MaxConcurrentRestarts: maxConcurrentRestarts}))
}

// NewManagerWithEngine returns a Manager that shares the restart limits of engine with other kinds of target.
func NewManagerWithEngine(client *conductor.Client, engine *rollout.Engine) *Manager {
	return &Manager{
		Cache:             newGroupCache(client),
		client:            client,
		engine:            engine,
		poller:            &statePoller{client: client, waiters: map[*waiter]bool{}},
		lookupRateLimiter: rollout.NewRateLimiter(),
		wrapTarget:        func(target *groupTarget) rollout.Target { return target },
		finalGroups:       map[string]*conductor.Group{},
		reservedNames:     map[string]bool{},
		reservedPorts:     map[int]bool{},
	}
}

// Apply executes request and returns the group as it was last read. Any error is a *rollout.Failure.
func (m *Manager) Apply(ctx context.Context, request rollout.Request) (*conductor.Group, error) {
	for _, secret := range request.Change.Secrets {
		m.client.RegisterSecrets(secret)
	}
	if err := m.engine.Apply(ctx, m.wrapTarget(m.newTarget(request)), request); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.finalGroups[request.GroupID], nil
}

func (m *Manager) storeFinalGroup(id string, group conductor.Group) {
	m.Cache.storeGroup(id, &group)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.finalGroups[id] = &group
}

// ConvertApplications returns applications with display names from which client has redacted secrets.
func ConvertApplications(client *conductor.Client, applications []conductor.Application) []rollout.Application {
	converted := make([]rollout.Application, len(applications))
	for index, application := range applications {
		converted[index] = rollout.Application{Name: application.Name, DisplayName: client.DescribeApplication(application)}
	}
	return converted
}
