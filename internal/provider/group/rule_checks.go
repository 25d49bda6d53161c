package group

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/settings"
	"terraform-provider-spectrumconductor/internal/spark"
)

// ruleCheck applies the rules that need a group's Spark version or its other settings to the result of a change.
type ruleCheck struct {
	conf   spark.Conf
	group  *conductor.Group
	claims *settings.Claims
	// usesSettings is false if the group's other settings are unreadable, or if the change is not fully known.
	usesSettings bool
}

// listProblems includes what other resources have claimed for the group so far.
func (c ruleCheck) listProblems() []spark.Problem {
	target := spark.Group{Version: toSparkGroup(c.group).Version}
	if c.usesSettings {
		target.Settings = maps.Clone(c.group.Settings)
		maps.Copy(target.Settings, c.claims.GetClaimedValues(cmp.Or(c.group.ID, c.group.Name)))
		maps.DeleteFunc(target.Settings, func(_, value string) bool { return settings.IsUnset(value) })
	}
	return spark.CheckConfOnGroup(c.conf, target)
}

func (c ruleCheck) isSatisfied() bool { return !slices.ContainsFunc(c.listProblems(), isError) }

func isError(problem spark.Problem) bool { return problem.Severity == spark.Error }

func (plan *rolloutPlan) checkRules(ctx context.Context, p *providerState, group *conductor.Group, diags *diag.Diagnostics) {
	check := ruleCheck{
		conf:         plan.model.buildSparkConf(),
		group:        group,
		claims:       &p.registry.claims,
		usesSettings: group.Settings != nil && plan.config.IsKnown(),
	}
	check.conf.RestoredValues = plan.getDroppedValues()
	problems := check.listProblems()

	withoutSettings := check
	withoutSettings.usesSettings = false
	if slices.ContainsFunc(problems, isError) && withoutSettings.isSatisfied() {
		isDelegated, failedChecks := p.ruleWaiter.waitUntilSatisfied(ctx, check)
		for _, failed := range failedChecks {
			failed.addGroupErrors(diags)
		}
		problems = check.listProblems()
		if isDelegated {
			problems = slices.DeleteFunc(problems, isError)
		}
	}
	diagnostics.AddProblems(diags, problems, plan.model.buildPathResolver())
}

// getDroppedValues returns the value that each dropped key changes to.
func (plan *rolloutPlan) getDroppedValues() settings.Map {
	dropped := settings.Map{}
	for _, key := range slices.Concat(plan.Change.RemovedKeys, plan.Change.RestoredKeys) {
		if slices.Contains(plan.changedKeys, key) {
			dropped[key] = plan.Change.Values[key]
		}
	}
	return dropped
}

// addGroupErrors reports the errors of a check that belongs to another resource, and so has no attribute here.
func (c ruleCheck) addGroupErrors(diags *diag.Diagnostics) {
	for _, problem := range c.listProblems() {
		if isError(problem) {
			diags.AddError(fmt.Sprintf("%s on instance group %q", problem.Summary, c.group.Name), problem.Detail)
		}
	}
}
