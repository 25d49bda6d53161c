resource "spectrumconductor_spark_config" "tuned" {
  instance_group = "analytics"
  on_destroy     = "unset"

  executor_memory = "6582m"
  shared_batch = {
    cached_executor_idle_timeout = 2147483647
    context_pool_size            = 10
    max_jobs                     = 200
    rdd_wait_timeout_ms          = 120000
  }
  spark_conf = {
    "spark.network.timeout" = "5min"
    "spark.acme.mode"       = "fast"
    "spark.speculation"     = ""
  }
  secret_spark_conf_wo         = { "spark.authenticate.secret" = "not-a-real-secret" }
  secret_spark_conf_wo_version = 1
  unchecked_keys               = ["spark.acme.mode"]

  desired_state              = "unchanged"
  when_busy                  = "fail"
  idle_timeout               = "90s"
  interruptible_applications = ["shared-*"]
  restart_triggers           = { jars = "2" }
  allow_blind_save           = true
  timeouts                   = { create = "30m", read = "5m", update = "45m", delete = "15m" }

  # This window never closes.
  maintenance_window = { start_time = "22:00", duration = "168h", time_zone = "UTC", days = ["saturday"] }
}

resource "spectrumconductor_instance_group" "owned" {
  name                = "notebooks"
  spark_version       = "2.4.3"
  execution_user      = "egoadmin"
  deploy_home         = "/opt/spark/notebooks"
  consumer_path       = "/Science"
  resource_group      = "ScienceHosts"
  parameters          = { executor_gpu_rg_param = "GPUHosts", driver_consumer_param = "drivers" }
  monitoring_ttl      = "14d"
  deletion_protection = true

  notebooks = [{
    name                 = "Jupyter"
    version              = "5.4.0"
    resource_group       = "NotebookHosts"
    consumer             = "jupyter"
    execution_user       = "notebook"
    deploy_dir           = "/opt/spark/notebooks/jupyter"
    data_dir             = "/data/notebooks"
    conda_environment    = "jupyter"
    anaconda_instance_id = "0a0a0a0a-0000-4000-8000-000000000002"
  }]
  anaconda = {
    instance_name     = "anaconda"
    instance_id       = "0a0a0a0a-0000-4000-8000-000000000001"
    conda_environment = "science"
  }
  extra_registration_json = jsonencode({ dependentpkgs = [] })

  executor_memory = "8g"
  shared_batch = {
    cached_executor_idle_timeout = 3600
    context_pool_size            = 2
    max_jobs                     = 50
    rdd_wait_timeout_ms          = 30000
  }
  spark_conf = {
    "SPARK_MASTER_PORT" = "7177"
    "spark.acme.mode"   = "safe"
  }
  secret_spark_conf_wo         = { "spark.authenticate.secret" = "not-a-real-secret" }
  secret_spark_conf_wo_version = "first"
  unchecked_keys               = ["spark.acme.mode"]

  desired_state              = "started"
  when_busy                  = "interrupt"
  idle_timeout               = "1h"
  interruptible_applications = ["shared-*", "scratch-?"]
  restart_triggers           = { image = "7" }
  allow_blind_save           = true
  timeouts                   = { create = "30m", read = "5m", update = "45m", delete = "15m" }

  # This window never closes.
  maintenance_window = { start_time = "22:00", duration = "168h", time_zone = "UTC", days = ["saturday"] }
}
