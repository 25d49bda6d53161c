package standalone

import (
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/rollout"
)

const (
	pollInterval = 250 * time.Millisecond
	// healthCheckInterval is longer, because each check starts a process on the host.
	healthCheckInterval = time.Second
	maxProbeAttempts    = 3

	exitNotExecutable = 126
	exitNotFound      = 127
)

// baseline is what a master must show again after its restart.
type baseline struct {
	URL          string `json:"url"`
	AliveWorkers int    `json:"aliveworkers"`
	IsStandby    bool   `json:"is_standby"`
}

// restarter runs the user's commands, and determines their effect from the service and never from an exit status.
type restarter struct {
	*Restart
	host *remote.Host
	kind string
	// logPath receives the output of a command that had no effect. The output can contain secrets, so no message does.
	logPath string
}

// commandOutcome is the result of one of the user's commands.
type commandOutcome struct {
	attribute string
	result    remote.CommandResult
	err       error
}

// probeService observes the service once.
func (r restarter) probeService(ctx context.Context) (MasterStatus, error) {
	if r.Master != nil {
		return r.Master.ReadStatus(ctx)
	}
	result, err := r.host.RunCommand(ctx, r.HealthCheckCommand, r.Timeout)
	switch {
	case err != nil:
		return MasterStatus{}, fmt.Errorf("restart.health_check_command: %w", err)
	case result.ExitStatus == exitNotExecutable || result.ExitStatus == exitNotFound:
		return MasterStatus{}, errors.New(commandOutcome{"health_check_command", result, nil}.describeExit())
	case result.ExitStatus != 0:
		return MasterStatus{}, nil
	}
	return MasterStatus{IsRunning: true, Status: statusAlive}, nil
}

// probeWithRetries repeats a probe that fails, so that one lost response decides nothing.
func (r restarter) probeWithRetries(ctx context.Context) (MasterStatus, error) {
	for attempt := 1; ; attempt++ {
		status, err := r.probeService(ctx)
		if err == nil || attempt == maxProbeAttempts || rollout.Sleep(ctx, pollInterval) != nil {
			return status, err
		}
	}
}

// runCommand ignores cancellation, because a rollback must not overlap a command that is still running.
func (r restarter) runCommand(ctx context.Context, attribute, command string) commandOutcome {
	rollout.ReportWait(ctx, "restart."+attribute)
	result, err := r.host.RunCommand(context.WithoutCancel(ctx), command, r.Timeout)
	return commandOutcome{attribute, result, err}
}

func (o commandOutcome) describeExit() string {
	name := "restart." + o.attribute
	switch {
	case errors.Is(o.err, remote.ErrTimeout):
		return fmt.Sprintf("%s %s (restart.start_timeout). It must return, and leave the server in the background", name, o.err)
	case o.err != nil:
		return fmt.Sprintf("The result of %s is unknown: %s", name, o.err)
	case o.result.ExitStatus == exitNotFound || o.result.ExitStatus == exitNotExecutable:
		return fmt.Sprintf("%s exited with status %d: a command was not found or is not executable. "+
			"The shell is not a login shell, so use absolute paths and no aliases", name, o.result.ExitStatus)
	default:
		return fmt.Sprintf("%s exited with status %d", name, o.result.ExitStatus)
	}
}

// waitForEffect polls until isReached. A timeout of the command is a failure even if it had its effect.
func (r restarter) waitForEffect(ctx context.Context, outcome commandOutcome, goal string, isReached func(MasterStatus) bool) (MasterStatus, error) {
	rollout.ReportWait(ctx, goal)
	interval := pollInterval
	if r.Master == nil {
		interval = healthCheckInterval
	}
	deadline := time.Now().Add(r.Timeout)
	for {
		status, err := r.probeService(ctx)
		hasEffect := err == nil && isReached(status)
		switch {
		case hasEffect && errors.Is(outcome.err, remote.ErrTimeout):
			return status, errors.New(r.describeOutcome(ctx, outcome))
		case hasEffect:
			return status, nil
		case ctx.Err() == nil && !time.Now().Before(deadline):
			return status, fmt.Errorf("timed out after %s (restart.start_timeout) while waiting for %s: %s. %s",
				r.Timeout, goal, r.describeObservation(status, err), r.describeOutcome(ctx, outcome))
		}
		if err := rollout.Sleep(ctx, interval); err != nil {
			return status, err
		}
	}
}

