# A function, unlike a data source, is neither postponed by depends_on nor mocked in tests.
locals {
  heap = provider::spectrumconductor::executor_heap({
    data_size           = var.data_size
    spark_version       = var.spark_version
    max_executor_memory = var.max_executor_memory
  })
}

resource "spectrumconductor_instance_group" "this" {
  name           = var.name
  spark_version  = var.spark_version
  execution_user = var.execution_user
  deploy_home    = "${var.deploy_parent}/${var.name}"

  executor_memory = local.heap.executor_memory
  shared_batch = {
    cached_executor_idle_timeout = 2147483647
    context_pool_size            = var.context_pool_size
  }

  when_busy                  = var.when_busy
  interruptible_applications = var.interruptible_applications
  deletion_protection        = var.deletion_protection
}
