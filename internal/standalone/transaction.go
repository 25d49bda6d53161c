package standalone

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/settings"
)

// maxWriteAttempts limits the attempts to write a file that another process keeps changing.
const maxWriteAttempts = 3

// transaction replaces the files of a Service, and can restore them.
type transaction struct {
	service *Service
	paths   workPaths
	// originals and histories describe each file that may have been replaced, by name.
	originals map[string]textFile
	histories map[string]fileHistory
	// temporaryPaths lists the staged copies that may exist.
	temporaryPaths []string
}

func newTransaction(service *Service, paths workPaths) *transaction {
	return &transaction{service: service, paths: paths, originals: map[string]textFile{}, histories: map[string]fileHistory{}}
}

// loadBackups continues the transaction of an interrupted apply. A file whose backup was changed or removed stays as it is.
func (t *transaction) loadBackups(ctx context.Context, pending *marker) error {
	for _, name := range t.service.listAllFileNames() {
		history, wasReplaced := pending.Files[name]
		if !wasReplaced {
			continue
		}
		backup, err := t.service.Host.ReadFile(ctx, t.paths.getBackupPath(name))
		if err != nil {
			return err
		}
		if getChecksum(backup) != history.Original {
			continue
		}
		t.originals[name], err = t.service.decodeFile(name, backup)
		if err != nil {
			return err
		}
		t.histories[name] = history
	}
	return nil
}

// newReplacement stages beside file, or in the home directory if it is written in place. It records the temporary paths.
func (t *transaction) newReplacement(file textFile) remote.Replacement {
	replacement := remote.Replacement{Original: file.File, IsInPlace: t.service.IsInPlace}
	replacement.StagingPath = path.Join(path.Dir(file.Path), ".terraform-"+path.Base(file.Path)+".tmp")
	if t.service.IsInPlace {
		replacement.StagingPath = t.paths.prefix + "." + file.name + ".tmp"
	}
	t.temporaryPaths = append(t.temporaryPaths, replacement.ListTemporaryPaths()...)
	return replacement
}

func (t *transaction) stageContent(ctx context.Context, file textFile, content []byte, hasSecrets bool) (remote.Replacement, error) {
	replacement := t.newReplacement(file)
	replacement.Content = content
	if !file.Exists {
		replacement.Original.Tag = remote.Tag{CodeSet: string(file.encoding), IsText: true}
		replacement.Original.Mode = 0o644
		if hasSecrets {
			replacement.Original.Mode = 0o600
		}
	}
	err := t.service.Host.Stage(ctx, replacement)
	if errors.Is(err, remote.ErrOwnerNotPreserved) {
		err = fmt.Errorf(`%w. Connect as its owner, or set write_method = "in_place"`, err)
	}
	return replacement, err
}

// writeFiles stages every file before it replaces the first. If beforeCommit is not nil, it makes backups and then calls it.
func (t *transaction) writeFiles(ctx context.Context, current *snapshot, newTexts map[string]string, secrets settings.Map, beforeCommit func() error) error {
	var replacements []remote.Replacement
	for _, name := range slices.Sorted(maps.Keys(current.files)) {
		file := current.files[name]
		text, isChanged := newTexts[name]
		if !isChanged {
			// A killed apply may have left a staged copy of this file.
			t.newReplacement(file)
			continue
		}
		content, err := t.service.encodeText(file, text)
		if err != nil {
			return err
		}
		replacement, err := t.stageContent(ctx, file, content, len(t.service.selectFileValues(name, secrets)) > 0)
		if err != nil {
			return err
		}
		if err := t.recordVersion(ctx, file, content, beforeCommit != nil); err != nil {
			return err
		}
		replacements = append(replacements, replacement)
	}
	if beforeCommit != nil {
		if err := beforeCommit(); err != nil {
			return err
		}
	}
	for _, replacement := range replacements {
		if err := t.service.Host.Commit(ctx, replacement); err != nil {
			return err
		}
	}
	return nil
}

