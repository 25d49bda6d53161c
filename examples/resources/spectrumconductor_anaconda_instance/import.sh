# By the instance's name or UUID.
terraform import spectrumconductor_anaconda_instance.training training
