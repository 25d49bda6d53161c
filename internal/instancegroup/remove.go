package instancegroup

import (
	"context"
	"fmt"
	"path"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
)

// RemoveGroup stops and removes the request's group. It undeploys the group's directory unless another group may use it,
// in which case keepFilesReason is set. knownDirectory is used if the server returns none. Any error is a *rollout.Failure.
func (m *Manager) RemoveGroup(ctx context.Context, request rollout.Request, knownDirectory string) (keepFilesReason string, err error) {
	target := &removalTarget{groupTarget: m.newTarget(request), knownDirectory: knownDirectory}
	if err := m.engine.Remove(ctx, target, request); err != nil {
		return "", err
	}
	return target.keepFilesReason, nil
}

// removalTarget is the rollout.RemovableTarget for one instance group.
type removalTarget struct {
	*groupTarget
	knownDirectory  string
	keepFilesReason string
}

// Remove returns rollout.ErrNotFound once the group no longer exists.
func (t *removalTarget) Remove(ctx context.Context) error {
	updateKeepFilesReason := func(ctx context.Context) (err error) {
		t.keepFilesReason, err = t.findKeepFilesReason(ctx)
		return err
	}
	if err := updateKeepFilesReason(ctx); err != nil {
		return rollout.MarkNoEffect(err)
	}
	return t.executeTransition(ctx, transition{
		step: rollout.StepRemove,
		send: func(ctx context.Context, id string) error {
			return t.client.DeleteGroup(ctx, id, t.keepFilesReason == "")
		},
		isSourceState: conductor.State.IsStopped,
		isTargetState: matchNoState,
		beforeRetry:   updateKeepFilesReason,
	})
}

func (t *removalTarget) Finish(ctx context.Context, failure *rollout.Failure) {
	if failure != nil {
		t.groupTarget.Finish(ctx, failure)
		return
	}
	t.manager.Cache.storeGroup(t.id, nil)
	t.manager.releaseName(t.group.Name)
}

// findKeepFilesReason returns why the group's directory must not be undeployed, or "".
func (t *removalTarget) findKeepFilesReason(ctx context.Context) (string, error) {
	directory := t.group.GetDeployDirectory()
	if directory == "" && t.knownDirectory != "" {
		directory = path.Clean(t.knownDirectory)
	}
	if directory == "" {
		return "the server does not return their directory, so another group may share them", nil
	}
	groups, isComplete, err := t.manager.Cache.ListCurrentGroups(ctx, t.id)
	if err != nil {
		return "", err
	}
	if !isComplete {
		return IncompleteListReason, nil
	}
	for _, other := range groups {
		if other.ID == t.id {
			continue
		}
		otherDirectory := other.GetDeployDirectory()
		if HasDirectoryOverlap(directory, otherDirectory) {
			return fmt.Sprintf("%s overlaps %s, which the group %q uses", directory, otherDirectory, other.Name), nil
		}
		if otherDirectory == "" && other.State != conductor.StateRegistered {
			return fmt.Sprintf("the server does not return the directory of the group %q, so that group may share them", other.Name), nil
		}
	}
	return "", nil
}
