package rolloutschema

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-spectrumconductor/internal/rollout"
)

// DescribeProgress returns one line for a log or a progress event.
func DescribeProgress(p rollout.Progress) string {
	text := fmt.Sprintf("%s: %s (%s)", p.TargetName, p.Step, p.Elapsed.Round(100*time.Millisecond))
	if p.WaitingFor != "" {
		text += ", waiting for " + p.WaitingFor
	}
	return text
}

// NewProgressLogger returns a rollout.Request.OnProgress function that logs at level INFO.
func NewProgressLogger(ctx context.Context) func(rollout.Progress) {
	return func(p rollout.Progress) {
		tflog.Info(ctx, DescribeProgress(p), map[string]any{
			"group": p.TargetName, "step": p.Step, "elapsed": p.Elapsed.Round(time.Millisecond).String(), "waiting_for": p.WaitingFor,
		})
	}
}
