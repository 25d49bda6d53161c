list "spectrumconductor_instance_group" "etl" {
  provider = spectrumconductor

  config {
    name_glob = "etl*"
  }
}
