package eventlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// attempt identifies one attempt of an application in a directory or on a server.
type attempt struct {
	applicationID   string
	attemptID       string
	applicationName string
	startTime       int64
	isCompleted     bool
	// log is nil for an attempt on a server.
	log *applicationLog
}

// selectAttempts returns the latest matching attempt of each selected application, latest first.
// The result is never empty if the error is nil.
func (q Query) selectAttempts(attempts []attempt, location string) ([]attempt, error) {
	totalCount := len(attempts)
	attempts = slices.DeleteFunc(attempts, func(candidate attempt) bool { return !q.matchesAttempt(candidate) })
	slices.SortStableFunc(attempts, func(a, b attempt) int {
		return cmp.Or(cmp.Compare(b.startTime, a.startTime), cmp.Compare(b.applicationID, a.applicationID))
	})
	seenIDs := map[string]bool{}
	attempts = slices.DeleteFunc(attempts, func(candidate attempt) bool {
		isEarlierAttempt := seenIDs[candidate.applicationID]
		seenIDs[candidate.applicationID] = true
		return isEarlierAttempt
	})
	switch {
	case len(attempts) == 0:
		return nil, fmt.Errorf("%s has %s", location, q.describeMismatch(totalCount))
	case q.ApplicationName != "":
		return attempts[:min(len(attempts), max(q.RunCount, 1))], nil
	case len(attempts) > 1:
		return nil, fmt.Errorf("%s has %d applications: %w", location, len(attempts), ErrAmbiguousQuery)
	default:
		return attempts, nil
	}
}

func (q Query) matchesAttempt(candidate attempt) bool {
	if q.ApplicationName != "" {
		return candidate.isCompleted && q.matchesName(candidate.applicationName)
	}
	matchesID := q.ApplicationID == "" || strings.EqualFold(q.ApplicationID, candidate.applicationID)
	return matchesID && (q.AttemptID == "" || q.AttemptID == candidate.attemptID)
}

func (q Query) matchesName(applicationName string) bool {
	return strings.EqualFold(q.ApplicationName, strings.TrimSpace(applicationName))
}

func (q Query) describeMismatch(totalCount int) string {
	switch {
	case totalCount == 0:
		return "no run of a Spark application. Check spark.eventLog.enabled and spark.eventLog.dir"
	case q.ApplicationName != "":
		return fmt.Sprintf("no completed run with that application_name among its %d runs", totalCount)
	case q.AttemptID != "":
		return "no run with that application_id and attempt_id"
	default:
		return "no run with that application_id"
	}
}
