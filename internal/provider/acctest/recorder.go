package acctest

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-spectrumconductor/internal/provider"
)

// Transcript records diagnostics. The testing library exposes only the errors, concatenated into one string.
type Transcript struct {
	mu          sync.Mutex
	diagnostics []*tfprotov6.Diagnostic
	// ApplyCount counts the changes that Terraform has sent to the provider.
	ApplyCount atomic.Int32
}

func (h *Transcript) recordDiagnostics(diagnostics []*tfprotov6.Diagnostic) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.diagnostics = append(h.diagnostics, diagnostics...)
}

// ListDiagnostics returns every recorded diagnostic, in order.
func (h *Transcript) ListDiagnostics() []*tfprotov6.Diagnostic {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.diagnostics)
}

// Reset discards the recorded diagnostics.
func (h *Transcript) Reset() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.diagnostics = nil
}

// ListMessages returns the recorded diagnostics of one severity, formatted by FormatDiagnostics.
func (h *Transcript) ListMessages(severity tfprotov6.DiagnosticSeverity) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return FormatDiagnostics(h.diagnostics, severity)
}

// FormatDiagnostics returns, sorted, the distinct diagnostics of one severity, each after the path of its attribute.
func FormatDiagnostics(diagnostics []*tfprotov6.Diagnostic, severity tfprotov6.DiagnosticSeverity) (found []string) {
	for _, d := range diagnostics {
		if d.Severity == severity {
			found = append(found, formatPath(d.Attribute)+": "+d.Summary+": "+d.Detail)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// recorder is a provider server that records its diagnostics.
type recorder struct {
	provider.Server
	*Transcript
}

func (r recorder) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	resp, err := r.Server.ValidateResourceConfig(ctx, req)
	r.recordDiagnostics(resp.Diagnostics)
	return resp, err
}

func (r recorder) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	resp, err := r.Server.ReadResource(ctx, req)
	r.recordDiagnostics(resp.Diagnostics)
	return resp, err
}

func (r recorder) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	resp, err := r.Server.PlanResourceChange(ctx, req)
	r.recordDiagnostics(resp.Diagnostics)
	return resp, err
}

func (r recorder) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	r.ApplyCount.Add(1)
	resp, err := r.Server.ApplyResourceChange(ctx, req)
	r.recordDiagnostics(resp.Diagnostics)
	return resp, err
}

func (r recorder) ImportResourceState(ctx context.Context, req *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	resp, err := r.Server.ImportResourceState(ctx, req)
	r.recordDiagnostics(resp.Diagnostics)
	return resp, err
}

func (r recorder) ReadDataSource(ctx context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	resp, err := r.Server.ReadDataSource(ctx, req)
	r.recordDiagnostics(resp.Diagnostics)
	return resp, err
}

func (r recorder) PlanAction(ctx context.Context, req *tfprotov6.PlanActionRequest) (*tfprotov6.PlanActionResponse, error) {
	resp, err := r.Server.PlanAction(ctx, req)
	r.recordDiagnostics(resp.Diagnostics)
	return resp, err
}

func formatPath(attribute *tftypes.AttributePath) string {
	var path strings.Builder
	for _, step := range attribute.Steps() {
		if name, isName := step.(tftypes.AttributeName); isName {
			path.WriteString("." + string(name))
		} else {
			fmt.Fprintf(&path, "[%v]", step)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

// MatchPhrases matches the phrases in order, however the CLI wraps them.
func MatchPhrases(phrases ...string) *regexp.Regexp {
	quoted := make([]string, len(phrases))
	for i, phrase := range phrases {
		quoted[i] = strings.ReplaceAll(regexp.QuoteMeta(phrase), " ", `\s+`)
	}
	return regexp.MustCompile("(?s)" + strings.Join(quoted, ".*"))
}
