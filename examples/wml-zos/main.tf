locals {
  spark_version = "2.4.3"

  # Step 3: fetch only the rows that training needs.
  query         = "(SELECT * FROM ${var.table.name} FETCH FIRST ${var.training_rows} ROWS ONLY) AS TRAINING"
  load_fraction = min(1, var.training_rows / var.table.rows)

  # Step 4: a heap that caches those rows.
  heap = provider::spectrumconductor::executor_heap({
    data_size          = var.table.size
    load_fraction      = local.load_fraction
    spark_version      = local.spark_version
    tasks_per_executor = var.default_cores

    # The query is read as one partition, which may be up to twice the table's flat size.
    partition_size = "${2 * provider::spectrumconductor::size_mib(var.table.size)}m"
  })

  # An SSH command runs without the user's profile.
  environment = "export SPARK_CONF_DIR='${var.spark.conf_directory}' JAVA_HOME='${var.spark.java_home}' _BPXK_AUTOCVT=ON"
  sbin        = "'${var.spark.home}/sbin'"
}

resource "spectrumconductor_standalone_config" "spark" {
  host           = var.host
  conf_directory = var.spark.conf_directory
  spark_version  = local.spark_version

  # Step 1: limit each application's cores.
  default_cores = var.default_cores

  # Training shuffles, which would evict part of the cache from a smaller heap.
  executor_memory = local.heap.eviction_safe_memory

  restart = {
    stop_command          = "${local.environment}; ${local.sbin}/stop-slave.sh; ${local.sbin}/stop-master.sh"
    start_command         = "${local.environment}; _BPX_JOBNAME=ALNSPKM ${local.sbin}/start-master.sh"
    start_workers_command = "${local.environment}; _BPX_JOBNAME=ALNSPKW ${local.sbin}/start-slave.sh '${var.spark.master_url}'"
    master_ui_url         = var.spark.master_ui_url
  }
}

# Step 2: log at WARN. This is the file of the Liberty server, not Spark's.
resource "spectrumconductor_log4j_config" "liberty" {
  host      = var.host
  path      = "${var.iml_install_dir}/configuration/generated/log4j.properties"
  log_level = "WARN"
  restart   = var.liberty_restart
}
