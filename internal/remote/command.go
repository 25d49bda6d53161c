package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"terraform-provider-spectrumconductor/internal/redact"
)

const (
	// outputDelimiter separates a script's output from what a shell profile printed before it.
	outputDelimiter = "terraform-output-begins"
	maxOutputSize   = 16 << 20
	// outputGracePeriod is how long output is read after the exit status. A background child can keep it open indefinitely.
	outputGracePeriod = 500 * time.Millisecond
	// sessionRetryInterval applies to a server whose MaxSessions is below maxCommandSessions.
	sessionRetryInterval = 100 * time.Millisecond
)

// ErrTimeout is the cause of an error after a command or an operation did not finish in time.
var ErrTimeout = errors.New("timed out")

// CommandResult is the result of a command that ended.
type CommandResult struct {
	// ExitStatus is -1 if a signal ended the command.
	ExitStatus int
	// Output contains standard output and standard error. It can contain secrets.
	Output string
}

// Quote returns text as one literal word of a POSIX shell.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// formatScript substitutes each of words, quoted, for a %s of format.
func formatScript(format string, words ...string) string {
	arguments := make([]any, len(words))
	for index, word := range words {
		arguments[index] = Quote(word)
	}
	return fmt.Sprintf(format, arguments...)
}

// RunCommand runs command once in the user's shell, without a terminal. It returns at the exit status, even if a
// background child keeps the output open. After an error, the result contains the output so far.
func (h *Host) RunCommand(ctx context.Context, command string, timeout time.Duration) (CommandResult, error) {
	open, err := h.getConnection(ctx)
	if err != nil {
		return CommandResult{}, err
	}
	return open.runCommand(ctx, command, timeout, outputGracePeriod)
}

// scriptError is a non-zero exit status of one of this package's scripts.
type scriptError struct {
	exitStatus int
	lastLine   string
}

func (e *scriptError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("exit status %d: %s", e.exitStatus, e.lastLine), ": ")
}

func hasExitStatus(err error, exitStatus int) bool {
	failure, ok := errors.AsType[*scriptError](err)
	return ok && failure.exitStatus == exitStatus
}

// RunScript runs a short script that must succeed, and returns its own output without the spaces around it.
// An error quotes the last line of the output.
func (h *Host) RunScript(ctx context.Context, script string) (string, error) {
	open, err := h.getConnection(ctx)
	if err != nil {
		return "", err
	}
	return h.runScriptOn(ctx, open, script)
}

func (h *Host) runScriptOn(ctx context.Context, open *connection, script string) (string, error) {
	result, err := open.runCommand(ctx, "echo "+outputDelimiter+"; { "+script+"; } 2>&1", operationTimeout, operationTimeout)
	if err != nil {
		return "", err
	}
	_, output, hasDelimiter := strings.Cut(result.Output, outputDelimiter+"\n")
	switch {
	case !hasDelimiter && strings.Contains(result.Output, "FOTS1668"):
		return "", fmt.Errorf("%w: the password of ssh.username has expired (FOTS1668). Change it on the host", ErrLoginRejected)
	case !hasDelimiter:
		return "", fmt.Errorf("the shell of ssh.username ran no command (exit status %d). The account needs a POSIX shell, such as sh or bash, and no forced command", result.ExitStatus)
	}
	output = strings.TrimSpace(output)
	if result.ExitStatus != 0 {
		lastLine := output[strings.LastIndexByte(output, '\n')+1:]
		return "", &scriptError{result.ExitStatus, redact.FormatSingleLine(h.pool.redactor.Redact(lastLine), 300)}
	}
	return output, nil
}

// outputBuffer keeps the first maxOutputSize bytes of one stream. It can be read while it is written.
type outputBuffer struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (b *outputBuffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.text.Write(data[:min(len(data), maxOutputSize-b.text.Len())])
	return len(data), nil
}

func (b *outputBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.String()
}

