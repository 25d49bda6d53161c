mock_provider "spectrumconductor" {}

variables {
  name = "tftest-sizing"
}

run "small_data_fits_one_executor" {
  command = plan

  variables {
    data_size = "1.5GB"
  }

  assert {
    condition     = output.executors == 1 && spectrumconductor_instance_group.this.executor_memory == "6582m"
    error_message = "1.5 GB should need one executor of 6582m."
  }

  assert {
    condition     = spectrumconductor_instance_group.this.deletion_protection
    error_message = "A group should be protected by default."
  }
}

run "large_data_is_spread_below_the_limit" {
  command = plan

  variables {
    data_size           = "100GB"
    max_executor_memory = "16g"
  }

  assert {
    condition     = output.executors > 1 && provider::spectrumconductor::size_mib(output.executor_memory) <= 16 * 1024
    error_message = "100 GB should be spread over executors of at most 16g."
  }
}
