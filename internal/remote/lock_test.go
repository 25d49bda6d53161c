package remote_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/sshtest"
)

const lockPath = sshtest.HomeDirectory + "/lock"

func ignoreWait(string) {}

func TestLockExcludesOthersUntilReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, host := startHost(t, sshtest.Options{})
		first, err := host.AcquireLock(t.Context(), lockPath, ignoreWait)
		assertNoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), 3*remote.LockLease+time.Millisecond)
		defer cancel()
		_, err = host.AcquireLock(ctx, lockPath, ignoreWait)
		assertErrorContains(t, err, "another apply (process ")

		first.Release(t.Context())
		second, err := host.AcquireLock(t.Context(), lockPath, func(string) { t.Error("waited for a released lock") })
		assertNoError(t, err)
		second.Release(t.Context())
		assertEqual(t, "remaining files", len(server.ListDirectory(sshtest.HomeDirectory)), 0)
	})
}

func TestAbandonedLockIsTakenOver(t *testing.T) {
	for name, test := range map[string]struct {
		record       string
		expectedWait bool
	}{
		"expired":     {`{"token":"a","expiry":"1999-01-01T00:00:00Z"}`, false},
		"clock_ahead": {`{"token":"a","expiry":"2999-01-01T00:00:00Z"}`, true},
		"truncated":   {`{"tok`, true},
	} {
		runWithFakeClock(t, name, func(t *testing.T) {
			server, host := startHost(t, sshtest.Options{})
			server.SetContent(lockPath+"/holder", test.record)
			startTime := time.Now()
			lock, err := host.AcquireLock(t.Context(), lockPath, ignoreWait)
			assertNoError(t, err)
			defer lock.Release(t.Context())
			assertEqual(t, "waited for the lease", time.Since(startTime) >= remote.LockLease, test.expectedWait)
		})
	}
}

func TestLostLockIsNotReleased(t *testing.T) {
	server, host := startHost(t, sshtest.Options{})
	lock, err := host.AcquireLock(t.Context(), lockPath, ignoreWait)
	assertNoError(t, err)
	const otherRecord = `{"token":"other"}`
	server.SetContent(lockPath+"/holder", otherRecord)
	assertEqual(t, "lock is lost", errors.Is(lock.Verify(t.Context()), remote.ErrLockLost), true)
	lock.Release(t.Context())
	assertEqual(t, "record", server.GetContent(lockPath+"/holder"), otherRecord)
}
