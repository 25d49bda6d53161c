# By the Anaconda instance's name or UUID, and the environment's name.
terraform import spectrumconductor_conda_environment.py37 training/py37
