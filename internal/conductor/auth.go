package conductor

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// outageTTL is how long the error of a server that has never responded is cached,
// so that hundreds of resources do not each repeat the retries.
const outageTTL = 10 * time.Second

// authRetryDelays are the delays before the retries of credentials that have worked and then received a 401.
// All callers share these retries, which stay below the usual lockout threshold of five.
var authRetryDelays = []time.Duration{time.Second, 5 * time.Second, 20 * time.Second}

type authStatus int

const (
	// authUnverified: the credentials have never worked. Requests run one at a time, and one 401 is final.
	authUnverified authStatus = iota
	// authVerified: requests run concurrently.
	authVerified
	// authRetrying: the credentials have worked and then received a 401. Requests run one at a time, after authRetryDelays.
	authRetrying
	// authRejected: no further request is sent.
	authRejected
)

// authGuard limits how often the server receives credentials that it rejects.
// Terraform continues with every resource after an error, which would otherwise lock the account.
type authGuard struct {
	// probeLock is held by the one request that tests the credentials.
	probeLock *semaphore.Weighted

	mu           sync.Mutex
	status       authStatus
	retryCount   int
	rejectionErr error
	outageErr    error
	outageExpiry time.Time
	// forbiddenErrs contains the 403 errors by path while status is authUnverified, when they can mean a wrong password.
	forbiddenErrs map[string]error
}

// runRequest calls send, which requests path, and calls it again after a 401 if the credentials have worked.
func (g *authGuard) runRequest(ctx context.Context, path string, send func() error) error {
	err := g.runAttempt(ctx, path, send)
	for range authRetryDelays {
		if GetErrorKind(err) != Unauthorized {
			break
		}
		err = g.runAttempt(ctx, path, send)
	}
	return err
}

func (g *authGuard) runAttempt(ctx context.Context, path string, send func() error) error {
	isProbe, err := g.waitForPermit(ctx, path)
	if err != nil {
		return err
	}
	if isProbe {
		defer g.probeLock.Release(1)
	}
	return g.recordResult(path, isProbe, send())
}

// waitForPermit blocks until a request for path may be sent. If isProbe is true, the caller must release probeLock.
func (g *authGuard) waitForPermit(ctx context.Context, path string) (isProbe bool, err error) {
	status, _, err := g.getAuthStatus(path)
	if err != nil || status == authVerified {
		return false, err
	}
	if g.probeLock.Acquire(ctx, 1) != nil {
		return false, context.Cause(ctx)
	}
	status, delay, err := g.getAuthStatus(path)
	if err != nil || status == authVerified {
		g.probeLock.Release(1)
		return false, err
	}
	select {
	case <-time.After(delay):
		return true, nil
	case <-ctx.Done():
		g.probeLock.Release(1)
		return false, context.Cause(ctx)
	}
}

// getAuthStatus returns the status, the delay before the next probe, and any cached error that blocks a request for path.
func (g *authGuard) getAuthStatus(path string) (status authStatus, delay time.Duration, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.status == authRetrying:
		delay = authRetryDelays[g.retryCount]
	case g.status == authRejected:
		err = g.rejectionErr
	case g.status == authUnverified && time.Now().Before(g.outageExpiry):
		err = g.outageErr
	case g.status == authUnverified:
		err = g.forbiddenErrs[path]
	}
	return g.status, delay, err
}

// recordResult updates the status after a request, and returns the error for its caller.
func (g *authGuard) recordResult(path string, isProbe bool, err error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	kind := GetErrorKind(err)
	isCanceled := err != nil && kind == 0
	switch {
	case kind == Unauthorized:
		return g.recordRejection(isProbe, err)
	case !isProbe || isCanceled:
		return err
	case err == nil || kind == NotFound || g.status == authRetrying:
		g.status = authVerified
		g.retryCount = 0
	case kind == Forbidden:
		g.forbiddenErrs[path] = err
	case IsTransient(err) || kind == Untrusted:
		g.outageErr = err
		g.outageExpiry = time.Now().Add(outageTTL)
	}
	return err
}

func (g *authGuard) recordRejection(isProbe bool, err error) error {
	switch {
	case g.status == authUnverified:
		g.status = authRejected
		g.rejectionErr = appendAdvice(err, "The login was not tried again, so that the account is not locked.")
	case g.status == authVerified:
		g.status = authRetrying
	case isProbe && g.retryCount+1 < len(authRetryDelays):
		g.retryCount++
	case isProbe:
		g.status = authRejected
		g.rejectionErr = appendAdvice(err, "The credentials worked earlier in this run. "+
			"They were not tried again after three retries, so that the account is not locked.")
	}
	if g.status == authRejected {
		return g.rejectionErr
	}
	return err
}

// appendAdvice returns a copy of the *Error in err, with advice added to its Fix.
func appendAdvice(err error, advice string) error {
	apiErr, _ := errors.AsType[*Error](err)
	extended := *apiErr
	extended.Fix += " " + advice
	return &extended
}

func (c *Client) getCredentialAdvice() string {
	if c.config.Token != "" {
		return "Check token (SPECTRUMCONDUCTOR_TOKEN): it may have expired, and some servers require it to be percent-encoded."
	}
	return "Check username and password (SPECTRUMCONDUCTOR_USERNAME, SPECTRUMCONDUCTOR_PASSWORD)."
}
