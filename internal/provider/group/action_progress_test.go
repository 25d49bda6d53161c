package group

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestActionProgressIsRateLimitedAndEndsOnCancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		startTime := time.Now()
		var sent []string
		report, stop := relayProgress(ctx, func(message string) { sent = append(sent, fmt.Sprint(message, " at ", time.Since(startTime))) })
		sendBurst := func(duration time.Duration, messages ...string) {
			synctest.Wait()
			for _, message := range messages {
				report(message)
				synctest.Wait()
			}
			time.Sleep(duration)
		}

		sendBurst(2300*time.Millisecond, "check", "stop")
		sendBurst(time.Second, "save", "read back", "deploy")
		sendBurst(0, "start")
		interrupt()
		sendBurst(time.Minute, "roll back")
		stop()

		if expected := []string{"stop at 1s", "deploy at 3s"}; !slices.Equal(sent, expected) {
			t.Errorf("sent %q, expected %q", sent, expected)
		}
	})
}
