// Package anaconda contains the resources and data sources for Anaconda instances, conda environments, users' notebooks and applications.
package anaconda

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// The types of this family.
var (
	Resources = []func() resource.Resource{
		func() resource.Resource { return &instanceResource{} },
		func() resource.Resource { return &environmentResource{} },
		func() resource.Resource { return &notebookResource{} },
	}
	DataSources = []func() datasource.DataSource{
		func() datasource.DataSource { return &instanceDataSource{} },
		func() datasource.DataSource { return &applicationsDataSource{} },
	}
)
