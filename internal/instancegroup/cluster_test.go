package instancegroup_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/simulator"
)

const (
	memoryKey = "spark.executor.memory"
	extraKey  = "spark.hadoop.fs.example"
	secretKey = "spark.authenticate.secret"
	// Every secret in these tests contains secretMarker.
	secretMarker = "s3cr3t"
	// The values of memory that fail a deploy, that fail a start, and that cause ERROR one second after a start.
	deployFailureHeap, startFailureHeap, crashHeap = "13g", "17g", "19g"
)

var (
	restartWrites = []simulator.Op{simulator.OpStop, simulator.OpSave, simulator.OpDeploy, simulator.OpStart}
	typicalDelays = simulator.Delays{
		Stop: 2300 * time.Millisecond, Deploy: 6100 * time.Millisecond, Start: 3700 * time.Millisecond,
		Save: 700 * time.Millisecond, Remove: 2 * time.Second, Stale: time.Second,
	}
	waitForIdle = rollout.BusyPolicy{WhenBusy: rollout.Wait, IdleTimeout: 10 * time.Minute}
)

// failureReporter is what testing.T and rapid.T share.
type failureReporter interface {
	Helper()
	Fatalf(format string, arguments ...any)
}

// cluster is a simulator with two management hosts.
type cluster struct {
	*simulator.Simulator
	t            failureReporter
	dialect      simulator.Dialect
	usesToken    bool
	canaryPeriod time.Duration
	// mutant, if set, replaces the Target of every process.
	mutant instancegroup.Mutant
	// messagePrefix begins each failure message.
	messagePrefix string
}

func newCluster(t failureReporter, options simulator.Options) *cluster {
	c := &cluster{Simulator: simulator.New(options), t: t, dialect: options.Dialect}
	c.InjectStepFailure(simulator.OpDeploy, memoryKey, deployFailureHeap)
	c.InjectStepFailure(simulator.OpStart, memoryKey, startFailureHeap)
	c.InjectStepFailure(simulator.StepAfterStart, memoryKey, crashHeap)
	return c
}

// runWithCluster runs the test on virtual time, with typicalDelays.
func runWithCluster(t *testing.T, test func(*cluster), dialect ...simulator.Variant) {
	t.Helper()
	runWithClusterOptions(t, simulator.Options{Dialect: dialect, Delays: typicalDelays}, test)
}

func runWithClusterOptions(t *testing.T, options simulator.Options, test func(*cluster)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newCluster(t, options)) })
}

func (c *cluster) requireTrue(condition bool, format string, arguments ...any) {
	c.t.Helper()
	if !condition {
		c.t.Fatalf("%s%s\nwrites: %v", c.messagePrefix, fmt.Sprintf(format, arguments...), c.ListWrites(""))
	}
}

func (c *cluster) requireWrites(group string, expected ...simulator.Op) {
	c.t.Helper()
	c.requireTrue(slices.Equal(c.ListWrites(group), expected), "expected the writes %v to %q", expected, group)
}

func (c *cluster) requireError(err error, phrases ...string) rollout.Failure {
	c.t.Helper()
	failure, isFailure := errors.AsType[*rollout.Failure](err)
	c.requireTrue(isFailure, "got %v, expected a Failure", err)
	for _, phrase := range phrases {
		c.requireTrue(strings.Contains(strings.ToLower(err.Error()), strings.ToLower(phrase)), "the error lacks %q: %v", phrase, err)
	}
	return *failure
}

func (c *cluster) requireStartedWithHeap(name, heap string) {
	c.t.Helper()
	g := c.GetGroup(name)
	c.requireTrue(g.State == simulator.StateStarted && g.Saved[memoryKey] == heap && g.Deployed[memoryKey] == heap, "expected it started with %s: %+v", heap, g)
}

// process is one run of the provider.
type process struct {
	*instancegroup.Manager
	server    http.RoundTripper
	ctx       context.Context
	interrupt context.CancelFunc
	killed    atomic.Bool
}

