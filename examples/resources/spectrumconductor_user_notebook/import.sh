# By the group's name or UUID, the user, the notebook type and its version.
terraform import spectrumconductor_user_notebook.alice analytics/alice/Jupyter/5.4.0
