package remote_test

import (
	"context"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/sshtest"
)

func writeTemporaryFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	assertNoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func encryptKey(t *testing.T, privateKey, passphrase string) string {
	t.Helper()
	key, err := ssh.ParseRawPrivateKey([]byte(privateKey))
	assertNoError(t, err)
	block, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase))
	assertNoError(t, err)
	return string(pem.EncodeToMemory(block))
}

func startAgent(t *testing.T, privateKey string) (socketPath string) {
	t.Helper()
	key, err := ssh.ParseRawPrivateKey([]byte(privateKey))
	assertNoError(t, err)
	keyring := agent.NewKeyring()
	assertNoError(t, keyring.Add(agent.AddedKey{PrivateKey: key}))
	socketPath = filepath.Join(t.TempDir(), "a")
	listener, err := net.Listen("unix", socketPath)
	assertNoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		if socket, err := listener.Accept(); err == nil {
			_ = agent.ServeAgent(keyring, socket)
		}
	}()
	return socketPath
}

func TestLogin(t *testing.T) {
	otherPrivateKey, otherPublicKey := sshtest.GenerateKey()
	type setUp func(t *testing.T, server *sshtest.Server, config *remote.Config)
	useKnownHosts := func(formatFile func(host, key string) string) setUp {
		return func(t *testing.T, server *sshtest.Server, config *remote.Config) {
			config.HostKeys = nil
			config.KnownHostsFile = writeTemporaryFile(t, formatFile(knownhosts.Normalize(server.Address), server.HostKey))
		}
	}
	for name, test := range map[string]struct {
		setUp         setUp
		expectedError string
	}{
		"password": {setUp: func(_ *testing.T, _ *sshtest.Server, config *remote.Config) {
			config.PrivateKey, config.Password = "", sshtest.Password
		}},
		"key_file_with_bom_crlf_and_indentation": {setUp: func(t *testing.T, server *sshtest.Server, config *remote.Config) {
			config.PrivateKey = ""
			config.PrivateKeyFile = writeTemporaryFile(t, "\ufeff  "+strings.ReplaceAll(server.PrivateKey, "\n", "\r\n  "))
		}},
		"encrypted_key": {setUp: func(t *testing.T, server *sshtest.Server, config *remote.Config) {
			config.PrivateKey, config.PrivateKeyPassphrase = encryptKey(t, server.PrivateKey, "passphrase"), "passphrase"
		}},
		"agent_after_rejected_key": {setUp: func(t *testing.T, server *sshtest.Server, config *remote.Config) {
			config.PrivateKey, config.AgentSocket = otherPrivateKey, startAgent(t, server.PrivateKey)
		}},
		"known_hosts_with_unparsable_line": {setUp: useKnownHosts(func(host, key string) string {
			return "\ufeff" + host + " " + key + " comment\r\nold 1024 35 1234\r\n"
		})},
		"hashed_known_hosts": {setUp: useKnownHosts(func(host, key string) string { return knownhosts.HashHostname(host) + " " + key })},
		"second_of_two_host_keys": {setUp: func(_ *testing.T, server *sshtest.Server, config *remote.Config) {
			config.HostKeys = []string{otherPublicKey, server.HostKey + " root@host\n"}
		}},
		"wrong_private_key": {
			setUp:         func(_ *testing.T, _ *sshtest.Server, config *remote.Config) { config.PrivateKey = otherPrivateKey },
			expectedError: `the login was rejected for ssh.username "spark"`,
		},
		"changed_host_key": {
			setUp:         useKnownHosts(func(host, _ string) string { return host + " " + otherPublicKey }),
			expectedError: "differs from the key",
		},
		"key_of_another_host": {
			setUp:         useKnownHosts(func(_, key string) string { return "other.example " + key }),
			expectedError: "has a key for this host",
		},
		"revoked_host_key": {
			setUp:         useKnownHosts(func(host, key string) string { return host + " " + key + "\n@revoked * " + key }),
			expectedError: "revoked",
		},
	} {
		t.Run(name, func(t *testing.T) {
			server, config := startServer(t, sshtest.Options{})
			test.setUp(t, server, &config)
			_, err := getHost(t, createPool(t, config), server).RunScript(t.Context(), "true")
			if test.expectedError == "" {
				assertNoError(t, err)
				return
			}
			assertErrorContains(t, err, test.expectedError)
			assertEqual(t, "logins", server.LoginCount.Load(), 0)
		})
	}
}

