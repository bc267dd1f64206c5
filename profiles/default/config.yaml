# Snakemake picks this profile up by itself.
keep-going: true
rerun-incomplete: true
scheduler: greedy
# All but source-cache, which Snakemake would keep in the home folder, and die if it cannot.
shared-fs-usage:
  [persistence, input-output, software-deployment, software-deployment-cache, sources, storage-local-copies]
