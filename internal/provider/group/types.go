// Package group contains the resources, data sources and action for Conductor instance groups.
package group

import (
	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// The types of this family.
var (
	Resources = []func() resource.Resource{
		func() resource.Resource { return &sparkConfigResource{sparkConfigBase} },
		func() resource.Resource { return &instanceGroupResource{instanceGroupBase} },
	}
	ListResources = []func() list.ListResource{
		func() list.ListResource { return &listResource{sparkConfigBase} },
		func() list.ListResource { return &listResource{instanceGroupBase} },
	}
	DataSources = []func() datasource.DataSource{
		func() datasource.DataSource { return &groupDataSource{} },
		func() datasource.DataSource { return &groupsDataSource{} },
	}
	Actions = []func() action.Action{
		func() action.Action { return &restartAction{} },
	}
)
