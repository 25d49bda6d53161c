variable "group" { type = map(string) }
variable "blind" { type = bool }
variable "onboarding" { type = map(string) }

resource "spectrumconductor_anaconda_instance" "test" {
  name                = var.onboarding.instance_name
  distribution_id     = var.onboarding.distribution_id
  deploy_home         = var.onboarding.instance_home
  execution_user      = var.group.execution_user
  consumer_path       = var.group.consumer_path
  resource_group      = var.group.resource_group
  deletion_protection = false
}

resource "spectrumconductor_conda_environment" "test" {
  anaconda_instance_id = spectrumconductor_anaconda_instance.test.id
  environment_yaml     = var.onboarding.environment_yaml
}

data "spectrumconductor_anaconda_instance" "test" {
  name       = spectrumconductor_anaconda_instance.test.name
  depends_on = [spectrumconductor_conda_environment.test]

  lifecycle {
    postcondition {
      condition     = contains(self.environments, spectrumconductor_conda_environment.test.name)
      error_message = "The instance does not list the environment."
    }
  }
}

resource "spectrumconductor_instance_group" "test" {
  count = var.onboarding.notebook_user == "" ? 0 : 1

  name                = var.group.name
  spark_version       = var.group.spark_version
  execution_user      = var.group.execution_user
  deploy_home         = var.group.deploy_home
  consumer_path       = var.group.consumer_path
  resource_group      = var.group.resource_group
  allow_blind_save    = var.blind
  deletion_protection = false

  notebooks = [{
    name                 = var.onboarding.notebook
    version              = var.onboarding.notebook_version
    anaconda_instance_id = spectrumconductor_anaconda_instance.test.id
    conda_environment    = spectrumconductor_conda_environment.test.name
  }]
}

resource "spectrumconductor_user_notebook" "test" {
  count = length(spectrumconductor_instance_group.test)

  instance_group      = spectrumconductor_instance_group.test[0].id
  username            = var.onboarding.notebook_user
  notebook            = var.onboarding.notebook
  version             = var.onboarding.notebook_version
  deletion_protection = false
}
