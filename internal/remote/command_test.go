package remote_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/sshtest"
)

func TestQuotedTextStaysText(t *testing.T) {
	_, host := startHost(t, sshtest.Options{ProfileOutput: "Welcome\nno final newline"})
	for _, text := range []string{"a  b", "it's", `"$HOME" $(uname) ` + "`uname`", `back\slash; * %s`, "two\nlines"} {
		output, err := host.RunScript(t.Context(), "printf %s "+remote.Quote(text))
		assertNoError(t, err)
		assertEqual(t, "output", output, text)
	}
}

func TestCommandEndsAtItsExitStatus(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, host := startHost(t, sshtest.Options{})
		server.SetProgram("daemon", func(_ context.Context, _ []string, output io.Writer) error {
			fmt.Fprint(output, "started")
			return sshtest.ErrKeepOutputOpen
		})
		// More commands than sessions show that each session is closed.
		for range 12 {
			result, err := host.RunCommand(t.Context(), "daemon", time.Hour)
			assertNoError(t, err)
			assertEqual(t, "result", result, remote.CommandResult{Output: "started"})
		}
	})
}

func TestFailedCommandIsNotRepeated(t *testing.T) {
	for fault, expected := range map[sshtest.Fault]error{sshtest.Hang: remote.ErrTimeout, sshtest.DropAfter: remote.ErrConnectionLost} {
		runWithFakeClock(t, string(fault), func(t *testing.T) {
			server, host := startHost(t, sshtest.Options{})
			runCount := 0
			server.SetFaultSelector(func(operation sshtest.Operation) sshtest.Fault {
				if operation.Argument != "true" {
					return sshtest.NoFault
				}
				runCount++
				return fault
			})
			_, err := host.RunCommand(t.Context(), "true", time.Minute)
			if !errors.Is(err, expected) {
				t.Errorf("error = %v, expected %v", err, expected)
			}
			result, err := host.RunCommand(t.Context(), "exit 3", time.Minute)
			assertNoError(t, err)
			assertEqual(t, "exit status of the next command", result.ExitStatus, 3)
			assertEqual(t, "runs", runCount, 1)
		})
	}
}

func TestConcurrentCommandsShareOneConnection(t *testing.T) {
	for _, maxSessions := range []int{10, 2} {
		runWithFakeClock(t, fmt.Sprint("max_sessions_", maxSessions), func(t *testing.T) {
			server, host := startHost(t, sshtest.Options{MaxSessions: maxSessions})
			// With MaxSessions 2, the SFTP session leaves one session for commands.
			server.SetProgram("work", func(context.Context, []string, io.Writer) error {
				time.Sleep(time.Second)
				return nil
			})
			var commands sync.WaitGroup
			for range 30 {
				commands.Go(func() {
					_, err := host.RunScript(t.Context(), "work")
					assertEqual(t, "error", err, nil)
				})
			}
			commands.Wait()
			assertEqual(t, "logins", server.LoginCount.Load(), 1)
		})
	}
}
