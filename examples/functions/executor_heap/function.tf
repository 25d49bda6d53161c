locals {
  heap = provider::spectrumconductor::executor_heap({
    data_size           = "1.5GB"
    max_executor_memory = "4g"
  })
}

output "executor_memory" {
  value = local.heap.executor_memory # "3702m"
}

output "executors" {
  value = local.heap.executors # 2
}
