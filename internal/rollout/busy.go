package rollout

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// WhenBusy selects how a rollout treats applications that its stop would end.
type WhenBusy string

// The values of when_busy.
const (
	Wait      WhenBusy = "wait"
	Fail      WhenBusy = "fail"
	Interrupt WhenBusy = "interrupt"
	Defer     WhenBusy = "defer"
)

// BusyPolicy determines when a target may be stopped.
type BusyPolicy struct {
	WhenBusy    WhenBusy
	IdleTimeout time.Duration
	// Interruptible matches the applications that do not count as busy.
	Interruptible []Glob
	// Window, if set, contains the times at which a stop may begin.
	Window *Window
}

// CanInterrupt reports whether a stop may end the application without waiting.
func (p BusyPolicy) CanInterrupt(applicationName string) bool {
	matchesName := func(glob Glob) bool { return glob.MatchName(applicationName) }
	return p.WhenBusy == Interrupt || slices.ContainsFunc(p.Interruptible, matchesName)
}

// DescribeDeferral returns sentences for a plan warning about a stop, or "" if the policy has no window.
func (p BusyPolicy) DescribeDeferral(now time.Time) string {
	if p.Window == nil {
		return ""
	}
	if err := p.Window.checkOpen(now); err != nil {
		return fmt.Sprintf("An apply now defers this change: %s.", err)
	}
	return "The maintenance_window is open now. An apply after it closes defers this change."
}

// longRunningName matches the usual names of applications that never finish. No API field identifies them.
var longRunningName = regexp.MustCompile(`(?i)shared|context|thrift`)

// FormatBlockerAdvice returns sentences that tell the user how to proceed while blockers run.
// It suggests interruptible_applications only for an application that appears to be a shared context.
func (p BusyPolicy) FormatBlockerAdvice(blockers []Application) string {
	contexts := slices.DeleteFunc(slices.Clone(blockers), func(blocker Application) bool { return !longRunningName.MatchString(blocker.Name) })
	var sentences []string
	if len(contexts) < len(blockers) {
		alternative := map[WhenBusy]string{
			Wait: `, increase idle_timeout, or set when_busy = "defer"`,
			Fail: `, or set when_busy to "wait" or "defer"`,
		}[p.WhenBusy]
		sentences = append(sentences, "Apply after the jobs have finished"+alternative+".")
	}
	if len(contexts) > 0 {
		sentences = append(sentences, fmt.Sprintf("A shared context never finishes by itself. If the stop may terminate %s, add each name to interruptible_applications.",
			FormatApplicationNames(contexts)))
	}
	return strings.Join(sentences, " ")
}

// FormatApplicationNames lists the first applications for a message.
func FormatApplicationNames(applications []Application) string {
	const maxNames = 10
	var names []string
	for _, application := range applications[:min(maxNames, len(applications))] {
		names = append(names, strconv.Quote(application.DisplayName))
	}
	if len(applications) > maxNames {
		names = append(names, fmt.Sprintf("and %d more", len(applications)-maxNames))
	}
	return strings.Join(names, ", ")
}

// listBlockers returns the applications that prevent a stop.
func (x *execution) listBlockers(ctx context.Context) ([]Application, error) {
	policy := x.request.BusyPolicy
	if policy.WhenBusy == Interrupt {
		return nil, nil
	}
	applications, err := x.target.ListApplications(ctx)
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf(`cannot determine whether applications are running (when_busy = "interrupt" skips this check): %w`, err)
	}
	return slices.DeleteFunc(applications, func(application Application) bool { return policy.CanInterrupt(application.Name) }), err
}

// waitUntilIdle returns nil as soon as no application prevents a stop. If the target is busy, it first calls onBusy.
func (x *execution) waitUntilIdle(ctx context.Context, onBusy func()) error {
	blockers, err := x.listBlockers(ctx)
	if err != nil || len(blockers) == 0 {
		return err
	}
	onBusy()
	policy := x.request.BusyPolicy
	startTime := time.Now()
	deadline := startTime.Add(policy.IdleTimeout - x.idleWaitTime)
	defer func() { x.idleWaitTime += time.Since(startTime) }()
	defer x.engine.idleRateLimiter.RegisterWaiter()()
	for policy.WhenBusy == Wait && time.Now().Before(deadline) {
		x.progress.reportWait("applications to finish: " + FormatApplicationNames(blockers))
		if err := x.engine.idleRateLimiter.WaitForNextCheck(ctx, deadline); err != nil {
			return err
		}
		if err := x.checkWindow(); err != nil {
			return err
		}
		currentBlockers, err := x.listBlockers(ctx)
		if isTransient(err) {
			continue
		}
		if err != nil || len(currentBlockers) == 0 {
			return err
		}
		blockers = currentBlockers
	}
	return x.newBusyError(blockers)
}

func (x *execution) newBusyError(blockers []Application) error {
	policy := x.request.BusyPolicy
	condition := fmt.Sprintf("when_busy is %q", policy.WhenBusy)
	if policy.WhenBusy == Wait {
		condition = fmt.Sprintf("idle_timeout (%s) has expired", FormatDuration(policy.IdleTimeout))
	}
	err := fmt.Errorf("the %s is busy, and %s. Running or queued applications: %s. %s",
		x.target.GetInfo().Kind, condition, FormatApplicationNames(blockers), policy.FormatBlockerAdvice(blockers))
	if policy.WhenBusy == Defer {
		return deferrableError{err}
	}
	return err
}

// checkWindow returns a deferrableError if the maintenance window is closed. A window never interrupts a rollout that has begun.
func (x *execution) checkWindow() error {
	if err := x.request.BusyPolicy.Window.checkOpen(time.Now()); err != nil && len(x.journal.attemptedSteps) == 0 {
		return deferrableError{err}
	}
	return nil
}

// recheckIdle is waitUntilIdle for a stop that follows another write. After a failed start the master
// may not respond, which must not prevent the rollback.
func (x *execution) recheckIdle(ctx context.Context) error {
	if x.journal.hasAttempted(StepStart) && x.target.GetLastStatus().State.IsFailed() {
		if blockers, _ := x.listBlockers(ctx); len(blockers) == 0 {
			return nil
		}
	}
	return x.waitUntilIdle(ctx, func() {})
}
