package rollout

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// TimeoutError is the cause of a context whose time limit has expired.
type TimeoutError struct {
	Limit time.Duration
	// Attribute is the attribute that sets Limit, such as "timeouts.update". It is empty if Limit is fixed.
	Attribute string
}

func (e *TimeoutError) Error() string { return e.describeWait("") }

func (e *TimeoutError) Unwrap() error { return context.DeadlineExceeded }

// describeWait returns the error message, with waitClause after the limit.
func (e *TimeoutError) describeWait(waitClause string) string {
	if e.Attribute == "" {
		return fmt.Sprintf("timed out after %s (a fixed limit)%s", FormatDuration(e.Limit), waitClause)
	}
	return fmt.Sprintf("timed out after %s (%s)%s. Increase %[2]s", FormatDuration(e.Limit), e.Attribute, waitClause)
}

// WithTimeout is context.WithTimeout with a *TimeoutError as its cause.
func WithTimeout(ctx context.Context, limit time.Duration, attribute string) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, &TimeoutError{Limit: limit, Attribute: attribute})
}

// FormatDuration is Duration.String without trailing zero units: "10m" instead of "10m0s".
func FormatDuration(duration time.Duration) string {
	text := duration.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
