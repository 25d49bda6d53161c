variable "users" {
  description = "Existing Conductor users, each of whom gets a notebook."
  type        = set(string)
  default     = ["alice", "bob"]
}

variable "deletion_protection" {
  description = "Apply false before a destroy."
  type        = bool
  default     = true
}

locals {
  jupyter_version = "5.4.0"
}

resource "spectrumconductor_anaconda_instance" "team" {
  name                = "notebooks"
  distribution_id     = "Anaconda2019.03-Python3-Linux-x86_64"
  deploy_home         = "/opt/anaconda/notebooks"
  execution_user      = "egoadmin"
  deletion_protection = var.deletion_protection
}

resource "spectrumconductor_conda_environment" "team" {
  anaconda_instance_id = spectrumconductor_anaconda_instance.team.id
  environment_yaml     = file("${path.module}/environment.yml")
}

resource "spectrumconductor_instance_group" "notebooks" {
  name                = "notebooks"
  spark_version       = "2.4.3"
  execution_user      = "egoadmin"
  deploy_home         = "/opt/spark/notebooks"
  deletion_protection = var.deletion_protection

  notebooks = [{
    name                 = "Jupyter"
    version              = local.jupyter_version
    anaconda_instance_id = spectrumconductor_anaconda_instance.team.id
    conda_environment    = spectrumconductor_conda_environment.team.name

    # Outside deploy_home, which removing the group probably erases.
    data_dir = "/shared/notebooks"
  }]

  executor_memory = "4g"
  spark_conf = {
    # One idle notebook must not occupy the whole cluster.
    "SPARK_EGO_EXECUTOR_IDLE_TIMEOUT" = "300"
    "SPARK_EGO_SLOTS_MAX"             = "8"
  }
}

resource "spectrumconductor_user_notebook" "team" {
  for_each = var.users

  instance_group      = spectrumconductor_instance_group.notebooks.id
  username            = each.key
  notebook            = "Jupyter"
  version             = local.jupyter_version
  deletion_protection = var.deletion_protection
}
