package anaconda

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-spectrumconductor/internal/provider/attrvalue"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/provider/providerdata"
)

var endpointAttribute = schema.StringAttribute{
	Computed:            true,
	MarkdownDescription: "The address at which the object was last found. If another address does not list it, the plan fails instead of treating it as removed.",
}

type baseResource struct {
	connection
}

func (r *baseResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.data, _ = req.ProviderData.(*providerdata.Data)
}

func (r *baseResource) getEndpoint() types.String {
	return types.StringValue(r.data.Client.ListEndpoints()[0])
}

func (r *baseResource) isSameEndpoint(recorded types.String) bool {
	return recorded.IsNull() || recorded.Equal(r.getEndpoint())
}

// checkSameCluster reports whether the absence of the described object means that it was removed. If not, it adds an error to diags.
func (r *baseResource) checkSameCluster(recorded types.String, description string, diags *diag.Diagnostics) bool {
	if r.isSameEndpoint(recorded) {
		return true
	}
	diags.AddError("The endpoint may belong to another cluster", fmt.Sprintf(
		"%s was last found at %s, and %s does not list it. Nothing was changed.\n\nCorrect the provider's endpoint or SPECTRUMCONDUCTOR_ENDPOINT. "+
			"If the cluster has moved and the object was removed, remove this resource with `terraform state rm`.",
		description, recorded.ValueString(), r.getEndpoint().ValueString()))
	return false
}

// checkLookup reports whether a refresh found the object. Otherwise it adds an error or removes the resource from the state.
func (r *baseResource) checkLookup(ctx context.Context, recorded types.String, description string, exists bool, err error, resp *resource.ReadResponse) bool {
	if err != nil {
		addReadError(&resp.Diagnostics, err)
		return false
	}
	if !exists && r.checkSameCluster(recorded, description, &resp.Diagnostics) {
		resp.State.RemoveResource(ctx)
	}
	return exists
}

// canDelete prevents a destroy without a refresh from interpreting another cluster's response as a removal.
func (r *baseResource) canDelete(recorded types.String, description string, exists func() (bool, error), diags *diag.Diagnostics) bool {
	if r.isSameEndpoint(recorded) {
		return true
	}
	isFound, err := exists()
	if err != nil {
		addReadError(diags, err)
		return false
	}
	return isFound || r.checkSameCluster(recorded, description, diags)
}

// addOperationError reports a failed write. operation is a noun, such as "Creation".
func addOperationError(diags *diag.Diagnostics, operation, description string, err error, isResumable bool) {
	detail := diagnostics.FormatError(err)
	if isResumable {
		detail += "\n\nThe next apply finishes the work."
	}
	diags.AddError(operation+" failed: "+description, detail)
}

func setAttributes(ctx context.Context, state *tfsdk.State, values map[string]string, diags *diag.Diagnostics) {
	for name, value := range values {
		diags.Append(state.SetAttribute(ctx, path.Root(name), attrvalue.ToStringOrNull(value))...)
	}
}

// splitImportID returns the segments of id, or nil and an error in diags unless it has the segments of format.
func splitImportID(id, format string, diags *diag.Diagnostics) []string {
	segments := strings.Split(id, "/")
	for i, segment := range segments {
		segments[i] = strings.TrimSpace(segment)
	}
	if len(segments) != strings.Count(format, "/")+1 || slices.Contains(segments, "") {
		diags.AddError("Invalid import id", fmt.Sprintf("Expected %s, but got %q.", format, id))
		return nil
	}
	return segments
}

const timeoutDescription = "A duration such as `90m`. Default `60m`."

func newTimeoutsAttribute(ctx context.Context, hasUpdate bool) schema.Attribute {
	return timeouts.Attributes(ctx, timeouts.Opts{
		Create: true, CreateDescription: timeoutDescription,
		Update: hasUpdate, UpdateDescription: timeoutDescription,
		Delete: true, DeleteDescription: timeoutDescription,
	})
}

// protectionModel contains the attributes of a resource that deletion_protection guards.
type protectionModel struct {
	DeletionProtection types.Bool `tfsdk:"deletion_protection"`
	CreationPending    types.Bool `tfsdk:"creation_pending"`
}

func addProtectionAttributes(attributes map[string]schema.Attribute, consequence string) map[string]schema.Attribute {
	attributes["deletion_protection"] = schema.BoolAttribute{
		Optional: true, Computed: true, Default: booldefault.StaticBool(true),
		MarkdownDescription: "Rejects a destroy or a replacement, " + consequence + ". Apply `false` first to permit one. Default `true`.",
	}
	attributes["creation_pending"] = schema.BoolAttribute{
		Computed:            true,
		MarkdownDescription: "True after a creation that failed or was interrupted. The next apply finishes the same object.",
	}
	return attributes
}

// checkDeletionPermitted adds an error to diags if the prior state m forbids action, which is "destroyed" or "replaced".
func (m protectionModel) checkDeletionPermitted(description, action string, diags *diag.Diagnostics) bool {
	isProtected := m.DeletionProtection.ValueBool()
	if isProtected {
		diags.AddAttributeError(path.Root("deletion_protection"), description+" is protected from deletion",
			fmt.Sprintf("It cannot be %s while deletion_protection is true. Apply deletion_protection = false on its own first. "+
				"To stop managing it without deleting it, use a removed block.", action))
	}
	return !isProtected
}

// checkReplacementPermitted adds an error to diags if the prior state m or plan forbids the replacement that changedNames require.
func (m protectionModel) checkReplacementPermitted(plan protectionModel, description string, changedNames []string, diags *diag.Diagnostics) {
	isProtected := m.DeletionProtection.ValueBool() || !plan.DeletionProtection.Equal(types.BoolValue(false))
	action := "replaced, which a change of " + strings.Join(changedNames, " and ") + " requires,"
	protectionModel{DeletionProtection: types.BoolValue(isProtected)}.checkDeletionPermitted(description, action, diags)
}

func addReleaseWarning(diags *diag.Diagnostics, description string) {
	diags.AddWarning(description+" was not deleted", "Its creation did not finish and deletion_protection is true. "+
		"If the configuration still contains it, this apply finishes it. Otherwise delete it in the console.")
}

// isReleasedOnDelete reports whether Delete must send no request and leave the object to a later Create.
func (m protectionModel) isReleasedOnDelete() bool {
	return m.CreationPending.ValueBool() && m.DeletionProtection.ValueBool()
}

// checkDestroyPlan validates a plan that destroys the resource whose prior state is m.
func (m protectionModel) checkDestroyPlan(description string, diags *diag.Diagnostics) {
	if !m.isReleasedOnDelete() {
		m.checkDeletionPermitted(description, "destroyed", diags)
		return
	}
	diags.AddWarning(description+" remains on the cluster",
		"Its creation did not finish and deletion_protection is true, so the destroy only removes it from the state. Delete it in the console.")
}

func setImportedProtection(ctx context.Context, state *tfsdk.State, diags *diag.Diagnostics) {
	diags.Append(state.SetAttribute(ctx, path.Root("deletion_protection"), true)...)
	diags.Append(state.SetAttribute(ctx, path.Root("creation_pending"), false)...)
}
