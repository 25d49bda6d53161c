variable "group" {
  type = object({
    name           = string
    spark_version  = string
    execution_user = string
    deploy_home    = string
    consumer_path  = string
    resource_group = string
  })
}

variable "blind" { type = bool }
variable "memory" { type = string }
variable "protected" { type = bool }
variable "tuned" { type = bool }

variable "secret" {
  type      = string
  ephemeral = true
}

variable "secret_version" { type = number }

resource "spectrumconductor_instance_group" "test" {
  name           = var.group.name
  spark_version  = var.group.spark_version
  execution_user = var.group.execution_user
  deploy_home    = var.group.deploy_home
  consumer_path  = var.group.consumer_path
  resource_group = var.group.resource_group

  executor_memory              = var.memory
  secret_spark_conf_wo         = var.secret_version == null ? null : { "spark.ssl.keyPassword" = var.secret }
  secret_spark_conf_wo_version = var.secret_version

  allow_blind_save    = var.blind
  deletion_protection = var.protected
}

resource "spectrumconductor_spark_config" "test" {
  count = var.tuned ? 1 : 0

  instance_group   = spectrumconductor_instance_group.test.id
  spark_conf       = { "spark.network.timeout" = "300s" }
  allow_blind_save = var.blind
}

data "spectrumconductor_applications" "test" {
  instance_group = spectrumconductor_instance_group.test.id
}
