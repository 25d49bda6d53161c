terraform {
  required_providers {
    spectrumconductor = {
      source = "terraform.local/local/spectrumconductor"
    }
  }
}

provider "spectrumconductor" {
  endpoint            = "https://conductor.example.com:8643"
  username            = "deployer" # password from SPECTRUMCONDUCTOR_PASSWORD
  ca_certificate_file = "cacert.pem"
}

data "spectrumconductor_executor_heap" "training" {
  data_size = "1.5GB"
}

resource "spectrumconductor_spark_config" "analytics" {
  instance_group  = "analytics"
  executor_memory = data.spectrumconductor_executor_heap.training.executor_memory

  shared_batch = {
    cached_executor_idle_timeout = 2147483647
    context_pool_size            = 10
    max_jobs                     = 200
    rdd_wait_timeout_ms          = 120000
  }
  spark_conf = { "spark.network.timeout" = "300s" }

  interruptible_applications = ["shared-*"]
}
