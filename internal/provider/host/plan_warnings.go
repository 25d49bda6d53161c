package host

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-spectrumconductor/internal/conffile"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/standalone"
)

const (
	reviewTimeout  = 5 * time.Minute
	maxChangeLines = 10
)

// reviewChange reads the host, and reports the errors and the live facts that a planned value must not contain.
func (r *hostResource) reviewChange(ctx context.Context, request changeRequest, fileRequest conffile.Request, diags *diag.Diagnostics) (hasWarnedOfRestart bool) {
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	service, err := r.provider.buildService(request.model)
	if err != nil {
		addReadError(diags, request.model, err)
		return false
	}
	review, err := service.ReviewChange(ctx, request.change, fileRequest)
	if err != nil {
		addReadError(diags, request.model, err)
		return false
	}
	r.addProblems(diags, review.Problems, request.model, request.secrets)
	if diags.HasError() {
		return false
	}

	name := service.GetName()
	if len(review.WorldReadableFiles) > 0 {
		diags.AddWarning("Every user of the host can read a secret in "+name,
			"The apply preserves the mode of "+diagnostics.FormatList(review.WorldReadableFiles)+". Restrict it with chmod on the host.")
	}
	if workerKeys := filterKeys(review.ChangedKeys, standalone.IsWorkerKey); len(workerKeys) > 0 {
		diags.AddWarning("Workers of "+name+" need their own restart",
			"A worker reads "+diagnostics.FormatList(workerKeys)+" from the files on its own host, and only when it starts. The apply does not verify that.")
	}
	hasPendingRestart := request.intent.PendingSteps.Deploy || review.IsRestartPending
	needsRestart := request.intent.RestartTriggered || hasPendingRestart || slices.ContainsFunc(review.ChangedKeys, standalone.RequiresRestart)
	if !needsRestart || request.decideAction() != rollout.Restart {
		return false
	}
	r.warnRestart(request, service, review, hasPendingRestart, diags)
	return true
}

func filterKeys(keys []string, isSelected func(key string) bool) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !isSelected(key) })
}

func (r *hostResource) warnRestart(request changeRequest, service *standalone.Service, review standalone.Review, hasPendingRestart bool, diags *diag.Diagnostics) {
	lines := r.provider.getPolicy().DescribeChange(request.change, review.Values)
	if len(lines) > maxChangeLines {
		lines = append(lines[:maxChangeLines], fmt.Sprintf("and %d more", len(lines)-maxChangeLines))
	}
	if request.intent.RestartTriggered {
		lines = append(lines, "restart_triggers has changed.")
	}
	if hasPendingRestart {
		lines = append(lines, "A restart is pending: the "+service.GetKind()+" may not be running with the settings in its files.")
	}

	title, policy := "Restart of ", request.model.buildBusyPolicy()
	applications := review.Status.ListApplications(request.change.Secrets)
	if len(applications) > 0 {
		title += "busy "
		lines = append(lines, "Running or waiting applications: "+rollout.FormatApplicationNames(applications)+".")
		blockers := slices.DeleteFunc(applications, func(application rollout.Application) bool { return policy.CanInterrupt(application.Name) })
		lines = append(lines, policy.FormatBlockerAdvice(blockers))
	}
	if service.Restart.Master != nil {
		lines = append(lines, "Without spark.deploy.recoveryMode, a restart ends every application and loses its cached RDDs.")
	}
	if review.MasterError != nil && !review.HasMarker {
		lines = append(lines, diagnostics.FormatError(review.MasterError)+" The apply fails before it writes unless the master responds by then.")
	}
	lines = append(lines, policy.DescribeDeferral(time.Now()))
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	diags.AddWarning(fmt.Sprintf("%s%s %q", title, service.GetKind(), service.GetName()), strings.Join(lines, "\n"))
}

func warnPossibleRestart(request changeRequest, diags *diag.Diagnostics) {
	service := request.model.describeFiles()
	diags.AddWarning(fmt.Sprintf("Possible restart of %s %s", service.GetKind(), request.model.getSharedModel().ID),
		"Some values are not known until apply. The apply restarts the "+service.GetKind()+" if a setting that it reads at its start changes.")
}

func warnRetainedKeys(request changeRequest, diags *diag.Diagnostics) {
	retainedKeys := filterKeys(request.retainedKeys, func(key string) bool { return slices.Contains(request.record.ListManagedKeys(), key) })
	if len(retainedKeys) > 0 {
		diags.AddWarning("Dropped settings stay in "+request.model.getSharedModel().ID.ValueString(),
			"The earlier value of "+diagnostics.FormatList(retainedKeys)+` was a secret and was not stored, so the current value stays. To remove a key, set it to "".`)
	}
}

func warnRetainedSettings(prior resourceModel, explanation string, diags *diag.Diagnostics) {
	detail := "The files keep their current settings. " + explanation
	if !prior.getSharedModel().PendingRollout.IsNull() {
		detail += "\n\nA restart is still pending. Do it manually."
	}
	diags.AddWarning("Settings stay in "+prior.getSharedModel().ID.ValueString(), detail)
}
