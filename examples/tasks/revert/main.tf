resource "spectrumconductor_spark_config" "analytics" {
  instance_group = "analytics"

  spark_conf = {
    "spark.driver.memory" = "8g" # 2g in the console
  }
  interruptible_applications = ["shared-*"]
}
