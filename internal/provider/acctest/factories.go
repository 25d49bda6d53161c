package acctest

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-spectrumconductor/internal/provider"
)

// ProviderFactories serves the provider to tests that do not inspect diagnostics.
var ProviderFactories = NewFactories(&Transcript{})

// NewFactories returns factories that start a new provider for every CLI command, as Terraform does.
func NewFactories(transcript *Transcript) map[string]func() (tfprotov6.ProviderServer, error) {
	return map[string]func() (tfprotov6.ProviderServer, error){
		"spectrumconductor": func() (tfprotov6.ProviderServer, error) {
			return recorder{provider.NewServer("test"), transcript}, nil
		},
	}
}
