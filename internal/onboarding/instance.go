package onboarding

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/rollout"
)

// DefaultPath is the PATH variable of a new instance. IBM's runbook requires it, and IBM's scripts always send it.
const DefaultPath = "$PATH:/usr/bin"

// InstanceRequest describes an Anaconda instance to create.
type InstanceRequest struct {
	conductor.AnacondaSpec
	EnvironmentVariables map[string]string
	// SecretVariables are sent with EnvironmentVariables, and never compared because the server may mask them.
	SecretVariables map[string]string
	// UnfinishedID is the UUID of the instance that an earlier attempt registered with the same inputs, if that is known.
	UnfinishedID string
}

func matchInstanceID(id string) func(conductor.AnacondaInstance) bool {
	return func(instance conductor.AnacondaInstance) bool { return strings.EqualFold(instance.ID, id) }
}

// GetInstance returns the name and state of an instance for a refresh, or nil if it does not exist.
func (m *Manager) GetInstance(ctx context.Context, id string) (*conductor.AnacondaInstance, error) {
	return m.findInstanceByID(ctx, noMinimumTime, id)
}

func (m *Manager) findInstanceByID(ctx context.Context, notBefore time.Time, id string) (*conductor.AnacondaInstance, error) {
	found, err := m.instances.findItems(ctx, notBefore, matchInstanceID(id))
	if err != nil {
		return nil, err
	}
	if len(found) > 0 {
		return &found[0], nil
	}
	return m.getUnlistedInstance(ctx, id)
}

