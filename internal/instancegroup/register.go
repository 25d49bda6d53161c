package instancegroup

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

// registrationLookupTimeout limits the search for a group whose registration had an ambiguous response.
const registrationLookupTimeout = 30 * time.Second

// NameConflictError is the cause of a registration that failed because the group exists.
type NameConflictError struct{ Name string }

func (e *NameConflictError) Error() string {
	return fmt.Sprintf("a group named %q already exists", e.Name)
}

// RegisterGroup registers a group with free ports, and returns it as sent. It never repeats a registration
// that the server may have received. Any error is a *rollout.Failure.
func (m *Manager) RegisterGroup(ctx context.Context, registration conductor.Registration) (_ *conductor.Group, err error) {
	newFailure := func(cause error) *rollout.Failure {
		return &rollout.Failure{
			TargetKind: targetKind,
			TargetName: registration.Name,
			Step:       rollout.StepRegister,
			Cause:      cause,
			Outcome:    "No group was created.",
		}
	}
	m.client.RegisterSecrets(settings.ListSecretValues(registration.Settings)...)
	if !m.reserveName(registration.Name) {
		return nil, newFailure(fmt.Errorf("another resource in this configuration also creates %q: give each a unique name", registration.Name))
	}
	defer func() {
		if err != nil {
			m.releaseName(registration.Name)
		}
	}()
	if err := m.checkNameUnused(ctx, registration.Name); err != nil {
		return nil, newFailure(err)
	}
	if registration.Settings, err = m.assignPorts(ctx, registration.Settings); err != nil {
		return nil, newFailure(err)
	}
	if err := context.Cause(ctx); err != nil {
		return nil, newFailure(err)
	}

	// A cancellation after this point would lose the id of an existing group.
	ctx = context.WithoutCancel(ctx)
	group := &conductor.Group{
		Name:         registration.Name,
		State:        conductor.StateRegistered,
		SparkVersion: registration.SparkVersion,
		ConsumerPath: registration.ConsumerPath,
		Settings:     registration.Settings,
		Parameters:   registration.Parameters,
	}
	group.ID, err = m.client.RegisterGroup(ctx, registration)
	failure := newFailure(err)
	if err != nil && !conductor.HadNoEffect(err) {
		failure.Outcome = "The group has not appeared, and the registration was not repeated."
		failure.Advice = "Apply again. That apply checks the name first, and prints an import block if the group exists."
		group.ID = m.findRegisteredID(ctx, group)
	}
	if group.ID == "" {
		return nil, failure
	}
	m.Cache.storeGroup(group.ID, group)
	return group, nil
}

// reserveName returns false if name is already reserved.
func (m *Manager) reserveName(name string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	wasReserved := m.reservedNames[name]
	m.reservedNames[name] = true
	return !wasReserved
}

func (m *Manager) releaseName(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.reservedNames, name)
}

func (m *Manager) checkNameUnused(ctx context.Context, name string) error {
	existing, err := m.client.ListGroupsByName(ctx, name)
	if len(existing) > 0 {
		return &NameConflictError{name}
	}
	return err
}

// findRegisteredID searches by name for the group that was sent, and returns its id or "".
func (m *Manager) findRegisteredID(ctx context.Context, sent *conductor.Group) string {
	startTime := time.Now()
	defer m.lookupRateLimiter.RegisterWaiter()()
	for {
		candidates, err := m.client.ListGroupsByName(ctx, sent.Name)
		for _, candidate := range candidates {
			// Some servers reject a duplicate name with a 500, and another user's group must not be adopted.
			if matchesRegistration(candidate, sent) {
				return candidate.ID
			}
		}
		// Every kind of error is retried, because returning early loses the group's id.
		deadline := startTime.Add(registrationLookupTimeout)
		if conductor.IsTransient(err) {
			deadline = startTime.Add(rollout.OutageTimeout)
		}
		if len(candidates) > 0 || !time.Now().Before(deadline) {
			return ""
		}
		if m.lookupRateLimiter.WaitForNextCheck(ctx, deadline) != nil {
			return ""
		}
	}
}

// matchesRegistration reports whether nothing that the server returns about candidate contradicts sent.
func matchesRegistration(candidate, sent *conductor.Group) bool {
	directory := candidate.GetDeployDirectory()
	hasOtherDirectory := directory != "" && !HasDirectoryOverlap(directory, sent.GetDeployDirectory())
	hasOtherPort := slices.ContainsFunc(PortSettings, func(setting PortSetting) bool {
		port := setting.GetPort(candidate.Settings)
		return port != 0 && port != setting.GetPort(sent.Settings)
	})
	return candidate.State != conductor.StateStarted && !hasOtherDirectory && !hasOtherPort
}

// HasDirectoryOverlap reports whether two clean directory paths are equal, or one contains the other.
func HasDirectoryOverlap(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	suffix, hasPrefix := strings.CutPrefix(b, a)
	isRoot := path.Dir(a) == a
	return a != "" && hasPrefix && (suffix == "" || suffix[0] == '/' || isRoot)
}
