# For conda users: `conda env create -f envs/environment.yaml`, activate it, then `pip install --no-deps -e .`
name: farfield
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - -r requirements.txt
