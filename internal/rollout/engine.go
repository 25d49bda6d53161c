package rollout

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// DefaultCanaryPeriod is the default of the provider argument canary_period.
const DefaultCanaryPeriod = 10 * time.Second

// Options configures an Engine.
type Options struct {
	// MaxConcurrentRestarts limits the number of targets that are stopped at the same time. Zero sets no limit.
	MaxConcurrentRestarts int
	// CanaryPeriod is how long the first restarted target must keep running before another is stopped.
	CanaryPeriod time.Duration
}

// Engine executes the rollouts of one Terraform run, for every kind of Target. It is safe for concurrent use.
type Engine struct {
	limiter         *restartLimiter
	idleRateLimiter *RateLimiter

	mu     sync.Mutex
	queues map[targetKey]*jobQueue
}

type targetKey struct{ kind, id string }

func (i TargetInfo) getKey() targetKey { return targetKey{i.Kind, i.ID} }

// NewEngine returns an Engine that has executed no rollout.
func NewEngine(options Options) *Engine {
	return &Engine{
		limiter:         newRestartLimiter(options),
		idleRateLimiter: NewRateLimiter(),
		queues:          map[targetKey]*jobQueue{},
	}
}

func (e *Engine) getQueue(info TargetInfo) *jobQueue {
	key := info.getKey()
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.queues[key] == nil {
		e.queues[key] = &jobQueue{lock: semaphore.NewWeighted(1)}
	}
	return e.queues[key]
}

// Apply executes request on target. Any error is a *Failure. If the request is merged into
// a concurrent rollout for the same TargetInfo, that rollout's Target is used instead of target.
func (e *Engine) Apply(ctx context.Context, target Target, request Request) error {
	execution := e.newExecution(target, request)
	waitCtx, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	ownJob := &job{Request: request, ctx: ctx, result: make(chan error, 1), stopWaiting: stopWaiting}
	execution.queue.addJob(ownJob)

	lockErr := AcquireSemaphore(waitCtx, execution.queue.lock)
	if lockErr == nil {
		defer execution.queue.lock.Release(1)
	}
	wasMerged := len(execution.queue.removeJobs(func(queued *job) bool { return queued == ownJob })) == 0
	switch {
	case wasMerged:
		return <-ownJob.result
	case lockErr != nil:
		return execution.finishRollout(ctx, lockErr)
	}
	return execution.runBatch(ctx, ownJob)
}

// Remove stops target and deletes it. A target that does not exist is no error. Any error is a *Failure.
func (e *Engine) Remove(ctx context.Context, target RemovableTarget, request Request) error {
	execution := e.newExecution(target, request)
	ctx = execution.progress.attachTo(ctx)
	if err := AcquireSemaphore(ctx, execution.queue.lock); err != nil {
		return execution.finishRollout(ctx, err)
	}
	defer execution.queue.lock.Release(1)
	defer execution.permit.releaseAll()

	action, err := execution.prepareAction(ctx, func(state State) (Action, error) {
		if state.IsStopped() {
			return None, nil
		}
		if !request.PlannedAction.IncludesStop() {
			return None, newOutdatedPlanError(target, request.PlannedAction, Stop)
		}
		return Stop, nil
	})
	if _, isDeferrable := errors.AsType[deferrableError](err); isDeferrable {
		err = fmt.Errorf("a removal cannot be deferred: %w", err)
	}
	if err == nil && action == Stop {
		err = execution.stopTarget(ctx, e.limiter.checkNotHalted)
	}
	if err == nil {
		err = execution.executeWrite(ctx, StepRemove, target.Remove)
	}
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	if err == nil && action == Stop {
		e.limiter.recordSuccess(Stop)
	}
	return execution.finishRollout(ctx, err)
}
