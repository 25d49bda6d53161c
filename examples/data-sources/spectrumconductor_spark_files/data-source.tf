data "spectrumconductor_spark_files" "standalone" {
  spark_version = "2.4.3"
  default_cores = 2
  log_level     = "WARN"

  spark_conf = {
    "spark.executor.memory" = "4g"
    "spark.cores.max"       = "" # removed from the file
  }

  # Usually file("spark-env.sh").
  existing_spark_env = <<-EOT
    export SPARK_MASTER_OPTS="-Dspark.worker.timeout=120"
  EOT
}

# export SPARK_MASTER_OPTS="-Dspark.worker.timeout=120 -Dspark.deploy.defaultCores=2"
output "spark_env" {
  value = data.spectrumconductor_spark_files.standalone.spark_env
}
