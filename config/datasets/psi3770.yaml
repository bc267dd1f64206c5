# Toy e+e- data at the psi(3770), with its inclusive MC. The D analyses share it.
format: 1

luminosities: {3.773: 7930}  # pb^-1, from Phys. Rev. D 110, 092006

beam:
  crossing_angle: 0.011
  energy_spread: 0.0018  # assumed

# Cross sections are in nb. `scale` is the share of the luminosity that is generated.
processes:
  charged_pairs:
    final_states: {D+ D-: 1}
    alpha: -1
    cross_section: 2.8  # from the paper's tag yields
    scale: 0.04
  neutral_pairs:
    final_states: {D0 anti-D0: 1}
    alpha: -1
    cross_section: 3.6  # assumed
    scale: 0.01
  continuum:
    final_states: {from: ../../resources/decays/continuum.yaml}
    cross_section: 14  # assumed
    scale: 0.002

decay_table: belle2

decays:
  dp_kskspi:
    branching_fraction: 0.08  # raised from 0.00297, so that this small sample can be fitted
    model: {from: ../../resources/decays/dp_kskspi.yaml}

detectors:
  data: {from: ../../resources/detectors/besiii_data.yaml}
  mc: {from: ../../resources/detectors/besiii_mc.yaml}

inclusive_mc_size: 0.7  # relative to the data
events_per_job: 1000000
