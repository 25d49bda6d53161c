resource "spectrumconductor_standalone_config" "spark" {
  host           = "spark1.example.com"
  conf_directory = "/opt/spark/conf"

  default_cores   = 2
  executor_memory = "4g"

  spark_conf = {
    "spark.serializer" = "org.apache.spark.serializer.KryoSerializer"
  }

  restart = {
    stop_command  = "/opt/spark/sbin/stop-master.sh"
    start_command = "/opt/spark/sbin/start-master.sh"
    master_ui_url = "http://spark1.example.com:8080"
  }
}
