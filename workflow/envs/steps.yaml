# The libraries of every step, for `snakemake --software-deployment-method conda`.
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.14
  - pip
  - pip:
      - awkward>=2.8
      - decaylanguage>=0.18
      - iminuit>=2.33
      - jinja2>=3.1
      - llvmlite>=0.44
      - matplotlib>=3.9
      - mplhep>=0.4
      - numba>=0.61,<0.69
      - numpy>=2.0
      - particle>=0.25
      - pydantic>=2.14
      - pyyaml>=6
      - rich>=13
      - scipy>=1.14
      - uproot>=5.7
