package sizing_test

import (
	"regexp"
	"testing"

	"terraform-provider-spectrumconductor/internal/provider/acctest"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
)

func TestAccExecutorHeap(t *testing.T) {
	expectAttribute := func(name, attribute string, value knownvalue.Check) statecheck.StateCheck {
		return statecheck.ExpectKnownValue("data.spectrumconductor_executor_heap."+name, tfjsonpath.New(attribute), value)
	}
	resource.ParallelTest(t, resource.TestCase{
		ProtoV6ProviderFactories: acctest.ProviderFactories,
		Steps: []resource.TestStep{
			{
				Config: `
					data "spectrumconductor_executor_heap" "invalid" {
					  data_size = "1,500GB"
					}`,
				ExpectError: regexp.MustCompile(`(?s)Invalid data_size.*data_size = "1,500GB".*comma`),
			},
			{
				Config: `
					data "spectrumconductor_executor_heap" "defaults" {
					  data_size = "1.5GB"
					}
					resource "terraform_data" "unknown" {
					  input = { size = "12 GiB", load = 0.5 }
					}
					data "spectrumconductor_executor_heap" "full" {
					  data_size           = terraform_data.unknown.output.size
					  load_fraction       = terraform_data.unknown.output.load
					  expansion_factor    = 1.5
					  max_executor_memory = "5g"
					  spark_version       = "3.0.1"
					  memory_fraction     = 0.7
					  storage_fraction    = 0.8
					  garbage_collector   = "g1"
					  tasks_per_executor  = 2
					  partition_size      = "64m"
					  cache_fraction      = 0.6
					}`,
				ConfigStateChecks: []statecheck.StateCheck{
					expectAttribute("defaults", "executor_memory", knownvalue.StringExact("6582m")),
					expectAttribute("defaults", "executor_memory_mib", knownvalue.Int64Exact(6582)),
					expectAttribute("defaults", "eviction_safe_memory", knownvalue.StringExact("12825m")),
					expectAttribute("defaults", "ibm_rule_gb", knownvalue.Float64Exact(5.5556)),
					expectAttribute("defaults", "ibm_rule_memory", knownvalue.StringExact("5689m")),
					expectAttribute("defaults", "in_memory_mib", knownvalue.Int64Exact(3072)),
					expectAttribute("defaults", "explanation", knownvalue.StringRegexp(regexp.MustCompile(`IBM's rule: 3072 MiB`))),
					expectAttribute("full", "executors", knownvalue.Int64Exact(3)),
					expectAttribute("full", "executor_memory", knownvalue.StringExact("4783m")),
					expectAttribute("full", "eviction_safe_memory", knownvalue.StringExact("5904m")),
					expectAttribute("full", "ibm_rule_memory", knownvalue.StringExact("5120m")),
				},
			},
		},
	})
}
