site_name: charmtag
site_description: Tagged charm analyses, from events to branching fractions
use_directory_urls: false  # so that site/ can be read without a server
theme: {name: readthedocs, highlightjs: false}
exclude_docs: |
  site_hooks.py
  __pycache__/
hooks: [docs/site_hooks.py]
extra_css: [site.css]
markdown_extensions:
  - tables
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [workflow]
          options: {show_source: false, show_root_heading: true, show_root_full_path: false, heading_level: 3, show_bases: false}
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - Start:
      - install.md
      - tutorial.md
      - boss.md
      - coming-from.md
  - Branching fractions:
      - own-data.md
      - yields.md
      - named-fits.md
      - counting.md
      - searches.md
      - asymmetries.md
      - baryons.md
      - partial.md
  - Semileptonic and leptonic decays:
      - missing-particles.md
      - partial-rates.md
      - vector-form-factors.md
      - derived.md
  - Amplitude analyses:
      - new-model.md
      - models.md
      - spins.md
      - lineshapes.md
      - model-building.md
      - amplitude-plots.md
      - conversion.md
  - Towards the paper:
      - systematics.md
      - blinding.md
      - report.md
      - figures.md
      - exports.md
  - Running:
      - reruns.md
      - clusters.md
      - recovery.md
  - Reference:
      - configuration.md
      - commands.md
      - python.md
      - api.md
      - files.md
      - methods.md
      - simulation.md
      - glossary.md
  - Checks and design:
      - validation.md
      - papers.md
      - benchmarks.md
      - architecture.md
