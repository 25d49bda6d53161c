import {
  to       = spectrumconductor_spark_config.analytics
  identity = { id = "5ca1ab1e-0000-4000-8000-000000000001" }
}

resource "spectrumconductor_spark_config" "analytics" {
  instance_group = "analytics"
}
