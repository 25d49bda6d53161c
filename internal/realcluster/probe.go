package realcluster

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/settings"
)

const (
	// unsettableKey is the one key that a source says a save could not set.
	unsettableKey   = "spark.eventLog.enabled"
	defaultConsumer = "sparkapp"
	unknownID       = "00000000-0000-4000-8000-000000000000"
)

// prober determines the server's variant of each open point, on groups that it never starts.
type prober struct {
	*testRun
	// recordedClient is a client whose responses recorder keeps.
	recordedClient *conductor.Client
	recorder       *responseRecorder
	registration   conductor.Registration
	groupID        string
}

func newProber(r *testRun) *prober {
	p := &prober{testRun: r, recorder: &responseRecorder{next: r.Config.Transport}}
	config := r.Config
	config.Transport = p.recorder
	p.recordedClient = conductor.NewClient(config)
	p.recordedClient.RegisterSecrets(r.secret)
	return p
}

func (r *testRun) probeServer(ctx context.Context) error {
	p := newProber(r)
	steps := []func(context.Context) error{
		p.probeReads, p.probeRegistration, p.probeDeploy, p.probeRedeploy, p.probeSave, p.probeRejections, p.probeRemoval,
	}
	return r.runCheck(ctx, "probe the open points", func(ctx context.Context) error {
		for _, step := range steps {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *prober) recordVariant(point openPoint, variant string) { p.report.variants[point] = variant }

func (p *prober) probeReads(ctx context.Context) error {
	// The provider needs neither response, so neither error ends the probe.
	if version, err := p.client.GetVersion(ctx); err == nil {
		p.report.recordVersion(version)
	}
	_, err := p.recordedClient.GetGroupByID(ctx, unknownID)
	if err == nil && p.recorder.status == http.StatusOK {
		p.recordVariant(pointUnknownID, "empty")
	} else if p.recorder.status != 0 {
		p.recordVariant(pointUnknownID, strconv.Itoa(p.recorder.status))
	}
	return ctx.Err()
}

// registerGroup returns the registration with the allocated ports, and the group's UUID.
func (p *prober) registerGroup(ctx context.Context, suffix string) (conductor.Registration, string, error) {
	name := p.prefix + suffix
	registration := conductor.Registration{
		Name:         name,
		SparkVersion: p.SparkVersion,
		ConsumerPath: p.ConsumerPath,
		Parameters: map[string]string{
			"execution_user":          p.ExecutionUser,
			"deploy_home":             p.getDirectory(name),
			"sparkms_batch_rg_param":  p.ResourceGroup,
			"sparkhs_rg_param":        p.ResourceGroup,
			"driver_rg_param":         p.ResourceGroup,
			"executor_rg_param":       p.ResourceGroup,
			"driver_consumer_param":   defaultConsumer,
			"executor_consumer_param": defaultConsumer,
		},
		Settings: settings.Map{memoryKey: "1g", timeoutKey: "7min", retriesKey: "7", unsettableKey: "false", secretKey: p.secret},
	}
	group, err := instancegroup.NewManager(p.client, 0).RegisterGroup(ctx, registration)
	if err != nil {
		return registration, "", err
	}
	registration.Settings = group.Settings
	return registration, group.ID, nil
}

func (p *prober) probeRegistration(ctx context.Context) (err error) {
	if p.registration, p.groupID, err = p.registerGroup(ctx, probeSuffix); err != nil {
		return err
	}
	g, _, err := p.waitForGroup(ctx, p.groupID, isStopped)
	if err != nil {
		return err
	}
	if _, err := p.recordedClient.GetGroupByID(ctx, p.groupID); err != nil {
		return err
	}
	location, rawSettings, err := p.recorder.findSettings(g.Name)
	p.recordVariant(pointSettings, location)
	p.recordVariant(pointCharset, p.recorder.getCharset())
	if g.Settings == nil {
		return err
	}
	p.recordVariant(pointValues, classifyNumber(rawSettings[retriesKey]))
	p.recordVariant(pointAdds, listAdditions(p.registration, g))
	p.recordVariant(pointSecrets, classifySecret(p.secret, g.Settings[secretKey], rawSettings[secretKey]))
	return err
}

func listAdditions(registration conductor.Registration, g *conductor.Group) string {
	additions := map[string]bool{}
	for key, value := range g.Settings {
		switch sent := registration.Settings[key]; {
		case sent == "" && value != "":
			additions["defaults"] = true
		case sent != value && settings.EqualValues(key, sent, value):
			additions["respelled"] = true
		}
	}
	if returned := g.Parameters["driver_consumer_param"]; returned != "" && returned != defaultConsumer {
		additions["consumers"] = true
	}
	return cmp.Or(strings.Join(slices.Sorted(maps.Keys(additions)), ", "), "nothing")
}

func (p *prober) probeDeploy(ctx context.Context) error {
	if err := p.client.DeployGroup(ctx, p.groupID); err != nil {
		return err
	}
	_, states, err := p.waitForGroup(ctx, p.groupID, isReady)
	// A deploy that ends before the first read shows neither variant, and neither does a first read that is late.
	if len(states) == 0 || p.hasEmptyLists {
		return err
	}
	if states[0] == conductor.StateRegistered {
		p.recordVariant(pointAfter204, "old-state")
	} else if !states[0].IsStable() {
		p.recordVariant(pointAfter204, "in-transition")
	}
	return err
}

// probeRedeploy deploys a READY group, which every restart does and no public client shows.
func (p *prober) probeRedeploy(ctx context.Context) error {
	result := p.describeWriteResult(p.recordedClient.DeployGroup(ctx, p.groupID))
	if result != "" {
		p.recordVariant(pointRedeploy, selectText(result == "accepted", result, "rejected"))
	}
	_, _, err := p.waitForGroup(ctx, p.groupID, isReady)
	return err
}

func (p *prober) probeSave(ctx context.Context) error {
	group := &conductor.Group{ID: p.groupID}
	changed := maps.Clone(p.registration.Settings)
	delete(changed, timeoutKey)
	changed[unsettableKey] = "true"
	changed[retriesKey] = "8"
	if err := p.client.SaveGroupSettings(ctx, group, changed); err != nil {
		return err
	}
	saveTime := time.Now()
	isOutdated := func(g *conductor.Group) bool {
		return g != nil && g.Settings != nil && g.Settings[retriesKey] != changed[retriesKey]
	}
	firstRead, err := p.client.GetGroupByID(ctx, p.groupID)
	if err != nil {
		return err
	}
	g, states, err := p.waitForGroup(ctx, p.groupID, func(g *conductor.Group) bool {
		return isStopped(g) && (!isOutdated(g) || time.Since(saveTime) > staleReadTimeout)
	})
	if err != nil {
		return err
	}
	switch {
	case slices.ContainsFunc(states, func(state conductor.State) bool { return !state.IsStable() }):
		p.recordVariant(pointAfterSave, "busy")
	case isOutdated(firstRead) && !isOutdated(g):
		p.recordVariant(pointAfterSave, "old-settings")
	case !g.State.IsFailed():
		p.recordVariant(pointAfterSave, strings.ToLower(string(g.State)))
	}
	// A save without any visible effect shows nothing about single keys.
	if g.Settings != nil && !isOutdated(g) {
		isKept := settings.EqualValues(timeoutKey, g.Settings[timeoutKey], p.registration.Settings[timeoutKey])
		p.recordVariant(pointOmitted, selectText(isKept, "kept", "dropped"))
		isStored := settings.EqualValues(unsettableKey, g.Settings[unsettableKey], "true")
		p.recordVariant(pointUnsettable, selectText(isStored, "stored", "ignored"))
	}

	changed[timeoutKey] = ""
	p.recordVariant(pointEmptyValue, p.describeWriteResult(p.recordedClient.SaveGroupSettings(ctx, group, changed)))
	_, _, err = p.waitForGroup(ctx, p.groupID, isStopped)
	return err
}

// describeWriteResult returns "accepted" or the error status of recordedClient's last write, or "" if it received no such response.
func (p *prober) describeWriteResult(err error) string {
	switch {
	case err == nil:
		return "accepted"
	case p.recorder.status < http.StatusBadRequest:
		return ""
	}
	return strconv.Itoa(p.recorder.status)
}

func (p *prober) probeRejections(ctx context.Context) error {
	p.recordVariant(pointWrongState, p.describeWriteResult(p.recordedClient.StopGroup(ctx, p.groupID)))
	_, err := p.recordedClient.RegisterGroup(ctx, p.registration)
	p.recordVariant(pointRejection, p.describeWriteResult(err))
	return ctx.Err()
}

// probeRemoval sends undeploy=false for a group that was never deployed, so that no files remain.
func (p *prober) probeRemoval(ctx context.Context) error {
	_, id, err := p.registerGroup(ctx, keepFilesSuffix)
	if err != nil {
		return err
	}
	deleteErr := p.recordedClient.DeleteGroup(ctx, id, false)
	p.recordVariant(pointKeepFiles, p.describeWriteResult(deleteErr))
	if deleteErr == nil {
		_, _, err = p.waitForGroup(ctx, id, isRemoved)
	}
	return err
}

// probeStateFilter determines whether a started group accepts the queued states as filters. No application runs,
// so a filter that is ignored counts as accepted.
func (p *prober) probeStateFilter(ctx context.Context, groupID string) error {
	if _, err := p.recordedClient.ListApplications(ctx, groupID); err != nil {
		return err
	}
	p.recordVariant(pointStateFilter, selectText(p.recorder.errorCount == 0, "accepted", "running-only"))
	return nil
}

// probeAnaconda reads a deployed instance that has an environment.
func (p *prober) probeAnaconda(ctx context.Context, instanceID string) error {
	instance, err := p.client.GetAnacondaInstance(ctx, instanceID)
	if err != nil {
		return err
	}
	returnsInputs := instance.DistributionID != "" && instance.ExecutionUser != ""
	p.recordVariant(pointAnacondaInputs, selectText(returnsInputs, "returned", "deploy-home-only"))
	if _, err := p.recordedClient.ListCondaEnvironments(ctx, instanceID); err != nil {
		return err
	}
	isObject := strings.HasPrefix(strings.TrimSpace(p.recorder.body.String()), "{")
	p.recordVariant(pointEnvironmentList, selectText(isObject, "object", "array"))
	if _, err := p.recordedClient.GetAnacondaInstance(ctx, unknownID); err != nil && p.recorder.status != 0 {
		p.recordVariant(pointUnknownObject, strconv.Itoa(p.recorder.status))
	}
	return ctx.Err()
}
