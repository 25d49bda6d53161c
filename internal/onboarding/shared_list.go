package onboarding

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"terraform-provider-spectrumconductor/internal/rollout"
)

// noMinimumTime is the notBefore of a refresh, which accepts the first response of the run.
var noMinimumTime time.Time

// sharedList serves one list to many resources. Concurrent callers share a request.
type sharedList[T any] struct {
	fetchItems func(context.Context) ([]T, error)

	lock                          *semaphore.Weighted
	firstSnapshot, latestSnapshot *listSnapshot[T]
}

type listSnapshot[T any] struct {
	requestTime time.Time
	items       []T
	err         error
}

func newSharedList[T any](fetchItems func(context.Context) ([]T, error)) *sharedList[T] {
	return &sharedList[T]{fetchItems: fetchItems, lock: semaphore.NewWeighted(1)}
}

// getSnapshot returns the response to a request that began after notBefore. Its items are shared and read-only.
func (l *sharedList[T]) getSnapshot(ctx context.Context, notBefore time.Time) listSnapshot[T] {
	if err := rollout.AcquireSemaphore(ctx, l.lock); err != nil {
		return listSnapshot[T]{err: err}
	}
	defer l.lock.Release(1)
	for _, cached := range []*listSnapshot[T]{l.firstSnapshot, l.latestSnapshot} {
		if cached != nil && cached.requestTime.After(notBefore) {
			return *cached
		}
	}
	snapshot := listSnapshot[T]{requestTime: time.Now()}
	snapshot.items, snapshot.err = l.fetchItems(ctx)
	// The cancellation of one caller is no result for the others.
	if ctx.Err() == nil {
		l.latestSnapshot = &snapshot
		if l.firstSnapshot == nil {
			l.firstSnapshot = &snapshot
		}
	}
	return snapshot
}

// listCurrentItems returns the items as they are now.
func (l *sharedList[T]) listCurrentItems(ctx context.Context) ([]T, error) {
	snapshot := l.getSnapshot(ctx, time.Now())
	return snapshot.items, snapshot.err
}

// findItems returns the items that pass matches. It returns none only if they are absent for rollout.AbsenceTimeout.
// Callers that start from the same snapshot share that wait.
func (l *sharedList[T]) findItems(ctx context.Context, notBefore time.Time, matches func(T) bool) ([]T, error) {
	snapshot := l.getSnapshot(ctx, notBefore)
	found := filterItems(snapshot.items, matches)
	if snapshot.err != nil || len(found) > 0 {
		return found, snapshot.err
	}
	deadline := snapshot.requestTime.Add(rollout.AbsenceTimeout)
	err := rollout.ConfirmAbsence(ctx, snapshot.requestTime, func(ctx context.Context) (bool, error) {
		notBefore := time.Now()
		if !notBefore.Before(deadline) {
			notBefore = deadline.Add(-time.Nanosecond)
		}
		next := l.getSnapshot(ctx, notBefore)
		found = filterItems(next.items, matches)
		return len(found) > 0, next.err
	})
	return found, err
}

func filterItems[T any](items []T, matches func(T) bool) []T {
	var found []T
	for _, item := range items {
		if matches(item) {
			found = append(found, item)
		}
	}
	return found
}
