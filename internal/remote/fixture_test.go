package remote_test

import (
	"strings"
	"testing"
	"testing/synctest"

	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/sshtest"
)

// runWithFakeClock runs test as a subtest in a synctest bubble.
func runWithFakeClock(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

// startServer returns a server on an in-memory network, and a configuration that can log in to it.
func startServer(t *testing.T, options sshtest.Options) (*sshtest.Server, remote.Config) {
	t.Helper()
	if options.Network == nil {
		options.Network = &sshtest.MemoryNetwork{}
	}
	server := sshtest.NewServer(t, options)
	return server, remote.Config{
		Username: sshtest.Username, PrivateKey: server.PrivateKey, HostKeys: []string{server.HostKey}, Dial: options.Network.Dial,
	}
}

func createPool(t *testing.T, config remote.Config) *remote.Pool {
	t.Helper()
	pool, err := remote.NewPool(config)
	assertNoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func getHost(t *testing.T, pool *remote.Pool, server *sshtest.Server) *remote.Host {
	t.Helper()
	host, err := pool.GetHost(server.Address)
	assertNoError(t, err)
	return host
}

func startHost(t *testing.T, options sshtest.Options) (*sshtest.Server, *remote.Host) {
	t.Helper()
	server, config := startServer(t, options)
	return server, getHost(t, createPool(t, config), server)
}

func assertNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertErrorContains(t *testing.T, err error, expected string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Fatalf("error = %v, expected it to contain %q", err, expected)
	}
}

func assertEqual[T comparable](t *testing.T, name string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s = %#v, expected %#v", name, actual, expected)
	}
}
