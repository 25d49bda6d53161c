// Package onboarding creates and removes what a team's instance group depends on: Anaconda instances, conda environments
// and users' notebooks.
package onboarding

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/rollout"
)

// settlingPeriod exceeds the ten seconds for which a server may return the state from before a write.
const settlingPeriod = 12 * time.Second

// Manager serves one cluster during one Terraform run. It is safe for concurrent use.
type Manager struct {
	client    *conductor.Client
	groups    *instancegroup.GroupCache
	instances *sharedList[conductor.AnacondaInstance]
	// environments is indexed by the UUID of an instance, and notebooks by the UUID of a group.
	environments lazyMap[*sharedList[string]]
	notebooks    lazyMap[*sharedList[conductor.UserNotebook]]
	// userLocks serializes the writes for one user on one group, so that each change of the list has one cause.
	userLocks lazyMap[*semaphore.Weighted]
}

// NewManager returns a Manager without making any request.
func NewManager(client *conductor.Client, groups *instancegroup.GroupCache) *Manager {
	return &Manager{client: client, groups: groups, instances: newSharedList(client.ListAnacondaInstances)}
}

// lazyMap is a concurrent map whose values are created on first use.
type lazyMap[T any] struct {
	values sync.Map
}

func (m *lazyMap[T]) getOrCreate(key string, create func() T) T {
	value, _ := m.values.LoadOrStore(key, create())
	return value.(T)
}

// waitUntil polls check through transient errors. If ctx ends, the error names the awaited condition.
func waitUntil(ctx context.Context, condition string, check func(context.Context) (isDone bool, err error)) error {
	err := rollout.WaitUntil(ctx, func(ctx context.Context) (bool, error) {
		isDone, err := check(ctx)
		if conductor.IsTransient(err) {
			return false, rollout.MarkTransient(err)
		}
		return isDone, err
	})
	if err != nil && ctx.Err() != nil {
		cause := context.Cause(ctx)
		if errors.Is(cause, context.Canceled) {
			cause = errors.New("the operation was canceled")
		}
		return fmt.Errorf("while waiting for %s: %w", condition, cause)
	}
	return err
}

// waitForRemoval waits until two consecutive calls of exists return false, because one response can be incomplete.
func waitForRemoval(ctx context.Context, exists func(context.Context) (bool, error)) error {
	wasAbsent := false
	return waitUntil(ctx, "the removal", func(ctx context.Context) (bool, error) {
		isPresent, err := exists(ctx)
		isAbsent := err == nil && !isPresent
		isConfirmed := wasAbsent && isAbsent
		wasAbsent = isAbsent
		return isConfirmed, err
	})
}

// confirmWrite returns nil if a write succeeded, or if it failed with writeErr and hasEffect shows that it was executed anyway.
// A write is never resent, because the server's response to a duplicate is unknown.
func confirmWrite(ctx context.Context, writeErr error, hasEffect func(context.Context) (bool, error)) error {
	if writeErr == nil || conductor.HadNoEffect(writeErr) {
		return writeErr
	}
	return waitForEffect(ctx, writeErr, hasEffect)
}

// confirmTransition is confirmWrite for a deployment or a removal. The server also rejects one that an earlier run has just requested.
func confirmTransition(ctx context.Context, writeErr error, hasEffect func(context.Context) (bool, error)) error {
	if conductor.GetErrorKind(writeErr) == conductor.ClientError {
		return waitForEffect(ctx, writeErr, hasEffect)
	}
	return confirmWrite(ctx, writeErr, hasEffect)
}

func waitForEffect(ctx context.Context, writeErr error, hasEffect func(context.Context) (bool, error)) error {
	deadline := time.Now().Add(settlingPeriod)
	err := waitUntil(ctx, "the result of a write", func(ctx context.Context) (bool, error) {
		isLastCheck := time.Now().After(deadline)
		isExecuted, err := hasEffect(ctx)
		if err == nil && !isExecuted && isLastCheck {
			return false, errWriteNotExecuted
		}
		return isExecuted, err
	})
	if errors.Is(err, errWriteNotExecuted) {
		return notExecutedError{writeErr}
	}
	if err != nil {
		return writeErr
	}
	return nil
}

var errWriteNotExecuted = errors.New("the write was not executed")

// notExecutedError is the error of a write whose effect did not appear within settlingPeriod.
type notExecutedError struct{ error }

func (e notExecutedError) Unwrap() error { return e.error }

// mayHaveExecuted reports whether the write for which confirmWrite returned err can have changed the cluster.
func mayHaveExecuted(err error) bool {
	_, isNotExecuted := errors.AsType[notExecutedError](err)
	return !isNotExecuted && !conductor.HadNoEffect(err)
}
