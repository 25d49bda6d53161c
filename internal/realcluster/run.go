package realcluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"path"
	"strings"
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/onboarding"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/tfcli"
)

const (
	// Prefix begins the name of every group and Anaconda instance that the tests register.
	Prefix = "tfacc-"

	// CleanupTimeout limits the removal of those objects, which begins when the run's own context ends.
	CleanupTimeout = 25 * time.Minute

	// transitionTimeout limits one state change of a group.
	transitionTimeout = 20 * time.Minute
	// settlingPeriod is how long the state is observed after a write, even if it already has the expected value.
	settlingPeriod = 1500 * time.Millisecond
	// staleReadTimeout exceeds the ten seconds for which a server may return the data from before a write.
	staleReadTimeout = 12 * time.Second
	pollInterval     = 250 * time.Millisecond
)

// Settings that every Spark version has, and that do not affect an idle group.
const (
	memoryKey  = "spark.executor.memory"
	timeoutKey = "spark.network.timeout"
	retriesKey = "spark.task.maxFailures"
	// secretKey has no effect while Spark's TLS is off.
	secretKey = "spark.ssl.keyPassword"
)

// testRun is one execution of the tests. Its objects have a unique prefix, so that concurrent runs do not interfere.
type testRun struct {
	Target
	prefix string
	secret string
	client *conductor.Client
	report *Report
	logger *log.Logger
	// hasEmptyLists is true once the server has temporarily omitted an existing group.
	hasEmptyLists bool
}

func newTestRun(target Target, logger *log.Logger) *testRun {
	r := &testRun{
		Target: target,
		prefix: Prefix + strings.ToLower(rand.Text()[:8]) + "-",
		secret: rand.Text(),
		client: conductor.NewClient(target.Config),
		report: newReport(),
		logger: logger,
	}
	r.client.RegisterSecrets(r.secret)
	return r
}

// RunTests probes the server, and then runs the lifecycle of each resource with the workspace's CLI.
// It removes its objects and returns a report in every case, including cancellation.
func RunTests(ctx context.Context, target Target, workspace *tfcli.Workspace, logger *log.Logger) (*Report, error) {
	r := newTestRun(target, logger)
	r.report.cli = workspace.CLI.String()
	s := newScenario(r, workspace)
	return r.report, r.runWithCleanup(ctx, r.probeServer, s.runGroupSteps, s.runOnboardingSteps)
}

func (r *testRun) runWithCleanup(ctx context.Context, phases ...func(context.Context) error) (err error) {
	if err := r.checkDeployParent(ctx); err != nil {
		return err
	}
	r.logger.Printf("This run's objects are named %s*.", r.prefix)
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), CleanupTimeout)
		defer cancel()
		err = errors.Join(err, r.runCheck(ctx, "clean up", r.removeOwnObjects))
	}()
	// The provider may work on a server on which the probe fails, so a failed phase does not end the run.
	for _, phase := range phases {
		if ctx.Err() == nil {
			err = errors.Join(err, phase(ctx))
		}
	}
	return errors.Join(err, ctx.Err())
}

// checkDeployParent rejects a DeployParent that is inside another group's directory.
func (r *testRun) checkDeployParent(ctx context.Context) error {
	groups, err := r.client.ListGroups(ctx)
	for _, g := range groups {
		if instancegroup.HasDirectoryOverlap(r.getDirectory(r.prefix), g.GetDeployDirectory()) {
			return fmt.Errorf("%sTEST_DEPLOY_PARENT is within %s, which the group %q uses: choose another",
				variablePrefix, g.GetDeployDirectory(), g.Name)
		}
	}
	return err
}

func (r *testRun) getDirectory(name string) string { return path.Join(r.DeployParent, name) }

// runCheck runs one step and adds its result to the report.
func (r *testRun) runCheck(ctx context.Context, name string, step func(context.Context) error) error {
	r.logger.Print(name)
	err := step(ctx)
	if err == nil {
		r.report.addCheck(name, "passed")
		return nil
	}
	r.report.addCheck(name, selectText(errors.Is(ctx.Err(), context.Canceled), "interrupted", "FAILED"))
	return fmt.Errorf("%s: %w", name, err)
}

