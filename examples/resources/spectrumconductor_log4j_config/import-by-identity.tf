import {
  to = spectrumconductor_log4j_config.scoring
  identity = {
    id = "spark1.example.com:/opt/scoring/log4j.properties"
  }
}
