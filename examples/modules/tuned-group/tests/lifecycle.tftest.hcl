# Creates a group and removes it again, on the cluster that SPECTRUMCONDUCTOR_ENDPOINT names.
variables {
  name                = "tftest-lifecycle"
  data_size           = "1.5GB"
  deletion_protection = false
}

run "starts_with_the_heap" {
  assert {
    condition     = spectrumconductor_instance_group.this.state == "STARTED"
    error_message = "The group should be started."
  }

  assert {
    condition     = spectrumconductor_instance_group.this.effective_spark_conf["spark.executor.memory"] == output.executor_memory
    error_message = "The group should have the computed heap."
  }
}

run "no_change_plans_no_rollout" {
  command = plan

  assert {
    condition     = spectrumconductor_instance_group.this.rollout == "none"
    error_message = "A plan without a change should have no rollout."
  }
}

run "more_data_plans_a_restart" {
  command = plan

  variables {
    data_size = "3GB"
  }

  assert {
    condition     = spectrumconductor_instance_group.this.rollout == "restart"
    error_message = "A new heap should be planned as a restart."
  }
}
