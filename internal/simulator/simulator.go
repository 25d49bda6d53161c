// Package simulator is a stateful simulation of Conductor's REST server, for tests, the demo and trying modules.
//
// It runs no goroutines: a transition completes at the next access, so it also works on virtual time.
package simulator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// The accounts of every simulator. Viewer shares the password and may only read.
const (
	Username = "deployer"
	Viewer   = "viewer"
	Password = "simulated-password"
	Token    = "simulated+ego/credential=="
)

// Delays are the durations of the server's operations.
type Delays struct {
	Request             time.Duration // before each response
	Stop, Deploy, Start time.Duration
	Save                time.Duration // under SaveBusy
	Remove              time.Duration
	Stale               time.Duration // how long reads are outdated under StateStale, SaveLate and MasterPortLate
	EmptyList           time.Duration // under ListEmptyAfterWrite
	Crash               time.Duration // from STARTED to ERROR under StartCrashes or StepAfterStart; one second if zero
	StartError          time.Duration // the first part of each start, during which the state reads ERROR
}

// Options configure a simulator.
type Options struct {
	Dialect Dialect
	Delays  Delays
	// RejectEmptyValues makes a save fail if it contains an empty value.
	RejectEmptyValues bool
	// ListLimit replaces DefaultListLimit.
	ListLimit int
}

// Simulator is one cluster. It is an http.Handler and, for use without sockets, an http.RoundTripper.
type Simulator struct {
	options Options

	mu                sync.Mutex
	groups            []*group
	anacondaInstances []*anacondaInstance
	byID              map[string]*group
	createdCount      int
	sessions          map[string]session // by cookie
	emptyListEnd      time.Time
	logonCount        int
	calls             []Call
	faultInjector     func(Call) Fault
	downHosts         map[string]bool
	stepFailures      []stepFailure
	erasedDirectories []string
}

type stepFailure struct {
	step       Op
	key, value string
}

// New returns a cluster without groups.
func New(options Options) *Simulator {
	return &Simulator{
		options:   options,
		byID:      map[string]*group{},
		sessions:  map[string]session{},
		downHosts: map[string]bool{},
	}
}

// lockAndAdvance locks the mutex and completes the transitions that are due.
func (s *Simulator) lockAndAdvance() (unlock func()) {
	s.mu.Lock()
	now := time.Now()
	for _, g := range s.groups {
		g.advanceTime(now)
	}
	s.groups = slices.DeleteFunc(s.groups, func(g *group) bool { return s.byID[g.ID] == nil })
	for _, instance := range s.anacondaInstances {
		instance.advanceTime(now)
	}
	s.anacondaInstances = slices.DeleteFunc(s.anacondaInstances, func(instance *anacondaInstance) bool { return instance.isRemoved })
	return s.mu.Unlock
}

// AddGroup puts a group on the cluster, as if made in the console, and returns its UUID.
// Unless the seed says otherwise it is started, on Spark 2.4.3, with a directory of its own.
func (s *Simulator) AddGroup(seed Group) string {
	defer s.lockAndAdvance()()
	seed.State = cmp.Or(seed.State, StateStarted)
	seed.SparkVersion = cmp.Or(seed.SparkVersion, "2.4.3")
	seed.ConsumerPath = cmp.Or(seed.ConsumerPath, "/")
	parameters := map[string]string{
		"execution_user": "egoadmin", "deploy_home": "/opt/spark/" + seed.Name,
		"sparkms_batch_rg_param": "ComputeHosts", "sparkhs_rg_param": "ComputeHosts",
		"driver_rg_param": "ComputeHosts", "executor_rg_param": "ComputeHosts",
		"driver_consumer_param": "sparkapp", "executor_consumer_param": "sparkapp",
	}
	maps.Copy(parameters, seed.Parameters)
	seed.Parameters = parameters
	g := s.insertGroup(seed)
	if g.State != StateRegistered {
		g.Deployed = maps.Clone(g.Saved)
	}
	return g.ID
}

