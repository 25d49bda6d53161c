package diagnostics

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/rollout"
)

// FormatError returns the message of err as a sentence.
func FormatError(err error) string {
	sentence := []rune(strings.TrimSuffix(err.Error(), ".") + ".")
	firstWord, _, _ := strings.Cut(string(sentence), " ")
	// A host name, a setting and an attribute keep their letter case.
	if !strings.ContainsAny(firstWord, ".:_") {
		sentence[0] = unicode.ToUpper(sentence[0])
	}
	return string(sentence)
}

// FormatList joins the first names for a message.
func FormatList(names []string) string {
	const maxNames = 12
	if len(names) > maxNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
	}
	return strings.Join(names, ", ")
}

// ToFailure returns a copy of the rollout.Failure in err, because resources that share a rollout share its error.
func ToFailure(err error) rollout.Failure {
	if failure, ok := errors.AsType[*rollout.Failure](err); ok {
		return *failure
	}
	return rollout.Failure{Cause: err}
}

// AddFailure reports a failed rollout, registration or removal, and returns its pending steps.
func AddFailure(diags *diag.Diagnostics, operation string, failure rollout.Failure) rollout.PendingSteps {
	summary := fmt.Sprintf("%s of %s %q failed at step %q", operation, failure.TargetKind, failure.TargetName, failure.Step)
	diags.AddError(summary, FormatError(&failure))
	return failure.PendingSteps
}

// AddDeferral adds a warning if err is a deferred rollout, and returns the deferred action.
func AddDeferral(diags *diag.Diagnostics, err error) (action rollout.Action, isDeferred bool) {
	failure := ToFailure(err)
	if failure.DeferredAction == "" {
		return rollout.None, false
	}
	summary := fmt.Sprintf("Deferred the %s of %s %q", failure.DeferredAction, failure.TargetKind, failure.TargetName)
	diags.AddWarning(summary, FormatError(failure.Cause)+"\n\nNothing was changed. The next plan shows the change again.")
	return failure.DeferredAction, true
}

// SummarizeReadError returns the diagnostic summary for a failed Conductor read.
func SummarizeReadError(err error) string {
	switch conductor.GetErrorKind(err) {
	case conductor.Unreachable:
		return "Conductor is unreachable"
	case conductor.Untrusted:
		return "No trusted connection to Conductor"
	case conductor.Unauthorized:
		return "Conductor rejected the login"
	default:
		return "Cannot read from Conductor"
	}
}
