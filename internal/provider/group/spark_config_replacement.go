package group

import (
	"maps"
	"slices"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

// findReplacedRecord returns the index of the record of the resource that a new one with namedKeys replaces, or -1.
// Terraform does not identify that resource, so it is recognized by a common key.
func findReplacedRecord(records []settings.Record, namedKeys []string) int {
	if len(namedKeys) == 0 && len(records) == 1 {
		return 0
	}
	return slices.IndexFunc(records, func(record settings.Record) bool {
		return slices.ContainsFunc(record.ListManagedKeys(), func(key string) bool { return slices.Contains(namedKeys, key) })
	})
}

func (p *providerState) addRefreshedRecord(refreshed *settingsModel) {
	record := refreshed.getOwnership()
	p.registry.updateEntry(refreshed.ID.ValueString(), func(entry *groupEntry) {
		entry.refreshedRecords = append(entry.refreshedRecords, record)
	})
}

// listTaintDroppedKeys returns the keys that a new resource with config reverts if it replaces a tainted one.
// The plan of such a replacement has no prior state, so only the refresh that precedes it shows those keys.
func (p *providerState) listTaintDroppedKeys(group *conductor.Group, config settings.Config) []string {
	records := p.registry.getEntry(group.ID).refreshedRecords
	index := findReplacedRecord(records, config.ListKeys())
	if index < 0 {
		return nil
	}
	change, _ := p.policy.PlanChange(config, records[index], true)
	return slices.DeleteFunc(change.ListChangedKeys(group.Settings), func(key string) bool { return slices.Contains(config.ListKeys(), key) })
}

func (p *providerState) passToReplacement(prior *settingsModel) {
	p.registry.updateEntry(prior.ID.ValueString(), func(entry *groupEntry) {
		entry.pendingSteps = entry.pendingSteps.MergeSteps(prior.getBaseline().PendingSteps)
		entry.replacedRecords = append(entry.replacedRecords, prior.getOwnership())
	})
}

// takeReplacedOriginals returns the original values of the resource that request replaces, if there is one.
func (p *providerState) takeReplacedOriginals(groupID string, request changeRequest) settings.Map {
	namedKeys := request.config.ListKeys()
	var replaced settings.Record
	p.registry.updateEntry(groupID, func(entry *groupEntry) {
		if index := findReplacedRecord(entry.replacedRecords, namedKeys); index >= 0 {
			replaced = entry.replacedRecords[index]
			entry.replacedRecords = slices.Delete(entry.replacedRecords, index, index+1)
		}
	})
	originals := settings.Map{}
	for _, key := range replaced.ListManagedKeys() {
		originals[key] = replaced.OriginalValues[key]
	}
	// A dropped key keeps its value if another resource now names it, or if no write was planned.
	claimed := p.registry.claims.GetClaimedValues(groupID)
	maps.DeleteFunc(originals, func(key, _ string) bool {
		_, isClaimed := claimed[key]
		return !slices.Contains(namedKeys, key) && (isClaimed || request.PlannedAction == rollout.None)
	})
	return originals
}
