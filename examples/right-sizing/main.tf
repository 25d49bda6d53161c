variable "groups" {
  description = "For each instance group, the directory of its event logs and the application whose cache it must contain."
  type = map(object({
    event_log_path   = string
    application_name = string
    executors        = optional(number)
  }))
}

data "spectrumconductor_instance_group" "this" {
  for_each = var.groups
  name     = each.key
}

data "spectrumconductor_measured_executor_heap" "this" {
  for_each         = var.groups
  event_log_path   = each.value.event_log_path
  application_name = each.value.application_name
  executors        = each.value.executors
  current_settings = data.spectrumconductor_instance_group.this[each.key].effective_spark_conf

  # A group that cannot be measured gets a warning, and the other groups are still reported.
  on_insufficient_evidence = "keep_current"
}

locals {
  heaps = { for name, measured in data.spectrumconductor_measured_executor_heap.this : name => {
    current_mib     = try(provider::spectrumconductor::size_mib(measured.current_settings["spark.executor.memory"]), null)
    required_mib    = measured.required_executor_memory_mib
    recommended_mib = try(provider::spectrumconductor::size_mib(measured.executor_memory), null)
  } }

  statuses = { for name, heap in local.heaps : name => (
    heap.required_mib == null ? "not measured" :
    heap.current_mib == null ? "not set" :
    heap.recommended_mib > heap.current_mib ? "too small" :
    heap.recommended_mib < heap.current_mib ? "too large" : "right"
  ) }
}

output "report" {
  description = "A Markdown table of each group's current heap beside the measured requirement."
  value = join("\n", concat(
    ["| Group | Current MiB | Required MiB | Recommended MiB | Status |", "|---|---|---|---|---|"],
    [for name, heap in local.heaps : format(
      "| %s | %s | %s | %s | %s |",
      name, coalesce(heap.current_mib, "-"), coalesce(heap.required_mib, "-"), coalesce(heap.recommended_mib, "-"), local.statuses[name],
    )],
    [""],
  ))
}
