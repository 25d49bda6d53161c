// Package diagnostics converts errors and validation problems to Terraform diagnostics.
package diagnostics

import (
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-spectrumconductor/internal/spark"
)

// AddProblems reports each problem on the attribute that names its key.
func AddProblems(diags *diag.Diagnostics, problems []spark.Problem, pathOf func(key string) path.Path) {
	for _, problem := range problems {
		// Appended directly: AddAttributeError compares with every earlier diagnostic, which is quadratic.
		if problem.Severity == spark.Error {
			*diags = append(*diags, diag.NewAttributeErrorDiagnostic(pathOf(problem.Key), problem.Summary, problem.Detail))
		} else {
			*diags = append(*diags, diag.NewAttributeWarningDiagnostic(pathOf(problem.Key), problem.Summary, problem.Detail))
		}
	}
}
