name: notebooks
channels:
  - conda-forge
dependencies:
  - python=3.7
  - jupyter
  - jupyter_enterprise_gateway
  - pandas
