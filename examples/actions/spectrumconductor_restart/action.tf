# terraform apply -invoke=action.spectrumconductor_restart.analytics
action "spectrumconductor_restart" "analytics" {
  config {
    instance_group             = "analytics"
    idle_timeout               = "30m"
    interruptible_applications = ["shared-*"]
  }
}
