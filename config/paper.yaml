# The papers' sample sizes: snakemake --cores 8 --configfile config/paper.yaml
format: 1

datasets:
  ds:
    processes:
      ds_star_ds: {scale: 1.0}
      open_charm: {scale: 0.1}
      continuum: {scale: 0.1}
    decays:
      ds_kskpipi: {branching_fraction: 0.0146}
  psi3770:
    processes:
      charged_pairs: {scale: 1.0}
      neutral_pairs: {scale: 0.1}
      continuum: {scale: 0.1}
    decays:
      dp_kskspi: {branching_fraction: 0.00297}

analyses:
  ds_kkpipi0:
    signal_mc: {events: 12000000}
    amplitude: {starts: 300, phase_space_events: 12000000}
  ds_kskpipi:
    signal_mc: {events: 4000000}
    amplitude: {starts: 300, phase_space_events: 12000000}
  dp_kskspi:
    signal_mc: {events: 3000000}
