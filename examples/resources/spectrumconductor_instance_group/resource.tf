# Registers, deploys and starts a group, on ports that no other group uses.
resource "spectrumconductor_instance_group" "reporting" {
  name           = "reporting"
  spark_version  = "2.4.3"
  execution_user = "egoadmin"
  deploy_home    = "/opt/spark/reporting"

  executor_memory = "4g"
  spark_conf = {
    "SPARK_EGO_APP_SCHEDULE_POLICY" = "fairshare"
    "SPARK_EGO_EXECUTOR_SLOTS_MAX"  = "16"
  }
}

output "master_url" {
  value = spectrumconductor_instance_group.reporting.master_url
}
