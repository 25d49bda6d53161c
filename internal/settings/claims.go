package settings

import (
	"maps"
	"sync"
)

// Claims contains the values that the resources of one run have requested for each target.
// The zero value is ready to use, and is safe for concurrent use.
type Claims struct {
	mu sync.Mutex
	// values maps a target to its claimed settings, with "" for a key that is to be removed.
	values map[string]Map
}

// ClaimChange records change for target, and returns, sorted, the keys for which an earlier claim has another value.
func (c *Claims) ClaimChange(target string, change Change) (conflictingKeys []string) {
	desired := change.GetDesiredValues()
	c.mu.Lock()
	defer c.mu.Unlock()
	claimed := c.values[target]
	if claimed == nil {
		if c.values == nil {
			c.values = map[string]Map{}
		}
		c.values[target] = desired
		return nil
	}
	for key, value := range desired {
		earlier, isClaimed := claimed[key]
		if !isClaimed {
			claimed[key] = value
		} else if !EqualValues(key, earlier, value) {
			conflictingKeys = append(conflictingKeys, key)
		}
	}
	return sortUnique(conflictingKeys)
}

// WithdrawChange removes the claims of a change that was not applied.
func (c *Claims) WithdrawChange(target string, change Change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key := range change.GetDesiredValues() {
		delete(c.values[target], key)
	}
}

// GetClaimedValues returns a copy of the values claimed for target, with "" for a key that is to be removed.
func (c *Claims) GetClaimedValues(target string) Map {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.values[target])
}
