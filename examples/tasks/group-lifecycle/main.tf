resource "spectrumconductor_instance_group" "reporting" {
  name           = "reporting"
  spark_version  = "2.4.3"
  execution_user = "egoadmin"
  deploy_home    = "/opt/spark/reporting"

  desired_state       = "started"
  deletion_protection = true
}
