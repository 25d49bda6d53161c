resource "spectrumconductor_spark_config" "analytics" {
  instance_group             = "analytics"
  executor_memory            = "8g"
  interruptible_applications = ["shared-*"]

  lifecycle {
    postcondition {
      condition     = var.allow_restart || self.rollout == "none"
      error_message = "This change affects a running group. Plan with -var allow_restart=true."
    }
  }
}

variable "allow_restart" {
  type    = bool
  default = false
}
