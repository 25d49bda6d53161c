package instancegroup

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

const blindSaveAdvice = "set allow_blind_save = true to accept the risk"

// CheckBlindSave returns an error if saving change could lose a setting that change does not own.
func CheckBlindSave(change settings.Change, live settings.Map) error {
	if live == nil {
		return fmt.Errorf("the server does not return this group's settings, so a save could erase those not named here. "+
			"Name every setting that the group needs and %s", blindSaveAdvice)
	}
	if maskedKeys := change.ListUnsuppliedMaskedKeys(live); len(maskedKeys) > 0 {
		return fmt.Errorf("the server masks %s, so a save could erase it. Supply it in secret_spark_conf_wo, or %s",
			strings.Join(maskedKeys, ", "), blindSaveAdvice)
	}
	return nil
}

// snapshot contains the saved change and the settings from before the first save.
type snapshot struct {
	change      settings.Change
	oldSettings settings.Map
}

// buildRollbackChange returns the change that turns the live settings back into oldSettings.
func (s *snapshot) buildRollbackChange(live settings.Map) (change settings.Change, unrestorableKeys []string) {
	saved := s.change
	saved.MaskedKeys = slices.Clone(saved.MaskedKeys)
	for key, sent := range saved.Secrets {
		_, existedBefore := s.oldSettings[key]
		returned, exists := live[key]
		// A new secret that is returned as another value, even an empty one, is set and must be removed.
		if exists && !existedBefore && returned != sent {
			saved.MaskedKeys = append(saved.MaskedKeys, key)
		}
	}
	return saved.BuildRollbackChange(s.oldSettings)
}

func (t *groupTarget) CompareSettings(request *rollout.Request) (rollout.Difference, error) {
	differs := len(request.Change.ListChangedKeys(t.group.Settings)) > 0
	difference := rollout.Difference{NeedsSave: differs, NeedsRestart: differs}
	if !differs || request.AllowBlindSave {
		return difference, nil
	}
	return difference, CheckBlindSave(request.Change, t.group.Settings)
}

func (t *groupTarget) Save(ctx context.Context, changes []settings.Change) error {
	next := snapshot{oldSettings: t.group.Settings}
	if t.snapshot != nil {
		next.oldSettings = t.snapshot.oldSettings
	}
	for _, change := range changes {
		next.change = next.change.MergeChange(change.PreserveAppliedSecrets(t.group.Settings))
	}
	initialWriteCount := t.effectiveWriteCount
	err := t.saveAndReadBack(ctx, rollout.StepSave, next.change)
	if t.effectiveWriteCount > initialWriteCount {
		t.snapshot = &next
	}
	return err
}

func (t *groupTarget) Restore(ctx context.Context) error {
	rollbackChange, _ := t.snapshot.buildRollbackChange(t.group.Settings)
	return t.saveAndReadBack(ctx, rollout.StepRestore, rollbackChange)
}

// checkNotOverwritten returns rollout.ErrOverwritten if the last read no longer contains the saved change.
func (t *groupTarget) checkNotOverwritten() error {
	if t.snapshot == nil {
		return nil
	}
	mismatch := t.snapshot.change.VerifyReadBack(t.snapshot.oldSettings, t.group.Settings, true)
	if mismatch == nil {
		return nil
	}
	// LostKeys belong to others, who may remove them at any time.
	keys := slices.Sorted(slices.Values(slices.Concat(mismatch.IgnoredKeys, mismatch.UnremovedKeys)))
	if len(keys) == 0 {
		return nil
	}
	return fmt.Errorf("%w: the saved value of %s was replaced. Make sure that only one run changes this group at a time",
		rollout.ErrOverwritten, strings.Join(keys, ", "))
}

// saveAndReadBack applies change to the settings last read, saves the result and verifies it.
func (t *groupTarget) saveAndReadBack(ctx context.Context, step rollout.Step, change settings.Change) (err error) {
	defer t.markIfNoEffect(t.effectiveWriteCount, &err)
	oldSettings := t.group.Settings
	// Without a read-back, a server that keeps omitted keys cannot be detected.
	sendsEmptyValues := oldSettings == nil
	for {
		if err := t.sendSave(ctx, step, change, sendsEmptyValues); err != nil {
			return err
		}
		mismatch, err := t.readBack(ctx, change, oldSettings, sendsEmptyValues)
		if err != nil || mismatch == nil {
			return err
		}
		if sendsEmptyValues || !hasOnlyUnremovedKeys(mismatch) {
			return mismatch
		}
		sendsEmptyValues = true
	}
}

func hasOnlyUnremovedKeys(mismatch *settings.Mismatch) bool {
	return mismatch.IgnoredKeys == nil && mismatch.LostKeys == nil
}

// sendSave repeats the save request until the server accepts it, each time with freshly read settings.
func (t *groupTarget) sendSave(ctx context.Context, step rollout.Step, change settings.Change, sendsEmptyValues bool) error {
	for attempt := 1; ; attempt++ {
		rollout.ReportStep(ctx, step)
		if !t.lastObservation.state.IsStopped() {
			return rollout.NewExternalStartError(targetKind, t.lastObservation.state)
		}
		payload := change.BuildPayload(t.group.Settings, sendsEmptyValues)
		writeErr := t.sendWrite(ctx, step, func(ctx context.Context, _ string) error { return t.client.SaveGroupSettings(ctx, &t.group, payload) })
		if writeErr == nil || !isRecoverableError(writeErr) {
			return writeErr
		}
		if _, err := t.waitForStableState(ctx, conductor.State.IsStopped); err != nil {
			return err
		}
		if !t.waitBeforeRetry(ctx, writeErr, attempt) {
			return writeErr
		}
		if err := t.readStableGroup(ctx, matchNoState); err != nil {
			return err
		}
	}
}

// readBack compares the group's settings with the change that was just saved.
func (t *groupTarget) readBack(ctx context.Context, change settings.Change, oldSettings settings.Map, sentEmptyValues bool) (*settings.Mismatch, error) {
	rollout.ReportStep(ctx, rollout.StepReadBack)
	// On a server that returns stale states, a save in progress is indistinguishable from a completed one.
	if t.timing.staleStateObserved {
		if _, err := t.waitForStableState(ctx, conductor.State.IsStopped); err != nil {
			return nil, err
		}
	}
	for {
		isSettled := !time.Now().Before(t.lastWrite.staleUntil)
		if err := t.readStableGroup(ctx, conductor.State.IsStopped); err != nil {
			return nil, err
		}
		mismatch := change.VerifyReadBack(oldSettings, t.group.Settings, sentEmptyValues)
		if mismatch == nil {
			// The settings are visible, so only the state can still be stale.
			t.lastWrite.staleUntil = t.lastWrite.responseTime.Add(t.timing.getStaleDuration())
			return nil, nil
		}
		// An unremoved key causes a second save immediately. Any other mismatch may be a save that is not visible yet.
		if isSettled || (!sentEmptyValues && hasOnlyUnremovedKeys(mismatch)) {
			return mismatch, nil
		}
		if err := rollout.Sleep(ctx, max(readBackInterval, time.Since(t.lastWrite.responseTime)/4)); err != nil {
			return nil, err
		}
	}
}
