package eventlog

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// MeasurePath measures the runs in a log file, a rolling log directory, a zip archive or a directory of logs.
func MeasurePath(ctx context.Context, localPath string, query Query) (*Measurement, error) {
	info, err := os.Stat(localPath)
	if err != nil {
		return nil, fmt.Errorf("%q: %w", localPath, removePath(err))
	}
	if info.IsDir() {
		source := logSource{fileSystem: os.DirFS(localPath), location: filepath.ToSlash(localPath)}
		return source.measureAllLogs(ctx, query)
	}
	if info.Mode().IsRegular() && strings.EqualFold(filepath.Ext(localPath), ".zip") {
		file, err := os.Open(localPath)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", localPath, removePath(err))
		}
		defer file.Close()
		return measureArchive(ctx, file, info.Size(), localPath, query)
	}
	directory, name := filepath.Dir(localPath), filepath.Base(localPath)
	source := logSource{fileSystem: os.DirFS(directory), location: filepath.ToSlash(directory)}
	log := source.buildLog(name, []string{name}, strings.HasSuffix(name, inProgressSuffix))
	return measureSelectedLogs(ctx, []applicationLog{log}, source.describePath(name), query)
}

func measureArchive(ctx context.Context, file io.ReaderAt, sizeBytes int64, location string, query Query) (*Measurement, error) {
	archive, err := zip.NewReader(file, sizeBytes)
	if err != nil {
		return nil, fmt.Errorf("%q is not a complete zip archive. Download it again", location)
	}
	if len(archive.File) > maxFileCount {
		return nil, fmt.Errorf("%q exceeds the limit of %d files. Extract the log to measure", location, maxFileCount)
	}
	return logSource{fileSystem: archive, location: location, isArchive: true}.measureAllLogs(ctx, query)
}

func (s logSource) measureAllLogs(ctx context.Context, query Query) (*Measurement, error) {
	logs, err := s.listLogs(".")
	if err != nil {
		return nil, err
	}
	// Spark names a log after its application, so the other logs need not be opened unless this one was renamed.
	if query.ApplicationID != "" {
		namedLogs := slices.DeleteFunc(slices.Clone(logs), func(log applicationLog) bool { return !log.matchesApplicationID(query.ApplicationID) })
		if len(namedLogs) > 0 {
			logs = namedLogs
		}
	}
	return measureSelectedLogs(ctx, logs, s.describePath("."), query)
}

func (l applicationLog) matchesApplicationID(applicationID string) bool {
	name := strings.TrimPrefix(strings.ToLower(path.Base(l.path)), rollingDirectoryPrefix)
	suffix, hasPrefix := strings.CutPrefix(name, strings.ToLower(applicationID))
	return hasPrefix && (suffix == "" || suffix[0] == '.' || suffix[0] == '_')
}

func measureSelectedLogs(ctx context.Context, logs []applicationLog, location string, query Query) (*Measurement, error) {
	logScanner := newScanner()
	var attempts []attempt
	var skipReasons []error
	for index := range logs {
		candidate, err := readAttempt(ctx, logScanner, &logs[index])
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err == nil:
			attempts = append(attempts, candidate)
		// A log that Spark has just created is still empty.
		case len(logs) == 1 || !logs[index].isInProgress:
			skipReasons = append(skipReasons, err)
		}
	}
	if len(attempts) == 0 && len(skipReasons) > 0 {
		return nil, skipReasons[0]
	}
	attempts, err := query.selectAttempts(attempts, location)
	if err != nil && len(skipReasons) > 0 && !errors.Is(err, ErrAmbiguousQuery) {
		return nil, fmt.Errorf("%w. %d files were skipped, of which the first is %w", err, len(skipReasons), skipReasons[0])
	}
	if err != nil {
		return nil, err
	}
	measurement, err := measureRuns(attempts, func(selected attempt) (*Measurement, error) {
		return measureLog(ctx, logScanner, *selected.log, query)
	})
	if err != nil {
		return nil, err
	}
	measurement.SkipReasons = append(measurement.SkipReasons, skipReasons...)
	return measurement, nil
}

// readAttempt scans log only as far as its SparkListenerApplicationStart event.
func readAttempt(ctx context.Context, logScanner *scanner, log *applicationLog) (attempt, error) {
	var start *applicationStartEvent
	err := logScanner.scanLog(ctx, *log, map[string]eventHandler{
		applicationStartType: newEventHandler(func(event *applicationStartEvent) error {
			start = event
			return errStopScan
		}),
	})
	if start == nil {
		return attempt{}, cmp.Or(log.layoutError, err, fmt.Errorf("%s: %w", log.source.describePath(log.path), errNoApplicationStart))
	}
	return attempt{
		applicationID:   cmp.Or(start.ID, log.path),
		attemptID:       start.AttemptID,
		applicationName: start.Name,
		startTime:       start.StartTime,
		isCompleted:     !log.isInProgress,
		log:             log,
	}, nil
}
