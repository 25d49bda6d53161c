variable "keystore_password" {
  type      = string
  ephemeral = true
}

# Only the settings named here are managed. The group keeps all its others,
# and a key that is dropped later gets its earlier value back.
resource "spectrumconductor_spark_config" "analytics" {
  instance_group  = "analytics"
  executor_memory = "6g"

  shared_batch = {
    context_pool_size = 10
    max_jobs          = 200
  }

  spark_conf = {
    "spark.network.timeout"        = "300s"
    "spark.sql.shuffle.partitions" = "" # must be unset
  }

  # In no plan and no state. Raise the version to send a new value.
  secret_spark_conf_wo         = { "spark.ssl.keyStorePassword" = var.keystore_password }
  secret_spark_conf_wo_version = 1

  # A change restarts the group. Wait up to half an hour for its applications
  # to finish, except shared contexts, which never do.
  idle_timeout               = "30m"
  interruptible_applications = ["shared-*"]
}
