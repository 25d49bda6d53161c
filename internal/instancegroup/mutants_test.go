package instancegroup

import (
	"context"
	"errors"

	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

// Mutant wraps the real Target and disables one of its safeguards.
type Mutant func(*groupTarget) rollout.Target

// InstallMutant makes every later rollout of m use mutant.
func (m *Manager) InstallMutant(mutant Mutant) { m.wrapTarget = mutant }

// The mutants.
var (
	WithoutReadBack          Mutant = func(target *groupTarget) rollout.Target { return noReadBackTarget{target} }
	WithoutRestore           Mutant = func(target *groupTarget) rollout.Target { return noRestoreTarget{target} }
	WithoutWriteConfirmation Mutant = func(target *groupTarget) rollout.Target { return noConfirmationTarget{target} }
	WithoutBusyCheck         Mutant = func(target *groupTarget) rollout.Target { return noBusyCheckTarget{target} }
)

type (
	noReadBackTarget     struct{ *groupTarget }
	noRestoreTarget      struct{ *groupTarget }
	noConfirmationTarget struct{ *groupTarget }
	noBusyCheckTarget    struct{ *groupTarget }
)

func (t noReadBackTarget) Save(ctx context.Context, changes []settings.Change) error {
	err := t.groupTarget.Save(ctx, changes)
	if _, isMismatch := errors.AsType[*settings.Mismatch](err); isMismatch {
		return nil
	}
	return err
}

func (noReadBackTarget) Verify(context.Context) error { return nil }

func (noRestoreTarget) Restore(context.Context) error { return nil }

func (t noConfirmationTarget) Deploy(ctx context.Context) error {
	return t.client.DeployGroup(ctx, t.id)
}

func (noConfirmationTarget) Verify(context.Context) error { return nil }

func (noBusyCheckTarget) ListApplications(context.Context) ([]rollout.Application, error) {
	return nil, nil
}
