package eventlog

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	inProgressSuffix       = ".inprogress"
	compactedSuffix        = ".compact"
	rollingDirectoryPrefix = "eventlog_v2_"
	rollingStatusPrefix    = "appstatus_"
)

var rollingFilePattern = regexp.MustCompile(`^events_([0-9]{1,9})_`)

// logSource is a local directory or a zip archive that contains logs.
type logSource struct {
	fileSystem fs.FS
	// location is the source's name in error messages.
	location  string
	isArchive bool
}

// describePath returns the quoted name of a file in the source, for an error message.
func (s logSource) describePath(filePath string) string {
	if s.isArchive && filePath != "." {
		return fmt.Sprintf("%q in %q", filePath, s.location)
	}
	if s.isArchive {
		return strconv.Quote(s.location)
	}
	return strconv.Quote(path.Join(s.location, filePath))
}

// applicationLog is the log of one application attempt: one file, or the files of a rolling directory in order.
type applicationLog struct {
	source       logSource
	path         string
	filePaths    []string
	storedBytes  int64
	isInProgress bool
	// layoutError is returned only if the log is selected.
	layoutError error
}

// listLogs returns the logs in a directory. It searches other subdirectories than rolling logs only in an archive.
func (s logSource) listLogs(directory string) ([]applicationLog, error) {
	entries, err := s.readDirectory(directory)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.describePath(directory), err)
	}
	isRollingFile := func(entry fs.DirEntry) bool { return rollingFilePattern.MatchString(entry.Name()) }
	if slices.ContainsFunc(entries, isRollingFile) {
		return []applicationLog{s.buildRollingLog(directory, entries)}, nil
	}
	var logs []applicationLog
	for _, entry := range entries {
		entryPath := path.Join(directory, entry.Name())
		isRollingLog := strings.HasPrefix(entry.Name(), rollingDirectoryPrefix)
		if !entry.IsDir() && !isRollingLog {
			logs = append(logs, s.buildLog(entryPath, []string{entryPath}, strings.HasSuffix(entryPath, inProgressSuffix)))
			continue
		}
		isTooDeep := strings.Count(entryPath, "/") > maxDirectoryDepth
		if isTooDeep || !isRollingLog && !s.isArchive {
			continue
		}
		nestedLogs, err := s.listLogs(entryPath)
		if err != nil {
			nestedLogs = []applicationLog{{source: s, path: entryPath, layoutError: err}}
		}
		logs = append(logs, nestedLogs...)
	}
	return logs, nil
}

// readDirectory omits hidden files, which include Hadoop's checksums and the metadata that macOS adds to an archive.
func (s logSource) readDirectory(directory string) ([]fs.DirEntry, error) {
	file, err := s.fileSystem.Open(directory)
	if err != nil {
		return nil, removePath(err)
	}
	defer file.Close()
	directoryFile, isDirectory := file.(fs.ReadDirFile)
	if !isDirectory {
		return nil, errors.New("a rolling log must be a directory. If this is an archive, set event_log_path to it")
	}
	entries, err := directoryFile.ReadDir(maxFileCount + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, removePath(err)
	}
	if len(entries) > maxFileCount {
		return nil, fmt.Errorf("the directory exceeds the limit of %d files. Set event_log_path to one log", maxFileCount)
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") })
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
	return entries, nil
}

func (s logSource) buildRollingLog(directory string, entries []fs.DirEntry) applicationLog {
	pathsByIndex := map[int]string{}
	isInProgress := false
	var layoutError error
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, rollingStatusPrefix) {
			isInProgress = strings.HasSuffix(name, inProgressSuffix)
		}
		match := rollingFilePattern.FindStringSubmatch(name)
		if match == nil {
			continue
		}
		index, _ := strconv.Atoi(match[1]) // The pattern admits only nine digits.
		if strings.HasSuffix(name, compactedSuffix) {
			layoutError = errors.New("the history server has compacted the log, which removes its finished jobs. " +
				"Measure another run, with spark.history.fs.eventLog.rolling.maxFilesToRetain unset")
		} else if pathsByIndex[index] != "" && layoutError == nil {
			layoutError = fmt.Errorf("the rolling log has two files with index %d. Keep one application's files in each directory", index)
		}
		pathsByIndex[index] = path.Join(directory, name)
	}
	var filePaths []string
	for index := 1; index <= len(pathsByIndex); index++ {
		if pathsByIndex[index] == "" {
			layoutError = cmp.Or(layoutError, fmt.Errorf("the rolling log lacks the file events_%d_*. Copy the whole directory again", index))
			break
		}
		filePaths = append(filePaths, pathsByIndex[index])
	}
	log := s.buildLog(directory, filePaths, isInProgress)
	if layoutError != nil {
		log.layoutError = fmt.Errorf("%s: %w", s.describePath(directory), layoutError)
	}
	return log
}

func (s logSource) buildLog(logPath string, filePaths []string, isInProgress bool) applicationLog {
	log := applicationLog{source: s, path: logPath, filePaths: filePaths, isInProgress: isInProgress}
	for _, filePath := range filePaths {
		storedBytes, err := s.getStoredBytes(filePath)
		log.storedBytes += storedBytes
		if err == nil && log.storedBytes > maxLogBytes {
			err = newSizeLimitError("the log", maxLogBytes)
		}
		if err != nil {
			// Without filePaths nothing is opened: opening a named pipe would block.
			return applicationLog{source: s, path: logPath, layoutError: fmt.Errorf("%s: %w", s.describePath(filePath), err)}
		}
	}
	return log
}

// getStoredBytes returns a file's size before any decompression, that of its archive included.
func (s logSource) getStoredBytes(filePath string) (int64, error) {
	info, err := fs.Stat(s.fileSystem, filePath)
	if err != nil {
		return 0, removePath(err)
	}
	if !info.Mode().IsRegular() {
		return 0, errors.New("an event log must be a regular file")
	}
	if info.Size() < 0 || info.Size() > maxLogBytes {
		return 0, newSizeLimitError("the log", maxLogBytes)
	}
	if header, isZipEntry := info.Sys().(*zip.FileHeader); isZipEntry {
		return int64(min(header.CompressedSize64, maxLogBytes)), nil
	}
	return info.Size(), nil
}
