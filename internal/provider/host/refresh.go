package host

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/provider/rolloutschema"
	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/rollout"
	"terraform-provider-spectrumconductor/internal/settings"
)

func (r *hostResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	state, private := r.decodeModel(ctx, req.State.Raw, diags), loadPrivateData(ctx, req.Private, diags)
	if diags.HasError() {
		return
	}
	shared, before := state.getSharedModel(), state.cloneModel()
	diags.Append(resp.Identity.Set(ctx, identityModel{shared.ID})...)
	ctx, cancel := rolloutschema.WithOperationTimeout(ctx, "read", shared.Timeouts.Read, diags)
	defer cancel()

	record := buildRecord(state, private)
	stored := maps.Clone(record.Values)
	for _, key := range record.ListManagedKeys() {
		stored[key] = record.Values[key]
	}
	service, err := r.provider.buildService(state)
	if err != nil {
		addReadError(diags, state, err)
		return
	}
	observation, err := r.provider.manager.Refresh(ctx, service, stored)
	if err != nil {
		addReadError(diags, state, err)
		return
	}

	refreshed := r.provider.getPolicy().Refresh(record, observation.Values)
	driftedValues := maps.Clone(refreshed.Values)
	maps.DeleteFunc(driftedValues, func(key, value string) bool { return value == record.Values[key] })
	state.setValues(driftedValues)
	if !slices.Equal(refreshed.OwnedKeys, record.OwnedKeys) {
		state.setOwnership(refreshed.OwnedKeys, refreshed.OriginalValues)
	}
	// terraform test passes state between its runs without NormalizeState.
	shared.Rollout = formatAction(rollout.None)
	shared.setRestartPending(observation.IsRestartPending)
	*state.getEffectiveCores() = types.Int64PointerValue(observation.EffectiveCores.GetCount())
	if private.BeforeDeferral != nil {
		private.BeforeDeferral.restoreInState(state)
	}

	if !reflect.DeepEqual(state, before) {
		diags.Append(resp.State.Set(ctx, state)...)
	}
	if private.BeforeDeferral != nil || !reflect.DeepEqual(refreshed.SecretHashes, private.SecretHashes) {
		storePrivateData(ctx, resp.Private, privateData{SecretHashes: refreshed.SecretHashes}, diags)
	}
}

// parseImportID splits HOST:PATH, where HOST may contain a port.
func parseImportID(id string) (host, filePath string, err error) {
	host, filePath, isSeparated := strings.Cut(strings.TrimSpace(id), ":/")
	_, _, err = remote.ParseAddress(host)
	if !isSeparated || err != nil || strings.HasPrefix(filePath, "/") || validatePath("/"+filePath) != nil {
		return "", "", errors.New(`expected HOST:PATH with an absolute path, such as "zos1.example.com:/etc/spark/conf"`)
	}
	return host, "/" + filePath, nil
}

func (r *hostResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	diags := &resp.Diagnostics
	var identity identityModel
	if req.ID == "" && req.Identity != nil {
		diags.Append(req.Identity.Get(ctx, &identity)...)
	}
	host, filePath, err := parseImportID(cmp.Or(req.ID, identity.ID.ValueString()))
	if err != nil {
		diags.AddError("Invalid import ID", diagnostics.FormatError(err))
		return
	}
	attributes := map[string]string{
		"id": formatID(host, filePath), "host": host, r.pathName: filePath,
		"write_method": writeByRename, "on_destroy": keepOnDestroy, "rollout": string(rollout.None),
	}
	maps.Copy(attributes, r.importDefaults)
	for name, value := range attributes {
		diags.Append(resp.State.SetAttribute(ctx, path.Root(name), value)...)
	}
	state := r.decodeModel(ctx, resp.State.Raw, diags)
	if diags.HasError() {
		return
	}
	r.importValues(ctx, state, diags)
	state.setOwnership([]string{}, settings.Map{})
	storeModel(ctx, state, &resp.State, resp.Identity, diags)
}

// importValues stores the public values of the files in state.
func (r *hostResource) importValues(ctx context.Context, state resourceModel, diags *diag.Diagnostics) {
	service, err := r.provider.buildService(state)
	if err != nil {
		addReadError(diags, state, err)
		return
	}
	values, skippedFiles, err := service.ReadAllValues(ctx)
	if err != nil {
		addReadError(diags, state, err)
		return
	}
	for _, reason := range skippedFiles {
		diags.AddWarning("A file of "+service.GetName()+" was not imported", diagnostics.FormatError(reason))
	}
	publicValues, hiddenKeys := r.provider.getPolicy().SplitSettings(values)
	state.setValues(publicValues)
	if len(hiddenKeys) > 0 {
		diags.AddWarning("Some settings of "+service.GetName()+" were not imported",
			"Their values could be secrets, so they stay on the host and are not managed: "+diagnostics.FormatList(hiddenKeys)+
				". To manage one, name it in spark_conf or "+secretsName+".")
	}
}

func getTriggerValues(model resourceModel) *triggerValues {
	_, version := model.getSecrets()
	return &triggerValues{RestartTriggers: model.getSharedModel().getTriggers(), SecretsVersion: version.ValueString()}
}

// restoreInState makes the next plan show a deferred change of v again, as a refresh does for the settings.
func (v *triggerValues) restoreInState(state resourceModel) {
	if shared := state.getSharedModel(); !maps.Equal(shared.getTriggers(), v.RestartTriggers) {
		shared.RestartTriggers = attrvalue.ToStringMapOrNull(v.RestartTriggers)
	}
	_, version := state.getSecrets()
	*version = attrvalue.ToStringOrNull(v.SecretsVersion)
}
