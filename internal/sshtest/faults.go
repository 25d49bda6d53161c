package sshtest

import (
	"context"
	"slices"
	"syscall"
)

// Operation is one command or one SFTP request.
type Operation struct {
	// Kind is "exec", or an SFTP method such as "Lstat", "Get" or "Put".
	Kind string
	// Argument is the command line or the path.
	Argument string
}

// Fault is what a Server does in place of an Operation.
type Fault string

// The faults.
const (
	NoFault Fault = ""
	// FailOperation returns an I/O error and has no effect.
	FailOperation Fault = "fail"
	// DropBefore closes the connections before the operation has an effect.
	DropBefore Fault = "drop_before"
	// DropAfter closes the connections after the effect and before the response.
	DropAfter Fault = "drop_after"
	// Hang never responds and has no effect.
	Hang Fault = "hang"
)

// Faults lists every fault.
var Faults = []Fault{FailOperation, DropBefore, DropAfter, Hang}

// SetFaultSelector makes the server call selectFault before each operation. It may be called concurrently.
func (s *Server) SetFaultSelector(selectFault func(Operation) Fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.selectFault = selectFault
}

// ListOperations returns the operations so far, in order.
func (s *Server) ListOperations() []Operation {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.operations)
}

// runOperation calls execute unless a fault prevents it. A hanging operation ends with ctx.
func (s *Server) runOperation(ctx context.Context, operation Operation, execute func() error) error {
	s.mutex.Lock()
	s.operations = append(s.operations, operation)
	selectFault := s.selectFault
	s.mutex.Unlock()
	fault := NoFault
	if selectFault != nil {
		fault = selectFault(operation)
	}
	switch fault {
	case NoFault:
		return execute()
	case DropBefore:
		s.DropConnections()
	case DropAfter:
		_ = execute()
		s.DropConnections()
	case Hang:
		<-ctx.Done()
	}
	return syscall.EIO
}
