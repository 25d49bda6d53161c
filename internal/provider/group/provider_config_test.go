package group_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/simulator"
)

const groupsType = "spectrumconductor_instance_groups"

// serveTLS also serves the cluster over TLS, and returns that URL and the certificate.
func (f *fixture) serveTLS() (url, certificate string) {
	server := httptest.NewUnstartedServer(f.Simulator)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	f.t.Cleanup(server.Close)
	return server.URL, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

// getClosedPortURL returns a URL that rejects connections. Its port is the local end of an open connection, so no other program can bind it.
func (f *fixture) getClosedPortURL() string {
	connection := mustSucceed(net.Dial("tcp", strings.TrimPrefix(f.url, "http://")))
	f.t.Cleanup(func() { _ = connection.Close() })
	return "http://" + connection.LocalAddr().String()
}

type providerCase struct {
	block string
	// environment is keyed by argument.
	environment map[string]string
	expected    string
}

func (c providerCase) configureProvider(t *testing.T) (protocolSession, diagnosticsResult) {
	for argument, value := range c.environment {
		t.Setenv("SPECTRUMCONDUCTOR_"+strings.ToUpper(argument), value)
	}
	s := newProtocolSession(t)
	return s, s.configureProvider(c.block)
}

func TestProviderConnectsByArgumentsOrEnvironment(t *testing.T) {
	f := newFixture(t).addAnalyticsGroup()
	secure, certificate := f.serveTLS()
	windowsCertificate := filepath.Join(t.TempDir(), "cacert.pem")
	if err := os.WriteFile(windowsCertificate, []byte("\ufeff"+strings.ReplaceAll(certificate, "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	formatBlock := func(endpoint string) string { return fmt.Sprintf(`"endpoint": %q, %s`, endpoint, credentialMembers) }
	type env = map[string]string
	for name, c := range map[string]providerCase{
		"the address that egosh prints":     {block: formatBlock(f.url + "/platform/rest/")},
		"the API's root":                    {block: formatBlock(" " + f.url + "/platform/rest/conductor/v1")},
		"a bare host means HTTPS":           {block: formatBlock(strings.TrimPrefix(secure, "https://")) + `, "insecure_skip_verify": true`},
		"variables read from files":         {environment: env{"endpoint": f.url + "\r\n", "username": simulator.Username + "\n", "password": "\ufeff" + simulator.Password + "\r\n"}},
		"the block overrides the variables": {block: formatBlock(f.url), environment: env{"endpoint": f.getClosedPortURL(), "password": "wrong", "token": "wrong"}},
		"a token":                           {block: fmt.Sprintf(`"endpoint": %q, "token": %q`, f.url, simulator.Token), environment: env{"username": "a", "password": "wrong"}},
		"a token in its variable":           {environment: env{"endpoint": f.url, "token": simulator.Token + "\n"}},
		"a CA in the block":                 {block: formatBlock(secure) + fmt.Sprintf(`, "ca_certificate": %q`, certificate), environment: env{"ca_certificate_file": "missing"}},
		"a CA file with CRLF and a BOM":     {block: formatBlock(secure) + fmt.Sprintf(`, "ca_certificate_file": %q`, windowsCertificate)},
		"a CA file in its variable":         {block: formatBlock(secure), environment: env{"ca_certificate_file": windowsCertificate, "tls_server_name": "example.com"}},
		"no verification":                   {block: formatBlock(secure), environment: env{"insecure_skip_verify": " TRUE "}},
		"failover":                          {block: formatBlock(f.getClosedPortURL()) + fmt.Sprintf(`, "failover_endpoints": [%q]`, f.url)},
		"failover in its variable":          {block: formatBlock(f.getClosedPortURL()), environment: env{"failover_endpoints": f.getClosedPortURL() + ", " + f.url}},
	} {
		t.Run(name, func(t *testing.T) {
			f.ClearCalls()
			s, configured := c.configureProvider(t)
			configured.assertErrors()
			if len(f.ListCalls()) > 0 {
				t.Errorf("configuring made the requests %v", f.ListCalls())
			}
			s.readDataSource(groupsType, "").assertErrors()
			expectedLogonCount := 0
			if strings.Contains(name, "token") {
				expectedLogonCount = 1
			}
			if f.CountCalls(simulator.OpList) != 1 || f.CountCalls(simulator.OpLogon) != expectedLogonCount {
				t.Errorf("the server saw %v, expected one list and %d logons", f.ListCalls(), expectedLogonCount)
			}
			for _, call := range f.ListCalls() {
				if expected := "terraform-provider-spectrumconductor/test Terraform/1.2.3"; call.UserAgent != expected {
					t.Errorf("the User-Agent is %q, expected %q", call.UserAgent, expected)
				}
			}
		})
	}
}

// Configuring makes no request, so none of these addresses is contacted.
func TestBadProviderArgumentIsRejectedWithItsFix(t *testing.T) {
	type env = map[string]string
	for name, c := range map[string]providerCase{
		"plain HTTP":            {block: `"endpoint": "http://conductor.invalid:8280"`, expected: "Invalid endpoint … allow_http = true"},
		"plain HTTP on standby": {block: `"failover_endpoints": ["http://conductor.invalid"]`, expected: "Invalid failover_endpoints … allow_http = true"},
		"false overrides the variable": {
			block: `"endpoint": "http://conductor.invalid", "allow_http": false`, environment: env{"allow_http": "true"}, expected: "allow_http = true",
		},
		"a password in the URL": {environment: env{"endpoint": "https://a:hunter2@conductor.invalid"}, expected: "Invalid SPECTRUMCONDUCTOR_ENDPOINT … username and password"},
		"two ways to log on":    {block: `"token": "hunter2", "password": "hunter2"`, expected: "Invalid token … only one"},
		"a token of two lines":  {block: `"token": "hunter2\nx"`, expected: "Invalid token … one line"},
		"a colon in the name":   {block: `"username": "a:hunter2"`, expected: "Invalid username … colon"},
		"a missing CA file":     {block: `"ca_certificate_file": "missing.pem"`, expected: "Invalid ca_certificate_file … missing.pem … relative path"},
		"a CA that is no PEM":   {block: `"ca_certificate": "cacert.pem"`, expected: "Invalid ca_certificate … BEGIN CERTIFICATE"},
		"a flag that is a word": {environment: env{"insecure_skip_verify": "yes"}, expected: "Invalid SPECTRUMCONDUCTOR_INSECURE_SKIP_VERIFY … true or false"},
		"a cap of zero":         {block: `"max_concurrent_restarts": 0`, expected: "Invalid max_concurrent_restarts … positive integer"},
	} {
		t.Run(name, func(t *testing.T) {
			_, configured := c.configureProvider(t)
			configured.assertErrors(c.expected)
		})
	}
	_, allowed := providerCase{block: `"endpoint": "http://conductor.invalid:8280", "allow_http": true`}.configureProvider(t)
	allowed.assertErrors()
}

func TestMissingArgumentIsAnErrorOnlyWhereACallIsNeeded(t *testing.T) {
	f := newFixture(t)
	secure, certificate := f.serveTLS()
	for block, expected := range map[string]string{
		credentialMembers: "No endpoint is set … SPECTRUMCONDUCTOR_ENDPOINT",
		fmt.Sprintf(`"endpoint": %q, "username": "a"`, f.url): "Credentials are missing … SPECTRUMCONDUCTOR_PASSWORD",
		`"endpoint": "(unknown)"`:                             "not known until apply",
		fmt.Sprintf(`"endpoint": %q, %s, "ca_certificate": %q, "tls_server_name": "other.invalid"`, secure, credentialMembers, certificate): "for another name … tls_server_name",
	} {
		s := newProtocolSession(t)
		s.configureProvider(block).assertErrors()
		s.readDataSource(groupsType, "").assertErrors(expected)
	}
	if calls := f.ListCalls(); len(calls) > 0 {
		t.Errorf("the server saw %v", calls)
	}
}
