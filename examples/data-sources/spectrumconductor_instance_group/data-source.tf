data "spectrumconductor_instance_group" "etl" {
  name = "etl"
}

output "master_url" {
  value = data.spectrumconductor_instance_group.etl.master_url
}
