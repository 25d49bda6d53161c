package provider_test

import (
	"regexp"
	"testing"

	"terraform-provider-spectrumconductor/internal/provider/acctest"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
)

func TestAccFunctions(t *testing.T) {
	resource.ParallelTest(t, resource.TestCase{
		ProtoV6ProviderFactories: acctest.ProviderFactories,
		Steps: []resource.TestStep{
			{
				Config: `
					output "size" { value = provider::spectrumconductor::size_mib("8192") }
					output "conf" { value = provider::spectrumconductor::parse_spark_defaults("\nspark.ssl.keyPassword x") }`,
				ExpectError: regexp.MustCompile(`(?s)"8192MB".*line\s+2\s+contains|line\s+2\s+contains.*"8192MB"`),
			},
			{
				Config: `
					output "sizes" { value = [for size in ["2g", "1.5 GiB", "512k"] : provider::spectrumconductor::size_mib(size)] }
					output "conf" { value = provider::spectrumconductor::parse_spark_defaults("# c\r\nspark.a = 1 \r\n") }
					output "empty" { value = provider::spectrumconductor::parse_spark_defaults("") }`,
				ConfigStateChecks: []statecheck.StateCheck{
					statecheck.ExpectKnownOutputValue("sizes", knownvalue.TupleExact([]knownvalue.Check{
						knownvalue.Int64Exact(2048), knownvalue.Int64Exact(1536), knownvalue.Float64Exact(0.5),
					})),
					statecheck.ExpectKnownOutputValue("conf", knownvalue.MapExact(map[string]knownvalue.Check{"spark.a": knownvalue.StringExact("1")})),
					statecheck.ExpectKnownOutputValue("empty", knownvalue.MapSizeExact(0)),
				},
			},
		},
	})
}
