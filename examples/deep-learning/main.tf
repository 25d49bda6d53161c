variable "anaconda_instance_id" {
  description = "The UUID of the Anaconda instance that has the conda environment."
  type        = string
}

resource "spectrumconductor_instance_group" "deep_learning" {
  name           = "deep-learning"
  spark_version  = "2.3.3"
  execution_user = "egoadmin"
  deploy_home    = "/opt/spark/deep-learning"
  monitoring_ttl = "14d"

  # Drivers and CPU executors run here, GPU executors in a resource group of their own.
  resource_group = "ComputeHosts"
  parameters = {
    executor_gpu_rg_param         = "GPUHosts"
    sparkss_rg_param              = "ComputeHosts"
    sparkss_consumer_param        = "sparkss"
    executor_fairshare_scheduling = "true"
  }

  anaconda = {
    instance_name     = "anaconda3"
    instance_id       = var.anaconda_instance_id
    conda_environment = "deep-learning"
  }

  executor_memory = "16g"
  spark_conf = {
    "SPARK_EGO_APP_SCHEDULE_POLICY"          = "fairshare"
    "SPARK_EGO_ENABLE_PREEMPTION"            = "true"
    "SPARK_EGO_GPU_ADAPTIVE_ENABLE"          = "false"
    "SPARK_EGO_GPU_EXECUTOR_SLOTS_MAX"       = "4"
    "SPARK_EGO_AUTOSCALE_GPU_SLOTS_PER_TASK" = "1,2,4"
    "SPARK_EGO_SLOTS_REQUIRED_TIMEOUT"       = "3600"
    "SPARK_EGO_CONF_DIR_EXTRA"               = "/shared/deep-learning/conf"
    "additionalEnv_NCCL_DEBUG"               = "WARN"
  }

  # Training runs for hours: fail immediately rather than wait for it.
  when_busy = "fail"
}
