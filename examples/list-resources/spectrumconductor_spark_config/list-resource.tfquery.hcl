list "spectrumconductor_spark_config" "analytics" {
  provider = spectrumconductor

  config {
    name_glob = "analytics*"
  }
}
