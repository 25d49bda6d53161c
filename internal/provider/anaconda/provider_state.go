package anaconda

import (
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-spectrumconductor/internal/conductor"
	"terraform-provider-spectrumconductor/internal/onboarding"
	"terraform-provider-spectrumconductor/internal/provider/diagnostics"
	"terraform-provider-spectrumconductor/internal/provider/providerdata"
)

// familyState is what the types of this family share during one plan or one apply.
type familyState struct {
	*onboarding.Manager
	// Terraform replaces a resource whose creation failed. If the resource is protected, Delete sends no request and
	// passes an instance's model by name, or a notebook's service name by id, to Create through these maps.
	unfinishedInstances sync.Map
	unfinishedNotebooks sync.Map
	// createdIDs contains the ids that Create has returned. With create_before_destroy, Delete then receives the same id.
	createdIDs sync.Map
}

// connection gives a resource or a data source access to the configured provider.
type connection struct {
	data *providerdata.Data
}

// canCallServer is false during validation, and while the provider's arguments are unknown or incomplete.
func (c *connection) canCallServer() bool { return c.data != nil && c.data.ConfigError == nil }

// getState returns nil, and adds an error to diags, if Conductor cannot be called.
func (c *connection) getState(diags *diag.Diagnostics) *familyState {
	if !c.data.CheckConfigured(diags) {
		return nil
	}
	return providerdata.GetFamilyState(c.data, func() *familyState {
		return &familyState{Manager: onboarding.NewManager(c.data.Client, c.data.Groups.Cache)}
	})
}

// findGroup returns the group whose name or UUID is reference. Otherwise it returns nil and adds an error to diags.
func (c *connection) findGroup(ctx context.Context, reference string, diags *diag.Diagnostics) *conductor.Group {
	group, err := c.data.Groups.Cache.FindGroup(ctx, reference)
	if err != nil {
		addReadError(diags, err)
	} else if group == nil {
		diags.AddAttributeError(path.Root("instance_group"), "Instance group not found",
			fmt.Sprintf("No instance group has the name or UUID %q, or the account may not view it.", reference))
	}
	return group
}

func addReadError(diags *diag.Diagnostics, err error) {
	diags.AddError(diagnostics.SummarizeReadError(err), diagnostics.FormatError(err))
}

type baseDataSource struct {
	connection
}

func (d *baseDataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.data, _ = req.ProviderData.(*providerdata.Data)
}
