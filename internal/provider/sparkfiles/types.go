// Package sparkfiles contains the data sources and functions that read and render standalone Spark's configuration files.
package sparkfiles

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
)

// The types of this family.
var (
	DataSources = []func() datasource.DataSource{
		func() datasource.DataSource { return sparkFilesDataSource{} },
	}
	Functions = []func() function.Function{
		func() function.Function { return parseSparkDefaultsFunction{} },
	}
)
