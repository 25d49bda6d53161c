package sizing

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework-validators/datasourcevalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-spectrumconductor/internal/eventlog"
	"terraform-provider-spectrumconductor/internal/heap"
	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
)

// The values of on_insufficient_evidence.
const (
	policyError       = "error"
	policyKeepCurrent = "keep_current"
)

type measuredHeapDataSource struct{}

var (
	_ datasource.DataSourceWithValidateConfig   = measuredHeapDataSource{}
	_ datasource.DataSourceWithConfigValidators = measuredHeapDataSource{}
)

func (measuredHeapDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_measured_executor_heap"
}

func (measuredHeapDataSource) ConfigValidators(context.Context) []datasource.ConfigValidator {
	return []datasource.ConfigValidator{
		datasourcevalidator.ExactlyOneOf(path.MatchRoot(keyEventLogPath), path.MatchRoot(keyHistoryServerURL), path.MatchRoot(keyApplicationURL)),
		datasourcevalidator.Conflicting(path.MatchRoot("application_id"), path.MatchRoot("application_name")),
	}
}

func (measuredHeapDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var model measuredHeapModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	diagnostics.AddProblems(&resp.Diagnostics, heap.CheckMeasuredRequest(model.buildRequest()), path.Root)
	if model.shouldKeepCurrent() && model.CurrentSettings.IsNull() {
		resp.Diagnostics.AddAttributeError(path.Root("on_insufficient_evidence"), "Missing current_settings",
			`"keep_current" returns the values in current_settings. Set current_settings to the group's effective_spark_conf.`)
	}
}

func (m *measuredHeapModel) shouldKeepCurrent() bool {
	return attrvalue.NormalizeEnum(m.OnInsufficientEvidence) == policyKeepCurrent
}

func (measuredHeapDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model measuredHeapModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	measurement, err := model.measureSource(ctx)
	if err == nil {
		model.computeHeap(measurement, &resp.Diagnostics)
	} else {
		model.handleMeasurementError(ctx, err, &resp.Diagnostics)
	}
	if !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

func (m *measuredHeapModel) computeHeap(measurement *eventlog.Measurement, diags *diag.Diagnostics) {
	result, problems := heap.ComputeMeasuredHeap(m.buildRequest(), buildWorkload(measurement))
	if result != nil {
		m.setResult(result, measurement)
		problems = append(problems, listMeasurementWarnings(measurement, m.getSourceKey())...)
	}
	diagnostics.AddProblems(diags, problems, path.Root)
}

func (m *measuredHeapModel) handleMeasurementError(ctx context.Context, err error, diags *diag.Diagnostics) {
	sourcePath := path.Root(m.getSourceKey())
	isConfigurationError := errors.Is(err, eventlog.ErrAmbiguousQuery) || errors.Is(err, errInvalidCertificate)
	if !m.shouldKeepCurrent() || isConfigurationError || ctx.Err() != nil {
		diags.AddAttributeError(sourcePath, "Cannot measure the cache", err.Error()+".")
		return
	}
	m.setCurrentSettings()
	diags.AddAttributeWarning(sourcePath, "Cannot measure the cache, so current_settings are kept", err.Error()+".")
}
