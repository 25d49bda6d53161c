# One executor that caches 1.5 GB of flat data.
data "spectrumconductor_executor_heap" "training" {
  data_size = "1.5GB"
}

output "executor_memory" {
  value = data.spectrumconductor_executor_heap.training.executor_memory # "6582m"
}

# The fewest executors of at most 31g that cache a quarter of 400 GB.
data "spectrumconductor_executor_heap" "warehouse" {
  data_size           = "400GB"
  load_fraction       = 0.25
  max_executor_memory = "31g"
  garbage_collector   = "g1"
}

output "executors" {
  value = data.spectrumconductor_executor_heap.warehouse.executors # 12
}
