import {
  to       = spectrumconductor_instance_group.etl
  identity = { id = "5ca1ab1e-0000-4000-8000-000000000002" }
}

resource "spectrumconductor_instance_group" "etl" {
  name = "etl"
}
