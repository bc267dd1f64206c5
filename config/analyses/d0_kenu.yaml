# D0 -> K- e+ nu, a toy in the style of Phys. Rev. D 92, 072012 (2015). The cuts and all
# uncertainties are assumed. docs/partial-rates.md explains the method, and config/README.md each key.
format: 1
dataset: psi3770_leptons

signal: D0 -> K- e+ nu_e  # sig1, sig2, sig3
tag_modes: {from: ../../resources/tags/d0.yaml}
tags: [k_pi, k_pi_pi0, k_pi_pi_pi]

energy_groups:
  "3773": [3.773]

signal_mc:  # Its form factor is not the data's, which the efficiency matrix must not mind.
  process: neutral_pairs
  events: 200000
  semileptonic: D0 -> K- e+ nu_e
  form_factor: {form: pole, pole: 2.112}

reconstruction:
  kaons: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_kaon > pid_pion
  pions: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_pion >= pid_kaon
  electrons: >-
    abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_electron > log(0.001) &&
    exp(pid_electron) > 4 * (exp(pid_pion) + exp(pid_kaon))
  recovery: {angle: 0.0873, photons: 0 <= time <= 700 && energy > 0.025}
  photons: >-
    0 <= time <= 700 && isolation > 0.1745 &&
    (abs(cos_theta) < 0.80 && energy > 0.025 || 0.86 < abs(cos_theta) < 0.92 && energy > 0.050)
  particles:
    pi0: {decay: pi0 -> gamma gamma, mass: [0.115, 0.150], fit: mass}
  tag: {mass: [1.74, 1.96], keep: mbc > 1.83 && abs(delta_e) < 0.07}
  signal: {mass: [0, 1.83]}  # of the kaon and the positron

aliases:
  most_extra_energy: 0.3

cuts:
  tag_delta_e:
    variable: tag_delta_e
    by_mode: {k_pi: [-0.025, 0.025], k_pi_pi0: [-0.055, 0.040], k_pi_pi_pi: [-0.025, 0.025]}
  best_tag: {best: abs(tag_delta_e), per: [mode, charge]}
  tag_mbc_window: {variable: tag_mbc, window: [1.858, 1.874]}

  chosen_tag: {among: single_tags}
  no_extra_tracks: {keep: extra_tracks == 0}
  no_extra_photon: {keep: extra_energy_max < most_extra_energy}  # against K- pi+ pi0

selections:
  single_tags: {table: single_tags, cuts: [tag_delta_e, best_tag]}
  double_tags:
    table: double_tags
    cuts: [chosen_tag, tag_mbc_window, no_extra_tracks, no_extra_photon]

corrections:  # the ratios of the two toy detector cards; enter yours for real data
  kaon: {particles: [sig1], ratio: 1.021}
  positron: {particles: [sig2], ratio: 0.996}

yields:
  single_tags:
    selection: single_tags
    variable: tag_mbc
    label: $M_\mathrm{BC}^\mathrm{tag}$ (GeV)
    range: [1.8365, 1.8865]
    bins: 200
    window: tag_mbc_window
    signal: {sample: inclusive_mc, keep: tag_matched}
    gaussians: 2
    argus_endpoint: 1.8865
    peaking:
      misreconstructed:  # true tag decays with a wrong photon make a broad peak
        keep: tag_generated && !tag_matched
        modes: [k_pi_pi0]
        size: relative
        relative_to: tag_matched
  double_tags:
    selection: double_tags
    variable: u_miss
    label: $U_\mathrm{miss}$ (GeV)
    range: [-0.15, 0.25]
    signal: {sample: signal_mc, keep: sig_matched}
    background: {sample: inclusive_mc, keep: "!sig_matched"}
    peaking:
      false_tags:  # the signal against a false tag, which the signal MC does not have
        keep: sig_matched && !tag_generated
        size: relative
        relative_to: sig_matched && tag_generated

yield_toys:
  double_tags: {fit: double_tags, truth: sig_matched && tag_generated, toys: 300}

branching: {subdecays: 1}

binned:
  q2:
    variable: q2
    true_variable: mass2(true2, true3)
    label: $q^2$
    unit: GeV²
    edges: [-0.1, 0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4, 2.0]  # past both ends, for the resolution

form_factors:
  series: {rates: q2, form_factor: {form: z_series, pole: 2.112}}
  modified: {rates: q2, form_factor: {form: modified_pole, pole: 2.112}}

constants:
  Vcs: [0.97349, 0.00016]  # from the CKM matrix's unitarity: Phys. Rev. D 110, 030001 (2024)

derived:
  f_plus: form_factors.series_f_plus_V / Vcs

systematics:
  tracking: {quoted: {K-: 0.002, e+: 0.002}}
  identification: {quoted: {K-: 0.002, e+: 0.002}}
  mc_statistics: {computed: mc_stat}
  tag_fits:
    variations: {one_tag_gaussian: {yields: {single_tags: {gaussians: 1}}}}
  signal_shape:
    quick: true
    variations: {unsmeared: {yields: {double_tags: {gaussians: 0}}}}
  photon_veto:
    vary: {aliases: {most_extra_energy: 0.05}}
