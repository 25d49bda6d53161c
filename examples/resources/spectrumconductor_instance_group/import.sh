# By the group's name or UUID.
terraform import spectrumconductor_instance_group.etl etl
