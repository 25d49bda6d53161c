data "spectrumconductor_anaconda_instance" "shared" {
  name = "shared"
}

output "anaconda_instance_id" {
  value = data.spectrumconductor_anaconda_instance.shared.id
}

output "conda_environments" {
  value = data.spectrumconductor_anaconda_instance.shared.environments
}
