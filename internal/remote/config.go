// Package remote reads and replaces files and runs commands on a host over SSH, on Linux and on z/OS UNIX.
package remote

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
)

// The defaults of Config.
const (
	DefaultPort           = 22
	DefaultConnectTimeout = 30 * time.Second
)

// DialFunc opens a network connection.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// Config contains the credentials and the trusted host keys for every host of a Pool.
type Config struct {
	Username string
	// Port applies to a host that is written without a port.
	Port int

	PrivateKey           string
	PrivateKeyFile       string
	PrivateKeyPassphrase string
	Password             string
	// AgentSocket is the path of an SSH agent's socket, or "" to use no agent.
	AgentSocket string

	// KnownHostsFile defaults to ~/.ssh/known_hosts if HostKeys is empty.
	KnownHostsFile string
	// HostKeys contains known_hosts lines, or public keys that are trusted for every host.
	HostKeys []string

	ConnectTimeout time.Duration
	// Dial defaults to a net.Dialer.
	Dial DialFunc
}

// ConfigError is an invalid or missing argument of the provider's ssh attribute.
type ConfigError struct {
	Argument string
	Cause    error
}

func (e *ConfigError) Error() string { return fmt.Sprintf("ssh.%s: %s", e.Argument, e.Cause) }
func (e *ConfigError) Unwrap() error { return e.Cause }

func newConfigError(argument, message string) error {
	return &ConfigError{argument, errors.New(message)}
}

// expandHome replaces a leading ~/ as a shell would.
func expandHome(path string) (string, error) {
	relativePath, hasTilde := strings.CutPrefix(path, "~/")
	if !hasTilde {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, relativePath), err
}

func readLocalFile(path string) ([]byte, error) {
	path, err := expandHome(path)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// normalizeKeyText removes what editors and indented heredocs add to a key or a known_hosts file.
func normalizeKeyText(text []byte) []byte {
	var normalized []byte
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\ufeff"))) {
		normalized = append(normalized, bytes.TrimSpace(line)...)
		normalized = append(normalized, '\n')
	}
	return normalized
}

// loadSigners returns the private key of c, if it has one.
func (c Config) loadSigners() ([]ssh.Signer, error) {
	argument, keyText := "private_key", []byte(c.PrivateKey)
	switch {
	case c.PrivateKey != "" && c.PrivateKeyFile != "":
		return nil, newConfigError(argument, "private_key_file is set too. Set only one of the two")
	case c.PrivateKeyFile != "":
		argument = "private_key_file"
		var err error
		keyText, err = readLocalFile(c.PrivateKeyFile)
		// The path is omitted, because a key that was pasted into this argument would be printed.
		if pathError, ok := errors.AsType[*os.PathError](err); ok {
			err = pathError.Err
		}
		if err != nil {
			return nil, &ConfigError{argument, fmt.Errorf("cannot read the file: %w", err)}
		}
	case c.PrivateKey == "":
		return nil, nil
	}

	keyText = normalizeKeyText(keyText)
	signer, err := ssh.ParsePrivateKey(keyText)
	if _, isEncrypted := errors.AsType[*ssh.PassphraseMissingError](err); isEncrypted {
		if c.PrivateKeyPassphrase == "" {
			return nil, newConfigError(argument, "the key is encrypted. Set private_key_passphrase")
		}
		signer, err = ssh.ParsePrivateKeyWithPassphrase(keyText, []byte(c.PrivateKeyPassphrase))
	}
	if errors.Is(err, x509.IncorrectPasswordError) {
		return nil, newConfigError("private_key_passphrase", "the passphrase does not decrypt the private key")
	}
	if err != nil {
		return nil, newConfigError(argument, `expected a private key in OpenSSH or PEM format, which starts with "-----BEGIN". A public key (.pub) cannot log in`)
	}
	return []ssh.Signer{signer}, nil
}

// loadHostKeys returns the keys of KnownHostsFile and HostKeys together.
func (c Config) loadHostKeys() (*knownhosts.HostKeyDB, error) {
	var lines []byte
	if c.KnownHostsFile != "" || len(c.HostKeys) == 0 {
		path := c.KnownHostsFile
		if path == "" {
			path = "~/.ssh/known_hosts"
		}
		text, err := readLocalFile(path)
		if err != nil {
			return nil, &ConfigError{"known_hosts_file", fmt.Errorf("%w. Host keys are always verified: set known_hosts_file or host_keys", err)}
		}
		// OpenSSH skips the lines that it cannot parse, and the library would reject the whole file.
		for line := range bytes.Lines(normalizeKeyText(text)) {
			if isKnownHostsLine(line) {
				lines = append(lines, line...)
			}
		}
	}
	for index, entry := range c.HostKeys {
		for line := range bytes.Lines(normalizeKeyText([]byte(entry))) {
			if line[0] == '#' || line[0] == '\n' {
				continue
			}
			if !isKnownHostsLine(line) {
				line = append([]byte("* "), line...)
			}
			if !isKnownHostsLine(line) {
				return nil, &ConfigError{"host_keys", fmt.Errorf(`element %d is neither a public key ("ssh-ed25519 AAAA...") nor a line of a known_hosts file`, index)}
			}
			lines = append(lines, line...)
		}
	}
	return parseKnownHosts(lines)
}

func isKnownHostsLine(line []byte) bool {
	fields := bytes.Fields(line)
	if len(fields) > 0 && fields[0][0] == '@' {
		fields = fields[1:]
	}
	if len(fields) < 3 || fields[0][0] == '#' {
		return false
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey(bytes.Join(fields[1:3], []byte(" ")))
	return err == nil && key.Type() == string(fields[1])
}

// parseKnownHosts uses a temporary file, because the library reads only files.
func parseKnownHosts(lines []byte) (*knownhosts.HostKeyDB, error) {
	file, err := os.CreateTemp("", "known_hosts")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(lines)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	database, err := knownhosts.NewDB(file.Name())
	if err != nil {
		return nil, &ConfigError{"known_hosts_file", err}
	}
	return database, nil
}
