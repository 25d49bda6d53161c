resource "spectrumconductor_instance_group" "this" {
  name            = "analytics"
  spark_version   = "2.4.3"
  execution_user  = "egoadmin"
  deploy_home     = "/opt/spark/analytics"
  executor_memory = "4g"

  deletion_protection = false
}
