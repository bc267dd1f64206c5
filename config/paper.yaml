# The papers' sample sizes: snakemake --cores 8 --configfile config/paper.yaml
format: 1

datasets:
  ds:
    processes:
      ds_star_ds: {scale: 1.0}
      open_charm: {scale: 0.1}
      continuum: {scale: 0.1}

analyses:
  ds_kkpipi0:
    signal_mc: {events: 12000000}
    amplitude: {starts: 300, phase_space_events: 12000000}
