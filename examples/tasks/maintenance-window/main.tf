resource "spectrumconductor_spark_config" "analytics" {
  instance_group  = "analytics"
  executor_memory = "8g"

  maintenance_window = {
    start_time = "22:00"
    duration   = "6h"
    time_zone  = "Europe/Berlin"
  }
  when_busy                  = "defer"
  interruptible_applications = ["shared-*"]
}
