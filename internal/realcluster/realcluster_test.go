//go:build realcluster

package realcluster

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"testing"
)

func TestAccRealCluster(t *testing.T) {
	target, err := ParseTarget(os.Environ())
	requireNoError(t, err)
	// The signals stay caught to the end, so that a second Ctrl-C does not interrupt the cleanup.
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	if deadline, ok := t.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-CleanupTimeout))
		defer cancel()
		if ctx.Err() != nil {
			t.Fatalf("set a -timeout well above %s, which is reserved for the cleanup", CleanupTimeout)
		}
	}

	report, err := RunTests(ctx, target, newWorkspace(t), log.New(os.Stdout, "", log.Ltime))
	if err != nil {
		t.Error(err)
	}
	fmt.Print("\n", report)
}
