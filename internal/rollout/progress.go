package rollout

import (
	"context"
	"time"
)

// Step is one step of a rollout, under the name that messages use.
type Step string

// The steps.
const (
	StepRegister      Step = "register"
	StepCheck         Step = "check"
	StepWaitForIdle   Step = "wait until idle"
	StepWaitForPermit Step = "wait for a restart permit"
	StepStop          Step = "stop"
	StepSave          Step = "save"
	StepRestore       Step = "restore"
	StepReadBack      Step = "read back"
	StepDeploy        Step = "deploy"
	StepStart         Step = "start"
	StepVerify        Step = "verify"
	StepWatchCanary   Step = "watch the canary"
	StepRemove        Step = "remove"
	StepDone          Step = "done"
)

// reportInterval is the time between two identical progress reports.
const reportInterval = 10 * time.Second

// Progress reports that a step has begun or, if WaitingFor is set, that it is blocked.
type Progress struct {
	TargetName string
	Step       string
	Elapsed    time.Duration
	WaitingFor string
}

// progressReporter tracks the current step of one execution.
type progressReporter struct {
	target     Target
	onProgress func(Progress)
	startTime  time.Time
	// stepPrefix distinguishes the steps of a rollback.
	stepPrefix string
	step       Step
	lastReport Progress
}

func (r *progressReporter) beginStep(step Step) {
	r.step = step
	r.reportWait("")
}

func (r *progressReporter) reportWait(waitingFor string) {
	report := Progress{
		TargetName: r.target.GetInfo().Name,
		Step:       r.stepPrefix + string(r.step),
		Elapsed:    time.Since(r.startTime),
		WaitingFor: waitingFor,
	}
	isRepetition := report.Step == r.lastReport.Step && waitingFor == r.lastReport.WaitingFor
	if isRepetition && report.Elapsed-r.lastReport.Elapsed < reportInterval {
		return
	}
	r.lastReport = report
	if r.onProgress != nil {
		r.onProgress(report)
	}
}

type reporterKey struct{}

func (r *progressReporter) attachTo(ctx context.Context) context.Context {
	return context.WithValue(ctx, reporterKey{}, r)
}

// ReportStep reports that the Target method that received ctx has begun step.
func ReportStep(ctx context.Context, step Step) {
	if reporter, found := ctx.Value(reporterKey{}).(*progressReporter); found {
		reporter.beginStep(step)
	}
}

// ReportWait reports what blocks the Target method that received ctx. waitingFor completes the phrase "waiting for".
func ReportWait(ctx context.Context, waitingFor string) {
	if reporter, found := ctx.Value(reporterKey{}).(*progressReporter); found {
		reporter.reportWait(waitingFor)
	}
}
