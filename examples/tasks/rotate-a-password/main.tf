variable "db2_password" {
  type      = string
  ephemeral = true
}

resource "spectrumconductor_spark_config" "analytics" {
  instance_group = "analytics"

  secret_spark_conf_wo         = { additionalEnv_DB2_PW = var.db2_password }
  secret_spark_conf_wo_version = 1
  interruptible_applications   = ["shared-*"]
}
