package eventlog

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/hashicorp/go-cleanhttp"
)

// TokenVariable names the environment variable that contains a bearer token for Spark's REST API.
const TokenVariable = "SPECTRUMCONDUCTOR_SPARK_UI_TOKEN"

const maxRedirectCount = 5

var (
	// uiPathPattern matches the suffix of a URL that was copied from a browser.
	uiPathPattern      = regexp.MustCompile(`(?:/api/v1(?:/applications)?|/jobs|/stages|/storage|/environment|/executors|/SQL)?/*$`)
	errForeignRedirect = errors.New("the server redirected to another host, to plain HTTP or in a loop. Set the URL to the final address")
)

// Client reads the REST API of a history server or of a running driver.
type Client struct {
	baseURL    *url.URL
	token      string
	httpClient *http.Client
}

// ParseURL parses the address of a Spark UI. Its errors never quote text, which may contain a password.
func ParseURL(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	isHTTP := err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Hostname() != ""
	if !isHTTP {
		return nil, errors.New(`the URL must have the form "https://host:port" or "http://host:port"`)
	}
	if address.User != nil || address.RawQuery != "" || address.Fragment != "" {
		return nil, errors.New("the URL is stored in state, so it must not contain user information, a query or a fragment. " +
			"Remove them, and put any token in the environment variable " + TokenVariable)
	}
	address.Path = uiPathPattern.ReplaceAllString(address.Path, "")
	address.RawPath = ""
	return address, nil
}

// NewClient trusts the certificates in caCertificateFile, if it is not empty, in addition to the system's.
func NewClient(baseURL *url.URL, caCertificateFile, token string) (*Client, error) {
	transport := cleanhttp.DefaultTransport()
	if caCertificateFile != "" {
		certificates, err := os.ReadFile(caCertificateFile)
		if err != nil {
			return nil, err
		}
		pool, err := x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		if !pool.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("%q contains no PEM certificate", caCertificateFile)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: pool}
	}
	if !isConfidential(baseURL) {
		token = ""
	}
	httpClient := &http.Client{Transport: transport, CheckRedirect: checkRedirect}
	return &Client{baseURL: baseURL, token: strings.TrimSpace(token), httpClient: httpClient}, nil
}

// isConfidential reports whether a request to address is encrypted or stays on this machine.
func isConfidential(address *url.URL) bool {
	ip, err := netip.ParseAddr(address.Hostname())
	return address.Scheme == "https" || address.Hostname() == "localhost" || err == nil && ip.IsLoopback()
}

// checkRedirect permits another port, because Spark redirects HTTP to its HTTPS port.
func checkRedirect(next *http.Request, previous []*http.Request) error {
	last := previous[len(previous)-1].URL
	isSameHost := strings.EqualFold(next.URL.Hostname(), last.Hostname())
	isDowngrade := last.Scheme == "https" && next.URL.Scheme != "https"
	if !isSameHost || isDowngrade || len(previous) > maxRedirectCount {
		return errForeignRedirect
	}
	return nil
}

// buildURL takes path segments that are constants or satisfy IsValidID.
func (c *Client) buildURL(segments ...string) *url.URL {
	return c.baseURL.JoinPath("api/v1/applications").JoinPath(segments...)
}

// readResource passes the body of a successful GET to readBody.
func (c *Client) readResource(ctx context.Context, address *url.URL, readBody func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.httpClient.Do(request)
	if err != nil {
		return fmt.Errorf("GET %s: %w", address, sanitizeTransportError(ctx, err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: HTTP %d. %s", address, response.StatusCode, getStatusAdvice(response.StatusCode))
	}
	if err := readBody(response.Body); err != nil {
		return fmt.Errorf("GET %s: %w", address, sanitizeTransportError(ctx, err))
	}
	return nil
}

func getJSON[Response any](ctx context.Context, client *Client, address *url.URL) (Response, error) {
	var response Response
	err := client.readResource(ctx, address, func(body io.Reader) error {
		limitedBody := &io.LimitedReader{R: body, N: maxResponseBytes + 1}
		err := json.UnmarshalRead(limitedBody, &response, decodeOptions)
		if limitedBody.N == 0 {
			return newSizeLimitError("the response", maxResponseBytes)
		}
		return err
	})
	return response, err
}

func getStatusAdvice(statusCode int) string {
	switch statusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		return "Put a valid bearer token in the environment variable " + TokenVariable + ", which is sent only over HTTPS or to loopback"
	case http.StatusNotFound:
		return "Check application_id and attempt_id, and that the URL is the root of Spark's UI"
	default:
		return "Check the server's log"
	}
}

// sanitizeTransportError keeps only the errors that cannot quote the response.
func sanitizeTransportError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, errForeignRedirect) {
		return errForeignRedirect
	}
	if cause, found := errors.AsType[*tls.CertificateVerificationError](err); found {
		return fmt.Errorf("%w. Set ca_certificate_file to the certificate of the server's authority", cause)
	}
	if cause, found := errors.AsType[*net.OpError](err); found {
		return cause
	}
	if cause, found := errors.AsType[*os.PathError](err); found {
		return cause
	}
	if cause, found := errors.AsType[limitError](err); found {
		return cause
	}
	return errors.New("the response is incomplete or is not from Spark's REST API. Check the URL's scheme and port, and that it is the root of Spark's UI")
}
