package group

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/instancegroup"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

const (
	// maxDetailedWarnings limits the groups that get their own warning. Each costs requests for its applications,
	// and Terraform parses the resource's whole file again for each warning that it prints.
	maxDetailedWarnings = 25
	maxChangeLines      = 10
)

// planWarning describes an operation on a group. Its summary names the group, because Terraform merges warnings
// with equal summaries, and has no tense, because Terraform repeats it after the apply.
type planWarning struct {
	operation   string
	changeLines []string
	causes      []string
	effect      string
	stopsGroup  bool
	// failsIfDeferred is true for an operation that has no state in which to record a deferral.
	failsIfDeferred bool
}

var planWarnings = map[rollout.Action]planWarning{
	rollout.Restart: {operation: "Restart", effect: "The apply stops and starts the group, which loses its cached RDDs.", stopsGroup: true},
	rollout.Stop:    {operation: "Stop", effect: "The apply stops the group, which loses its cached RDDs, and leaves it stopped.", stopsGroup: true},
	rollout.Start:   {operation: "Start", effect: "The apply deploys the group and starts it."},
	rollout.Deploy:  {operation: "Deploy", effect: "The apply saves and deploys the settings, and leaves the group stopped."},
}

var actionDescriptions = map[rollout.Action]string{
	rollout.None:    "writes nothing",
	rollout.Deploy:  "only saves and deploys",
	rollout.Start:   "only deploys and starts it",
	rollout.Stop:    "stops it",
	rollout.Restart: "restarts it",
}

// addWarning takes a group without an ID for one that cannot be read yet.
func (w planWarning) addWarning(ctx context.Context, p *providerState, group *conductor.Group, policy rollout.BusyPolicy, diags *diag.Diagnostics) {
	if p.warningCount.Add(1) > maxDetailedWarnings {
		w.addMergedWarning(group, diags)
		return
	}
	lines := []string{w.effect}
	for _, line := range w.changeLines[:min(len(w.changeLines), maxChangeLines)] {
		lines = append(lines, "  "+line)
	}
	if omittedCount := len(w.changeLines) - maxChangeLines; omittedCount > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", omittedCount))
	}
	if len(w.causes) > 0 {
		lines = append(lines, "Cause: "+strings.Join(w.causes, "; ")+".")
	}
	kind := "instance group"
	if w.stopsGroup {
		description, isBusy := w.describeUsage(ctx, p, group, policy)
		lines = append(lines, description)
		if isBusy {
			kind = "busy " + kind
		}
		if policy.Window != nil {
			lines = append(lines, w.describeWindow(policy))
		}
	}
	diags.AddWarning(fmt.Sprintf("%s of %s %q", w.operation, kind, group.Name), strings.Join(lines, "\n"))
}

// addMergedWarning uses a summary without the group's name, so that Terraform prints only the first such warning and a count.
func (w planWarning) addMergedWarning(group *conductor.Group, diags *diag.Diagnostics) {
	detail := fmt.Sprintf("Instance group %q: %s\nOnly the first %d groups have their own warning. The plan shows the change of every group",
		group.Name, w.effect, maxDetailedWarnings)
	if w.stopsGroup {
		detail += ", and the apply checks each for running applications"
	}
	diags.AddWarning(w.operation+" of further instance groups", detail+".")
}

func (w planWarning) describeWindow(policy rollout.BusyPolicy) string {
	if w.failsIfDeferred {
		return "Outside the maintenance_window, the apply fails without changing the group."
	}
	return policy.DescribeDeferral(time.Now())
}

const idleDescription = "Running now: no application."

// describeUsage names the applications and notebooks that a stop affects.
func (w planWarning) describeUsage(ctx context.Context, p *providerState, group *conductor.Group, policy rollout.BusyPolicy) (description string, isBusy bool) {
	switch {
	case group.ID == "":
		return "The running applications cannot be listed until apply.", false
	case group.State.IsStopped():
		return idleDescription, false
	}
	description, isBusy = w.describeApplications(ctx, p, group, policy)
	if group.Outputs[notebookMasterURLOutput] == "" {
		return description, isBusy
	}
	// The names are only informative, so an account that may not list notebooks can still plan.
	if users, _ := p.Client.ListNotebookUsers(ctx, group.ID); len(users) > 0 {
		description += "\nThese users have notebooks on the group: " + diagnostics.FormatList(users) + "."
	}
	return description, isBusy
}

func (w planWarning) describeApplications(ctx context.Context, p *providerState, group *conductor.Group, policy rollout.BusyPolicy) (description string, isBusy bool) {
	listed, err := p.Client.PreviewApplications(ctx, group.ID)
	if err != nil {
		return "The running applications could not be listed. " + diagnostics.FormatError(err), false
	}
	if len(listed) == 0 {
		return idleDescription, false
	}
	applications := instancegroup.ConvertApplications(p.Client, listed)
	description = "Running now: " + rollout.FormatApplicationNames(applications) + ". "
	blockers := slices.DeleteFunc(applications, func(application rollout.Application) bool { return policy.CanInterrupt(application.Name) })
	switch {
	case len(blockers) == 0:
		return description + "The stop terminates all of them.", true
	case policy.WhenBusy == rollout.Wait:
		description += fmt.Sprintf("The apply waits up to %s, and then fails without changing the group, for these to finish: ", rollout.FormatDuration(policy.IdleTimeout))
	case policy.WhenBusy == rollout.Defer && !w.failsIfDeferred:
		description += "The apply defers this change while any of these runs: "
	default:
		description += "The apply fails without changing the group while any of these runs: "
	}
	return description + rollout.FormatApplicationNames(blockers) + ". " + policy.FormatBlockerAdvice(blockers), true
}

