package conductor

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	bundledCAPath    = "$EGO_TOP/wlp/usr/shared/resources/security/cacert.pem on a management host"
	endpointAdvice   = "Check endpoint: `egosh client view ASCD_REST_BASE_URL_1` prints the live address."
	permissionAdvice = "Check the account's role. A plan needs only view permissions. A change needs a cluster administrator, " +
		"a consumer administrator, or the Instance Groups Configure permission, and a start or stop also needs " +
		"Spark Instance Groups Control and EGO Services Control."
	maxRetryAfter = 30 * time.Second
)

// ErrorKind classifies a failed call by how the caller can handle it.
type ErrorKind int

// The kinds of error.
const (
	// Unreachable: no connection was established, so the request had no effect.
	Unreachable ErrorKind = iota + 1
	// Untrusted: the TLS handshake failed.
	Untrusted
	// Unauthorized: the server rejected the credentials.
	Unauthorized
	// Forbidden: the account lacks a permission.
	Forbidden
	// NotFound: Conductor itself, not a proxy, reports that the id is unknown.
	NotFound
	// ClientError: any other 4xx status, or a redirect.
	ClientError
	// ServerError: a 5xx status, which Conductor may also use to reject a request.
	ServerError
	// NoResponse: the request may have arrived, but no complete response was received.
	NoResponse
	// InvalidResponse: the response is not Conductor's JSON.
	InvalidResponse
	// ResponseTooLarge: the response exceeds MaxResponseBytes.
	ResponseTooLarge
)

// Error is a failed call. It contains no URL and no secret.
type Error struct {
	Kind ErrorKind
	// Status is the HTTP status, or zero if no response was received.
	Status int
	// Problem describes the failure, with the server's message if there is one. Fix says how to resolve it.
	Problem, Fix string

	retryAfter time.Duration
	isHTML     bool
	// isUnprocessed is true if the call failed at its logon, so that the server did not process the request.
	isUnprocessed bool
}

func (e *Error) Error() string {
	if e.Fix == "" {
		return e.Problem
	}
	return strings.TrimSuffix(e.Problem, ".") + ". " + e.Fix
}

// GetErrorKind returns the kind of a failed call, or zero for any other error.
func GetErrorKind(err error) ErrorKind {
	if apiErr, ok := errors.AsType[*Error](err); ok {
		return apiErr.Kind
	}
	return 0
}

// GetRetryAfter returns the delay in the Retry-After header of a failed call, or zero.
func GetRetryAfter(err error) time.Duration {
	if apiErr, ok := errors.AsType[*Error](err); ok {
		return apiErr.retryAfter
	}
	return 0
}

// IsTransient reports whether the same call might succeed later.
func IsTransient(err error) bool {
	kind := GetErrorKind(err)
	return kind == Unreachable || kind == ServerError || kind == NoResponse || kind == InvalidResponse
}

// HadNoEffect reports whether the server certainly did not execute a failed write.
func HadNoEffect(err error) bool {
	if apiErr, ok := errors.AsType[*Error](err); ok && apiErr.isUnprocessed {
		return true
	}
	switch GetErrorKind(err) {
	case Unreachable, Untrusted, Unauthorized, Forbidden, NotFound, ClientError:
		return true
	default:
		return false
	}
}

// newTransportError describes a request to address that received no response.
func (c *Client) newTransportError(address string, err error) *Error {
	message := c.sanitizeMessage(err.Error())
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return &Error{
			Kind:    Untrusted,
			Problem: fmt.Sprintf("The certificate of %s is for another name: %s", address, message),
			Fix:     "Set tls_server_name to a name that the certificate contains.",
		}
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Error{
			Kind:    Untrusted,
			Problem: fmt.Sprintf("The certificate of %s is not trusted: %s", address, message),
			Fix:     "Set ca_certificate_file to the cluster's CA certificate; the bundled one is " + bundledCAPath + ".",
		}
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return &Error{
			Kind:    Untrusted,
			Problem: address + " does not support TLS",
			Fix:     "Conductor serves HTTPS on port 8643. For its plain port, 8280, write http:// and set allow_http = true.",
		}
	}
	if opErr, ok := errors.AsType[*net.OpError](err); ok && (opErr.Op == "dial" || opErr.Op == "proxyconnect") {
		return &Error{
			Kind:    Unreachable,
			Problem: fmt.Sprintf("Cannot connect to %s: %s", address, message),
			Fix:     endpointAdvice + " List the other management hosts in failover_endpoints.",
		}
	}
	problem := fmt.Sprintf("The request to %s ended without a complete HTTP response: %s", address, message)
	if errors.Is(err, context.DeadlineExceeded) {
		problem = fmt.Sprintf("The request to %s timed out after %.0fs without a complete HTTP response", address, requestTimeout.Seconds())
	}
	return &Error{Kind: NoResponse, Problem: problem, Fix: "Check the network and the ascd service, then try again."}
}

func newInvalidResponseError(address string, status int, bodyDescription string) *Error {
	return &Error{
		Kind:    InvalidResponse,
		Status:  status,
		Problem: fmt.Sprintf("%s returned HTTP %d with %s instead of Conductor's JSON", address, status, bodyDescription),
		Fix:     "The response may be from a proxy, a sign-in page or the console's port. " + endpointAdvice,
	}
}

// checkStatus returns nil for a successful response, and otherwise the error that describes it.
func (c *Client) checkStatus(address string, response *http.Response, body []byte) *Error {
	status := response.StatusCode
	text := strings.TrimSpace(string(body[:min(len(body), maxErrorBodyBytes)]))
	isHTML := strings.HasPrefix(strings.TrimPrefix(text, byteOrderMark), "<")
	if status/100 == 2 && !isHTML {
		return nil
	}
	apiErr := &Error{Status: status, Problem: fmt.Sprintf("%s returned HTTP %d", address, status)}
	if !isHTML && text != "" {
		apiErr.Problem += ": " + c.sanitizeMessage(text)
	}
	switch {
	case status == http.StatusUnauthorized:
		apiErr.Kind = Unauthorized
		apiErr.Fix = c.getCredentialAdvice()
	case status/100 == 3:
		apiErr.Kind = ClientError
		apiErr.Fix = "Redirects are not followed, so that credentials are sent only to the configured hosts. " + endpointAdvice
	case isHTML:
		apiErr = newInvalidResponseError(address, status, "an HTML page")
	case status == http.StatusForbidden:
		apiErr.Kind = Forbidden
		apiErr.Fix = permissionAdvice
	case status == http.StatusNotFound && isUnknownObjectMessage(text):
		apiErr.Kind = NotFound
	case status == http.StatusNotFound:
		apiErr.Kind = ClientError
		apiErr.Fix = endpointAdvice
	case status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		apiErr.Kind = ServerError
	default:
		apiErr.Kind = ClientError
	}
	apiErr.isHTML = isHTML
	if delay, err := time.ParseDuration(response.Header.Get("Retry-After") + "s"); err == nil {
		apiErr.retryAfter = min(delay, maxRetryAfter)
	}
	return apiErr
}

// CanMeanUnknownObject reports whether err can be Conductor's response to an unknown id, where that response is not documented.
func CanMeanUnknownObject(err error) bool {
	apiErr, ok := errors.AsType[*Error](err)
	if !ok || apiErr.isHTML || apiErr.isUnprocessed {
		return false
	}
	return slices.Contains([]int{http.StatusOK, http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusInternalServerError}, apiErr.Status)
}