func TestInvalidConfigNamesItsArgument(t *testing.T) {
	privateKey, publicKey := sshtest.GenerateKey()
	encryptedKey := encryptKey(t, privateKey, "passphrase")
	for name, test := range map[string]struct {
		config   remote.Config
		expected string
	}{
		"no_credential":    {remote.Config{}, "no credential is set"},
		"public_key":       {remote.Config{PrivateKey: publicKey}, "ssh.private_key: expected a private key"},
		"two_keys":         {remote.Config{PrivateKey: privateKey, PrivateKeyFile: "key"}, "only one of the two"},
		"key_as_path":      {remote.Config{PrivateKeyFile: privateKey}, "ssh.private_key_file: cannot read"},
		"no_passphrase":    {remote.Config{PrivateKey: encryptedKey}, "Set private_key_passphrase"},
		"wrong_passphrase": {remote.Config{PrivateKey: encryptedKey, PrivateKeyPassphrase: "other"}, "ssh.private_key_passphrase"},
		"fingerprint":      {remote.Config{Password: "password", HostKeys: []string{"SHA256:abc"}}, "ssh.host_keys: element 0"},
		"no_known_hosts":   {remote.Config{Password: "password", KnownHostsFile: filepath.Join(t.TempDir(), "missing")}, "always verified"},
	} {
		t.Run(name, func(t *testing.T) {
			test.config.Username = sshtest.Username
			_, err := remote.NewPool(test.config)
			assertErrorContains(t, err, test.expected)
			assertEqual(t, "error quotes the key", strings.Contains(err.Error(), "PRIVATE KEY"), false)
		})
	}
}

func TestParseAddress(t *testing.T) {
	for address, expected := range map[string]struct {
		name string
		port int
	}{
		" ZOS1.Example ": {"zos1.example", 0}, "zos1:2222": {"zos1", 2222}, "::1": {"::1", 0}, "[::1]": {"::1", 0}, "[::1]:2222": {"::1", 2222},
		"": {}, "spark@zos1": {}, "ssh://zos1": {}, "zos1:0": {}, "zos1:70000": {}, "zos 1": {},
	} {
		name, port, err := remote.ParseAddress(address)
		if name != expected.name || port != expected.port || (err == nil) != (expected.name != "") {
			t.Errorf("ParseAddress(%q) = %q, %d, %v, expected %v", address, name, port, err, expected)
		}
	}
}

func TestRejectedPasswordIsSentOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := &sshtest.MemoryNetwork{}
		config := remote.Config{Username: sshtest.Username, Password: "wrong password", Dial: network.Dial}
		var servers []*sshtest.Server
		for range 4 {
			server := sshtest.NewServer(t, sshtest.Options{Network: network})
			servers, config.HostKeys = append(servers, server), append(config.HostKeys, server.HostKey)
		}
		pool := createPool(t, config)
		for range 2 {
			var logins sync.WaitGroup
			for _, server := range servers {
				host := getHost(t, pool, server)
				logins.Go(func() {
					_, err := host.IsZOS(t.Context())
					assertEqual(t, "login is rejected", errors.Is(err, remote.ErrLoginRejected), true)
				})
			}
			logins.Wait()
			time.Sleep(time.Hour)
		}
		var rejectedCount int64
		for _, server := range servers {
			rejectedCount += server.RejectedLoginCount.Load()
		}
		assertEqual(t, "rejected logins", rejectedCount, 1)
	})
}

func TestReconnectRetriesCredentialsThatWorked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, host := startHost(t, sshtest.Options{})
		_, err := host.IsZOS(t.Context())
		assertNoError(t, err)
		server.RejectsLogins.Store(true)
		server.DropConnections()
		synctest.Wait()
		time.AfterFunc(time.Second, func() { server.RejectsLogins.Store(false) })
		_, err = host.RunScript(t.Context(), "true")
		assertNoError(t, err)
		assertEqual(t, "rejected logins", server.RejectedLoginCount.Load(), 1)
	})
}

func TestConnectTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, config := startServer(t, sshtest.Options{})
		config.Dial = func(ctx context.Context, _, _ string) (net.Conn, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		_, err := getHost(t, createPool(t, config), server).IsZOS(t.Context())
		assertErrorContains(t, err, "timed out after 30s (ssh.connect_timeout)")
	})
}

func TestExpiredPassword(t *testing.T) {
	_, host := startHost(t, sshtest.Options{IsZOS: true, IsPasswordExpired: true})
	_, err := host.IsZOS(t.Context())
	assertErrorContains(t, err, "has expired")
}
