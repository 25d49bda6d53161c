data "spectrumconductor_instance_group" "analytics" {
  name = "analytics"
}

# The largest cache of the last five completed runs of the application "scoring".
data "spectrumconductor_measured_executor_heap" "scoring" {
  event_log_path   = "event-logs"
  application_name = "scoring"

  # The current heap is kept while it is sufficient, so a slightly different run restarts nothing.
  current_settings         = data.spectrumconductor_instance_group.analytics.effective_spark_conf
  on_insufficient_evidence = "keep_current"
}

resource "spectrumconductor_spark_config" "analytics" {
  instance_group  = "analytics"
  executor_memory = data.spectrumconductor_measured_executor_heap.scoring.executor_memory
  shared_batch    = data.spectrumconductor_measured_executor_heap.scoring.shared_batch

  interruptible_applications = ["shared-*"]
}
