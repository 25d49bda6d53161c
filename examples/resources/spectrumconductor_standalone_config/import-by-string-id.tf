import {
  to = spectrumconductor_standalone_config.spark
  id = "spark1.example.com:/opt/spark/conf"
}
