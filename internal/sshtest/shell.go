package sshtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/crypto/ssh"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// Program is a command of the server's shell. ctx ends with the session. An error is printed and gives exit status 1.
type Program func(ctx context.Context, arguments []string, output io.Writer) error

// ErrKeepOutputOpen makes a Program succeed and leave its session open, as a background child that inherits the output does.
var ErrKeepOutputOpen = errors.New("the output stays open")

// SetProgram adds or replaces a command.
func (s *Server) SetProgram(name string, program Program) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.programs[name] = program
}

func (s *Server) serveCommand(ctx context.Context, channel ssh.Channel, command string) {
	err := s.runOperation(ctx, Operation{"exec", command}, func() error {
		if s.options.IsPasswordExpired {
			return errors.New("FOTS1668 WARNING: Your password has expired")
		}
		fmt.Fprint(channel, s.options.ProfileOutput)
		return s.runShell(ctx, command, nil, channel, channel.Stderr())
	})
	exitStatus, isExitStatus := errors.AsType[interp.ExitStatus](err)
	keepsOutputOpen := errors.Is(err, ErrKeepOutputOpen)
	if err != nil && !isExitStatus && !keepsOutputOpen {
		fmt.Fprintln(channel.Stderr(), err)
		exitStatus = 1
	}
	_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(exitStatus)}))
	if !keepsOutputOpen {
		channel.Close()
	}
}

// runShell interprets script on the in-memory file system, and then stores each of its variables in variables.
// As on a real host, a closed session does not end the script, but only a Program that waits for sessionContext.
func (s *Server) runShell(sessionContext context.Context, script string, variables map[string]string, stdout, stderr io.Writer) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return err
	}
	runner, err := interp.New(
		interp.Env(expand.ListEnviron("HOME="+HomeDirectory)),
		interp.StdIO(nil, stdout, stderr),
		interp.CallHandler(func(_ context.Context, arguments []string) ([]string, error) {
			// The interpreter has no umask.
			if arguments[0] == "umask" {
				return []string{"true"}, nil
			}
			return arguments, nil
		}),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc {
			return func(ctx context.Context, arguments []string) error {
				return s.runProgram(sessionContext, interp.HandlerCtx(ctx), arguments)
			}
		}),
		interp.StatHandler(func(_ context.Context, name string, followLink bool) (fs.FileInfo, error) {
			return s.statFile(name, followLink)
		}),
		interp.AccessHandler(func(_ context.Context, name string, mode interp.AccessMode) error {
			file, err := s.readFile(name)
			if err == nil && mode&interp.AccessWrite != 0 && !file.isWritable() {
				return syscall.EACCES
			}
			return err
		}),
		interp.OpenHandler(func(_ context.Context, name string, _ int, _ os.FileMode) (io.ReadWriteCloser, error) {
			return nil, &fs.PathError{Op: "open", Path: name, Err: errors.ErrUnsupported}
		}),
		interp.ReadDirHandler2(func(context.Context, string) ([]fs.DirEntry, error) { return nil, nil }),
	)
	if err != nil {
		return err
	}
	err = runner.Run(s.ctx, file)
	if variables != nil {
		for name, variable := range runner.Vars {
			variables[name] = variable.String()
		}
	}
	return err
}

func (s *Server) runProgram(ctx context.Context, streams interp.HandlerContext, arguments []string) error {
	s.mutex.Lock()
	program := s.programs[arguments[0]]
	s.mutex.Unlock()
	if program == nil {
		fmt.Fprintf(streams.Stderr, "sh: %s: not found\n", arguments[0])
		return interp.ExitStatus(127)
	}
	err := program(ctx, arguments[1:], streams.Stdout)
	if err == nil || errors.Is(err, ErrKeepOutputOpen) {
		return err
	}
	fmt.Fprintf(streams.Stderr, "%s: %s\n", arguments[0], err)
	return interp.ExitStatus(1)
}

// RunShell runs script in the server's shell, as a Program that stands for a script would.
func (s *Server) RunShell(ctx context.Context, script string, output io.Writer) error {
	return s.runShell(ctx, script, nil, output, output)
}
