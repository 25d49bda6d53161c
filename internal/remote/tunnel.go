package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"

	"golang.org/x/crypto/ssh"
)

// windowsConnectionRefused is WSAECONNREFUSED, which differs from syscall.ECONNREFUSED on Windows.
const windowsConnectionRefused = syscall.Errno(10061)

var (
	// ErrForwardingProhibited is the default on z/OS.
	ErrForwardingProhibited = errors.New("the SSH server prohibits TCP forwarding (AllowTcpForwarding)")
	errTunnelRefused        = errors.New("the host's connection was refused")
)

// DialTunnel opens a TCP connection from the host to address.
func (h *Host) DialTunnel(ctx context.Context, network, address string) (net.Conn, error) {
	open, err := h.getConnection(ctx)
	if err != nil {
		// The cause is not wrapped, so that a closed SSH port cannot be taken for a closed port at address.
		return nil, errors.New(err.Error())
	}
	tunnel, err := open.client.DialContext(ctx, network, address)
	rejection, isRejected := errors.AsType[*ssh.OpenChannelError](err)
	switch {
	case !isRejected:
		return tunnel, err
	case rejection.Reason == ssh.Prohibited:
		return nil, ErrForwardingProhibited
	case strings.Contains(strings.ToLower(rejection.Message), "refused"):
		return nil, errTunnelRefused
	default:
		return nil, fmt.Errorf("the host cannot connect to %s: %w", address, err)
	}
}

// IsPortClosed reports whether err, from Pool.Dial or Host.DialTunnel, shows that nothing listens at the address.
func IsPortClosed(err error) bool {
	return errors.Is(err, errTunnelRefused) || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, windowsConnectionRefused)
}
