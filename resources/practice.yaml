# The toy behind `charmtag practice` and docs/tutorial.md.
format: 1
seed: 1

datasets:
  practice:
    luminosities: {3.773: 70}  # pb^-1
    beam: {energy_spread: 0.0018}
    processes:
      charged_pairs: {final_states: {D+ D-: 1}, alpha: -1, cross_section: 2.8}
      continuum: {final_states: {from: decays/continuum.yaml}, cross_section: 14, scale: 0.02}
    decays:
      signal:  # raised about fivefold, so that this small sample can be fitted
        branching_fraction: 0.05
        phase_space: D+ -> K- K+ pi+
    detectors:
      data: {from: detectors/besiii_data_3773.yaml}
      mc: {from: detectors/besiii_mc.yaml}
    inclusive_mc_size: 0.5
    events_per_job: 120000

analyses:
  practice:
    dataset: practice
    signal: D+ -> K- K+ pi+
    tag_modes: {from: tags/dp.yaml}
    tags: [k_pi_pi]
    energy_groups: {"3773": [3.773]}
    signal_mc: {process: charged_pairs, events: 20000, phase_space: D+ -> K- K+ pi+}
    reconstruction:
      kaons: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_kaon > pid_pion
      pions: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_pion >= pid_kaon
      photons: energy > 0.025
      tag: &loose {mass: [1.74, 1.96], keep: mbc > 1.83 && abs(delta_e) < 0.07}
      signal: *loose
    # An analysis needs the rest, but the files hold every candidate and nothing is fitted.
    selections:
      single_tags: {table: single_tags}
      double_tags: {table: double_tags}
    yields:
      single_tags: &unused
        selection: single_tags
        variable: tag_mbc
        range: [1.8365, 1.8865]
        signal: {sample: inclusive_mc, keep: tag_matched}
        argus_endpoint: 1.8865
      double_tags: {<<: *unused, selection: double_tags}
    branching: {subdecays: 1}
