package simulator

import (
	"bytes"
	"context"
	"fmt"
	"html"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"testing/iotest"
	"time"
)

// Fault is an injected failure of one request.
type Fault string

// The faults. Only DropResponse, TruncateBody and ErrorAfterWrite let the request take effect.
const (
	NoFault            Fault = ""
	RefuseConnection   Fault = "connection-refused"
	DropResponse       Fault = "response-lost"
	InternalError      Fault = "500"
	ErrorAfterWrite    Fault = "500-after-the-write"
	Unavailable        Fault = "503-retry-after"
	ExpireLogon        Fault = "logon-expired"
	Hang               Fault = "hang"
	TruncateBody       Fault = "truncated-body"
	ProxyError         Fault = "proxy-page-502"
	ProxyLogin         Fault = "proxy-page-200"
	ProxyNotFound      Fault = "proxy-page-404"
	HostDown           Fault = "host-down" // this request's host refuses connections from now on
	Forbid             Fault = "403"
	EchoRequest        Fault = "400-quoting-the-request"
	EchoEscapedRequest Fault = "400-quoting-the-escaped-request"
	RejectCredentials  Fault = "401"
)

// Faults lists every fault.
var Faults = []Fault{
	RefuseConnection, DropResponse, InternalError, ErrorAfterWrite, Unavailable, ExpireLogon, Hang, TruncateBody,
	ProxyError, ProxyLogin, ProxyNotFound, HostDown, Forbid, EchoRequest, EchoEscapedRequest, RejectCredentials,
}

// InjectFaults calls chooseFault before the server handles each request; nil disables all faults.
// chooseFault may call the simulator's methods, and may itself be called concurrently.
func (s *Simulator) InjectFaults(chooseFault func(Call) Fault) {
	defer s.lockAndAdvance()()
	s.faultInjector = chooseFault
	clear(s.downHosts)
}

// handleRequest serves one request, and returns the fault that the transport has to simulate.
func (s *Simulator) handleRequest(r *http.Request) (response, Fault) {
	var body []byte
	if r.Body != nil {
		var err error
		if body, err = io.ReadAll(r.Body); err != nil {
			return response{}, RefuseConnection
		}
	}
	request := apiRequest{Request: r, body: s.options.Dialect.decodeRequestBody(r, body)}
	request.route, request.pathValues = matchRoute(r)
	call := s.newCall(request)
	s.mu.Lock()
	chooseFault, isHostDown := s.faultInjector, s.downHosts[r.Host]
	s.mu.Unlock()
	if isHostDown {
		return response{}, RefuseConnection
	}
	fault := NoFault
	if chooseFault != nil {
		fault = chooseFault(call)
	}
	result := s.options.Dialect.encodeResponse(s.respondWithFault(fault, request, call))
	if fault == Hang {
		<-r.Context().Done()
	}
	sleepWithContext(r.Context(), s.options.Delays.Request)
	return result, fault
}

func (s *Simulator) respondWithFault(fault Fault, r apiRequest, call Call) (result response) {
	defer s.lockAndAdvance()()
	defer func() { s.calls = append(s.calls, call) }()
	const page = "<!DOCTYPE html><html><body>Proxy</body></html>"
	switch fault {
	case HostDown:
		s.downHosts[r.Host] = true
	case InternalError:
		result = newErrorResponse(http.StatusInternalServerError, "Internal server error.")
	case Unavailable:
		result = newErrorResponse(http.StatusServiceUnavailable, "The service is starting.")
		result.header.Set("Retry-After", "2")
	case ProxyError:
		result = newTextResponse(http.StatusBadGateway, "text/html", page)
	case ProxyLogin:
		result = newTextResponse(http.StatusOK, "text/html", page)
	case ProxyNotFound:
		result = newTextResponse(http.StatusNotFound, "text/html", page)
	case Forbid:
		result = forbiddenResponse
	case RejectCredentials:
		result = unauthorizedResponse
	case EchoEscapedRequest:
		result = newErrorResponse(http.StatusBadRequest, "Cannot process "+html.EscapeString(strconv.QuoteToASCII(call.Body)))
	case EchoRequest:
		result = newErrorResponse(http.StatusBadRequest, fmt.Sprint("Cannot process ", call.Body, " ", r.URL, " ", r.Header))
	case RefuseConnection, Hang:
		return response{}
	default:
		if fault == ExpireLogon {
			clear(s.sessions)
		}
		result = s.dispatchRequest(r)
		call.Status = result.status
		call.RecordCount = result.groupRecordCount
		if fault == ErrorAfterWrite {
			result = newErrorResponse(http.StatusInternalServerError, "Internal server error.")
		}
	}
	return result
}

func sleepWithContext(ctx context.Context, duration time.Duration) {
	if duration > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(duration):
		}
	}
}

// ServeHTTP serves the API on a real socket, where a refused connection can only be a dropped one.
func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	result, fault := s.handleRequest(r)
	maps.Copy(w.Header(), result.header)
	switch fault {
	case RefuseConnection, HostDown, DropResponse, Hang:
		panic(http.ErrAbortHandler)
	case TruncateBody:
		w.Header().Set("Content-Length", strconv.Itoa(len(result.body)))
		result.body = result.body[:len(result.body)/2]
	}
	w.WriteHeader(result.status)
	_, _ = w.Write(result.body) // the client may have disconnected
}

// RoundTrip serves the API in process.
func (s *Simulator) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	result, fault := s.handleRequest(r)
	var body io.Reader = bytes.NewReader(result.body)
	switch {
	case r.Context().Err() != nil:
		return nil, r.Context().Err()
	case fault == RefuseConnection || fault == HostDown:
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	case fault == DropResponse:
		return nil, &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
	case fault == TruncateBody:
		body = io.MultiReader(io.LimitReader(body, int64(len(result.body)/2)), iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	return &http.Response{StatusCode: result.status, Header: result.header, Body: io.NopCloser(body), ContentLength: -1, Request: r}, nil
}
