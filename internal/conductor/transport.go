package conductor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"
)

// MaxResponseBytes is the size of the largest response body that the client reads.
const MaxResponseBytes = 256 << 20

const requestTimeout = time.Minute

// credentialSetter adds credentials to a request or to its query.
type credentialSetter func(*http.Request, url.Values)

// sendOnce sends r to one host, and returns the cookies of the response.
func (c *Client) sendOnce(ctx context.Context, h *host, r request, setCredentials credentialSetter) ([]*http.Cookie, error) {
	requestCtx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	httpRequest, err := c.buildHTTPRequest(requestCtx, h, r, setCredentials)
	if err != nil {
		return nil, fmt.Errorf("building a request: %w", err)
	}

	address := h.root.Host
	response, body, err := c.fetchResponse(httpRequest) //nolint:bodyclose // fetchResponse closes the body
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
		problem := fmt.Sprintf("The response from %s exceeds the limit of %d MiB", address, MaxResponseBytes>>20)
		return nil, &Error{Kind: ResponseTooLarge, Problem: problem, Fix: endpointAdvice}
	}
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, c.newTransportError(address, err)
	}
	if statusErr := c.checkStatus(address, response, body); statusErr != nil {
		return nil, statusErr
	}
	// The decoder's error is discarded, because it can contain part of the response.
	if r.decode != nil && r.decode(body) != nil {
		return nil, newInvalidResponseError(address, response.StatusCode, "an unexpected body")
	}
	return response.Cookies(), nil
}

func (c *Client) buildHTTPRequest(ctx context.Context, h *host, r request, setCredentials credentialSetter) (*http.Request, error) {
	httpRequest, err := http.NewRequestWithContext(ctx, r.method, h.root.String()+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	query := url.Values{}
	maps.Copy(query, r.query)
	setCredentials(httpRequest, query)
	httpRequest.URL.RawQuery = query.Encode()
	httpRequest.Header.Set("Accept", "application/json")
	httpRequest.Header.Set("User-Agent", c.config.UserAgent)
	if r.body != nil {
		httpRequest.Header.Set("Content-Type", r.contentType)
	}
	return httpRequest, nil
}

func (c *Client) fetchResponse(httpRequest *http.Request) (*http.Response, []byte, error) {
	response, err := c.transport.RoundTrip(httpRequest)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.ContentLength > MaxResponseBytes {
		return nil, nil, &http.MaxBytesError{Limit: MaxResponseBytes}
	}
	var chunks chunkBuffer
	if _, err := io.CopyBuffer(&chunks, http.MaxBytesReader(nil, response.Body, MaxResponseBytes), make([]byte, 4096)); err != nil {
		return nil, nil, err
	}
	body, err := convertToUTF8(response.Header, bytes.Join(chunks, nil))
	return response, body, err
}

// chunkBuffer collects a body without reallocating it, so that an oversized body allocates about MaxResponseBytes.
type chunkBuffer [][]byte

func (b *chunkBuffer) Write(data []byte) (int, error) {
	*b = append(*b, bytes.Clone(data))
	return len(data), nil
}
