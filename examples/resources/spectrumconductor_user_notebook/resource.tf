resource "spectrumconductor_user_notebook" "alice" {
  instance_group = "analytics"
  username       = "alice"
  notebook       = "Jupyter"
  version        = "5.4.0"
}
