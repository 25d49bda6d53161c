package remote

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/semaphore"
)

const (
	// operationTimeout limits one SFTP operation or one of this package's own commands.
	operationTimeout = time.Minute
	// reconnectTimeout limits the attempts to reach a host again after its connection was lost.
	reconnectTimeout  = 2 * time.Minute
	reconnectInterval = 5 * time.Second
	// maxRejectedReconnects limits the logins with credentials that the host accepted earlier.
	maxRejectedReconnects = 2
	// connectErrorTTL is how long a failed connection attempt is cached for the other resources of its host.
	connectErrorTTL   = 10 * time.Second
	keepaliveInterval = 30 * time.Second
	// maxCommandSessions keeps the commands and the SFTP session below OpenSSH's default MaxSessions of 10.
	maxCommandSessions = 8
)

var (
	// ErrCannotConnect is the cause of every error of a connection attempt.
	ErrCannotConnect = errors.New("cannot connect")
	// ErrConnectionLost is the cause of an error after which the result of the operation is unknown.
	ErrConnectionLost = errors.New("the SSH connection was lost")
)

// Host is one SSH server. It connects on first use, and again after a lost connection. It is safe for concurrent use.
type Host struct {
	// Address is HOST:PORT.
	Address string

	pool       *Pool
	connection atomic.Pointer[connection]

	// connectLock guards the fields below.
	connectLock      *semaphore.Weighted
	connectError     error
	connectErrorTime time.Time
	rejectedLogins   int
}

type connection struct {
	client   *ssh.Client
	files    *sftp.Client
	sessions *semaphore.Weighted
	isZOS    bool
	isClosed atomic.Bool
}

func (c *connection) closeClient() {
	c.isClosed.Store(true)
	c.client.Close()
}

// getConnection returns the open connection, and connects if there is none.
func (h *Host) getConnection(ctx context.Context) (*connection, error) {
	if err := h.connectLock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer h.connectLock.Release(1)
	previous := h.connection.Load()
	if previous != nil && !previous.isClosed.Load() {
		return previous, nil
	}
	if h.connectError != nil && (time.Since(h.connectErrorTime) < connectErrorTTL || !h.isRetryable(h.connectError)) {
		return nil, h.connectError
	}

	isReconnect := previous != nil
	deadline := time.Now().Add(reconnectTimeout)
	for {
		opened, err := h.openConnection(ctx, isReconnect)
		if err == nil {
			h.connection.Store(opened)
			h.connectError = nil
			return opened, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if errors.Is(err, ErrLoginRejected) {
			h.rejectedLogins++
		}
		h.connectError = fmt.Errorf("%w to %s over SSH: %w", ErrCannotConnect, h.Address, err)
		h.connectErrorTime = time.Now()
		if !isReconnect || !h.isRetryable(err) || time.Now().After(deadline) {
			return nil, h.connectError
		}
		select {
		case <-time.After(reconnectInterval):
		case <-ctx.Done():
			return nil, h.connectError
		}
	}
}

func (h *Host) isRetryable(err error) bool {
	if errors.Is(err, ErrLoginRejected) {
		return h.connection.Load() != nil && h.rejectedLogins < maxRejectedReconnects
	}
	return !errors.Is(err, ErrUntrustedHost)
}

func (h *Host) openConnection(ctx context.Context, isReconnect bool) (opened *connection, err error) {
	timeout := h.pool.config.ConnectTimeout
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer func() {
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("timed out after %s (ssh.connect_timeout)", timeout)
		}
	}()
	client, err := h.pool.logIn(ctx, h.Address, isReconnect)
	if err != nil {
		return nil, err
	}
	opened = &connection{client: client, sessions: semaphore.NewWeighted(maxCommandSessions)}
	defer context.AfterFunc(ctx, opened.closeClient)()

	// Each of the two starts a shell on the host, so they run concurrently.
	sftpError := make(chan error, 1)
	go func() {
		var err error
		opened.files, err = sftp.NewClient(client)
		sftpError <- err
	}()
	system, commandError := h.runScriptOn(ctx, opened, "uname -s")
	err = <-sftpError
	if commandError != nil {
		err = commandError
	} else if err != nil {
		err = fmt.Errorf("cannot start SFTP. The server needs its sftp subsystem, and the user's shell profile must print nothing in a session without a terminal: %w", err)
	}
	if err != nil {
		opened.closeClient()
		return nil, err
	}
	opened.isZOS = system == "OS/390" || system == "z/OS"
	go opened.monitorLiveness()
	return opened, nil
}

// monitorLiveness marks a connection as closed when it ends. Its keepalives stop a firewall from dropping it during an idle wait.
func (c *connection) monitorLiveness() {
	ended := make(chan struct{})
	go func() {
		_ = c.files.Wait()
		close(ended)
	}()
	defer c.closeClient()
	ticker := time.NewTicker(keepaliveInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ended:
			return
		case <-ticker.C:
			timer := time.AfterFunc(operationTimeout, c.closeClient)
			_, _, err := c.client.SendRequest("keepalive@openssh.com", true, nil)
			timer.Stop()
			if err != nil {
				return
			}
		}
	}
}

// IsZOS reports whether the host runs z/OS UNIX.
func (h *Host) IsZOS(ctx context.Context) (bool, error) {
	open, err := h.getConnection(ctx)
	return err == nil && open.isZOS, err
}