func (c *connection) runCommand(ctx context.Context, command string, timeout, gracePeriod time.Duration) (CommandResult, error) {
	if err := c.sessions.Acquire(ctx, 1); err != nil {
		return CommandResult{}, err
	}
	defer c.sessions.Release(1)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w after %s", ErrTimeout, timeout))
	defer cancel()

	var stdout, stderr outputBuffer
	exitStatus, err := runUntilDone(ctx, func() (int, error) {
		return c.runSession(ctx, command, &stdout, &stderr, gracePeriod)
	})
	if ctx.Err() != nil && err != nil {
		err = context.Cause(ctx)
	}
	// Standard error comes first, so that a profile's messages precede the delimiter of a script.
	return CommandResult{ExitStatus: exitStatus, Output: stderr.String() + stdout.String()}, err
}

// runSession uses a raw channel, because ssh.Session.Wait waits for the end of the output.
func (c *connection) runSession(ctx context.Context, command string, stdout, stderr io.Writer, gracePeriod time.Duration) (int, error) {
	channel, requests, err := c.openSession(ctx)
	if err != nil {
		return 0, err
	}
	defer func() {
		channel.Close()
		go ssh.DiscardRequests(requests)
	}()
	defer context.AfterFunc(ctx, func() {
		_, _ = channel.SendRequest("signal", false, ssh.Marshal(struct{ Signal ssh.Signal }{ssh.SIGKILL}))
		channel.Close()
	})()
	outputEnded := make(chan struct{})
	go func() {
		var streams sync.WaitGroup
		streams.Go(func() { _, _ = io.Copy(stdout, channel) })
		streams.Go(func() { _, _ = io.Copy(stderr, channel.Stderr()) })
		streams.Wait()
		close(outputEnded)
	}()

	isAccepted, err := channel.SendRequest("exec", true, ssh.Marshal(struct{ Command string }{command}))
	if err == nil && !isAccepted {
		return 0, errors.New("the SSH server does not permit commands for ssh.username")
	}
	_ = channel.CloseWrite()
	for request := range requests {
		exitStatus, hasEnded := parseExitRequest(request)
		if !hasEnded {
			_ = request.Reply(false, nil)
			continue
		}
		select {
		case <-outputEnded:
		case <-time.After(gracePeriod):
		}
		return exitStatus, nil
	}
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	c.closeClient()
	return 0, ErrConnectionLost
}

func parseExitRequest(request *ssh.Request) (exitStatus int, hasEnded bool) {
	var payload struct{ Status uint32 }
	if request.Type == "exit-status" && ssh.Unmarshal(request.Payload, &payload) == nil {
		return int(payload.Status), true
	}
	return -1, request.Type == "exit-signal"
}

// openSession retries a rejected session, in which no command has run.
func (c *connection) openSession(ctx context.Context) (ssh.Channel, <-chan *ssh.Request, error) {
	for {
		channel, requests, err := c.client.OpenChannel("session", nil)
		if err == nil {
			return channel, requests, nil
		}
		if _, isRejected := errors.AsType[*ssh.OpenChannelError](err); !isRejected {
			c.closeClient()
			return nil, nil, ErrConnectionLost
		}
		select {
		case <-time.After(sessionRetryInterval):
		case <-ctx.Done():
			return nil, nil, err
		}
	}
}

// runUntilDone returns when operation does, or when ctx is done. The SSH and SFTP libraries take no context.
func runUntilDone[T any](ctx context.Context, operation func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	finished := make(chan outcome, 1)
	go func() {
		value, err := operation()
		finished <- outcome{value, err}
	}()
	select {
	case result := <-finished:
		return result.value, result.err
	case <-ctx.Done():
		var zero T
		return zero, context.Cause(ctx)
	}
}

// IsPermissionDenied reports whether err comes from a command that printed "Permission denied".
func IsPermissionDenied(err error) bool {
	failure, ok := errors.AsType[*scriptError](err)
	return ok && strings.Contains(strings.ToLower(failure.lastLine), "permission denied")
}
