import {
  to = spectrumconductor_log4j_config.scoring
  id = "spark1.example.com:/opt/scoring/log4j.properties"
}
