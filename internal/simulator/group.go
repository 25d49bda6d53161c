package simulator

import (
	"maps"
	"slices"
	"time"
)

// The stable states.
const (
	StateRegistered  = "REGISTERED"
	StateReady       = "READY"
	StateStarted     = "STARTED"
	StateDeployError = "DEPLOY_ERROR"
	StateError       = "ERROR"
)

// StateNull is the State of a group for which the server returns "state": null.
const StateNull = "null"

// PortKeys are the settings that contain a group's ports.
var PortKeys = []string{
	"SPARK_MASTER_PORT", "SPARK_MASTER_WEBUI_PORT", "spark.master.rest.port",
	"spark.shuffle.service.port", "spark.history.ui.port", "SPARK_EGO_LOGSERVICE_PORT",
}

// Group is an instance group in its actual state, independent of the dialect.
type Group struct {
	ID, Name, State            string
	SparkVersion, ConsumerPath string
	Parameters                 map[string]string
	// Saved is what the API returns. Deployed is what a start runs, and nil before the first deploy.
	Saved, Deployed map[string]string
	Applications    []Application
	// Interrupted names the applications that a stop has terminated.
	Interrupted   []string
	NotebookTypes []NotebookType
	UserNotebooks []UserNotebook
	// Registration is the body that registered the group.
	Registration string
}

// NotebookType is a kind of notebook that is enabled on a group.
type NotebookType struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

type group struct {
	Group
	transition *transition
	// anacondaSections are the sections of the registration that name conda environments.
	anacondaSections jsonObject
	// crashTime is when a started group changes to ERROR, or zero.
	crashTime time.Time
	// staleSettings are returned instead of Saved until staleSettingsEnd.
	staleSettings    map[string]string
	staleSettingsEnd time.Time
	missingPortEnd   time.Time
}

type transition struct {
	reportedState    string // returned instead of the actual state until reportedStateEnd
	reportedStateEnd time.Time
	endTime          time.Time
	onComplete       func()
}

func (g *group) advanceTime(now time.Time) {
	if t := g.transition; t != nil && !now.Before(t.endTime) {
		g.transition = nil
		t.onComplete()
	}
	if !g.crashTime.IsZero() && !now.Before(g.crashTime) {
		g.crashTime = time.Time{}
		g.State = StateError
	}
	g.Applications = slices.DeleteFunc(g.Applications, func(a Application) bool {
		return a.Duration > 0 && now.Sub(a.StartTime) >= a.Duration
	})
}

// getReportedState returns actualState unless t, which may be nil, still reports an outdated one.
func (t *transition) getReportedState(actualState string) string {
	if t != nil && time.Now().Before(t.reportedStateEnd) {
		return t.reportedState
	}
	return actualState
}

func (g *group) getReportedState() string { return g.transition.getReportedState(g.State) }

func (g *group) getReportedSettings() map[string]string {
	if time.Now().Before(g.staleSettingsEnd) {
		return g.staleSettings
	}
	return g.Saved
}

func (g *group) isStableIn(states ...string) bool {
	return g.transition == nil && slices.Contains(states, g.State)
}

func (g *group) getDeployDirectory() string { return g.Parameters["deploy_home"] }

func (g *group) cloneGroup() Group {
	c := g.Group
	c.Parameters, c.Saved, c.Deployed = maps.Clone(c.Parameters), maps.Clone(c.Saved), maps.Clone(c.Deployed)
	c.Applications, c.Interrupted = slices.Clone(c.Applications), slices.Clone(c.Interrupted)
	c.NotebookTypes = slices.Clone(c.NotebookTypes)
	c.UserNotebooks = slices.Clone(c.UserNotebooks)
	return c
}

// newTransition returns a transition from previousState that calls onComplete after duration.
func (s *Simulator) newTransition(previousState string, duration time.Duration, onComplete func()) *transition {
	var staleDuration time.Duration
	if s.options.Dialect.HasVariant(StateStale) {
		staleDuration = s.options.Delays.Stale
	}
	now := time.Now()
	return &transition{
		reportedState:    previousState,
		reportedStateEnd: now.Add(staleDuration),
		endTime:          now.Add(max(duration, staleDuration)),
		onComplete:       onComplete,
	}
}

// beginTransition sets g to transientState, and calls onComplete after duration.
func (s *Simulator) beginTransition(g *group, transientState string, duration time.Duration, onComplete func()) {
	g.transition = s.newTransition(g.State, duration, onComplete)
	g.State = transientState
	g.crashTime = time.Time{}
}
