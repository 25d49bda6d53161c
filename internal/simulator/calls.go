package simulator

import (
	"slices"
	"time"
)

// Op names a kind of request.
type Op string

// The requests that the server supports.
const (
	OpLogon        Op = "logon"
	OpList         Op = "list" // every group
	OpGet          Op = "get"  // filtered by id or name
	OpApplications Op = "applications"
	OpPorts        Op = "ports"
	OpVersion      Op = "version"
	OpRegister     Op = "register"
	OpStop         Op = "stop"
	OpSave         Op = "save"
	OpDeploy       Op = "deploy"
	OpStart        Op = "start"
	OpRemove       Op = "remove"

	OpListAnaconda      Op = "list-anaconda"
	OpGetAnaconda       Op = "get-anaconda"
	OpRegisterAnaconda  Op = "register-anaconda"
	OpDeployAnaconda    Op = "deploy-anaconda"
	OpRemoveAnaconda    Op = "remove-anaconda"
	OpListEnvironments  Op = "list-environments"
	OpGetEnvironment    Op = "get-environment"
	OpCreateEnvironment Op = "create-environment"
	OpUpdateEnvironment Op = "update-environment"
	OpRemoveEnvironment Op = "remove-environment"
	OpListNotebooks     Op = "list-notebooks"
	OpCreateNotebook    Op = "create-notebook"
	OpRemoveNotebook    Op = "remove-notebook"

	OpUnknown Op = "unknown"
)

var writeOps = []Op{
	OpRegister, OpStop, OpSave, OpDeploy, OpStart, OpRemove,
	OpRegisterAnaconda, OpDeployAnaconda, OpRemoveAnaconda,
	OpCreateEnvironment, OpUpdateEnvironment, OpRemoveEnvironment,
	OpCreateNotebook, OpRemoveNotebook,
}

// IsWrite reports whether the request changes the cluster.
func (op Op) IsWrite() bool {
	return slices.Contains(writeOps, op)
}

// Call is one request in the log.
type Call struct {
	At          time.Time
	Op          Op
	Group       string // the name, where the request is about one group
	Body        string
	UserAgent   string
	Status      int // the status that the server produced; zero if a fault intercepted the request
	RecordCount int // the number of groups in the response
}

// ListCalls returns the log.
func (s *Simulator) ListCalls() []Call {
	defer s.lockAndAdvance()()
	return slices.Clone(s.calls)
}

// ClearCalls empties the log.
func (s *Simulator) ClearCalls() {
	defer s.lockAndAdvance()()
	s.calls = nil
}

// ListWrites lists the writes in the log, including rejected ones, for the named group or, given "", for all.
func (s *Simulator) ListWrites(group string) []Op {
	var ops []Op
	for _, call := range s.ListCalls() {
		if call.Op.IsWrite() && (group == "" || call.Group == group) {
			ops = append(ops, call.Op)
		}
	}
	return ops
}

// CountCalls returns how many requests of the kind the log contains.
func (s *Simulator) CountCalls(op Op) (count int) {
	for _, call := range s.ListCalls() {
		if call.Op == op {
			count++
		}
	}
	return count
}

// CountGroupRecords returns how many group records the responses in the log contained.
func (s *Simulator) CountGroupRecords() (count int) {
	for _, call := range s.ListCalls() {
		count += call.RecordCount
	}
	return count
}
