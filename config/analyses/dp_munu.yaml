# D+ -> mu+ nu, a toy in the style of arXiv:2410.07626. The cuts and all uncertainties are assumed.
# docs/missing-particles.md explains the method, and config/README.md each key.
format: 1
dataset: psi3770_leptons

signal: D+ -> mu+ nu_mu  # sig1, sig2
tag_modes: {from: ../../resources/tags/dp.yaml}
tags: [k_pi_pi, k_pi_pi_pi0, ks_pi]

energy_groups:
  "3773": [3.773]

signal_mc: {process: charged_pairs, events: 100000, phase_space: D+ -> mu+ nu_mu}

reconstruction:
  kaons: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_kaon > pid_pion
  pions: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_pion >= pid_kaon
  muons: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && 0 < deposit < 0.3 && p > 0.6
  photons: >-
    0 <= time <= 700 && isolation > 0.1745 &&
    (abs(cos_theta) < 0.80 && energy > 0.025 || 0.86 < abs(cos_theta) < 0.92 && energy > 0.050)
  particles:
    ks:
      decay: K_S0 -> pi+ pi-
      tracks: abs(cos_theta) < 0.93 && abs(z0) < 20
      mass: [0.4856, 0.5096]
      fit: vertex
      keep: chi2 < 100 && flight > 2
    pi0: {decay: pi0 -> gamma gamma, mass: [0.115, 0.150], fit: mass}
  tag: {mass: [1.74, 1.96], keep: mbc > 1.83 && abs(delta_e) < 0.07}
  signal: {mass: [0, 1.9], track_columns: [muon_depth]}  # the mass is that of the visible daughters

aliases:
  m_mu: pdg_mass("mu+")
  m_D: pdg_mass("D+")
  most_extra_energy: 0.3
  # The true decays of the peaking backgrounds. In most of them, a pion passes for the muon.
  is_pi_pi0: sig_decay == decay("D+ -> pi+ pi0")
  is_k0_pi: sig_decay == decay("D+ -> K_L0 pi+") || sig_decay == decay("D+ -> K_S0 pi+")
  is_tau_nu: >-
    sig_decay == decay("D+ -> pi+ anti-nu_tau nu_tau") ||
    sig_decay == decay("D+ -> mu+ nu_mu anti-nu_tau nu_tau")

cuts:
  tag_delta_e:
    variable: tag_delta_e
    by_mode: {k_pi_pi: [-0.025, 0.024], k_pi_pi_pi0: [-0.057, 0.046], ks_pi: [-0.025, 0.026]}
  best_tag: {best: abs(tag_delta_e), per: [mode, charge]}
  tag_mbc_window: {variable: tag_mbc, window: [1.863, 1.877]}

  chosen_tag: {among: single_tags}
  no_extra_tracks: {keep: extra_tracks == 0}
  muon_counter: {keep: sig1_muon_depth > 15}
  no_extra_photon: {keep: extra_energy_max < most_extra_energy}  # against pi+ pi0

selections:
  single_tags: {table: single_tags, cuts: [tag_delta_e, best_tag]}
  double_tags:
    table: double_tags
    cuts: [chosen_tag, tag_mbc_window, no_extra_tracks, muon_counter, no_extra_photon]

corrections:  # the ratio of the two toy detector cards; enter yours for real data
  tracking: {particles: [sig1], ratio: "0.996"}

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
        modes: [k_pi_pi_pi0]
        size: relative
        relative_to: tag_matched
  double_tags:
    selection: double_tags
    variable: m2_miss
    label: $M^2_\mathrm{miss}$ (GeV$^2$)
    range: [-0.15, 0.35]
    signal: {sample: signal_mc, keep: sig_matched}
    background: {sample: inclusive_mc, keep: "!(sig_matched || is_pi_pi0 || is_tau_nu || is_k0_pi)"}
    peaking:
      pi_pi0: {keep: is_pi_pi0, size: fixed}
      tau_nu: {keep: is_tau_nu, size: fixed}
      k0_pi: {keep: is_k0_pi, size: floating}

yield_toys:
  tenfold: {fit: double_tags, toys: 300, scale: 10}

branching: {subdecays: 1}

constants: {Vcd: [0.22487, 0.00068]}  # from CKM unitarity, Phys. Rev. D 110, 030001 (2024)
derived:  # the toy's branching fraction is raised tenfold, so these are 3.2 times the real ones
  f_Vcd:
    unit: MeV
    formula: >-
      1000 * sqrt(8 * pi() * branching_fraction * hbar / (lifetime * m_D)) /
      (G_F * m_mu * (1 - (m_mu / m_D)**2))
  f_D: {unit: MeV, formula: f_Vcd / Vcd}

systematics:
  tracking: {quoted: {mu+: 0.002}}
  identification: {quoted: {mu+: 0.003}}
  mc_statistics: {computed: mc_stat}
  tag_fits:
    variations: {one_tag_gaussian: {yields: {single_tags: {gaussians: 1}}}}
  signal_shape:
    quick: true
    variations: {unsmeared: {yields: {double_tags: {gaussians: 0}}}}
  background_shape:
    variations: {exponential: {yields: {double_tags: {background: {shape: exponential}}}}}
  tau_background:
    variations: {floating_tau: {yields: {double_tags: {peaking: {tau_nu: {size: floating}}}}}}
  photon_veto:
    vary: {aliases: {most_extra_energy: 0.05}}
