resource "spectrumconductor_anaconda_instance" "training" {
  name            = "training"
  distribution_id = "Anaconda2019.03-Python3-Linux-x86_64"
  deploy_home     = "/opt/anaconda/training"
  execution_user  = "egoadmin"

  environment_variables = {
    TZ = "UTC"
  }
}
