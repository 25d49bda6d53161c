output "id" {
  description = "The group's UUID."
  value       = spectrumconductor_instance_group.this.id
}

output "master_url" {
  description = "The URL to submit applications to."
  value       = spectrumconductor_instance_group.this.master_url
}

output "executor_memory" {
  description = "The heap of each executor."
  value       = local.heap.executor_memory
}

output "sizing_warnings" {
  description = "The warnings of the heap calculation, which a function cannot print."
  value       = local.heap.warnings
}

output "executors" {
  description = "How many executors the data needs. EGO's slots decide how many run, so the group's consumer must get enough."
  value       = local.heap.executors
}
