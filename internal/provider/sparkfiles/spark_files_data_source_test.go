package sparkfiles_test

import (
	"regexp"
	"testing"

	"terraform-provider-spectrumconductor/internal/provider/acctest"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
)

func TestAccSparkFiles(t *testing.T) {
	expectAttribute := func(attribute string, value knownvalue.Check) statecheck.StateCheck {
		return statecheck.ExpectKnownValue("data.spectrumconductor_spark_files.test", tfjsonpath.New(attribute), value)
	}
	resource.ParallelTest(t, resource.TestCase{
		ProtoV6ProviderFactories: acctest.ProviderFactories,
		Steps: []resource.TestStep{
			{
				Config: `
					data "spectrumconductor_spark_files" "bad" {
					  spark_conf = {
					    "spark.executor.memory" = "5.55g"
					  }
					}`,
				ExpectError: regexp.MustCompile(`(?s)"spark.executor.memory" = "5.55g".*5684m`),
			},
			{
				Config: `
					data "spectrumconductor_spark_files" "bad" {
					  default_cores      = 2
					  existing_spark_env = "export SPARK_EXECUTOR_CORES=4\n"
					}`,
				ExpectError: acctest.MatchPhrases("default_cores      = 2", "SPARK_EXECUTOR_CORES in spark-env.sh is 4"),
			},
			{
				Config: `
					terraform {
					  required_providers {
					    spectrumconductor = { source = "hashicorp/spectrumconductor" }
					  }
					}
					data "spectrumconductor_spark_files" "test" {
					  spark_conf     = provider::spectrumconductor::parse_spark_defaults("spark.hadoop.textinputformat.record.delimiter \\n\n")
					  log_level      = "WARN"
					  existing_log4j = "property.root = INFO, out\nrootLogger = $${root}\n"
					}`,
				ConfigStateChecks: []statecheck.StateCheck{
					expectAttribute("spark_defaults", knownvalue.StringExact("spark.hadoop.textinputformat.record.delimiter \\n\n")),
					expectAttribute("log4j_properties", knownvalue.StringExact("property.root = INFO, out\nrootLogger = WARN, out\n")),
				},
			},
			{
				Config: `
					resource "terraform_data" "later" {
					  input = { cores = "2", key = "spark.executor.memory" }
					}
					data "spectrumconductor_spark_files" "test" {
					  spark_version  = "2.4.3"
					  default_cores  = 2
					  unchecked_keys = [terraform_data.later.output.key]
					  spark_conf = {
					    "spark.executor.memory" = "300m"
					    "spark.executor.cores"  = terraform_data.later.output.cores
					    "spark.app.name"        = null
					    "spark.local.dir"       = ""
					  }
					  existing_spark_env      = "SPARK_MASTER_OPTS='-Da=1'\n"
					  existing_spark_defaults = "spark.app.name a\nspark.local.dir /x\nspark.executor.cores=4\n"
					}`,
				ConfigStateChecks: []statecheck.StateCheck{
					expectAttribute("spark_env", knownvalue.StringExact("SPARK_MASTER_OPTS='-Da=1 -Dspark.deploy.defaultCores=2'\n")),
					expectAttribute("spark_defaults", knownvalue.StringExact("spark.app.name a\nspark.executor.cores=2\nspark.executor.memory 300m\n")),
					expectAttribute("log4j_properties", knownvalue.Null()),
				},
			},
		},
	})
}
