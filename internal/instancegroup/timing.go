package instancegroup

import "time"

const (
	// minSettlingPeriod exceeds the second for which a typical server may return the state from before a write.
	minSettlingPeriod = 1500 * time.Millisecond
	// maxStaleDuration exceeds the ten seconds for which a slow server may return old states, settings or outputs.
	maxStaleDuration = 12 * time.Second
	// readBackInterval is the time between two reads that wait for settings or outputs.
	readBackInterval = 250 * time.Millisecond
	// errorStateTimeout is how long ERROR may last before it is a failure. It can clear while services start.
	errorStateTimeout = 90 * time.Second
	// stateChangeTimeout is how long an accepted write may leave the state unchanged.
	stateChangeTimeout = 10 * time.Minute
	// maxWriteAttempts limits how often the request of one step is sent.
	maxWriteAttempts = 4
)
