terraform import spectrumconductor_standalone_config.spark spark1.example.com:/opt/spark/conf
