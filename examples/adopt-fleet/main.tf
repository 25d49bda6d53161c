data "spectrumconductor_instance_groups" "all" {}

output "import_blocks" {
  value = join("\n", [
    for name, group in data.spectrumconductor_instance_groups.all.groups : <<-EOT
      import {
        to = spectrumconductor_instance_group.${name}
        id = "${group.id}"
      }
    EOT
  ])
}