// recordVersion notes that file is about to get content.
func (t *transaction) recordVersion(ctx context.Context, file textFile, content []byte, makesBackup bool) error {
	history, isRecorded := t.histories[file.name]
	checksum := getChecksum(file.File)
	if !isRecorded {
		if backupPath := t.paths.getBackupPath(file.name); makesBackup && file.Exists {
			if err := t.service.Host.CopyFile(ctx, file.File, backupPath); err != nil {
				return err
			}
		}
		t.originals[file.name], history.Original = file, checksum
	}
	// A version that contains another process's edit must not be replaced by the original bytes.
	if checksum == history.Original || slices.Contains(history.Written, checksum) {
		history.Written = append(history.Written, remote.ComputeChecksum(content))
	}
	t.histories[file.name] = history
	return nil
}

// getOriginalValues returns the values of the keys of desired in the originals. It omits the keys of other files.
func (t *transaction) getOriginalValues(desired settings.Map) (settings.Map, error) {
	files := maps.Clone(t.originals)
	// The edit converted the line endings of a script, so a revert must restore the values that it has with LF.
	if script, isEdited := files[EnvFile]; isEdited {
		script.text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(script.text)
		files[EnvFile] = script
	}
	return (&snapshot{service: t.service, files: files}).getValues(desired)
}

// restoreFiles writes the original bytes back. In a file that another process has edited since, it restores only the
// keys of desired that have their desired value.
func (t *transaction) restoreFiles(ctx context.Context, desired settings.Map) error {
	// A replacement whose response was lost cannot take effect once its staged copy is removed.
	_ = t.removeTemporaryFiles(ctx)
	var restoreErrors []error
	for _, name := range slices.Sorted(maps.Keys(t.originals)) {
		var err error
		for range maxWriteAttempts {
			err = t.restoreFile(ctx, name, t.service.selectFileValues(name, desired))
			if err == nil {
				break
			}
		}
		restoreErrors = append(restoreErrors, err)
	}
	return errors.Join(restoreErrors...)
}

func (t *transaction) restoreFile(ctx context.Context, name string, desired settings.Map) error {
	file, err := t.service.readTextFile(ctx, name)
	if err != nil {
		return err
	}
	original, history, checksum := t.originals[name], t.histories[name], getChecksum(file.File)
	content := original.Content
	switch {
	case checksum == history.Original:
		return nil
	case !slices.Contains(history.Written, checksum):
		text, err := t.revertKeys(file, desired)
		if err != nil || text == file.text {
			return err
		}
		content, err = t.service.encodeText(file, text)
		if err != nil {
			return err
		}
	case !original.Exists:
		return t.service.Host.RemoveIfUnchanged(ctx, file.File)
	}
	replacement, err := t.stageContent(ctx, file, content, false)
	if err != nil {
		return err
	}
	return t.service.Host.Commit(ctx, replacement)
}

func (t *transaction) revertKeys(file textFile, desired settings.Map) (string, error) {
	originalValues, err := t.service.readValues(t.originals[file.name], desired)
	if err != nil {
		return "", err
	}
	currentValues, err := t.service.readValues(file, desired)
	if err != nil {
		return "", err
	}
	maps.DeleteFunc(originalValues, func(key, value string) bool {
		return value == currentValues[key] || currentValues[key] != desired[key]
	})
	if len(originalValues) == 0 {
		return file.text, nil
	}
	return t.service.editText(file, originalValues)
}

func (t *transaction) removeTemporaryFiles(ctx context.Context) error {
	if len(t.temporaryPaths) == 0 {
		return nil
	}
	return t.removeFiles(ctx, slices.Compact(slices.Sorted(slices.Values(t.temporaryPaths))))
}

// removeMarker removes the marker before the backups that it refers to.
func (t *transaction) removeMarker(ctx context.Context) error {
	paths := []string{t.paths.getMarkerPath(), t.paths.getMarkerPath() + ".tmp"}
	for _, name := range t.service.listAllFileNames() {
		paths = append(paths, t.paths.getBackupPath(name))
	}
	return t.removeFiles(ctx, paths)
}

// removeFiles tries twice, since the second attempt has a new connection if the first lost its own.
func (t *transaction) removeFiles(ctx context.Context, paths []string) error {
	if t.service.Host.RemoveFiles(ctx, paths...) == nil {
		return nil
	}
	return t.service.Host.RemoveFiles(ctx, paths...)
}
