package group

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// listResource lists the groups as either resource.
type listResource struct{ baseResource }

var _ list.ListResourceWithConfigure = (*listResource)(nil)

func (r *listResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	attributes := map[string]schema.Attribute{}
	for _, filter := range filterAttributes {
		attributes[filter.name] = schema.StringAttribute{Optional: true, Validators: filter.validators, MarkdownDescription: filter.description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Lists instance groups for `terraform query`, each as a `" + r.typeName + "` to import. Needs Terraform 1.14.",
		Attributes:          attributes,
	}
}

func (r *listResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var filter filterModel
	diags := req.Config.Get(ctx, &filter)
	groups := filter.filterGroups(ctx, r.provider, &diags)
	if diags.HasError() {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	stream.Results = func(yield func(list.ListResult) bool) {
		for i, group := range groups {
			if req.Limit > 0 && int64(i) == req.Limit {
				return
			}
			result := req.NewListResult(ctx)
			result.DisplayName = group.Name
			setIdentity(ctx, result.Identity, types.StringValue(group.ID), &result.Diagnostics)
			if req.IncludeResource {
				state := tfsdk.State(*result.Resource)
				result.Diagnostics.Append(r.importGroup(ctx, r.provider, group, &state)...)
				result.Resource.Raw = state.Raw
			}
			isTruncated := int64(i) == req.Limit-1 && i < len(groups)-1
			if isTruncated {
				result.Diagnostics.AddWarning("Not every instance group is listed", "More groups match than the list block's limit allows. Raise limit, which is 100 by default.")
			}
			if !yield(result) {
				return
			}
		}
	}
}
