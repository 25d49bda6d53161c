package sizing_test

import (
	"regexp"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"

	"terraform-provider-spectrumconductor/internal/provider/acctest"
)

func TestAccExecutorHeapFunctionMatchesDataSource(t *testing.T) {
	resource.ParallelTest(t, resource.TestCase{
		ProtoV6ProviderFactories: acctest.ProviderFactories,
		Steps: []resource.TestStep{{
			Config: `
				data "spectrumconductor_executor_heap" "reference" {
				  data_size           = "12 GBytes"
				  load_fraction       = 1 / 3
				  max_executor_memory = "5g"
				  spark_version       = 3.5
				  tasks_per_executor  = "2"
				}
				resource "terraform_data" "unknown" {
				  input = "1,5 GB"
				}
				locals {
				  result = provider::spectrumconductor::executor_heap({
				    data_size           = "12 GBytes"
				    load_fraction       = 1 / 3
				    max_executor_memory = "5g"
				    spark_version       = 3.5
				    tasks_per_executor  = "2"
				    executors           = null
				    partition_size      = tostring(null)
				    cache_fraction      = tonumber(null)
				  })
				}
				output "equal_attributes" {
				  value = join(" ", [for name, value in local.result : name if value == lookup(data.spectrumconductor_executor_heap.reference, name, null)])
				}
				output "from_unknown" {
				  value = provider::spectrumconductor::executor_heap({ data_size = terraform_data.unknown.output }).executor_memory
				}
				output "from_map" {
				  value = provider::spectrumconductor::executor_heap(tomap({ data_size = "1.5GB", executors = 2 })).executor_memory
				}
				output "warning" {
				  value = one(provider::spectrumconductor::executor_heap({ data_size = "10GB" }).warnings)
				}`,
			ConfigStateChecks: []statecheck.StateCheck{
				statecheck.ExpectKnownOutputValue("equal_attributes", knownvalue.StringExact(
					"eviction_safe_memory executor_memory executor_memory_mib executors explanation ibm_rule_gb ibm_rule_memory in_memory_mib")),
				statecheck.ExpectKnownOutputValue("from_unknown", knownvalue.StringExact("6582m")),
				statecheck.ExpectKnownOutputValue("from_map", knownvalue.StringExact("3702m")),
				statecheck.ExpectKnownOutputValue("warning", knownvalue.StringRegexp(regexp.MustCompile(`max_executor_memory = "31g"`))),
			},
		}},
	})
}

func TestAccSizeFunctionsRejectInvalidArguments(t *testing.T) {
	resource.ParallelTest(t, resource.TestCase{
		ProtoV6ProviderFactories: acctest.ProviderFactories,
		Steps: []resource.TestStep{{
			Config: `
				data "spectrumconductor_executor_heap" "requires_provider" {
				  data_size = "1g"
				}
				output "errors" {
				  value = [
				    provider::spectrumconductor::executor_heap("1.5GB"),
				    provider::spectrumconductor::executor_heap({}),
				    provider::spectrumconductor::executor_heap({ datasize = "1g" }),
				    provider::spectrumconductor::executor_heap({ data_size = ["1g"] }),
				    provider::spectrumconductor::executor_heap({ data_size = "1g", executors = 1.5 }),
				    provider::spectrumconductor::executor_heap({ data_size = "1g", load_fraction = "half" }),
				    provider::spectrumconductor::executor_heap({ data_size = "1.536 MB", partition_size = 128 }),
				    provider::spectrumconductor::size_mib("2.048 MB"),
				  ]
				}`,
			ExpectError: acctest.MatchPhrases("inputs must be an object", "data_size is required", `unsupported attribute "datasize"`,
				"data_size must be a string or a number", "executors must be an integer", "load_fraction must be a number",
				"as 1536 or as 1.5360", "Invalid partition_size", "as 2048 or as 2.0480"),
		}},
	})
}
