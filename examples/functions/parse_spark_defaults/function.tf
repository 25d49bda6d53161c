# { "spark.executor.memory" = "4g", "spark.network.timeout" = "300s" }
output "spark_conf" {
  # Usually file("spark-defaults.conf").
  value = provider::spectrumconductor::parse_spark_defaults(<<-EOT
    # Tuned for training
    spark.executor.memory   4g
    spark.network.timeout = 300s
  EOT
  )
}
