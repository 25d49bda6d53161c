package diagnostics

import (
	"errors"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-spectrumconductor/internal/rollout"
)

func TestFormatError(t *testing.T) {
	for message, expected := range map[string]string{
		"the value is empty":     "The value is empty.",
		"Already a sentence.":    "Already a sentence.",
		"host:8643 returned 500": "host:8643 returned 500.",
		"spark_conf is empty":    "spark_conf is empty.",
	} {
		if actual := FormatError(errors.New(message)); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}

func TestOnlyADeferralBecomesAWarning(t *testing.T) {
	var diags diag.Diagnostics
	failure := &rollout.Failure{TargetKind: "instance group", TargetName: "etl", Cause: errors.New("the maintenance_window is closed")}
	if _, isDeferred := AddDeferral(&diags, failure); isDeferred || len(diags) > 0 {
		t.Fatalf("a failure was reported as deferred: %v", diags)
	}
	failure.DeferredAction = rollout.Restart
	action, isDeferred := AddDeferral(&diags, failure)
	if action != rollout.Restart || !isDeferred || diags.WarningsCount() != 1 || diags.HasError() {
		t.Fatalf("got %q, %t and %v", action, isDeferred, diags)
	}
	if diags[0].Summary() != `Deferred the restart of instance group "etl"` || !strings.Contains(diags[0].Detail(), "maintenance_window") {
		t.Errorf("got %v", diags[0])
	}
}
