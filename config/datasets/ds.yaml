# Toy e+e- data at 4.128 to 4.226 GeV, with its inclusive MC. The Ds analyses share it.
format: 1

luminosities:  # pb^-1, from Table 2 of Phys. Rev. D 104, 032011
  4.128: 500  # assumed, like the next: together they reach the 7.33 fb^-1 of the rare search
  4.157: 510
  4.178: 3189.0
  4.189: 526.7
  4.199: 526.0
  4.209: 517.1
  4.219: 514.6
  4.226: 1047.3

beam:
  crossing_angle: 0.011
  energy_spread: 0.0018  # assumed

# Cross sections are in nb. `scale` is the share of the luminosity that is generated.
processes:
  ds_star_ds:
    final_states: {D_s*+ D_s-: 1}
    alpha: 1
    cross_section: 0.98  # assumed, like those below, to match the paper's tag yields
    cross_section_at: {4.128: 0.70, 4.157: 0.92, 4.189: 0.96, 4.199: 0.92, 4.209: 0.88, 4.219: 0.80, 4.226: 0.65}
    scale: 0.25
  open_charm:  # all assumed
    final_states:
      D*0 anti-D*0: 2.4
      D*+ D*-: 2.3
      D*0 anti-D0: 1.3
      D*+ D-: 1.3
      D*+ anti-D0 pi-: 0.8
      D*0 anti-D0 pi0: 0.4
      D0 anti-D0: 0.23
      D+ D-: 0.23
      D_s+ D_s-: 0.04
    cross_section: 9
    scale: 0.006
  continuum:  # assumed
    final_states: {from: ../../resources/decays/continuum.yaml}
    cross_section: 11
    scale: 0.002

decay_table: belle2

# These replace whatever the table gives for their final states.
decays:
  ds_kkpipi0:
    branching_fraction: 0.09  # raised from 0.0542, so that this small sample can be fitted
    model: {from: ../../resources/decays/ds_kkpipi0.yaml}
  ds_kskpipi:
    branching_fraction: 0.045  # raised from 0.0146
    model: {from: ../../resources/decays/ds_kskpipi.yaml}
  ds_kkpi:
    branching_fraction: 0.0539  # as in the decay table
    model: {from: ../../resources/decays/ds_kkpi.yaml}
  ds_pi_phi_ee:
    branching_fraction: 1.17e-4  # raised tenfold, like the next
    model: {from: ../../resources/decays/ds_pi_phi_ee.yaml}
  ds_rho_phi_ee:
    branching_fraction: 2.44e-4
    model: {from: ../../resources/decays/ds_rho_phi_ee.yaml}

detectors:
  data: {from: ../../resources/detectors/besiii_data.yaml}
  mc: {from: ../../resources/detectors/besiii_mc.yaml}

inclusive_mc_size: 1.0  # relative to the data
events_per_job: 1200000
