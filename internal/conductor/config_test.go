package conductor_test

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/simulator"
)

const apiRoot = "/platform/rest/conductor/v1"

var validEndpoints = map[string]string{
	"cluster.test":                                "https://cluster.test:8643",
	"\ufeff cluster.test/\r\n":                    "https://cluster.test:8643",
	"cluster.test:9443":                           "https://cluster.test:9443",
	"cluster.test/platform/rest":                  "https://cluster.test:8643",
	"https://cluster.test":                        "https://cluster.test",
	"HTTPS://cluster.test:8643/":                  "https://cluster.test:8643",
	"https://cluster.test:8643/platform/rest/":    "https://cluster.test:8643",
	"https://cluster.test:8643" + apiRoot + "/":   "https://cluster.test:8643",
	"https://proxy.test/conductor/platform/rest/": "https://proxy.test/conductor",
	"::1":                   "https://[::1]:8643",
	"[::1]":                 "https://[::1]:8643",
	"http://[::1]:8280":     "http://[::1]:8280",
	"http://LOCALHOST:8280": "http://LOCALHOST:8280",
	"http://127.0.0.1:8280": "http://127.0.0.1:8280",
}

var invalidEndpoints = map[string]string{
	"":                                   "not a host name",
	"https://":                           "not a host name",
	"https:/cluster.test":                "its path",
	"two message":                        "not a host name",
	"ftp://cluster.test":                 "not a host name",
	"cluster.test:port":                  "not a host name",
	"cluster.test:86430":                 "its port",
	"cluster.test:8643:8643":             "not a host name",
	`"cluster.test"`:                     "not a host name",
	"first.test,second.test":             "not a host name",
	"https://me:s3cr3t@cluster.test":     "username and password",
	"https://me:s3cr3t%zz@cluster.test":  "not a host name",
	"https://cluster.test/?token=s3cr3t": `"?"`,
	"https://cluster.test:8443/platform": "its path",
	"http://cluster.test:8280":           "allow_http",
	"http://localhost.cluster.test":      "allow_http",
}

func TestParseEndpoint(t *testing.T) {
	for address, expected := range validEndpoints {
		if got, err := conductor.ParseEndpoint(address, false); err != nil || got.String() != expected+apiRoot {
			t.Errorf("%q: got %v, %v", address, got, err)
		}
	}
	for address, expected := range invalidEndpoints {
		if got, err := conductor.ParseEndpoint(address, false); err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%q: got %v, %v; expected an error with %q", address, got, err, expected)
		}
	}
	if _, err := conductor.ParseEndpoint("http://cluster.test:8280", true); err != nil {
		t.Errorf("with allow_http: %v", err)
	}
}

func FuzzParseEndpoint(f *testing.F) {
	for _, table := range []map[string]string{validEndpoints, invalidEndpoints} {
		for address := range table {
			f.Add(address)
		}
	}
	f.Fuzz(func(t *testing.T, address string) {
		root, err := conductor.ParseEndpoint(address, false)
		if err != nil {
			return
		}
		again, err := conductor.ParseEndpoint(root.String(), false)
		if err != nil || *again != *root || !strings.HasSuffix(root.String(), apiRoot) {
			t.Errorf("%q is parsed as %s, which is parsed as %v, %v", address, root, again, err)
		}
	})
}

func startTestServer(t *testing.T, handler http.Handler, start func(*httptest.Server)) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	start(server)
	t.Cleanup(server.Close)
	return server
}

func TestTLSTrust(t *testing.T) {
	cluster := simulator.New(simulator.Options{})
	secure, plain := startTestServer(t, cluster, (*httptest.Server).StartTLS), startTestServer(t, cluster, (*httptest.Server).Start)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))
	rootCAs, err := conductor.ParseCACertificates("\ufeff" + strings.ReplaceAll(certificate, "\n", "\r\n    "))
	if err != nil {
		t.Fatal(err)
	}
	// The test server's certificate names 127.0.0.1 and example.com, but not localhost.
	byName := strings.Replace(secure.URL, "127.0.0.1", "localhost", 1)
	for name, test := range map[string]struct {
		endpoint string
		config   conductor.Config
		fix      string
	}{
		"an unknown authority":    {secure.URL, conductor.Config{}, "ca_certificate_file"},
		"the cluster's authority": {secure.URL, conductor.Config{RootCAs: rootCAs}, ""},
		"another name":            {byName, conductor.Config{RootCAs: rootCAs}, "tls_server_name"},
		"tls_server_name":         {byName, conductor.Config{RootCAs: rootCAs, TLSServerName: "example.com"}, ""},
		"a wrong tls_server_name": {secure.URL, conductor.Config{RootCAs: rootCAs, TLSServerName: "other.test"}, "tls_server_name"},
		"insecure_skip_verify":    {byName, conductor.Config{InsecureSkipVerify: true}, ""},
		"a plain port":            {plain.Listener.Addr().String(), conductor.Config{}, "allow_http"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster.ClearCalls()
			test.config.Token = simulator.Token
			_, err := newClient(t, test.config, test.endpoint).ListGroups(t.Context())
			if test.fix == "" {
				requireKind(t, err, 0)
				return
			}
			requireKind(t, err, conductor.Untrusted, test.fix)
			if cluster.ListCalls() != nil {
				t.Error("the credential was sent")
			}
		})
	}
	if _, err := conductor.ParseCACertificates("cacert.pem"); err == nil {
		t.Error("a file name was accepted as a certificate")
	}
}

func TestCredentialsNeverFollowARedirect(t *testing.T) {
	var requestCount atomic.Int32
	other := startTestServer(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requestCount.Add(1) }), (*httptest.Server).Start)
	for _, status := range []int{301, 302, 303, 307, 308} {
		cluster := simulator.New(simulator.Options{})
		first := startTestServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/logon") && status != http.StatusFound {
				cluster.ServeHTTP(w, r)
			} else {
				http.Redirect(w, r, other.URL+r.URL.RequestURI(), status)
			}
		}), (*httptest.Server).Start)
		for _, config := range []conductor.Config{passwordConfig, tokenConfig} {
			requireKind(t, getError(newClient(t, config, first.URL).ListGroups(t.Context())), conductor.ClientError, "Redirects are not followed")
			requireKind(t, newClient(t, config, first.URL).StopGroup(t.Context(), "id"), conductor.ClientError, "Redirects are not followed")
		}
	}
	if requestCount.Load() != 0 {
		t.Errorf("%d requests reached the other host", requestCount.Load())
	}
}

func TestListEndpointsReturnsOneSpellingOfEachAddress(t *testing.T) {
	client := newClient(t, passwordConfig, "First.Test", "https://second.test./", "http://[::1]", "https://proxy.test:443/Conductor/platform/rest/")
	expected := []string{"https://first.test:8643", "https://second.test:443", "http://[::1]:80", "https://proxy.test:443/Conductor"}
	if actual := client.ListEndpoints(); !slices.Equal(actual, expected) {
		t.Errorf("got %v", actual)
	}
}
