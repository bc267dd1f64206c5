"""The workflow's engine: each step's settings, the plan of variations, and Snakemake's hooks."""
