# Toy e+e- data at the psi(3770) for the semileptonic and leptonic analyses, with its inclusive MC.
format: 1

luminosities: {3.773: 7930}  # pb^-1, from Phys. Rev. D 110, 092006

beam:
  crossing_angle: 0.011
  energy_spread: 0.0018  # assumed

# Cross sections are in nb, as in psi3770.yaml. `scale` is the share of the luminosity that is generated.
processes:
  charged_pairs: {final_states: {D+ D-: 1}, alpha: -1, cross_section: 2.8, scale: 0.035}
  neutral_pairs: {final_states: {D0 anti-D0: 1}, alpha: -1, cross_section: 3.6, scale: 0.025}
  continuum:
    final_states: {from: ../../resources/decays/continuum.yaml}
    cross_section: 14
    scale: 0.001

# The table gives the other backgrounds, such as K- pi+ pi0, K* l nu and K_L0 pi+.
decay_table: belle2

decays:  # the form factors are assumed, and near the measured ones
  d0_kenu:
    branching_fraction: 0.0354  # as in the decay table, like the next three
    semileptonic: D0 -> K- e+ nu_e
    form_factor: &to_kaon {form: modified_pole, pole: 2.112, alpha: 0.3}
  d0_kmunu: {branching_fraction: 0.0341, semileptonic: D0 -> K- mu+ nu_mu, form_factor: *to_kaon}
  d0_pienu:
    branching_fraction: 0.00291
    semileptonic: D0 -> pi- e+ nu_e
    form_factor: &to_pion {form: modified_pole, pole: 2.010, alpha: 0.28}
  d0_pimunu: {branching_fraction: 0.00267, semileptonic: D0 -> pi- mu+ nu_mu, form_factor: *to_pion}
  # Raised tenfold, so that this small sample can be fitted. So are two of its backgrounds.
  dp_munu: {branching_fraction: 0.004, phase_space: D+ -> mu+ nu_mu}
  dp_taunu: {branching_fraction: 0.0107, phase_space: D+ -> tau+ nu_tau}
  dp_pipi0: {branching_fraction: 0.0125, phase_space: D+ -> pi+ pi0}

detectors:
  data: {from: ../../resources/detectors/besiii_data_3773.yaml}
  mc: {from: ../../resources/detectors/besiii_mc.yaml}

inclusive_mc_size: 1.0  # relative to the data
events_per_job: 1200000
