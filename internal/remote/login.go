package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/sync/semaphore"
)

var (
	// ErrLoginRejected is the cause of an error after a host rejected the credentials.
	ErrLoginRejected = errors.New("the login was rejected")
	// ErrUntrustedHost is the cause of an error after a host presented a key that is unknown or revoked.
	ErrUntrustedHost = errors.New("the host key is not trusted")
)

// loginGuard limits rejected logins, because hosts often share an account that is revoked after a few.
type loginGuard struct {
	// firstLogin serializes the logins until one has succeeded.
	firstLogin   *semaphore.Weighted
	hasSucceeded atomic.Bool
	rejectedBy   atomic.Pointer[string]
}

// acquirePermit blocks until the credentials may be sent to a host that has not accepted them yet.
func (g *loginGuard) acquirePermit(ctx context.Context) (release func(), err error) {
	if err := g.firstLogin.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	release = sync.OnceFunc(func() { g.firstLogin.Release(1) })
	if address := g.rejectedBy.Load(); address != nil {
		release()
		return nil, fmt.Errorf("%w by %s earlier in this run, so no other login is attempted. Correct the provider's ssh attribute", ErrLoginRejected, *address)
	}
	if g.hasSucceeded.Load() {
		release()
	}
	return release, nil
}

// logIn connects to address and authenticates. isReconnect skips the loginGuard, so that a rollback can reach its host.
func (p *Pool) logIn(ctx context.Context, address string, isReconnect bool) (*ssh.Client, error) {
	methods, closeAgent, err := p.buildAuthMethods(ctx)
	if err != nil {
		return nil, err
	}
	defer closeAgent()
	socket, err := p.config.Dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { socket.Close() })()

	// The permit is taken after the key exchange, so that an unreachable host delays no other host.
	var releasePermit atomic.Pointer[func()]
	defer func() {
		if release := releasePermit.Load(); release != nil {
			(*release)()
		}
	}()
	connection, channels, requests, err := ssh.NewClientConn(socket, address, &ssh.ClientConfig{
		User:              p.config.Username,
		Auth:              methods,
		HostKeyAlgorithms: p.hostKeys.HostKeyAlgorithms(address),
		HostKeyCallback:   p.verifyHostKey,
		AuthCallback: func(*ssh.ClientAuthContext) (ssh.AuthMethod, error) {
			if isReconnect || releasePermit.Load() != nil {
				return nil, nil
			}
			release, err := p.logins.acquirePermit(ctx)
			if err == nil {
				releasePermit.Store(&release)
			}
			return nil, err
		},
	})
	if isAuthenticationFailure(err) {
		p.logins.rejectedBy.CompareAndSwap(nil, &address)
		return nil, fmt.Errorf("%w for ssh.username %q. Check the key or password, and that the account is not revoked (%w)", ErrLoginRejected, p.config.Username, err)
	}
	if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok && mismatch.What == "host key" {
		return nil, fmt.Errorf("%w: the host has no key of a type that ssh.known_hosts_file or ssh.host_keys contains for it (%w)", ErrUntrustedHost, err)
	}
	if err != nil {
		return nil, err
	}
	p.logins.hasSucceeded.Store(true)
	return ssh.NewClient(connection, channels, requests), nil
}

// isAuthenticationFailure compares text, because x/crypto/ssh has no error type for a rejected login.
func isAuthenticationFailure(err error) bool {
	if err == nil {
		return false
	}
	message := strings.ToLower(err.Error())
	return strings.Contains(message, "unable to authenticate") || strings.Contains(message, "too many authentication failures")
}

func (p *Pool) verifyHostKey(address string, remoteAddress net.Addr, key ssh.PublicKey) error {
	err := p.hostKeys.HostKeyCallback()(address, remoteAddress, key)
	presented := key.Type() + " " + ssh.FingerprintSHA256(key)
	switch {
	case err == nil:
		return nil
	case knownhosts.IsHostKeyChanged(err):
		return fmt.Errorf("%w: the host presented %s, which differs from the key in ssh.known_hosts_file or ssh.host_keys. "+
			"Ask the host's administrator whether the key has changed", ErrUntrustedHost, presented)
	case knownhosts.IsHostUnknown(err):
		return fmt.Errorf("%w: neither ssh.known_hosts_file nor ssh.host_keys has a key for this host, which presented %s. "+
			"Confirm that fingerprint with the host's administrator, then add the key", ErrUntrustedHost, presented)
	default:
		return fmt.Errorf("%w: %w", ErrUntrustedHost, err)
	}
}

func (p *Pool) buildAuthMethods(ctx context.Context) (methods []ssh.AuthMethod, closeAgent func(), err error) {
	signers := p.signers
	closeAgent = func() {}
	if p.config.AgentSocket != "" {
		socket, err := new(net.Dialer).DialContext(ctx, "unix", p.config.AgentSocket)
		if err != nil {
			return nil, nil, &ConfigError{"use_agent", fmt.Errorf("cannot reach the agent at SSH_AUTH_SOCK: %w", err)}
		}
		context.AfterFunc(ctx, func() { socket.Close() })
		closeAgent = func() { socket.Close() }
		agentSigners, err := agent.NewClient(socket).Signers()
		if err != nil {
			closeAgent()
			return nil, nil, &ConfigError{"use_agent", fmt.Errorf("cannot list the agent's keys: %w", err)}
		}
		signers = append(signers[:len(signers):len(signers)], agentSigners...)
	}
	// The library tries each kind of method once, so all keys go into one method.
	if len(signers) > 0 {
		methods = append(methods, ssh.PublicKeys(signers...))
	}
	if p.config.Password != "" {
		methods = append(methods, ssh.Password(p.config.Password))
	}
	return methods, closeAgent, nil
}