func (c *cluster) newProcess(maxConcurrentRestarts int) *process {
	p := &process{server: c.Simulator}
	p.ctx, p.interrupt = context.WithCancel(context.Background())
	config := conductor.Config{Username: simulator.Username, Password: simulator.Password, Transport: p}
	if c.usesToken {
		config = conductor.Config{Token: simulator.Token, Transport: p}
	}
	for _, host := range []string{"first.test", "second.test"} {
		config.Endpoints = append(config.Endpoints, &url.URL{Scheme: "https", Host: host, Path: "/platform/rest/conductor/v1"})
	}
	engine := rollout.NewEngine(rollout.Options{MaxConcurrentRestarts: maxConcurrentRestarts, CanaryPeriod: c.canaryPeriod})
	p.Manager = instancegroup.NewManagerWithEngine(conductor.NewClient(config), engine)
	if c.mutant != nil {
		p.InstallMutant(c.mutant)
	}
	return p
}

func (p *process) killProcess() {
	p.killed.Store(true)
	p.interrupt()
}

// RoundTrip fails the requests of a killed process with an error that is never retried.
func (p *process) RoundTrip(r *http.Request) (*http.Response, error) {
	if p.killed.Load() {
		return nil, tls.RecordHeaderError{}
	}
	return p.server.RoundTrip(r)
}

func (p *process) applyRequest(request rollout.Request) error {
	_, err := p.Apply(p.ctx, request)
	return err
}

func (p *process) applyConcurrently(requests []rollout.Request) []error {
	errs := make([]error, len(requests))
	var applies sync.WaitGroup
	for i, request := range requests {
		applies.Go(func() { errs[i] = p.applyRequest(request) })
	}
	applies.Wait()
	return errs
}

// addGroupToResize adds a started group with 1g of memory, and returns the request that restarts it with the heap.
func (c *cluster) addGroupToResize(name, heap string) rollout.Request {
	return rollout.Request{
		GroupID: c.AddGroup(simulator.Group{Name: name, Saved: settings.Map{memoryKey: "1g"}}), GroupName: name,
		Change: settings.Change{Values: settings.Map{memoryKey: heap}},
		Intent: rollout.Intent{DesiredState: rollout.Started}, PlannedAction: rollout.Restart, BusyPolicy: waitForIdle,
	}
}

func (c *cluster) addFleetToResize(size int, heap string) []rollout.Request {
	requests := make([]rollout.Request, size)
	for i := range requests {
		requests[i] = c.addGroupToResize(fmt.Sprint("group-", i), heap)
	}
	return requests
}

// assignPorts gives every group its own six ports, as every registration does.
func (c *cluster) assignPorts() {
	for index, group := range c.ListGroups() {
		for keyIndex, key := range simulator.PortKeys {
			c.SetSetting(group.Name, key, fmt.Sprint(10000+100*keyIndex+index))
		}
	}
}

// injectAtFirstRequest calls callback before the server receives the first request of kind op, and injects fault into that request.
func (c *cluster) injectAtFirstRequest(op simulator.Op, fault simulator.Fault, callback func()) {
	var isInjected atomic.Bool
	c.InjectFaults(func(call simulator.Call) simulator.Fault {
		if call.Op != op || isInjected.Swap(true) {
			return simulator.NoFault
		}
		callback()
		return fault
	})
}

func buildRegistration(name, directory string, groupSettings settings.Map) conductor.Registration {
	parameters := map[string]string{"deploy_home": directory, "execution_user": "egoadmin"}
	for _, key := range []string{"sparkms_batch_rg", "sparkhs_rg", "driver_rg", "executor_rg", "driver_consumer", "executor_consumer"} {
		parameters[key+"_param"] = "any"
	}
	return conductor.Registration{Name: name, SparkVersion: "2.4.3", ConsumerPath: "/", Parameters: parameters, Settings: groupSettings}
}

func parseGlobs(patterns ...string) (globs []rollout.Glob) {
	for _, pattern := range patterns {
		glob, err := rollout.ParseGlob(pattern)
		if err != nil {
			panic(err)
		}
		globs = append(globs, glob)
	}
	return globs
}

func (c *cluster) injectAtEveryRequest(op simulator.Op, fault simulator.Fault) {
	c.InjectFaults(func(call simulator.Call) simulator.Fault {
		return simulator.Fault(getTextIf(call.Op == op, string(fault)))
	})
}
