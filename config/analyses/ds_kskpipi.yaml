# Ds+ -> KS K- pi+ pi+, after Phys. Rev. D 103, 092006 (2021). config/README.md explains each key.
format: 1
dataset: ds

signal: D_s+ -> K_S0 K- pi+ pi+  # sig1, sig2, sig3, sig4
tag_modes: {from: ../../resources/tags/ds.yaml}
tags: [ks_k, k_k_pi, ks_k_pi0, k_pi_pi, pi_etap, ks_km_pi_pi, k_k_pi_pi0, pi_pi_pi, pi_eta]

energy_groups:
  "4178": [4.178]
  "4189-4219": [4.189, 4.199, 4.209, 4.219]
  "4226": [4.226]

signal_mc:
  process: ds_star_ds
  events: 280000
  model: {from: ../../resources/decays/ds_kskpipi.yaml}

# Sections III and IV.1, with mass windows and χ² limits a little wider than the cuts below.
reconstruction:
  kaons: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_kaon > pid_pion
  pions: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_pion >= pid_kaon
  photons: >-
    0 <= time <= 700 && isolation > 0.1745 &&
    (abs(cos_theta) < 0.80 && energy > 0.025 || 0.86 < abs(cos_theta) < 0.92 && energy > 0.050)
  # The paper states no isolation; 10 degrees is assumed.
  particles:
    ks:
      decay: K_S0 -> pi+ pi-
      tracks: abs(cos_theta) < 0.93 && abs(z0) < 20
      mass: [0.482, 0.516]
      fit: vertex
      keep: chi2 < 100  # assumed
    pi0: {decay: pi0 -> gamma gamma, mass: [0.110, 0.155], fit: mass, keep: chi2 < 50}
    eta: {decay: eta -> gamma gamma, mass: [0.490, 0.580], fit: mass, keep: chi2 < 50}
    etap: {decay: eta' -> pi+ pi- eta, mass: [0.940, 0.976]}
  tag: {mass: [1.89, 2.04], keep: 2.03 < mrec < 2.23, extras: [direct_pion_p]}
  signal: {mass: [1.89, 2.04], extras: [direct_pion_p]}
  excited: D_s*+
  fits:
    # It chooses the photon, and whether the tag or the signal came from the Ds*.
    event: {constraints: [four_momentum, ks, tag, excited], keep_momenta: false}
    final: {constraints: [four_momentum, ks, tag, signal, excited], photon_from: event}
    # Exchanging a signal pi+ with this tag's pi- gives the same two modes with opposite charges.
    unswapped: &two_masses {constraints: [signal, tag], modes: [ks_km_pi_pi], keep_momenta: false}
    swapped_3: {<<: *two_masses, move: [sig3, tag4]}
    swapped_4: {<<: *two_masses, move: [sig4, tag4]}

cuts:
  tag_ks_mass: {variable: tag_ks_mass, window: [0.487, 0.511], modes: [ks_k, ks_k_pi0, ks_km_pi_pi]}
  tag_ks_flight: {keep: tag_ks_flight > 2, modes: [ks_k_pi0, ks_km_pi_pi]}
  ks_veto: {reject: "0.487 < mass(tag2, tag3) < 0.511", modes: [k_pi_pi]}
  pi0_mass: {variable: tag_pi0_mass, window: [0.115, 0.150], modes: [ks_k_pi0, k_k_pi_pi0]}
  pi0_fit: {keep: tag_pi0_chi2 < 30, modes: [ks_k_pi0, k_k_pi_pi0]}
  eta_mass: {variable: tag_eta_mass, window: [0.500, 0.570], modes: [pi_eta, pi_etap]}
  eta_fit: {keep: tag_eta_chi2 < 30, modes: [pi_eta, pi_etap]}
  etap_mass: {variable: tag_etap_mass, window: [0.946, 0.970], modes: [pi_etap]}
  sig_ks_mass: {variable: sig_ks_mass, window: [0.487, 0.511]}
  sig_ks_flight: {keep: sig_ks_flight > 2}
  # The paper's cut aims at pions straight from a D*. We spare those of a KS or an eta' on both sides.
  tag_soft_pions: {keep: tag_direct_pion_p > 0.1}
  sig_soft_pions: {keep: sig_direct_pion_p > 0.1}

  # Table 1. The amplitude analysis cuts on the signal's recoil; a single tag has only its own.
  recoil_mass:
    variable: tag_mrec
    by_energy: &recoil_windows
      4.178: [2.050, 2.180]
      4.189: [2.048, 2.190]
      4.199: [2.046, 2.200]
      4.209: [2.044, 2.210]
      4.219: [2.042, 2.220]
      4.226: [2.040, 2.220]
  sig_recoil_mass: {variable: sig_mrec, by_energy: *recoil_windows}
  tag_mass_range: {variable: tag_mass, window: [1.90, 2.03]}  # assumed, like the next
  sig_mass_range: {variable: sig_mass, window: [1.90, 2.03]}
  tag_mass_window:
    variable: tag_mass
    by_mode:
      ks_k: [1.948, 1.991]
      k_k_pi: [1.950, 1.986]
      ks_k_pi0: [1.946, 1.987]
      k_pi_pi: [1.953, 1.983]
      pi_etap: [1.940, 1.996]
      ks_km_pi_pi: [1.958, 1.980]
      k_k_pi_pi0: [1.947, 1.982]
      pi_pi_pi: [1.952, 1.982]
      pi_eta: [1.930, 2.000]
  signal_region: {variable: sig_mass, window: [1.951, 1.987]}

  # For the amplitude analysis: Section IV.1.
  best_hypothesis: {best: chi2_event}
  fit_converged: {keep: chi2_final < 5000}
  pion_swap_veto:
    reject: min(chi2_swapped_3, chi2_swapped_4) < chi2_unswapped
    modes: [ks_km_pi_pi]
  d0_veto:  # D0 -> K- pi+ pi+ pi-, with the tag's last pi-
    reject: >-
      abs(mass(sig2, sig3, sig4, tag3) - pdg_mass("D0")) < 0.015 &&
      abs(mass(sig1, tag1, tag2) - pdg_mass("D0")) < 0.015 &&
      abs(mass(sig2, sig3, sig4, tag3) - mass(sig1, tag1, tag2)) < abs(sig_mass - tag_mass)
    modes: [k_k_pi, pi_pi_pi]
  d0_veto_other_pion:
    reject: >-
      abs(mass(sig2, sig3, sig4, tag2) - pdg_mass("D0")) < 0.015 &&
      abs(mass(sig1, tag1, tag3) - pdg_mass("D0")) < 0.015 &&
      abs(mass(sig2, sig3, sig4, tag2) - mass(sig1, tag1, tag3)) < abs(sig_mass - tag_mass)
    modes: [pi_pi_pi]

  # For the branching fraction: Section V.1.
  best_tag: {best: abs(tag_mrec - pdg_mass("D_s*+")), per: [mode, charge]}
  chosen_tag: {among: single_tags}
  one_large_recoil: {reject: tag_mrec < 2.1 && sig_mrec < 2.1}
  best_mean_mass: {best: abs((tag_mass + sig_mass) / 2 - pdg_mass("D_s+"))}

selections:
  single_tags:
    table: single_tags
    cuts: [tag_ks_mass, ks_veto, pi0_mass, pi0_fit, eta_mass, eta_fit, etap_mass, tag_soft_pions,
           tag_mass_range, recoil_mass, best_tag]
  double_tags:
    table: double_tags
    cuts: [chosen_tag, tag_mass_window, sig_ks_mass, sig_ks_flight, sig_soft_pions,
           sig_mass_range, one_large_recoil, best_mean_mass]
  amplitude:
    table: double_tags
    cuts: [tag_ks_mass, tag_ks_flight, ks_veto, pi0_mass, pi0_fit, eta_mass, eta_fit, etap_mass,
           sig_recoil_mass, tag_mass_window, sig_ks_mass, sig_ks_flight, sig_mass_range,
           best_hypothesis, fit_converged, pion_swap_veto, d0_veto, d0_veto_other_pion]

# Data/MC efficiency ratios of the signal side, Eq. 6. The paper does not print its own.
# These are the ratios between the two toy detector cards; enter yours for real data.
# A tilt of 1 moves a ratio by its uncertainty, which is assumed to fall as 1/p.
aliases: {tracking_tilt: 0}
corrections:
  tracking: {particles: [sig2, sig3, sig4], ratio: "0.99 * (1 + tracking_tilt * 0.003 / max(p, 0.1))"}
  ks: {particles: [sig1], ratio: 0.9801}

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
    range: [1.90, 2.03]
    signal: {sample: signal_mc, keep: sig_matched}
    polynomial: 2
    peaking:
      # Signal decays with a wrong track, or with the KS made of the wrong pions.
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
    range: [1.90, 2.03]
    window: signal_region
    signal: {sample: signal_mc, keep: sig_matched}
    polynomial: 1
    peaking: {self_cross_feed: *self_cross_feed}  # the amplitude fit counts it as background

amplitude:
  model: {from: ../models/ds_kskpipi.yaml}
  momenta: final_sig
  starts: 100
  phase_space_events: 1000000
  background:  # assumed: the paper names no variables
    masses: [[1, 2], [1, 3], [1, 4], [2, 3], [2, 4]]
  goodness:
    masses: [[1, 2], [1, 3], [2, 4], [1, 2, 3], [1, 2, 4]]
  bias_correction: {study: data_size, threshold: 3}  # Section IV.7
  model_building:
    candidates: {from: ../models/ds_kskpipi_candidates.yaml}

toys:
  tenfold: {events: 13180, toys: 300, toys_per_job: 300}
  data_size: {toys: 300, toys_per_job: 300, random_start_toys: 5}

yield_toys:
  double_tags: {fit: double_tags, truth: sig_matched && tag_generated, toys: 100}

branching:
  subdecays: 0.692  # KS -> pi+ pi-
  intermediate:
    Kst_Kst: {fraction: Kst_Kst, subdecays: 0.2222222}  # 2/3 for K*bar0 -> K- pi+, 1/3 for KS pi+

systematics: {from: ../systematics/ds_kskpipi.yaml}

checks:
  by_tag: {split: tag, changes: {yields: {double_tags: {gaussians: 0}}}}
  by_charge: {split: charge}
  by_energy: {split: energy}

published: {from: ../../resources/published/ds_kskpipi.yaml}
