package remote

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/semaphore"

	"terraform-provider-spectrumconductor/internal/redact"
)

// Pool keeps one connection for each host. It is safe for concurrent use.
type Pool struct {
	config   Config
	signers  []ssh.Signer
	hostKeys *knownhosts.HostKeyDB
	logins   loginGuard
	redactor redact.Redactor

	mutex sync.Mutex
	hosts map[string]*Host
}

// NewPool reads the key files of config and opens no connection. An invalid argument gives a *ConfigError.
func NewPool(config Config) (*Pool, error) {
	config.Port = cmp.Or(config.Port, DefaultPort)
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, DefaultConnectTimeout)
	if config.Dial == nil {
		config.Dial = new(net.Dialer).DialContext
	}
	if config.Username == "" {
		return nil, newConfigError("username", "it is required to reach a host. Set it in the provider block")
	}
	signers, err := config.loadSigners()
	if err != nil {
		return nil, err
	}
	if len(signers) == 0 && config.Password == "" && config.AgentSocket == "" {
		return nil, newConfigError("private_key_file", "no credential is set. Set private_key_file, private_key, use_agent or password")
	}
	hostKeys, err := config.loadHostKeys()
	if err != nil {
		return nil, err
	}
	pool := &Pool{config: config, signers: signers, hostKeys: hostKeys, hosts: map[string]*Host{}}
	pool.logins.firstLogin = semaphore.NewWeighted(1)
	pool.redactor.AddSecrets(config.Password, config.PrivateKeyPassphrase)
	return pool, nil
}

var hostNamePattern = regexp.MustCompile(`^[\w][\w.-]*$`)

// ParseAddress splits HOST or HOST:PORT. The name is in lower case, and the port is 0 if address has none.
func ParseAddress(address string) (name string, port int, err error) {
	address = strings.ToLower(strings.TrimSpace(address))
	name, portText, err := net.SplitHostPort(address)
	if err != nil {
		name = strings.TrimSuffix(strings.TrimPrefix(address, "["), "]")
	} else {
		port, err = strconv.Atoi(portText)
		if err != nil || port < 1 || port > 65535 {
			return "", 0, errors.New("expected HOST or HOST:PORT with a port from 1 to 65535, and no URL scheme")
		}
	}
	_, err = netip.ParseAddr(name)
	if err != nil && !hostNamePattern.MatchString(name) {
		return "", 0, errors.New(`expected a host name or an IP address, such as "zos1.example.com" or "zos1.example.com:2222". The user belongs in the provider's ssh.username`)
	}
	return name, port, nil
}

// GetHost returns the one Host for address, which connects on first use.
func (p *Pool) GetHost(address string) (*Host, error) {
	name, port, err := ParseAddress(address)
	if err != nil {
		return nil, err
	}
	address = net.JoinHostPort(name, strconv.Itoa(cmp.Or(port, p.config.Port)))
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.hosts[address] == nil {
		p.hosts[address] = &Host{Address: address, pool: p, connectLock: semaphore.NewWeighted(1)}
	}
	return p.hosts[address], nil
}

// Dial opens a connection from this machine, not through a host.
func (p *Pool) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return p.config.Dial(ctx, network, address)
}

// Close closes every connection.
func (p *Pool) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, host := range p.hosts {
		if open := host.connection.Load(); open != nil {
			open.client.Close()
		}
	}
}
