package provider

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"terraform-provider-spectrumconductor/internal/provider/fastpath"
)

// Server is every call that Terraform can make to this provider.
type Server = fastpath.Server

// frameworkServer wraps the framework's server to release the memory of finished calls and to wait for actions on stop.
type frameworkServer struct {
	Server
	// actionLock is read-locked by each running action.
	actionLock sync.RWMutex
}

// NewServer returns the protocol server of a new provider.
func NewServer(version string) Server {
	p := New(version)
	framework := providerserver.NewProtocol6(p)().(Server)
	return fastpath.NewServer(context.Background(), &frameworkServer{Server: framework}, p)
}
