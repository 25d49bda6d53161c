package standalone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"

	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/settings"
)

// textFile is a decoded configuration file. Its text can contain secrets, and must reach no state, log or message.
type textFile struct {
	remote.File
	name     string
	encoding remote.Encoding
	text     string
}

// snapshot is the files of a Service at the time of a read.
type snapshot struct {
	service *Service
	files   map[string]textFile
	// hasMarker is true if an earlier apply left a restart unfinished.
	hasMarker bool
}

func (s *Service) readTextFile(ctx context.Context, name string) (textFile, error) {
	file, err := s.Host.ReadFile(ctx, path.Join(s.Directory, name))
	if err != nil {
		return textFile{}, err
	}
	return s.decodeFile(name, file)
}

func (s *Service) decodeFile(name string, file remote.File) (textFile, error) {
	decoded := textFile{File: file, name: name}
	var err error
	decoded.encoding, err = file.SelectEncoding(s.Encodings[name])
	// A missing file is drift. Its encoding matters only when it is created.
	if !file.Exists {
		return decoded, nil
	}
	if err == nil {
		decoded.text, err = decoded.encoding.Decode(file.Content)
	}
	if err != nil {
		return textFile{}, s.newEncodingError(file.Path, err)
	}
	return decoded, nil
}

// errUnknownEncoding is the cause of an error about a file whose encoding must be configured.
var errUnknownEncoding = errors.New("the encoding is not known")

func (s *Service) newEncodingError(filePath string, cause error) error {
	return fmt.Errorf("%w for %s: %w. Set its encoding in %s", errUnknownEncoding, filePath, cause, s.getEncodingAttribute())
}

func (s *Service) listFileNames(keys []string) []string {
	names := make([]string, len(keys))
	for index, key := range keys {
		names[index] = s.GetFileName(key)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// readSnapshot reads the marker and the files that contain keys, concurrently. It writes nothing.
func (s *Service) readSnapshot(ctx context.Context, keys []string) (*snapshot, error) {
	result := &snapshot{service: s, files: map[string]textFile{}}
	names := s.listFileNames(keys)
	files, fileErrors := make([]textFile, len(names)), make([]error, len(names))
	var reads sync.WaitGroup
	for index, name := range names {
		reads.Go(func() { files[index], fileErrors[index] = s.readTextFile(ctx, name) })
	}
	paths, markerError := s.resolveWorkPaths(ctx)
	if markerError == nil {
		result.hasMarker, markerError = s.Host.HasFile(ctx, paths.getMarkerPath())
	}
	reads.Wait()

	// A file that exists proves its directory.
	if !slices.ContainsFunc(files, func(file textFile) bool { return file.Exists }) {
		if err := s.Host.CheckDirectory(ctx, s.Directory); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(append(fileErrors, markerError)...); err != nil {
		return nil, err
	}
	for _, file := range files {
		result.files[file.name] = file
	}
	return result, nil
}

// getValues returns the value of each key of expected, with "" for one that is unset.
func (s *snapshot) getValues(expected settings.Map) (settings.Map, error) {
	values := settings.Map{}
	for _, file := range s.files {
		fileValues, err := s.service.readValues(file, s.service.selectFileValues(file.name, expected))
		if err != nil {
			return nil, err
		}
		maps.Copy(values, fileValues)
	}
	return values, nil
}

// selectFileValues returns the entries of values that belong to the file with that name.
func (s *Service) selectFileValues(name string, values settings.Map) settings.Map {
	selected := maps.Clone(values)
	maps.DeleteFunc(selected, func(key, _ string) bool { return s.GetFileName(key) != name })
	return selected
}

// edit is the difference between a snapshot and a change.
type edit struct {
	// currentValues contains every key of the change, and changedValues the new value of each key that differs.
	currentValues, changedValues settings.Map
	// newTexts contains the files that change, by name.
	newTexts map[string]string
}

func (e edit) requiresRestart() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(e.changedValues)), RequiresRestart)
}

// getNewText returns the text of the file with that name after the edit.
func (e edit) getNewText(name string, existing *string) *string {
	if text, isChanged := e.newTexts[name]; isChanged {
		return &text
	}
	return existing
}

// computeEdit changes only the keys whose meaning differs.
func (s *snapshot) computeEdit(change settings.Change) (edit, error) {
	current, err := s.getValues(change.GetDesiredValues())
	if err != nil {
		return edit{}, err
	}
	result := edit{currentValues: current, changedValues: change.PreserveAppliedSecrets(current).GetDesiredValues(), newTexts: map[string]string{}}
	maps.DeleteFunc(result.changedValues, func(key, value string) bool {
		_, isSecret := change.Secrets[key]
		return value == current[key] || (!isSecret && settings.EqualValues(key, value, current[key]))
	})
	for name, file := range s.files {
		values := s.service.selectFileValues(name, result.changedValues)
		if len(values) == 0 {
			continue
		}
		text, err := s.service.editText(file, values)
		if err != nil {
			return edit{}, err
		}
		if text != file.text {
			result.newTexts[name] = text
		}
	}
	maps.DeleteFunc(result.changedValues, func(key, _ string) bool {
		_, isFileChanged := result.newTexts[s.service.GetFileName(key)]
		return !isFileChanged
	})
	return result, nil
}

// encodeText returns text in the encoding of file.
func (s *Service) encodeText(file textFile, text string) ([]byte, error) {
	encoding, err := file.SelectEncoding(s.Encodings[file.name])
	if err != nil {
		return nil, s.newEncodingError(file.Path, err)
	}
	content, err := encoding.Encode(text)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", file.Path, err)
	}
	if len(content) > remote.MaxFileSize {
		return nil, fmt.Errorf("cannot write %s: it would be larger than the limit of 1 MiB", file.Path)
	}
	return content, nil
}
