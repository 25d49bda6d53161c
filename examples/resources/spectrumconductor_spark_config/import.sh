# By the group's name or UUID.
terraform import spectrumconductor_spark_config.analytics analytics
