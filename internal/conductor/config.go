package conductor

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-cleanhttp"
)

const (
	apiRoot     = "/platform/rest/conductor/v1"
	defaultPort = "8643"
	dialTimeout = 10 * time.Second
)

// Config contains the connection settings of a cluster. Set Username and Password, or Token.
type Config struct {
	// Endpoints are API roots from ParseEndpoint, in failover order.
	Endpoints                 []*url.URL
	Username, Password, Token string
	// RootCAs replace the system's; see ParseCACertificates.
	RootCAs            *x509.CertPool
	TLSServerName      string
	InsecureSkipVerify bool
	UserAgent          string
	// Redact removes from a server's message the secrets that were not passed to RegisterSecrets.
	Redact func(string) string
	// Transport replaces the network.
	Transport http.RoundTripper
}

// ParseEndpoint converts a host name or URL to the API root. Its errors never contain address,
// which may contain a password.
func ParseEndpoint(address string, allowHTTP bool) (*url.URL, error) {
	address = strings.TrimSpace(strings.TrimPrefix(address, byteOrderMark))
	isSchemeMissing := !strings.Contains(address, "://")
	if ip, err := netip.ParseAddr(address); err == nil && ip.Is6() {
		address = "[" + address + "]"
	}
	if isSchemeMissing {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	switch {
	case err != nil || !isHost(u.Hostname()) || (u.Scheme != "https" && u.Scheme != "http"):
		return nil, errors.New(`it is not a host name or an HTTP(S) URL: write it like "https://conductor.example.com:8643"`)
	case u.User != nil:
		return nil, errors.New("it contains a user name or password: set those in username and password")
	case !isPort(u.Port()):
		return nil, errors.New("its port is not between 1 and 65535: Conductor's is " + defaultPort)
	case u.RawQuery != "" || u.Fragment != "":
		return nil, errors.New(`it has a "?" or "#" part: remove that`)
	case u.Scheme == "http" && !allowHTTP && !isLoopback(u.Hostname()):
		return nil, errors.New("plain HTTP would send the credentials unencrypted: use https://, or set allow_http = true")
	}
	prefix := strings.TrimRight(u.Path, "/")
	switch {
	case strings.HasSuffix(prefix, apiRoot):
		prefix = strings.TrimSuffix(prefix, apiRoot)
	case strings.HasSuffix(prefix, "/platform/rest"):
		prefix = strings.TrimSuffix(prefix, "/platform/rest")
	case prefix != "":
		return nil, fmt.Errorf("its path is not the REST API's: use no path, or one that ends in /platform/rest or %s", apiRoot)
	}
	if isSchemeMissing && u.Port() == "" {
		u.Host = net.JoinHostPort(u.Hostname(), defaultPort)
	}
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: prefix + apiRoot}, nil
}

var hostNamePattern = regexp.MustCompile(`^[\pL\pN_.-]+$`)

func isHost(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil || hostNamePattern.MatchString(text)
}

func isPort(digits string) bool {
	port, err := strconv.ParseUint(digits, 10, 16)
	return digits == "" || (err == nil && port > 0)
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// ParseCACertificates reads PEM certificates, also indented ones and those saved with a byte-order mark.
func ParseCACertificates(text string) (*x509.CertPool, error) {
	var pem []byte
	for line := range strings.Lines(text) {
		pem = append(pem, strings.Trim(line, "\ufeff \t\r\n")+"\n"...)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, errors.New(`it contains no PEM certificate ("-----BEGIN CERTIFICATE-----"): Conductor's is ` + bundledCAPath)
	}
	return pool, nil
}

// BuildTransport returns Transport or, without one, a network transport with the TLS settings of c.
func (c Config) BuildTransport() http.RoundTripper {
	if c.Transport != nil {
		return c.Transport
	}
	transport := cleanhttp.DefaultPooledTransport()
	transport.DialContext = (&net.Dialer{Timeout: dialTimeout}).DialContext
	transport.MaxIdleConnsPerHost = 32
	transport.TLSClientConfig = &tls.Config{
		RootCAs: c.RootCAs, ServerName: c.TLSServerName, InsecureSkipVerify: c.InsecureSkipVerify,
	}
	return transport
}
