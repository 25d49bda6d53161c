terraform import spectrumconductor_log4j_config.scoring spark1.example.com:/opt/scoring/log4j.properties
