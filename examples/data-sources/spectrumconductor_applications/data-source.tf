data "spectrumconductor_applications" "analytics" {
  instance_group = "analytics"
}

output "long_running_applications" {
  value = [
    for application in data.spectrumconductor_applications.analytics.applications :
    application.name if application.duration_minutes > 60
  ]
}
