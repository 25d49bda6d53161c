variable "channel_token" {
  type      = string
  ephemeral = true
}

resource "spectrumconductor_conda_environment" "py37" {
  anaconda_instance_id = spectrumconductor_anaconda_instance.training.id

  # In a Terraform string, $${TOKEN} is the text ${TOKEN}.
  environment_yaml = <<-YAML
    name: py37
    channels:
      - https://conda.example.com/t/$${TOKEN}/internal
      - conda-forge
    dependencies:
      - python=3.7
      - scikit-learn
  YAML

  secret_values_wo = {
    TOKEN = var.channel_token
  }
}
