package instancegroup_test

import (
	"errors"
	"maps"
	"slices"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/simulator"
)

const groupName = "analytics"

var ownershipPolicy settings.Policy

// configuration is what a user writes.
type configuration struct {
	values, secrets        settings.Map
	secretVersion, trigger int
	desiredState           rollout.DesiredState
	busyPolicy             rollout.BusyPolicy
	isAbsent               bool
}

// storedState is what Terraform stores.
type storedState struct {
	id                     string
	record                 settings.Record
	ports                  settings.Map
	secretVersion, trigger int
	pendingSteps           rollout.PendingSteps
}

// resource drives the Manager and the settings package as the provider does, for the group called groupName.
type resource struct {
	*cluster
	config configuration
	stored storedState
	// directory is the deployment directory of a group that the resource creates.
	directory string
	// unownedSettings contains the group's settings that the resource does not name.
	unownedSettings settings.Map
}

// savedPlan is the result of a refresh and a plan.
type savedPlan struct {
	request      rollout.Request
	config       settings.Config
	refreshed    storedState
	liveSettings settings.Map
}

// allowsBlindSave is allow_blind_save, which users set only if the server requires it.
func (r *resource) allowsBlindSave() bool { return r.dialect.HidesSettings() }

// refreshState returns the stored state updated from the server, and the group.
func (r *resource) refreshState() (storedState, *conductor.Group) {
	r.t.Helper()
	if r.stored.id != "" {
		p := r.newProcess(0)
		group, err := p.Cache.GetGroupByID(p.ctx, r.stored.id)
		r.requireTrue(err == nil, "the refresh failed: %v", err)
		r.requireTrue(group != nil || r.GetGroup(groupName).ID != r.stored.id, "the refresh dropped an existing group")
		if group != nil {
			refreshed := r.stored
			refreshed.record = ownershipPolicy.Refresh(r.stored.record, group.Settings)
			return refreshed, group
		}
	}
	return storedState{}, &conductor.Group{State: conductor.StateRegistered}
}

func (r *resource) createPlan() savedPlan {
	r.t.Helper()
	state, group := r.refreshState()
	config := settings.Config{Values: r.config.values, Secrets: r.config.secrets, RotateSecrets: r.config.secretVersion != state.secretVersion}
	change, _ := ownershipPolicy.PlanChange(config, state.record, state.pendingSteps.Deploy)
	change.FallbackValues = state.ports
	if group.State.IsStopped() && change.WasSaved(r.stored.record.GetReplacedValues(state.record)) {
		state.pendingSteps.Deploy = true
	}
	request := rollout.Request{
		GroupID:        state.id,
		GroupName:      groupName,
		BusyPolicy:     r.config.busyPolicy,
		AllowBlindSave: r.allowsBlindSave(),
		Change:         change,
		Intent:         rollout.Intent{DesiredState: r.config.desiredState, RestartTriggered: r.config.trigger != state.trigger, PendingSteps: state.pendingSteps},
	}
	switch {
	case r.config.isAbsent && state.id == "":
		request.PlannedAction = rollout.None
	case r.config.isAbsent:
		request.PlannedAction = rollout.Stop
	default:
		request.PlannedAction = request.DecideAction(group.State, len(change.ListChangedKeys(nil)) > 0)
	}
	return savedPlan{request: request, config: config, refreshed: state, liveSettings: group.Settings}
}

func mergeMaps(sources ...settings.Map) settings.Map {
	merged := settings.Map{}
	for _, source := range sources {
		maps.Copy(merged, source)
	}
	return merged
}

// applyAndStore applies plan and stores the result, unless the process is killed.
func (r *resource) applyAndStore(p *process, plan savedPlan) error {
	next, err := r.applyPlan(p, plan)
	if failure, hasFailed := errors.AsType[*rollout.Failure](err); hasFailed {
		next.pendingSteps = next.pendingSteps.MergeSteps(failure.PendingSteps)
		if failure.MayContainChange {
			next.record = ownershipPolicy.CommitPartial(plan.config, next.record, plan.liveSettings)
		}
	}
	if !p.killed.Load() {
		r.stored = next
	}
	return err
}

func (r *resource) applyPlan(p *process, plan savedPlan) (storedState, error) {
	state, request := plan.refreshed, plan.request
	if r.config.isAbsent {
		if _, err := p.RemoveGroup(p.ctx, request, r.directory); err != nil {
			return state, err
		}
		return storedState{}, nil
	}
	if state.id == "" {
		group, err := p.RegisterGroup(p.ctx, buildRegistration(groupName, r.directory, request.Change.GetDesiredValues()))
		if err != nil {
			return state, err
		}
		state.id, state.ports = group.ID, settings.Map{}
		for _, port := range instancegroup.PortSettings {
			state.ports[port.Key] = group.Settings[port.Key]
		}
		r.unownedSettings = state.ports
		request.GroupID = group.ID
		request.JustRegistered = true
		request.PendingSteps.Deploy = true
		request.Change.FallbackValues = state.ports
	}
	group, err := p.Apply(p.ctx, request)
	if err != nil {
		return state, err
	}
	return storedState{
		id:            state.id,
		ports:         state.ports,
		record:        ownershipPolicy.Commit(plan.config, state.record, plan.liveSettings, group.Settings),
		secretVersion: r.config.secretVersion,
		trigger:       r.config.trigger,
	}, nil
}

// adoptGroup adds a group on which an earlier apply wrote values and secrets.
func (r *resource) adoptGroup(initialState string, values, secrets settings.Map) {
	r.t.Helper()
	// Each of these values has another form under some dialect, and must survive every save.
	r.unownedSettings = settings.Map{
		"spark.network.timeout": "2min", "SPARK_EGO_SLOTS_MAX": "8", simulator.UnsettableKey: "true",
		"spark.hadoop.example.list": "a,b", "spark.hadoop.example.text": "café", "additionalEnv_DB2_PW": secretMarker + "-db2",
	}
	id := r.AddGroup(simulator.Group{Name: groupName, State: initialState, Saved: mergeMaps(r.unownedSettings, values, secrets)})
	r.stored = storedState{id: id}
	_, group := r.refreshState()
	settingsBeforeAdoption := maps.Clone(group.Settings)
	for _, key := range slices.Concat(slices.Collect(maps.Keys(values)), slices.Collect(maps.Keys(secrets))) {
		delete(settingsBeforeAdoption, key)
	}
	r.stored.record = ownershipPolicy.Commit(settings.Config{Values: values, Secrets: secrets}, settings.Record{}, settingsBeforeAdoption, group.Settings)
}
