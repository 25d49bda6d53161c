data "spectrumconductor_instance_groups" "running" {
  name_glob = "etl*"
  state     = "STARTED"
}

output "spark_versions" {
  value = { for name, group in data.spectrumconductor_instance_groups.running.groups : name => group.spark_version }
}
