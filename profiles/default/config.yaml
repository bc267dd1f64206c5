# Snakemake picks this profile up by itself.
keep-going: true
rerun-incomplete: true
scheduler: greedy
