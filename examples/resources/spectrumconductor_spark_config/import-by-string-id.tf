import {
  to = spectrumconductor_spark_config.analytics
  id = "analytics" # the group's name or UUID
}

resource "spectrumconductor_spark_config" "analytics" {
  instance_group = "analytics"
}
