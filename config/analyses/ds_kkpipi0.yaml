# Ds+ -> K- K+ pi+ pi0, after Phys. Rev. D 104, 032011 (2021). config/README.md explains each key.
format: 1
dataset: ds

signal: D_s+ -> K- K+ pi+ pi0  # sig1, sig2, sig3, sig4
tag_modes: {from: ../../resources/tags/ds.yaml}
tags: [ks_k, k_k_pi, ks_k_pi0, ks_km_pi_pi, ks_kp_pi_pi, pi_eta, pi_etap, k_pi_pi]

energy_groups:
  "4178": [4.178]
  "4189-4219": [4.189, 4.199, 4.209, 4.219]
  "4226": [4.226]

signal_mc:
  process: ds_star_ds
  events: 600000
  density: importance
  model: {from: ../../resources/decays/ds_kkpipi0.yaml}

# Section III, with mass windows and χ² limits a little wider than the cuts below.
reconstruction:
  kaons: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_kaon > pid_pion
  pions: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_pion >= pid_kaon
  photons: >-
    0 <= time <= 700 && isolation > 0.349 &&
    (abs(cos_theta) < 0.80 && energy > 0.025 || 0.86 < abs(cos_theta) < 0.92 && energy > 0.050)
  particles:
    ks:
      decay: K_S0 -> pi+ pi-
      tracks: abs(cos_theta) < 0.93 && abs(z0) < 20
      mass: [0.482, 0.516]
      fit: vertex
      keep: chi2 < 200
    pi0: {decay: pi0 -> gamma gamma, mass: [0.110, 0.155], fit: mass, keep: chi2 < 50}
    eta: {decay: eta -> gamma gamma, mass: [0.490, 0.580], fit: mass, keep: chi2 < 50}
    etap: {decay: eta' -> pi+ pi- eta, mass: [0.940, 0.976]}
  tag: {mass: [1.86, 2.07], keep: 2.03 < mrec < 2.23, extras: [vertex_chi2]}
  signal: {mass: [1.86, 2.07], extras: [vertex_chi2]}
  excited: D_s*+
  fits:
    c2: {constraints: [four_momentum, pi0, tag, excited]}
    c1: {constraints: [four_momentum, pi0, tag, signal, excited], photon_from: c2}
    c3: {constraints: [four_momentum, pi0, excited], photon_from: c2}
    c1_moved_pi0:
      constraints: [four_momentum, pi0, tag, signal, excited]
      move: [sig4]
      modes: [pi_eta, pi_etap, k_pi_pi]
      keep_momenta: false
    fit2c: {constraints: [signal, pi0], signal_only: true}

cuts:
  # Intermediate particles.
  ks_mass:
    variable: tag_ks_mass
    window: [0.487, 0.511]
    modes: &with_ks [ks_k, ks_k_pi0, ks_km_pi_pi, ks_kp_pi_pi]
  ks_vertex: {keep: tag_ks_chi2 < 100, modes: *with_ks}
  ks_flight: {keep: tag_ks_flight > 2, modes: [ks_k_pi0, ks_km_pi_pi, ks_kp_pi_pi]}
  ks_veto: {reject: "0.487 < mass(tag2, tag3) < 0.511", modes: [k_pi_pi]}
  tag_pi0_mass: {variable: tag_pi0_mass, window: [0.115, 0.150], modes: [ks_k_pi0]}
  tag_pi0_fit: {keep: tag_pi0_chi2 < 30, modes: [ks_k_pi0]}
  tag_pi0_tight_fit: {keep: tag_pi0_chi2 < 20, modes: [ks_k_pi0]}
  eta_mass: {variable: tag_eta_mass, window: [0.500, 0.570], modes: [pi_eta, pi_etap]}
  eta_fit: {keep: tag_eta_chi2 < 20, modes: [pi_eta, pi_etap]}
  etap_mass: {variable: tag_etap_mass, window: [0.946, 0.970], modes: [pi_etap]}
  sig_pi0_mass: {variable: sig_pi0_mass, window: [0.115, 0.150]}
  sig_pi0_fit: {keep: sig_pi0_chi2 < 30}
  sig_pi0_tight_fit: {keep: sig_pi0_chi2 < 20}
  tag_soft_pions: {keep: tag_pion_p > 0.1}
  sig_soft_pions: {keep: sig_pion_p > 0.1}

  # The Ds candidates: Tables 2 and 3.
  recoil_mass:
    variable: tag_mrec
    by_energy:
      4.178: [2.050, 2.180]
      4.189: [2.048, 2.190]
      4.199: [2.046, 2.200]
      4.209: [2.044, 2.210]
      4.219: [2.042, 2.220]
      4.226: [2.040, 2.220]
  tag_mass_range: {variable: tag_mass, window: [1.87, 2.06]}
  tag_mass_window:
    variable: tag_mass
    by_mode:
      ks_k: [1.948, 1.991]
      k_k_pi: [1.950, 1.986]
      ks_k_pi0: [1.946, 1.987]
      ks_km_pi_pi: [1.958, 1.980]
      ks_kp_pi_pi: [1.953, 1.983]
      pi_eta: [1.930, 2.000]
      pi_etap: [1.940, 1.996]
      k_pi_pi: [1.953, 1.983]
  sig_mass_range: {variable: sig_mass, window: [1.87, 2.06]}
  signal_region: {variable: sig_mass, window: [1.935, 1.990]}

  # For the amplitude analysis: Section III.
  vertex_fits: {keep: tag_vertex_chi2 < 200 && sig_vertex_chi2 < 200}  # assumed, like c1_converged
  best_c2: {best: chi2_c2, label: best candidate in the fit C2}
  c1_converged: {keep: chi2_c1 < 5000, label: fit C1}  # assumed: the paper asks for a good fit
  c3_fit: {keep: chi2_c3 < 250, label: fit C3}
  veto_abc:
    label: backgrounds (a) to (c)
    reject: chi2_c1_moved_pi0 < chi2_c1
    modes: [pi_eta, pi_etap, k_pi_pi]
  # The paper names each background. Which tags and tracks form it is our reading, so assumed.
  veto_d:
    label: background (d)
    reject: >-
      abs(mass(tag1, tag2, sig3) - pdg_mass("D+")) < 0.055 &&
      abs(mass(sig1, sig2, tag3, sig4) - pdg_mass("D+")) < 0.055
    modes: [k_pi_pi]
  veto_ef:
    label: backgrounds (e) and (f)
    reject: >-
      abs(mass(tag1, sig2, sig1) - pdg_mass("D0")) < 0.045 ||
      abs(mass(tag1, sig2, tag2) - pdg_mass("D0")) < 0.045
    modes: [ks_k, ks_k_pi0]
  veto_g:
    label: background (g)
    reject: >-
      abs(mass(tag1, tag2, sig4) - pdg_mass("D0")) < 0.055 &&
      abs(mass(sig2, with_mass(sig1, pdg_mass("pi-")), sig3, tag3) - pdg_mass("D0")) < 0.055
    modes: [k_pi_pi]
  veto_h:
    label: background (h)
    reject: abs(mass(sig2, tag1, sig4) - pdg_mass("D0")) < 0.045
    modes: [pi_eta]
  veto_pi0_with_transition_photon:
    reject: >-
      0.12 < mass(sig_gamma1, c2_photon) < 0.15 &&
      abs(mass(sig1, sig2, sig3, sig_gamma1, c2_photon) - tag_mass) < abs(sig_mass - tag_mass)
  veto_pi0_with_tag_photon:
    reject: 0.12 < mass(sig_gamma1, tag_gamma1) < 0.15 || 0.12 < mass(sig_gamma1, tag_gamma2) < 0.15
    modes: [ks_k_pi0, pi_eta, pi_etap]

  # For the branching fraction: Section V.1.
  best_tag: {best: abs(tag_mrec - pdg_mass("D_s*+")), per: [mode, charge]}
  chosen_tag: {among: single_tags}
  one_large_recoil: {reject: tag_mrec < 2.1 && sig_mrec < 2.1}
  best_mean_mass: {best: abs((tag_mass + sig_mass) / 2 - pdg_mass("D_s+"))}

selections:
  single_tags:
    table: single_tags
    cuts: [ks_mass, ks_vertex, ks_veto, tag_pi0_mass, tag_pi0_tight_fit, eta_mass, eta_fit,
           etap_mass, tag_soft_pions, tag_mass_range, recoil_mass, best_tag]
  double_tags:
    table: double_tags
    cuts: [chosen_tag, tag_mass_window, sig_pi0_mass, sig_pi0_tight_fit, sig_soft_pions,
           sig_mass_range, one_large_recoil, best_mean_mass]
  amplitude:
    table: double_tags
    cuts: [ks_mass, ks_vertex, ks_flight, ks_veto, tag_pi0_mass, tag_pi0_fit, eta_mass, eta_fit,
           etap_mass, recoil_mass, tag_mass_window, sig_pi0_mass, sig_pi0_fit, sig_mass_range,
           vertex_fits, best_c2, c1_converged, c3_fit, veto_abc, veto_d, veto_ef, veto_g, veto_h,
           veto_pi0_with_transition_photon, veto_pi0_with_tag_photon]

# Data/MC efficiency ratios of the signal side, Eq. 13. The paper does not print its own.
# These are the ratios between the two toy detector cards; enter yours for real data.
# A tilt of 1 moves a ratio by its uncertainty, which is assumed to fall as 1/p.
aliases: {tracking_tilt: 0, pi0_tilt: 0}
corrections:
  tracking: {particles: [sig1, sig2, sig3], ratio: "0.99 * (1 + tracking_tilt * 0.003 / max(p, 0.1))"}
  pi0: {particles: [sig4], ratio: "0.9801 * (1 + pi0_tilt * 0.008 / max(p, 0.1))"}

yields:
  single_tags:
    selection: single_tags
    variable: tag_mass
    label: $M_\mathrm{tag}$ (GeV)
    range: [1.90, 2.03]
    bins: 130
    window: tag_mass_window
    signal: {sample: inclusive_mc, keep: tag_matched}
    polynomial: 2
    peaking:
      d_to_ks_pi:
        keep: tag_decay == decay("D- -> K_S0 pi-")
        modes: [ks_k]
        size: floating
      ds_to_eta_3pi:
        keep: tag_decay == decay("D_s- -> eta pi+ pi- pi-")
        modes: [pi_etap]
        size: fixed
  double_tags:
    selection: double_tags
    variable: sig_mass
    label: $M_\mathrm{sig}$ (GeV)
    range: [1.87, 2.06]
    signal: {sample: signal_mc, keep: sig_matched}
    polynomial: 1
    peaking:
      # Signal decays with a wrong photon or track: broad, but not linear.
      self_cross_feed: &self_cross_feed
        sample: signal_mc
        keep: "!sig_matched"
        size: relative
        relative_to: sig_matched
      # A signal decay against a false tag peaks too, and the signal MC has true tags only.
      false_tags:
        keep: sig_matched && !tag_generated
        size: relative
        relative_to: sig_matched && tag_generated
  purity:
    selection: amplitude
    variable: sig_mass
    label: $M_\mathrm{sig}$ (GeV)
    range: [1.87, 2.06]
    window: signal_region
    signal: {sample: signal_mc, keep: sig_matched}
    polynomial: 1
    peaking: {self_cross_feed: *self_cross_feed}  # the amplitude fit counts it as background

amplitude:
  model: {from: ../models/ds_kkpipi0.yaml}
  momenta: fit2c_sig
  starts: 100
  phase_space_events: 1000000
  background:
    masses: [[1, 2], [3, 4], [1, 4], [1, 3], [1, 2, 4]]
  goodness:
    masses: [[1, 3], [3, 4], [1, 2], [1, 3, 4], [1, 2, 4]]
  zooms:
    phi: {mass: [1, 2], range: [0.99, 1.05]}
  model_building:
    candidates: {from: ../models/ds_kkpipi0_candidates.yaml}
    start: [phi_rho_S, phi_rho_P, phi_rho_D, Kst_Kst_S, Kst_Kst_P, Kst_Kst_D, K1270_Krho,
            K1270_Kstpi_S, K1270_Kstpi_D, K1400_Kstpi_S]  # the paper's baseline

toys:
  tenfold: {events: 30880, toys: 300, toys_per_job: 300}
  paper_size: {events: 3088, toys: 300, toys_per_job: 300, random_start_toys: 5}

yield_toys:
  double_tags: {fit: double_tags, truth: sig_matched && tag_generated, toys: 100}

branching:
  subdecays: 0.98823  # pi0 -> gamma gamma
  intermediate:
    phi_rho: {fraction: phi_rho, subdecays: 0.492}  # phi -> K+ K-
    Kst_Kst: {fraction: Kst_Kst, subdecays: 0.2222222}  # 2/3 for K*bar0 -> K- pi+, 1/3 for K+ pi0

systematics: {from: ../systematics/ds_kkpipi0.yaml}

checks:
  by_tag: {split: tag, changes: {yields: {double_tags: {gaussians: 0}}}}
  by_charge: {split: charge, quick: true}
  by_energy: {split: energy}

figures:
  sidebands: 1.88 < sig_mass < 1.92 || 2.00 < sig_mass < 2.04  # Section III

published: {from: ../../resources/published/ds_kkpipi0.yaml}
