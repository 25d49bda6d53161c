package host

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/standalone"
)

// Create stores nothing after a failure: the marker on the host lets the next Create finish the work.
func (r *hostResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	plan, config := r.decodeModel(ctx, req.Plan.Raw, diags), r.decodeModel(ctx, req.Config.Raw, diags)
	if diags.HasError() {
		return
	}
	ctx, cancel := rolloutschema.WithOperationTimeout(ctx, "create", plan.getSharedModel().Timeouts.Create, diags)
	defer cancel()
	state, private := r.applyPlan(ctx, plan, nil, getSecretValues(config), privateData{}, diags)
	if state != nil {
		storeModel(ctx, state, &resp.State, resp.Identity, diags)
		storePrivateData(ctx, resp.Private, private, diags)
	}
}

func (r *hostResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	plan, config, prior := r.decodeModel(ctx, req.Plan.Raw, diags), r.decodeModel(ctx, req.Config.Raw, diags), r.decodeModel(ctx, req.State.Raw, diags)
	private := loadPrivateData(ctx, req.Private, diags)
	if diags.HasError() {
		return
	}
	ctx, cancel := rolloutschema.WithOperationTimeout(ctx, "update", plan.getSharedModel().Timeouts.Update, diags)
	defer cancel()
	state, private := r.applyPlan(ctx, plan, prior, getSecretValues(config), private, diags)
	storeModel(ctx, state, &resp.State, resp.Identity, diags)
	storePrivateData(ctx, resp.Private, private, diags)
}

// applyPlan returns the state to store. After a failure that is prior, which is nil for a new resource.
func (r *hostResource) applyPlan(
	ctx context.Context, plan, prior resourceModel, secrets attrvalue.PartialMap, private privateData, diags *diag.Diagnostics,
) (resourceModel, privateData) {
	request := r.provider.buildChangeRequest(plan, prior, secrets, private)
	shared, policy, action := plan.getSharedModel(), r.provider.getPolicy(), request.decideAction()
	result, err := r.executeRequest(ctx, request, action, diags)
	_, isDeferred := diagnostics.AddDeferral(diags, err)
	if err != nil && !isDeferred {
		failure := addFailure(diags, plan, err)
		if prior != nil && failure.MayContainChange {
			record := policy.CommitPartial(request.config, request.record, result.Before)
			prior.setOwnership(record.OwnedKeys, record.OriginalValues)
		}
		if prior != nil && failure.PendingSteps.Start {
			prior.getSharedModel().setRestartPending(action == rollout.Restart)
		}
		return prior, private
	}

	record := request.record
	switch {
	case !isDeferred:
		record = policy.Commit(request.config, request.record, result.Before, result.After)
		private = privateData{SecretHashes: record.SecretHashes}
	case prior == nil:
		private.BeforeDeferral = getTriggerValues(plan)
	case private.BeforeDeferral == nil:
		private.BeforeDeferral = getTriggerValues(prior)
	}
	plan.setOwnership(append([]string{}, record.OwnedKeys...), copyValues(record.OriginalValues))
	shared.ID = computeID(plan)
	attrvalue.SetIfUnknown(&shared.Rollout, formatAction(action))
	attrvalue.SetIfUnknown(plan.getEffectiveCores(), types.Int64PointerValue(result.EffectiveCores.GetCount()))
	if shared.PendingRollout.IsUnknown() {
		shared.setRestartPending(isDeferred || result.IsRestartPending)
	}
	return plan, private
}

func (r *hostResource) executeRequest(ctx context.Context, request changeRequest, action rollout.Action, diags *diag.Diagnostics) (standalone.Result, error) {
	service, err := r.provider.buildService(request.model)
	if err != nil {
		return standalone.Result{}, err
	}
	result, err := r.provider.manager.Apply(ctx, service, rollout.Request{
		Change:        request.change,
		Intent:        request.intent,
		PlannedAction: action,
		BusyPolicy:    request.model.buildBusyPolicy(),
		OnProgress:    rolloutschema.NewProgressLogger(ctx),
	})
	name := fmt.Sprintf("%s %q", service.GetKind(), service.GetName())
	if result.CleanupError != nil {
		diags.AddWarning("Work files remain for "+name, diagnostics.FormatError(result.CleanupError)+" The next plan may show a restart, whose apply removes them.")
	}
	if err != nil {
		return result, err
	}
	if restartKeys := filterKeys(result.ChangedKeys, standalone.RequiresRestart); service.Restart == nil && len(restartKeys) > 0 {
		diags.AddWarning("A restart is due for "+name,
			"The files were written, but "+diagnostics.FormatList(restartKeys)+" takes effect only at the next start. Restart it manually, or set restart.")
	}
	if result.IsRestartPending {
		diags.AddWarning("A restart is pending for "+name, "It may not be running with the settings in its files, and this plan showed no restart. Apply again to restart it.")
	}
	if result.IsCoresUnverified {
		diags.AddWarning("The default cores of "+name+" are not verified",
			"Only the file and the restart are verified: neither the master's /environment/ page nor the arguments of its process show spark.deploy.defaultCores.")
	}
	return result, nil
}

func addFailure(diags *diag.Diagnostics, model resourceModel, err error) rollout.Failure {
	failure := diagnostics.ToFailure(err)
	if failure.TargetName == "" {
		addReadError(diags, model, err)
	} else {
		diagnostics.AddFailure(diags, "Rollout", failure)
	}
	return failure
}

func (r *hostResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	prior, private := r.decodeModel(ctx, req.State.Raw, diags), loadPrivateData(ctx, req.Private, diags)
	if diags.HasError() || private.DestroyAction == "" || private.DestroyAction == rollout.None {
		return
	}
	ctx, cancel := rolloutschema.WithOperationTimeout(ctx, "delete", prior.getSharedModel().Timeouts.Delete, diags)
	defer cancel()
	// A destroy cannot be deferred, so a deferral is an error here.
	_, err := r.executeRequest(ctx, r.provider.buildDestroyRequest(prior, private), private.DestroyAction, diags)
	if err != nil {
		addFailure(diags, prior, err)
		private.DestroyAction = ""
		storePrivateData(ctx, resp.Private, private, diags)
	}
}
