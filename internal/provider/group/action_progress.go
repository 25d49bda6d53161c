package group

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// progressInterval is the minimum time between an action's messages. Terraform 1.15 crashes on the event that follows a message which it
// handles after Ctrl-C. With at most one message in flight, that event is the last one, which is sent after the rollback.
const progressInterval = time.Second

// relayProgress sends the latest message reported, until ctx ends or stop is called.
func relayProgress(ctx context.Context, send func(string)) (report func(string), stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var latest atomic.Pointer[string]
	var relay sync.WaitGroup
	relay.Go(func() {
		for ctx.Err() == nil {
			if message := latest.Swap(nil); message != nil {
				send(*message)
			}
			select {
			case <-ctx.Done():
			case <-time.After(progressInterval):
			}
		}
	})
	return func(message string) { latest.Store(&message) }, func() { cancel(); relay.Wait() }
}