// addPlanWarning warns of maxAction. A deploy of a stopped group needs a warning only to show the values that it restores.
func (plan *rolloutPlan) addPlanWarning(ctx context.Context, p *providerState, group *conductor.Group, diags *diag.Diagnostics) {
	if plan.maxAction == rollout.None || (plan.maxAction == rollout.Deploy && len(plan.Change.RestoredKeys) == 0) {
		return
	}
	warning := planWarnings[plan.maxAction]
	warning.changeLines = p.policy.DescribeChange(plan.Change, group.Settings)
	warning.causes = plan.listCauses(group)
	warning.failsIfDeferred = plan.isRelease

	// A new resource assumes a started group that lacks its settings. The live group may require less.
	requiredAction, isRead := plan.minAction, group.ID != "" && plan.DesiredState != ""
	if isRead {
		requiredAction = plan.DecideAction(group.State, len(warning.changeLines) > 0)
	}
	if requiredAction != plan.maxAction {
		warning.operation = "Possible " + string(plan.maxAction)
		if isRead && plan.valuesKnown && len(plan.taintDroppedKeys) == 0 {
			warning.stopsGroup = requiredAction.IncludesStop()
			warning.effect = fmt.Sprintf("As the group is now (%s), the apply %s. If the group changes before the apply, rollout = %q permits a %s.",
				group.State, actionDescriptions[requiredAction], plan.maxAction, plan.maxAction)
		}
	}
	warning.addWarning(ctx, p, group, plan.BusyPolicy, diags)
}

// listCauses returns the causes of the rollout other than changed settings.
func (plan *rolloutPlan) listCauses(group *conductor.Group) []string {
	var causes []string
	if plan.RestartTriggered && plan.maxAction == rollout.Restart {
		causes = append(causes, "a change to restart_triggers")
	}
	if plan.PendingSteps != (rollout.PendingSteps{}) {
		causes = append(causes, "steps that an earlier apply did not complete")
	}
	hasFixedState := plan.DesiredState == rollout.Started || plan.DesiredState == rollout.Stopped
	if hasFixedState && (rollout.Intent{DesiredState: plan.DesiredState}).DecideAction(group.State, false) != rollout.None {
		causes = append(causes, fmt.Sprintf("the group is %s and desired_state is %q", group.State, plan.DesiredState))
	}
	if len(plan.taintDroppedKeys) > 0 {
		causes = append(causes, "if this resource replaces a tainted one, the revert of "+diagnostics.FormatList(plan.taintDroppedKeys))
	}
	if !plan.valuesKnown || plan.DesiredState == "" {
		causes = append(causes, "values that are not known until apply")
	}
	return causes
}

func formatRetainedSummary(groupName string) string {
	return fmt.Sprintf("Settings stay on instance group %q", groupName)
}

func (plan *rolloutPlan) addRetainedKeysWarning(group *conductor.Group, diags *diag.Diagnostics) {
	keysByReason := map[string][]string{}
	for _, key := range plan.retainedKeys {
		reason := "no apply of this resource has named them"
		if plan.baseline.Record.OriginalValues[key] == settings.RedactedPlaceholder {
			reason = "their earlier values were secret or unreadable, and so were not recorded"
		} else if isPortKey(key) {
			reason = "a port is never removed"
		}
		keysByReason[reason] = append(keysByReason[reason], key)
	}
	var lines []string
	for reason, keys := range keysByReason {
		lines = append(lines, fmt.Sprintf("These keys are no longer managed and keep their values, because %s: %s.", reason, diagnostics.FormatList(keys)))
	}
	if len(lines) > 0 {
		slices.Sort(lines)
		diags.AddWarning(formatRetainedSummary(group.Name), strings.Join(lines, "\n")+"\nTo remove a key other than a port, set it to \"\" in spark_conf.")
	}
}

func (plan *rolloutPlan) addEmptySecretsWarning(group *conductor.Group, diags *diag.Diagnostics) {
	keys := plan.Change.ListUnsuppliedEmptySecretKeys(group.Settings)
	if len(keys) == 0 {
		return
	}
	// The summary omits the group, so that Terraform merges the warnings of a fleet.
	diags.AddWarning("The save omits secrets that have no value", fmt.Sprintf(
		"Instance group %q returns no value for %s. If that is how this server masks a secret, set it in %s, so that the save contains it. "+
			`If it is unset, set it to "" in spark_conf.`, group.Name, diagnostics.FormatList(keys), secretsName))
}

func (plan *rolloutPlan) addUnverifiedSecretsWarning(diags *diag.Diagnostics) {
	keys := plan.baseline.Record.ListUnverifiedSecretKeys(plan.config)
	if len(keys) == 0 {
		return
	}
	diags.AddAttributeWarning(secretsPath, "A secret differs from its configured value", fmt.Sprintf(
		"The group has another value for %s, and the state does not record which value was applied. Raise %s_version to apply the configured value.",
		diagnostics.FormatList(keys), secretsName))
}
