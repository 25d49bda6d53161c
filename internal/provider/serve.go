package provider

import (
	"cmp"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
)

// Serve makes this process the provider, until Terraform ends it. With attach, it waits for Terraform to connect.
func Serve(address, version string, attach bool) error {
	var options []tf6server.ServeOpt
	if attach {
		options = append(options, tf6server.WithManagedDebug())
	} else {
		// A CI runner that cancels a job signals the whole process group. Terraform then asks for a stop, which rolls back.
		signal.Ignore(syscall.SIGTERM)
	}
	// By default the plugin libraries log every attribute at trace level, which Terraform parses and discards.
	if cmp.Or(os.Getenv("TF_LOG_SDK"), os.Getenv("TF_LOG_SDK_PROTO"), os.Getenv("TF_LOG_SDK_FRAMEWORK")) == "" {
		if err := os.Setenv("TF_LOG_SDK", cmp.Or(os.Getenv("TF_LOG_PROVIDER"), os.Getenv("TF_LOG"), "OFF")); err != nil {
			return err
		}
	}
	// The heap is small and nearly all garbage, so the default GOGC would collect it hundreds of times a plan.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(250)
	}
	return tf6server.Serve(address, func() tfprotov6.ProviderServer { return NewServer(version) }, options...)
}