func (r restarter) describeObservation(status MasterStatus, err error) string {
	switch {
	case err != nil:
		return err.Error()
	case r.Master == nil && status.IsRunning:
		return "restart.health_check_command succeeds"
	case r.Master == nil:
		return "restart.health_check_command fails"
	case !status.IsRunning:
		return fmt.Sprintf("restart.master_ui_url (%s) refuses connections", r.Master.url)
	default:
		return fmt.Sprintf("the master is %s with %d alive workers", status.Status, status.AliveWorkers)
	}
}

// describeOutcome saves the command's output on the host, and says where it is.
func (r restarter) describeOutcome(ctx context.Context, outcome commandOutcome) string {
	description := outcome.describeExit()
	if outcome.result.Output == "" {
		return description
	}
	logPath := r.logPath + "." + outcome.attribute
	output := outcome.result.Output[max(0, len(outcome.result.Output)-remote.MaxFileSize):]
	if r.host.WriteTextFile(context.WithoutCancel(ctx), logPath, output, 0o600) != nil {
		return description
	}
	return fmt.Sprintf("%s. Its output can contain secrets, so it is in %s on the host", description, logPath)
}

// stopService returns once the service is down. It ignores cancellation: a stop that took effect after the rollback
// would leave the service down. isOutcomeKnown is false if the command may still be running.
func (r restarter) stopService(ctx context.Context) (isOutcomeKnown bool, err error) {
	ctx = context.WithoutCancel(ctx)
	outcome := r.runCommand(ctx, "stop_command", r.StopCommand)
	// The second observation gives the process time to release its other ports.
	stoppedCount := 0
	_, err = r.waitForEffect(ctx, outcome, "the "+r.kind+" to stop", func(status MasterStatus) bool {
		stoppedCount++
		if status.IsRunning {
			stoppedCount = 0
		}
		return stoppedCount >= 2
	})
	return outcome.err == nil, err
}

// startService returns once the service matches expected.
func (r restarter) startService(ctx context.Context, expected baseline) error {
	status, err := r.probeWithRetries(ctx)
	switch {
	case err != nil:
		return fmt.Errorf("restart.start_command was not run, because it could start a second %s: %w", r.kind, err)
	case status.IsRunning:
		return fmt.Errorf("restart.start_command was not run, because the %s is running: something else started it after its stop", r.kind)
	}

	outcome := r.runCommand(ctx, "start_command", r.StartCommand)
	status, err = r.waitForEffect(ctx, outcome, "the "+r.kind+" to start", func(status MasterStatus) bool {
		return status.Status == statusAlive || (status.Status == statusStandby && expected.IsStandby)
	})
	if err != nil {
		return err
	}
	if status.URL != expected.URL {
		return fmt.Errorf("the master started as %s, but its workers and applications use %s. Another process may be listening on that port", status.URL, expected.URL)
	}

	if r.StartWorkersCommand != "" {
		outcome = r.runCommand(ctx, "start_workers_command", r.StartWorkersCommand)
	}
	_, err = r.waitForEffect(ctx, outcome, fmt.Sprintf("%d workers to register", expected.AliveWorkers), func(status MasterStatus) bool {
		return status.IsRunning && (expected.IsStandby || status.AliveWorkers >= expected.AliveWorkers)
	})
	if err != nil && ctx.Err() == nil && r.Master != nil && r.StartWorkersCommand == "" {
		return fmt.Errorf("%w. If the stop also ends the workers, set restart.start_workers_command", err)
	}
	return err
}
