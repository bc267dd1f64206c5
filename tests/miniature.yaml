# The whole workflow in about a minute: few events, a raised signal, four tags, two energies.
datasets:
  ds:
    luminosities: {4.178: 220, 4.189: null, 4.199: null, 4.209: null, 4.219: null, 4.226: 200}
    processes:
      ds_star_ds:
        cross_section_at: {4.189: null, 4.199: null, 4.209: null, 4.219: null}
        scale: 1.0
    decays:
      ds_kkpipi0: {branching_fraction: 0.3}
    inclusive_mc_size: 0.8
    events_per_job: 200000

analyses:
  ds_kskpipi: null
  dp_kskspi: null
  ds_kkpipi0:
    tags: [ks_k, k_k_pi, pi_eta, k_pi_pi]
    energy_groups: {"4189-4219": null}
    signal_mc: {events: 150000}
    amplitude: {starts: 20, phase_space_events: 300000, model_building: null}
    toys:
      tenfold: {toys: 24, toys_per_job: 12}
      paper_size: null
