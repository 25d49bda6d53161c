// Package conductor is the client for Conductor's REST API, and the only package that depends on its wire format.
package conductor

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v7"
	"golang.org/x/sync/semaphore"

	"terraform-provider-spectrumconductor/internal/redact"
)

const (
	maxAttempts          = 4
	initialRetryInterval = 250 * time.Millisecond
)

// Client calls one cluster. It is safe for concurrent use.
type Client struct {
	config Config
	// An http.Client would follow redirects and put the URL, with its CSRF token, in errors.
	transport        http.RoundTripper
	hosts            []*host
	currentHostIndex atomic.Int32
	auth             authGuard
	queuedFilters    []filterSupport // parallel to queuedStates
	redactor         redact.Redactor
}

// NewClient returns a client without making any request.
func NewClient(config Config) *Client {
	c := &Client{config: config, transport: config.BuildTransport()}
	c.auth.probeLock = semaphore.NewWeighted(1)
	c.auth.forbiddenErrs = map[string]error{}
	c.queuedFilters = make([]filterSupport, len(queuedStates))
	for _, root := range config.Endpoints {
		c.hosts = append(c.hosts, &host{root: root, sessionLock: semaphore.NewWeighted(1)})
	}
	basicCredentials := base64.StdEncoding.EncodeToString([]byte(config.Username + ":" + config.Password))
	c.RegisterSecrets(config.Password, config.Token, basicCredentials)
	return c
}

// ListEndpoints returns the configured addresses in failover order, each in one canonical spelling and without credentials.
func (c *Client) ListEndpoints() []string {
	endpoints := make([]string, len(c.hosts))
	for i, h := range c.hosts {
		defaultSchemePort := "443"
		if h.root.Scheme == "http" {
			defaultSchemePort = "80"
		}
		hostName := strings.ToLower(strings.TrimSuffix(h.root.Hostname(), "."))
		address := net.JoinHostPort(hostName, cmp.Or(h.root.Port(), defaultSchemePort))
		endpoints[i] = h.root.Scheme + "://" + address + strings.TrimSuffix(h.root.Path, apiRoot)
	}
	return endpoints
}

type request struct {
	method      string
	path        string // relative to the API root, escaped
	query       url.Values
	body        []byte
	contentType string
	// attemptLimit replaces maxAttempts if it is not zero.
	attemptLimit uint
	// decode parses the body of a successful response.
	decode func([]byte) error
}

// isRetryable reports whether the client resends the request after err: a read after any transient error, and a POST
// that cannot have arrived. The caller resends other writes, because it has to repeat its checks first.
func (r request) isRetryable(err error) bool {
	isUnsentPost := r.method == http.MethodPost && HadNoEffect(err)
	return IsTransient(err) && (r.method == http.MethodGet || isUnsentPost)
}

func decodeInto[T any](target *T) func([]byte) error {
	return func(body []byte) error { return json.Unmarshal(body, target) }
}

// decodeArrayInto is decodeInto for an array. It rejects null, which would look like an empty array.
func decodeArrayInto[T any](target *[]T) func([]byte) error {
	return func(body []byte) error {
		if err := json.Unmarshal(body, target); err != nil {
			return err
		}
		if *target == nil {
			return errors.New("the response is not an array")
		}
		return nil
	}
}

// decodeIDInto is decodeInto for the UUID that a registration returns.
func decodeIDInto(id *string) func([]byte) error {
	return func(body []byte) error {
		if err := json.Unmarshal(body, id); err != nil {
			return err
		}
		if *id == "" {
			return errors.New("the response contains no id")
		}
		return nil
	}
}

// executeRequest sends r with authentication, retries and failover.
func (c *Client) executeRequest(ctx context.Context, r request) error {
	return c.auth.runRequest(ctx, r.path, func() error { return c.sendWithRetries(ctx, r) })
}

func (c *Client) sendWithRetries(ctx context.Context, r request) error {
	policy := backoff.NewExponentialBackOff()
	policy.InitialInterval = initialRetryInterval
	policy.Multiplier = 2

	var lastErr error
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		lastErr = c.sendWithFailover(ctx, r)
		switch {
		case lastErr == nil:
			return struct{}{}, nil
		case !r.isRetryable(lastErr):
			return struct{}{}, backoff.Permanent(lastErr)
		case GetRetryAfter(lastErr) > 0:
			return struct{}{}, backoff.RetryAfter(GetRetryAfter(lastErr), lastErr)
		}
		return struct{}{}, lastErr
	}, backoff.WithBackOff(policy), backoff.WithMaxTries(cmp.Or(r.attemptLimit, maxAttempts)))
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return lastErr
}

// sendWithFailover tries the next management host after a connection failure. An HTTP response is final.
func (c *Client) sendWithFailover(ctx context.Context, r request) error {
	var firstErr error
	startIndex := int(c.currentHostIndex.Load())
	for offset := range c.hosts {
		index := (startIndex + offset) % len(c.hosts)
		err := c.sendAuthenticated(ctx, c.hosts[index], r)
		kind := GetErrorKind(err)
		if kind == Unreachable || kind == NoResponse {
			c.currentHostIndex.CompareAndSwap(int32(index), int32((index+1)%len(c.hosts)))
		}
		if kind != Unreachable {
			return err
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return firstErr
}
