# Toy e+e- data just above the threshold of Lambda_c pairs, with its inclusive MC.
format: 1

luminosities: {4.600: 3000}  # pb^-1; assumed, and about five times what BESIII took at this energy

beam:
  crossing_angle: 0.011
  energy_spread: 0.0020  # assumed

# Cross sections are in nb. `scale` is the share of the luminosity that is generated.
processes:
  baryon_pairs:  # assumed, and near the values of arXiv:1710.00150
    final_states: {Lambda_c+ anti-Lambda_c-: 1}
    alpha: -0.2
    cross_section: 0.2
  continuum:  # all assumed; only its events with baryons, which can fake a tag
    final_states:
      p+ anti-p- pi+ pi- pi0: 4
      p+ anti-p- rho0 pi+ pi-: 3
      p+ anti-p- K+ K- pi+ pi-: 2
      p+ anti-p- K0 K- pi+: 2
      p+ anti-n0 pi- rho0: 3
      p+ anti-Lambda0 K- pi+ pi-: 2
      p+ anti-Sigma0 K- pi+ pi- pi0: 1
      Lambda0 anti-Lambda0 pi+ pi- pi0: 1
    cross_section: 0.7
    scale: 0.2

decay_table: belle2

decays:
  lc_pkpi:
    branching_fraction: 0.0635  # assumed, and near the measured value
    model: {from: ../../resources/decays/lc_pkpi.yaml}

detectors:
  data: {from: ../../resources/detectors/besiii_data.yaml}
  mc: {from: ../../resources/detectors/besiii_mc.yaml}

inclusive_mc_size: 1.0  # relative to the data
events_per_job: 1200000
