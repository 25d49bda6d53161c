package rolloutschema

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"terraform-provider-spectrumconductor/internal/rollout"
)

// DefaultTimeout applies to each operation that the timeouts attribute omits.
const DefaultTimeout = 60 * time.Minute

// TimeoutDescription documents the timeout of an operation that can roll back.
const TimeoutDescription = "A duration such as `90m`. Default `60m`. A rollback has up to 20 minutes of its own."

// TimeoutsAttribute is the schema of the timeouts attribute.
var TimeoutsAttribute = func() schema.Attribute {
	return timeouts.Attributes(context.Background(), timeouts.Opts{
		Create: true, Read: true, Update: true, Delete: true,
		CreateDescription: TimeoutDescription,
		ReadDescription:   "A duration such as `5m`. Default `60m`.",
		UpdateDescription: TimeoutDescription,
		DeleteDescription: TimeoutDescription,
	})
}()

// TimeoutGetter is one of the getters of the timeouts attribute, such as Update.
type TimeoutGetter func(context.Context, time.Duration) (time.Duration, diag.Diagnostics)

// WithOperationTimeout limits ctx to timeouts.<operation>. The context's cause names that attribute and its value.
func WithOperationTimeout(ctx context.Context, operation string, getTimeout TimeoutGetter, diags *diag.Diagnostics) (context.Context, context.CancelFunc) {
	limit, timeoutDiags := getTimeout(ctx, DefaultTimeout)
	diags.Append(timeoutDiags...)
	return rollout.WithTimeout(ctx, limit, "timeouts."+operation)
}
