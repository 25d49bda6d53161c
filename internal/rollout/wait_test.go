package rollout

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestWaitUntil(t *testing.T) {
	readErr := errors.New("read failed")
	for name, test := range map[string]struct {
		// The check returns err until doneAfter has passed.
		err              error
		doneAfter        time.Duration
		expectedErr      error
		expectedDuration time.Duration
	}{
		"done later":      {doneAfter: time.Minute, expectedDuration: time.Minute},
		"short outage":    {err: MarkTransient(readErr), doneAfter: time.Minute, expectedDuration: time.Minute},
		"long outage":     {err: MarkTransient(readErr), doneAfter: time.Hour, expectedErr: readErr, expectedDuration: OutageTimeout},
		"permanent error": {err: readErr, doneAfter: time.Hour, expectedErr: readErr},
		"timeout":         {doneAfter: time.Hour, expectedErr: context.DeadlineExceeded, expectedDuration: 10 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := WithTimeout(t.Context(), 10*time.Minute, "timeouts.create")
				defer cancel()
				startTime := time.Now()
				err := WaitUntil(ctx, func(context.Context) (bool, error) {
					if time.Since(startTime) >= test.doneAfter {
						return true, nil
					}
					return false, test.err
				})
				delay := time.Since(startTime) - test.expectedDuration
				if !errors.Is(err, test.expectedErr) || delay < 0 || delay > test.expectedDuration/40 {
					t.Errorf("got %v after %s, expected %v after %s", err, time.Since(startTime), test.expectedErr, test.expectedDuration)
				}
			})
		})
	}
}

func TestFormatDuration(t *testing.T) {
	for duration, expected := range map[time.Duration]string{
		0: "0s", 10 * time.Second: "10s", 90 * time.Second: "1m30s", 10 * time.Minute: "10m",
		time.Hour: "1h", 90 * time.Minute: "1h30m", time.Hour + 10*time.Second: "1h0m10s", 250 * time.Millisecond: "250ms",
	} {
		if actual := FormatDuration(duration); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}
