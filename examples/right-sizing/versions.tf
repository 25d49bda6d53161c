terraform {
  required_providers {
    spectrumconductor = {
      source = "terraform.local/local/spectrumconductor"
    }
  }
}