// getUnlistedInstance detects an incomplete list. It returns nil if Conductor rejects the id.
func (m *Manager) getUnlistedInstance(ctx context.Context, id string) (*conductor.AnacondaInstance, error) {
	instance, err := m.client.GetAnacondaInstance(ctx, id)
	if conductor.CanMeanUnknownObject(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &instance, nil
}

// pollInstance returns the instance as it is now, or nil if the server does not return it at this moment.
func (m *Manager) pollInstance(ctx context.Context, id string) (*conductor.AnacondaInstance, error) {
	instances, err := m.instances.listCurrentItems(ctx)
	if err != nil {
		return nil, err
	}
	if found := filterItems(instances, matchInstanceID(id)); len(found) > 0 {
		return &found[0], nil
	}
	return m.getUnlistedInstance(ctx, id)
}

// FindInstance returns the instance whose name or UUID is reference, with the inputs that the server returns.
func (m *Manager) FindInstance(ctx context.Context, reference string) (conductor.AnacondaInstance, error) {
	instances, err := m.instances.listCurrentItems(ctx)
	matchesReference := func(instance conductor.AnacondaInstance) bool {
		return instance.Name == reference || strings.EqualFold(instance.ID, reference)
	}
	found := filterItems(instances, matchesReference)
	// An empty list can be temporary. Otherwise a mistyped name is reported without delay.
	if err == nil && len(instances) == 0 {
		found, err = m.instances.findItems(ctx, time.Now(), matchesReference)
	}
	switch {
	case err != nil:
		return conductor.AnacondaInstance{}, err
	case len(found) == 0:
		return conductor.AnacondaInstance{}, newInstanceNotFoundError(reference, instances)
	case len(found) > 1:
		return conductor.AnacondaInstance{}, newAmbiguousNameError(found)
	}
	return m.client.GetAnacondaInstance(ctx, found[0].ID)
}

func newInstanceNotFoundError(reference string, instances []conductor.AnacondaInstance) error {
	for _, instance := range instances {
		if strings.EqualFold(instance.Name, reference) {
			return fmt.Errorf("no Anaconda instance is named %q. Did you mean %q?", reference, instance.Name)
		}
	}
	return fmt.Errorf("no Anaconda instance has the name or UUID %q, or the account may not view it", reference)
}

func newAmbiguousNameError(instances []conductor.AnacondaInstance) error {
	return fmt.Errorf("%d Anaconda instances are named %q, including %s and %s. Use a UUID, or remove one in the console",
		len(instances), instances[0].Name, instances[0].ID, instances[1].ID)
}

// CreateInstance registers and deploys an instance, or finishes one that an earlier attempt left undeployed.
// After an error, the ID of the result is set if the instance is known to exist.
// isUnverified is true if it finished an instance that it found only by its name and by the inputs that the server returns.
func (m *Manager) CreateInstance(ctx context.Context, request InstanceRequest) (instance conductor.AnacondaInstance, isUnverified bool, err error) {
	id, err := m.findUnfinishedInstance(ctx, request)
	isUnverified = id != "" && id != request.UnfinishedID
	if err == nil && id == "" {
		id, err = m.registerInstance(ctx, request)
	}
	if err != nil {
		return conductor.AnacondaInstance{}, false, err
	}
	state, err := m.DeployInstance(ctx, id)
	return conductor.AnacondaInstance{ID: id, State: state, AnacondaSpec: request.AnacondaSpec}, isUnverified, err
}

func (m *Manager) listInstancesByName(ctx context.Context, name string) ([]conductor.AnacondaInstance, error) {
	instances, err := m.instances.listCurrentItems(ctx)
	return filterItems(instances, func(instance conductor.AnacondaInstance) bool { return instance.Name == name }), err
}

// findUnfinishedInstance returns the UUID of the instance to finish, or "" if the name is unused. Any other use of the name is an error.
func (m *Manager) findUnfinishedInstance(ctx context.Context, request InstanceRequest) (string, error) {
	if request.UnfinishedID != "" {
		instance, err := m.findInstanceByID(ctx, time.Now(), request.UnfinishedID)
		if err != nil || instance != nil {
			return request.UnfinishedID, err
		}
	}
	var found []conductor.AnacondaInstance
	var listErr error
	err := waitUntil(ctx, "the removal of an instance with the same name", func(ctx context.Context) (bool, error) {
		found, listErr = m.listInstancesByName(ctx, request.Name)
		return len(found) != 1 || found[0].State != conductor.StateUnregistering, nil
	})
	if err := errors.Join(err, listErr); err != nil || len(found) == 0 {
		return "", err
	}
	if len(found) > 1 {
		return "", newAmbiguousNameError(found)
	}
	existing, err := m.client.GetAnacondaInstance(ctx, found[0].ID)
	if err != nil {
		return "", err
	}
	isSameRegistration := hasSameInputs(existing.AnacondaSpec, request.AnacondaSpec) && hasVariables(existing, request.EnvironmentVariables)
	if existing.State == conductor.StateReady || !isSameRegistration {
		return "", fmt.Errorf("an Anaconda instance named %q already exists, in state %s. Import it with the id %q, or choose another name",
			request.Name, existing.State, existing.ID)
	}
	return existing.ID, nil
}

// hasVariables reports whether instance has the desired variables, as far as the server returns them.
func hasVariables(instance conductor.AnacondaInstance, desired map[string]string) bool {
	for name, value := range desired {
		returned := instance.EnvironmentVariables[name]
		if instance.EnvironmentVariables != nil && returned != value {
			return false
		}
	}
	return true
}

// hasSameInputs compares the deployment directory, and each other input that the server returned.
func hasSameInputs(returned, desired conductor.AnacondaSpec) bool {
	isSame := func(returnedValue, desiredValue string) bool {
		return returnedValue == "" || returnedValue == desiredValue
	}
	return path.Clean(returned.DeployHome) == path.Clean(desired.DeployHome) &&
		isSame(returned.DistributionID, desired.DistributionID) &&
		isSame(returned.ExecutionUser, desired.ExecutionUser) &&
		isSame(returned.ResourceGroup, desired.ResourceGroup) &&
		(returned.ConsumerPath == "" || conductor.IsSameConsumer(desired.Name, desired.ConsumerPath, returned.ConsumerPath))
}

func (m *Manager) registerInstance(ctx context.Context, request InstanceRequest) (string, error) {
	variables := map[string]string{"PATH": DefaultPath}
	maps.Copy(variables, request.EnvironmentVariables)
	maps.Copy(variables, request.SecretVariables)
	id, err := m.client.RegisterAnacondaInstance(ctx, request.AnacondaSpec, variables)
	err = confirmWrite(ctx, err, func(ctx context.Context) (bool, error) {
		found, err := m.listInstancesByName(ctx, request.Name)
		if err != nil || len(found) != 1 {
			return false, err
		}
		// Another run may have registered the name in the meantime.
		instance, err := m.client.GetAnacondaInstance(ctx, found[0].ID)
		id = instance.ID
		return err == nil && hasSameInputs(instance.AnacondaSpec, request.AnacondaSpec), err
	})
	return id, err
}

var errInstanceAbsent = errors.New("Conductor no longer returns the instance. It was removed, or the account may not view it")

// DeployInstance deploys an instance unless it is READY, and returns its last observed state.
func (m *Manager) DeployInstance(ctx context.Context, id string) (conductor.State, error) {
	state := conductor.StateUnknown
	observeState := func(ctx context.Context) error {
		instance, err := m.pollInstance(ctx, id)
		if err != nil {
			return err
		}
		if instance == nil {
			return rollout.MarkTransient(errInstanceAbsent)
		}
		state = instance.State
		return nil
	}
	err := waitUntil(ctx, "the instance's current operation", func(ctx context.Context) (bool, error) {
		err := observeState(ctx)
		return err == nil && state.IsStable(), err
	})
	if err != nil || state == conductor.StateReady {
		return state, err
	}

	initialState := state
	writeTime := time.Now()
	hasStateChanged := false
	observeChange := func(ctx context.Context) (bool, error) {
		err := observeState(ctx)
		hasStateChanged = hasStateChanged || state != initialState
		return hasStateChanged, err
	}
	if err := confirmTransition(ctx, m.client.DeployAnacondaInstance(ctx, id), observeChange); err != nil {
		return state, err
	}
	err = waitUntil(ctx, "the deployment", func(ctx context.Context) (bool, error) {
		// The failure of an earlier deployment can still be returned just after this request.
		isSettled := time.Since(writeTime) > settlingPeriod
		if _, err := observeChange(ctx); err != nil {
			return false, err
		}
		if state.IsFailed() && (hasStateChanged || isSettled) {
			return false, fmt.Errorf("the deployment ended in state %s. Check that execution_user exists and can write to deploy_home "+
				"on every host; the console shows the deployment log", state)
		}
		return state == conductor.StateReady, nil
	})
	return state, err
}

// DeleteInstance removes an instance and its deployment directory. If something else uses that directory,
// the files remain and keepFilesReason is set. An instance that does not exist is no error.
func (m *Manager) DeleteInstance(ctx context.Context, id string) (keepFilesReason string, err error) {
	instance, err := m.findInstanceByID(ctx, time.Now(), id)
	if err != nil || instance == nil {
		return "", err
	}
	pollState := func(ctx context.Context) error {
		current, err := m.pollInstance(ctx, id)
		if err == nil {
			instance = current
		}
		return err
	}
	err = waitUntil(ctx, "the instance's current operation", func(ctx context.Context) (bool, error) {
		err := pollState(ctx)
		return err == nil && (instance == nil || instance.State.IsStable()), err
	})
	if err == nil && instance == nil {
		instance, err = m.findInstanceByID(ctx, time.Now(), id)
	}
	if err != nil || instance == nil {
		return "", err
	}
	if keepFilesReason, err = m.findDirectoryConflict(ctx, instance.ID); err != nil {
		return "", err
	}

	initialState := instance.State
	writeErr := m.client.DeleteAnacondaInstance(ctx, instance.ID, keepFilesReason == "")
	err = confirmTransition(ctx, writeErr, func(ctx context.Context) (bool, error) {
		current, err := m.findInstanceByID(ctx, time.Now(), id)
		return err == nil && (current == nil || current.State != initialState), err
	})
	if err != nil {
		return "", err
	}
	return keepFilesReason, waitForRemoval(ctx, func(ctx context.Context) (bool, error) {
		if err := pollState(ctx); err != nil || instance == nil {
			return false, err
		}
		if instance.State.IsFailed() && instance.State != initialState {
			return true, fmt.Errorf("the removal ended in state %s. The console shows the cause", instance.State)
		}
		return true, nil
	})
}

// findDirectoryConflict returns why the deployment directory of an instance must not be erased, or "".
func (m *Manager) findDirectoryConflict(ctx context.Context, id string) (string, error) {
	target, err := m.client.GetAnacondaInstance(ctx, id)
	if err != nil {
		return "", err
	}
	if target.DeployHome == "" {
		return "Conductor does not return the directory", nil
	}
	overlapsTarget := func(directory string) bool {
		return directory != "" && instancegroup.HasDirectoryOverlap(path.Clean(target.DeployHome), path.Clean(directory))
	}
	// The list contains at least the target, so findItems waits out an empty response.
	instances, err := m.instances.findItems(ctx, time.Now(), func(conductor.AnacondaInstance) bool { return true })
	if err != nil {
		return "", err
	}
	for _, other := range instances {
		if other.ID == id || other.State == conductor.StateUnregistering {
			continue
		}
		details, err := m.client.GetAnacondaInstance(ctx, other.ID)
		if err != nil {
			// A concurrent destroy may have removed the instance since the list was read.
			if current, findErr := m.findInstanceByID(ctx, time.Now(), other.ID); findErr != nil || current != nil {
				return "", err
			}
		}
		if overlapsTarget(details.DeployHome) {
			return fmt.Sprintf("Anaconda instance %q uses %s", other.Name, details.DeployHome), nil
		}
	}
	groups, isComplete, err := m.groups.ListCurrentGroups(ctx, "")
	for _, group := range groups {
		if overlapsTarget(group.GetDeployDirectory()) {
			return fmt.Sprintf("instance group %q uses %s", group.Name, group.GetDeployDirectory()), nil
		}
	}
	if err == nil && !isComplete {
		return instancegroup.IncompleteListReason, nil
	}
	return "", err
}
