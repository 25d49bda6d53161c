import {
  to = spectrumconductor_instance_group.etl
  id = "etl" # the group's name or UUID
}

resource "spectrumconductor_instance_group" "etl" {
  name = "etl"
}
