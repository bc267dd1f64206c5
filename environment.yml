# conda env create -f environment.yml && conda activate charmtag
name: charmtag
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.14
  - pip
  # Snakemake is not on conda-forge, so pip brings it with the rest.
  - pip:
      - -r requirements.lock
      - -e .