func (s *Simulator) insertGroup(seed Group) *group {
	s.createdCount++
	g := &group{Group: seed}
	g.ID = fmt.Sprintf("5ca1ab1e-0000-4000-8000-%012x", s.createdCount)
	g.Saved = s.applyDefaults(seed.Saved)
	s.groups = append(s.groups, g)
	s.byID[g.ID] = g
	return g
}

func (s *Simulator) findGroupByName(name string) *group {
	for _, g := range s.groups {
		if g.Name == name {
			return g
		}
	}
	return nil
}

// GetGroup returns a copy of the named group, in its actual state, or the zero Group.
func (s *Simulator) GetGroup(name string) Group {
	defer s.lockAndAdvance()()
	if g := s.findGroupByName(name); g != nil {
		return g.cloneGroup()
	}
	return Group{}
}

// ListGroups returns a copy of every group.
func (s *Simulator) ListGroups() []Group {
	defer s.lockAndAdvance()()
	groups := make([]Group, len(s.groups))
	for i, g := range s.groups {
		groups[i] = g.cloneGroup()
	}
	return groups
}

// EditGroup changes a group immediately, without an API request. It reports whether the group exists.
func (s *Simulator) EditGroup(name string, change func(*Group)) bool {
	defer s.lockAndAdvance()()
	g := s.findGroupByName(name)
	if g != nil {
		change(&g.Group)
	}
	return g != nil
}

// SetSetting saves and deploys one setting as a console user would. An empty value removes the key.
func (s *Simulator) SetSetting(name, key, value string) bool {
	return s.EditGroup(name, func(g *Group) {
		g.Saved[key] = value
		if value == "" {
			delete(g.Saved, key)
		}
		g.Deployed = maps.Clone(g.Saved)
	})
}

// SetState stops or starts a group as a console user would.
func (s *Simulator) SetState(name, state string) bool {
	return s.EditGroup(name, func(g *Group) {
		g.State = state
		s.byID[g.ID].transition = nil
		s.byID[g.ID].crashTime = time.Time{}
		if state != StateStarted {
			g.Applications = nil
		}
	})
}

// SetSparkVersion upgrades a group as a console user would.
func (s *Simulator) SetSparkVersion(name, version string) bool {
	return s.EditGroup(name, func(g *Group) { g.SparkVersion = version })
}

// HideGroups makes every list, and every lookup of a group, return an empty array for duration.
func (s *Simulator) HideGroups(duration time.Duration) {
	defer s.lockAndAdvance()()
	s.emptyListEnd = time.Now().Add(duration)
}

// ExpireSessions ends every session that a token has opened.
func (s *Simulator) ExpireSessions() {
	defer s.lockAndAdvance()()
	clear(s.sessions)
}

// DeleteGroup removes a group as a console user would.
func (s *Simulator) DeleteGroup(name string) bool {
	return s.EditGroup(name, func(g *Group) { delete(s.byID, g.ID) })
}

// StepAfterStart is the step of InjectStepFailure for a group that reaches STARTED, and ERROR after Delays.Crash.
const StepAfterStart Op = "after-start"

// InjectStepFailure makes step (OpDeploy, OpStart or StepAfterStart) fail for any group that has the setting.
// For OpDeployAnaconda, key is a parameter of the instance. For OpCreateEnvironment, it is "name".
func (s *Simulator) InjectStepFailure(step Op, key, value string) {
	defer s.lockAndAdvance()()
	s.stepFailures = append(s.stepFailures, stepFailure{step, key, value})
}

// ClearStepFailures reverts every call of InjectStepFailure.
func (s *Simulator) ClearStepFailures() {
	defer s.lockAndAdvance()()
	s.stepFailures = nil
}

func (s *Simulator) hasStepFailure(step Op, settings map[string]string) bool {
	return slices.ContainsFunc(s.stepFailures, func(p stepFailure) bool { return p.step == step && settings[p.key] == p.value })
}

// ListErasedDirectories lists the deployment directories that removals have undeployed.
func (s *Simulator) ListErasedDirectories() []string {
	defer s.lockAndAdvance()()
	return slices.Clone(s.erasedDirectories)
}
