package conductor

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"time"

	"terraform-provider-spectrumconductor/internal/redact"

	"golang.org/x/sync/semaphore"
)

// logonErrTTL is how long a rejected logon is shared with the requests that were in progress. It is less than every authRetryDelays.
const logonErrTTL = 900 * time.Millisecond

// host is one management host, and the session that it created for the token.
type host struct {
	root        *url.URL
	sessionLock *semaphore.Weighted
	// sessionLock guards the following fields.
	session        *session
	logonErr       error
	logonErrExpiry time.Time
}

type session struct {
	cookies   []*http.Cookie
	csrfToken string
}

func (s *session) setCredentials(r *http.Request, query url.Values) {
	for _, cookie := range s.cookies {
		r.AddCookie(cookie)
	}
	query.Set("csrftoken", s.csrfToken)
}

func (c *Client) setBasicCredentials(r *http.Request, _ url.Values) {
	r.SetBasicAuth(c.config.Username, c.config.Password)
}

func (c *Client) setTokenCredentials(r *http.Request, _ url.Values) {
	r.Header.Set("Authorization", "PlatformToken token="+c.config.Token)
}

// sendAuthenticated sends r with the password or with a session. It replaces an expired session once.
func (c *Client) sendAuthenticated(ctx context.Context, h *host, r request) error {
	if c.config.Token == "" {
		_, err := c.sendOnce(ctx, h, r, c.setBasicCredentials)
		return err
	}
	var expired *session
	for {
		current, err := c.getSession(ctx, h, expired)
		if err != nil {
			return err
		}
		_, err = c.sendOnce(ctx, h, r, current.setCredentials)
		if !canMeanExpiredSession(err) || expired != nil {
			return err
		}
		expired = current
	}
}

// canMeanExpiredSession reports whether err is a 401, a 403, a redirect or a sign-in page.
func canMeanExpiredSession(err error) bool {
	apiErr, ok := errors.AsType[*Error](err)
	if !ok {
		return false
	}
	isSignInPage := apiErr.isHTML && apiErr.Status/100 == 2
	return apiErr.Status == http.StatusUnauthorized || apiErr.Status == http.StatusForbidden || apiErr.Status/100 == 3 || isSignInPage
}

// getSession returns the session of h. It logs on if h has no session, or only the expired one.
func (c *Client) getSession(ctx context.Context, h *host, expired *session) (*session, error) {
	if h.sessionLock.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	defer h.sessionLock.Release(1)
	if h.session != nil && h.session != expired {
		return h.session, nil
	}
	if time.Now().Before(h.logonErrExpiry) {
		return nil, h.logonErr
	}
	created, err := c.createSession(ctx, h)
	if GetErrorKind(err) == Unauthorized {
		h.logonErr = err
		h.logonErrExpiry = time.Now().Add(logonErrTTL)
	}
	if err != nil {
		return nil, err
	}
	h.session = created
	return created, nil
}

func (c *Client) createSession(ctx context.Context, h *host) (*session, error) {
	var response struct {
		CSRFToken string `json:"csrftoken"`
	}
	logon := request{method: http.MethodGet, path: "/auth/logon", decode: func(body []byte) error {
		if err := json.Unmarshal(body, &response); err != nil {
			return err
		}
		if response.CSRFToken == "" {
			return errors.New("the response contains no csrftoken")
		}
		return nil
	}}
	cookies, err := c.sendOnce(ctx, h, logon, c.setTokenCredentials)
	if apiErr, ok := errors.AsType[*Error](err); ok {
		apiErr.isUnprocessed = true
		// A 404 from the logon path does not mean that the object of the request is missing.
		if apiErr.Kind == NotFound {
			apiErr.Kind = ClientError
			apiErr.Fix = endpointAdvice
		}
	}
	if err != nil {
		return nil, err
	}
	c.RegisterSecrets(response.CSRFToken)
	for _, cookie := range cookies {
		// A short cookie, such as a routing flag, is no secret and would hide whole messages.
		if len(cookie.Value) >= redact.MinSecretRunes {
			c.RegisterSecrets(cookie.Value)
		}
	}
	return &session{cookies: cookies, csrfToken: response.CSRFToken}, nil
}
