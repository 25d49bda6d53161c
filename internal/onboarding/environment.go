package onboarding

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
)

// Environment identifies a conda environment.
type Environment struct {
	InstanceID, Name string
}

func (m *Manager) getEnvironmentList(instanceID string) *sharedList[string] {
	return m.environments.getOrCreate(instanceID, func() *sharedList[string] {
		return newSharedList(func(ctx context.Context) ([]string, error) { return m.client.ListCondaEnvironments(ctx, instanceID) })
	})
}

// HasEnvironment reports, for a refresh, whether the environment and its instance exist.
func (m *Manager) HasEnvironment(ctx context.Context, environment Environment) (bool, error) {
	return m.findEnvironment(ctx, noMinimumTime, environment)
}

func (m *Manager) findEnvironment(ctx context.Context, notBefore time.Time, environment Environment) (bool, error) {
	instance, err := m.findInstanceByID(ctx, notBefore, environment.InstanceID)
	if err != nil || instance == nil {
		return false, err
	}
	found, err := m.getEnvironmentList(instance.ID).findItems(ctx, notBefore, func(name string) bool { return name == environment.Name })
	return len(found) > 0, err
}

// pollEnvironment reports whether the server returns the environment at this moment.
func (m *Manager) pollEnvironment(ctx context.Context, environment Environment) (bool, error) {
	names, err := m.getEnvironmentList(environment.InstanceID).listCurrentItems(ctx)
	if err != nil || len(names) > 0 {
		return slices.Contains(names, environment.Name), err
	}
	// An empty list can be temporary.
	_, err = m.client.GetEnvironmentProgress(ctx, environment.InstanceID, environment.Name)
	if conductor.CanMeanUnknownObject(err) {
		return false, nil
	}
	return err == nil, err
}

// CreateEnvironment creates an environment from file and waits for its packages.
// After an error, mayExist reports whether this call can have created it. It never replaces an existing environment.
func (m *Manager) CreateEnvironment(ctx context.Context, environment Environment, file []byte) (mayExist bool, err error) {
	instance, err := m.findInstanceByID(ctx, time.Now(), environment.InstanceID)
	if err != nil {
		return false, err
	}
	if instance == nil {
		return false, fmt.Errorf("no Anaconda instance has the UUID %q. Set anaconda_instance_id to the id of "+
			"a spectrumconductor_anaconda_instance resource or data source", environment.InstanceID)
	}
	environment.InstanceID = instance.ID
	isListed := func(ctx context.Context) (bool, error) { return m.pollEnvironment(ctx, environment) }
	exists, err := isListed(ctx)
	if err != nil {
		return false, err
	}
	if exists {
		return false, fmt.Errorf("Anaconda instance %q already has an environment named %q. Import it with the id %q, or remove it in the console",
			instance.Name, environment.Name, instance.ID+"/"+environment.Name)
	}
	if err := confirmWrite(ctx, m.client.CreateCondaEnvironment(ctx, instance.ID, file), isListed); err != nil {
		return mayHaveExecuted(err), err
	}
	progress, err := m.waitForCreation(ctx, environment)
	if err == nil && progress.FailedExitStatus != "" {
		err = fmt.Errorf("conda ended with exit status %s. Check that every package exists in the channels and that the hosts can reach them; "+
			"the console shows conda's output", progress.FailedExitStatus)
	}
	return true, err
}

// waitForCreation waits until the environment's first operation has begun and ended.
func (m *Manager) waitForCreation(ctx context.Context, environment Environment) (progress conductor.EnvironmentProgress, err error) {
	err = waitUntil(ctx, "conda", func(ctx context.Context) (bool, error) {
		var err error
		progress, err = m.client.GetEnvironmentProgress(ctx, environment.InstanceID, environment.Name)
		// A new environment can be unknown for a while, and the status for an unknown one is not documented.
		if kind := conductor.GetErrorKind(err); kind == conductor.NotFound || kind == conductor.ClientError {
			return false, rollout.MarkTransient(err)
		}
		return err == nil && progress.HasBegun && progress.IsComplete, err
	})
	return progress, err
}

// DeleteEnvironment removes an environment after its current operation. An environment that does not exist is no error.
func (m *Manager) DeleteEnvironment(ctx context.Context, environment Environment) error {
	exists, err := m.findEnvironment(ctx, time.Now(), environment)
	if err != nil || !exists {
		return err
	}
	// A removal that an earlier run requested ends while this one waits.
	err = waitUntil(ctx, "the environment's current operation", func(ctx context.Context) (bool, error) {
		progress, progressErr := m.client.GetEnvironmentProgress(ctx, environment.InstanceID, environment.Name)
		if progressErr == nil {
			return progress.IsComplete, nil
		}
		var err error
		if exists, err = m.findEnvironment(ctx, time.Now(), environment); err != nil || !exists {
			return err == nil, err
		}
		return false, progressErr
	})
	if err != nil || !exists {
		return err
	}
	writeErr := m.client.DeleteCondaEnvironment(ctx, environment.InstanceID, environment.Name)
	err = confirmTransition(ctx, writeErr, func(ctx context.Context) (bool, error) {
		exists, err := m.findEnvironment(ctx, time.Now(), environment)
		return err == nil && !exists, err
	})
	if err != nil {
		return err
	}
	return waitForRemoval(ctx, func(ctx context.Context) (bool, error) { return m.pollEnvironment(ctx, environment) })
}

// ListGroupsUsingEnvironment returns the sorted names of the groups whose registration names the environment,
// or that have its directory in a setting. The server may not return either.
func (m *Manager) ListGroupsUsingEnvironment(ctx context.Context, environment Environment) ([]string, error) {
	instance, err := m.client.GetAnacondaInstance(ctx, environment.InstanceID)
	if err != nil {
		return nil, err
	}
	groups, err := m.groups.ListGroups(ctx)
	if err != nil {
		return nil, err
	}
	directory := path.Join(instance.DeployHome, "anaconda/envs", environment.Name)
	directoryPattern := regexp.MustCompile(regexp.QuoteMeta(directory) + `($|[/\s:,"'])`)
	isSameEnvironment := func(link conductor.Anaconda) bool {
		isSameInstance := strings.EqualFold(link.InstanceID, instance.ID) || link.InstanceName == instance.Name
		return isSameInstance && link.Environment == environment.Name
	}
	var names []string
	for _, group := range groups {
		usesEnvironment := slices.ContainsFunc(group.CondaEnvironments, isSameEnvironment)
		for _, value := range group.Settings {
			usesEnvironment = usesEnvironment || directoryPattern.MatchString(value)
		}
		if usesEnvironment {
			names = append(names, group.Name)
		}
	}
	slices.Sort(names)
	return names, nil
}
