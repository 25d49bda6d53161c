// Package host contains the resources that edit the files of standalone Spark on a host, and the provider's ssh attribute.
package host

import "github.com/hashicorp/terraform-plugin-framework/resource"

// Resources lists the resource types of this family.
var Resources = []func() resource.Resource{
	func() resource.Resource { return &hostResource{resourceKind: standaloneConfigKind} },
	func() resource.Resource { return &hostResource{resourceKind: log4jConfigKind} },
}
