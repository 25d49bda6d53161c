output "dbtable" {
  description = "The value for the JDBC reader's dbtable option."
  value       = local.query
}

output "heap_explanation" {
  description = "How the heap follows from the rows."
  value       = local.heap.explanation
}

output "effective_default_cores" {
  description = "The default cores of the running master, or null if they cannot be read."
  value       = spectrumconductor_standalone_config.spark.effective_default_cores
}
