resource "spectrumconductor_spark_config" "this" {
  instance_group  = "analytics"
  executor_memory = "4g"
  desired_state   = "unchanged"
}
