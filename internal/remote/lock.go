package remote

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"
	"uuid"

	"terraform-provider-spectrumconductor/internal/redact"
)

const (
	// LockLease is how long a lock outlives a holder that was killed.
	LockLease         = 30 * time.Second
	lockRenewInterval = LockLease / 4
	lockPollInterval  = time.Second
	maxLockRecordSize = 1024
)

// lockRecord is the content of the file "holder" in a lock directory.
type lockRecord struct {
	Holder string    `json:"holder"`
	Token  string    `json:"token"`
	Expiry time.Time `json:"expiry"`
}

// Lock is a directory on a host that excludes other runs of this provider. It is renewed until it is released.
type Lock struct {
	host   *Host
	path   string
	record lockRecord

	stopRenewal context.CancelFunc
	renewal     sync.WaitGroup
}

// AcquireLock creates the directory at path. It waits for a live holder, calling onWait, and takes over from an expired one.
func (h *Host) AcquireLock(ctx context.Context, path string, onWait func(holder string)) (*Lock, error) {
	machine, _ := os.Hostname()
	lock := &Lock{host: h, path: path, record: lockRecord{Holder: fmt.Sprintf("process %d on %s", os.Getpid(), machine), Token: uuid.NewV4().String()}}
	if err := lock.waitForDirectory(ctx, onWait); err != nil {
		return nil, fmt.Errorf("cannot create the lock %s: %w", path, err)
	}
	ctx = context.WithoutCancel(ctx)
	if err := lock.writeRecord(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot create the lock %s: %w", path, err), lock.removeDirectory(ctx))
	}
	ctx, lock.stopRenewal = context.WithCancel(ctx)
	lock.renewal.Go(func() { lock.renewUntilDone(ctx) })
	return lock, nil
}

func (l *Lock) waitForDirectory(ctx context.Context, onWait func(holder string)) error {
	var previous lockRecord
	unchangedSince := time.Now()
	for {
		// The second mkdir covers a holder that released the lock between the first mkdir and the test.
		script := fmt.Sprintf("mkdir %[1]s && exit; test -d %[1]s && exit %[2]d; mkdir %[1]s", Quote(l.path), exitConflict)
		_, err := l.host.RunScript(context.WithoutCancel(ctx), script)
		if !hasExitStatus(err, exitConflict) {
			return err
		}
		record, err := l.readRecord(ctx)
		if err != nil {
			return err
		}
		if record != previous {
			previous, unchangedSince = record, time.Now()
		}
		// The second condition covers a missing record, and a holder whose clock was ahead.
		isExpired := !record.Expiry.IsZero() && time.Now().After(record.Expiry)
		if isExpired || time.Since(unchangedSince) > LockLease {
			if err := l.removeDirectory(ctx); err != nil {
				return err
			}
			unchangedSince = time.Now()
			continue
		}
		holder := "another apply (" + redact.FormatSingleLine(record.Holder, 100) + ")"
		onWait(holder)
		select {
		case <-time.After(lockPollInterval):
		case <-ctx.Done():
			return fmt.Errorf("the lock is held by %s: %w", holder, ctx.Err())
		}
	}
}

// readRecord returns the zero value for a record that is missing or partly written.
func (l *Lock) readRecord(ctx context.Context) (lockRecord, error) {
	content, err := l.host.readBytes(ctx, l.path+"/holder", maxLockRecordSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return lockRecord{}, err
	}
	var record lockRecord
	if json.Unmarshal(content, &record) != nil {
		return lockRecord{}, nil
	}
	return record, nil
}

func (l *Lock) writeRecord(ctx context.Context) error {
	record := l.record
	record.Expiry = time.Now().Add(LockLease).UTC()
	content, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return l.host.writeBytes(ctx, l.path+"/holder", content)
}

func (l *Lock) removeDirectory(ctx context.Context) error {
	_, err := l.host.RunScript(ctx, formatScript("rm -f %s && { rmdir %s || test ! -d %[2]s; }", l.path+"/holder", l.path))
	return err
}

func (l *Lock) renewUntilDone(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(lockRenewInterval):
		}
		// A failed renewal is repeated at the next interval, and Verify reports a takeover.
		if l.Verify(ctx) == nil {
			_ = l.writeRecord(context.WithoutCancel(ctx))
		}
	}
}

// ErrLockLost is the cause of an error after another run took over an expired lock.
var ErrLockLost = errors.New("another apply took over the lock")

// Verify returns ErrLockLost if another holder has the lock.
func (l *Lock) Verify(ctx context.Context) error {
	record, err := l.readRecord(ctx)
	if err == nil && record.Token != "" && record.Token != l.record.Token {
		return fmt.Errorf("%w %s", ErrLockLost, l.path)
	}
	return err
}

// Release removes the lock, even after ctx is canceled. If it fails, the lock expires after LockLease.
func (l *Lock) Release(ctx context.Context) {
	l.stopRenewal()
	l.renewal.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), LockLease)
	defer cancel()
	if l.Verify(ctx) == nil {
		_ = l.removeDirectory(ctx)
	}
}
