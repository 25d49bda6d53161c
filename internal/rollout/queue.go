package rollout

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"
)

// jobQueue contains the requests for one target. The holder of lock merges the queued jobs into its own rollout.
type jobQueue struct {
	lock *semaphore.Weighted
	// wasStartedByEngine is true if this run found the target stopped and started it. It is guarded by lock.
	wasStartedByEngine bool

	mu   sync.Mutex
	jobs []*job
}

// job is one call of Engine.Apply.
type job struct {
	Request
	ctx context.Context
	// result receives the job's outcome once.
	result chan error
	// stopWaiting ends the job's wait for the queue's lock.
	stopWaiting context.CancelFunc
}

func (j *job) sendResult(err error) {
	j.result <- err
	j.stopWaiting()
}

func (q *jobQueue) addJob(added *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = append(q.jobs, added)
}

func (q *jobQueue) hasJobs() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.jobs) > 0
}

// removeJobs removes and returns the jobs for which predicate is true.
func (q *jobQueue) removeJobs(predicate func(*job) bool) (removed []*job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = slices.DeleteFunc(q.jobs, func(queued *job) bool {
		matches := predicate(queued)
		if matches {
			removed = append(removed, queued)
		}
		return matches
	})
	return removed
}