// removeOwnObjects selects by name, which also finds an object whose registration received no response.
func (r *testRun) removeOwnObjects(ctx context.Context) error {
	if err := errors.Join(r.removeOwnGroups(ctx), r.removeOwnInstances(ctx)); err != nil {
		return fmt.Errorf("remove any group or Anaconda instance named %s* in the console: %w", r.prefix, err)
	}
	return nil
}

// The suffixes of the names of the run's groups.
const (
	probeSuffix     = "probe"
	keepFilesSuffix = "keep"
	lifecycleSuffix = "life"
	teamSuffix      = "team"
)

func (r *testRun) removeOwnGroups(ctx context.Context) (err error) {
	// Each name is looked up, because the unfiltered list may be capped. Any list may be empty just after a write.
	if r.hasEmptyLists {
		err = rollout.Sleep(ctx, staleReadTimeout)
	}
	var groups []*conductor.Group
	for _, suffix := range []string{probeSuffix, keepFilesSuffix, lifecycleSuffix, teamSuffix} {
		found, listErr := r.client.ListGroupsByName(ctx, r.prefix+suffix)
		groups = append(groups, found...)
		err = errors.Join(err, listErr)
	}
	for _, g := range groups {
		request := rollout.Request{
			GroupID:       g.ID,
			GroupName:     g.Name,
			PlannedAction: rollout.Stop,
			BusyPolicy:    rollout.BusyPolicy{WhenBusy: rollout.Interrupt},
		}
		// A Manager stops no further group after a failure, so each group gets its own.
		keepFilesReason, removeErr := instancegroup.NewManager(r.client, 0).RemoveGroup(ctx, request, r.getDirectory(g.Name))
		r.logKeptFiles(g.Name, keepFilesReason)
		err = errors.Join(err, removeErr)
	}
	return err
}

func (r *testRun) removeOwnInstances(ctx context.Context) error {
	if r.AnacondaDistribution == "" {
		return nil
	}
	manager := onboarding.NewManager(r.client, instancegroup.NewManager(r.client, 0).Cache)
	instances, err := r.client.ListAnacondaInstances(ctx)
	for _, instance := range instances {
		if strings.HasPrefix(instance.Name, r.prefix) {
			keepFilesReason, removeErr := manager.DeleteInstance(ctx, instance.ID)
			r.logKeptFiles(instance.Name, keepFilesReason)
			err = errors.Join(err, removeErr)
		}
	}
	return err
}

func (r *testRun) logKeptFiles(name, reason string) {
	if reason != "" {
		r.logger.Printf("The files of %s remain: %s.", name, reason)
	}
}

// waitForGroup polls a group after a write until isDone accepts it. It returns the group and the observed states.
// The group is nil if the server does not return it.
func (r *testRun) waitForGroup(ctx context.Context, id string, isDone func(*conductor.Group) bool) (*conductor.Group, []conductor.State, error) {
	var states []conductor.State
	for startTime := time.Now(); ; time.Sleep(max(pollInterval, time.Since(startTime)/20)) {
		g, err := r.client.GetGroupByID(ctx, id)
		if err != nil {
			return nil, states, err
		}
		elapsed := time.Since(startTime)
		if g == nil && isDone(nil) {
			return nil, states, nil
		}
		if g == nil && elapsed > staleReadTimeout {
			return nil, states, errors.New("the server no longer returns the group")
		}
		if g == nil {
			r.hasEmptyLists = true
			continue
		}
		states = append(states, g.State)
		r.report.recordState(g.State)
		if elapsed >= settlingPeriod && isDone(g) {
			return g, states, nil
		}
		if elapsed > transitionTimeout || (elapsed >= settlingPeriod && g.State.IsFailed()) {
			return nil, states, fmt.Errorf("%s is %s after %s", g.Name, g.State, elapsed.Round(time.Second))
		}
	}
}

func isReady(g *conductor.Group) bool   { return g != nil && g.State == conductor.StateReady }
func isStopped(g *conductor.Group) bool { return g != nil && g.State.IsStopped() }
func isRemoved(g *conductor.Group) bool { return g == nil }

func selectText(condition bool, ifTrue, ifFalse string) string {
	if condition {
		return ifTrue
	}
	return ifFalse
}
