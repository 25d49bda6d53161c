// Package sizing contains the data sources and functions that size executor heaps.
package sizing

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
)

// The types of this family.
var (
	DataSources = []func() datasource.DataSource{
		func() datasource.DataSource { return executorHeapDataSource{} },
		func() datasource.DataSource { return measuredHeapDataSource{} },
	}
	Functions = []func() function.Function{
		func() function.Function { return executorHeapFunction{} },
		func() function.Function { return sizeMiBFunction{} },
	}
)
