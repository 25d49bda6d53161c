import {
  to = spectrumconductor_standalone_config.spark
  identity = {
    id = "spark1.example.com:/opt/spark/conf"
  }
}
