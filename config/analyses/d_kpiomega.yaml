# D -> Kbar pi omega in three modes, after Phys. Rev. D 105, 032009 (2022).
# config/README.md explains each key. What stands beside `signals` holds for all three.
format: 1
dataset: psi3770

energy_groups:
  "3773": [3.773]

# In every mode sig1 is the kaon, and the omega is sig4, sig5 and one of the twins sig2 and sig3.
aliases:
  miss_2: abs(mass(sig2, sig4, sig5) - pdg_mass("omega"))
  miss_3: abs(mass(sig3, sig4, sig5) - pdg_mass("omega"))
  omega_sideband: 0.050  # its inner edge; assumed, like all that follow
  ks_sideband: 0.020
  eta_veto: 0.030
  in_omega: miss_2 < 0.025 || miss_3 < 0.025
  beside_omega: >-
    !in_omega && (0 < miss_2 - omega_sideband < 0.025 || 0 < miss_3 - omega_sideband < 0.025)
  in_ks: abs(sig_ks_mass - pdg_mass("K_S0")) < 0.012
  beside_ks: 0 < abs(sig_ks_mass - pdg_mass("K_S0")) - ks_sideband < 0.024
  m_k_pi: where(miss_2 < miss_3, mass(sig1, sig3), mass(sig1, sig2))  # beside the nearer omega
  in_mbc_peak: abs(tag_mbc - meson_mass) < 0.005 && abs(sig_mbc - meson_mass) < 0.005

reconstruction:
  kaons: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_kaon > pid_pion
  pions: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_pion >= pid_kaon
  photons: >-
    0 <= time <= 700 && isolation > 0.1745 &&
    (abs(cos_theta) < 0.80 && energy > 0.025 || 0.86 < abs(cos_theta) < 0.92 && energy > 0.050)
  particles:
    ks:
      decay: K_S0 -> pi+ pi-
      tracks: abs(cos_theta) < 0.93 && abs(z0) < 20
      mass: [0.448, 0.547]  # with the sidebands
      fit: vertex
      keep: chi2 < 200 && flight > 1
    pi0: {decay: pi0 -> gamma gamma, mass: [0.110, 0.155], fit: mass}
  tag: {mass: [1.74, 1.96], keep: mbc > 1.83 && abs(delta_e) < 0.07}
  signal: {mass: [1.76, 1.96], keep: mbc > 1.83 && abs(delta_e) < 0.07}

cuts:
  tag_ks:
    keep: abs(tag_ks_mass - pdg_mass("K_S0")) < 0.012 && tag_ks_chi2 < 100 && tag_ks_flight > 2
  tag_pi0: {variable: tag_pi0_mass, window: [0.115, 0.150]}
  best_tag: {best: abs(tag_delta_e), per: [mode, charge]}

  chosen_tag: {among: single_tags}
  sig_pi0: {variable: sig_pi0_mass, window: [0.115, 0.150]}
  best_signal: {best: abs(sig_delta_e)}
  no_eta:
    reject: >-
      abs(mass(sig2, sig4, sig5) - pdg_mass("eta")) < eta_veto ||
      abs(mass(sig3, sig4, sig5) - pdg_mass("eta")) < eta_veto

selections:
  single_tags: {table: single_tags}
  double_tags: {table: double_tags}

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
        size: relative
        relative_to: tag_matched
  double_tags:
    selection: double_tags
    variable: tag_mbc
    label: $M_\mathrm{BC}^\mathrm{tag}$ (GeV)
    range: [1.8365, 1.8865]
    second:
      variable: sig_mbc
      label: $M_\mathrm{BC}^\mathrm{sig}$ (GeV)
      range: [1.8365, 1.8865]
    # True decays peak even with a wrong photon or track, so they belong to the shape, and count.
    signal: {sample: signal_mc, keep: is_signal && tag_generated}
    gaussians: 0  # the paper takes the MC's shapes as they are
    argus_endpoint: 1.8865
    factors:
      f2: {sample: without_omega, numerator: in_omega, denominator: beside_omega}

branching:
  dalitz:
    masses: [m_k_pi, "mass(sig2, sig3, sig4, sig5)"]
    bins: [16, 12]  # assumed; fine enough for the K* and its helicity angle
    keep: in_mbc_peak

systematics: {from: ../systematics/d_kpiomega.yaml}

figures:
  distributions:
    omega_mass:  # Figure 1(b)
      selection: double_tags
      keep: in_mbc_peak
      x:
        variable: where(miss_2 < miss_3, mass(sig2, sig4, sig5), mass(sig3, sig4, sig5))
        label: $M(\pi^+\pi^-\pi^0)$ nearer the $\omega$ (GeV)
        range: [0.60, 1.00]
        lines: [0.7577, 0.8077]
    omega_masses:  # Figure 1(c)
      selection: double_tags
      keep: in_mbc_peak
      x: {variable: "mass(sig2, sig4, sig5)", label: '$M(\pi^+\pi^-\pi^0)_1$ (GeV)', range: &all [0.55, 1.35]}
      y: {variable: "mass(sig3, sig4, sig5)", label: '$M(\pi^+\pi^-\pi^0)_2$ (GeV)', range: *all}
      regions:
        signal region: [[&omega [0.7577, 0.8077], *all], [*all, *omega]]
        sideband:
          [[&low [0.7077, 0.7327], *all], [&high [0.8327, 0.8577], *all], [*all, *low], [*all, *high]]
    dalitz_plot:  # Figure 5
      selection: double_tags
      keep: in_mbc_peak && in_omega
      x: {variable: m_k_pi^2, label: '$M^2(\bar{K}\pi)$ (GeV$^2$)', range: [0.3, 1.3], bins: 30}
      y: {variable: "mass2(sig2, sig3, sig4, sig5)", label: '$M^2(\pi\omega)$ (GeV$^2$)', range: [0.7, 2.0], bins: 30}

signals:
  k_pi_omega:
    from: parts/neutral_tags.yaml
    signal: D0 -> K- pi+ pi+ pi- pi0
    label: '$D^0 \to K^- \pi^+ \omega$'
    tags: [k_pi, k_pi_pi0, k_pi_pi_pi]
    aliases:
      is_signal: sig_decay == decay("D0 -> K- pi+ omega")
    signal_mc: {process: neutral_pairs, events: 120000, phase_space: D0 -> K- pi+ omega}
    background_mc:
      without_omega: {process: neutral_pairs, events: 200000, phase_space: D0 -> K- pi+ pi+ pi- pi0}
    cuts:
      sig_delta_e: {variable: sig_delta_e, window: [-0.034, 0.041]}
    selections:
      double_tags: {cuts: [chosen_tag, sig_pi0, sig_delta_e, best_signal, no_eta]}
    # Data/MC efficiency ratios. The paper's pions and KS need none; the toy's do.
    corrections:
      kaon: {particles: [sig1], ratio: 1.021}
      pi0: {particles: [sig5], ratio: 0.991}
      pions: {particles: [sig2, sig3, sig4], ratio: 0.996}
    yields:
      double_tags:
        regions:
          signal_region: {keep: in_omega, factor: 1}
          B: {keep: beside_omega, factor: -f2}
    yield_toys:
      sidebands: {fit: double_tags, toys: 100}
    branching:
      subdecays: 0.8894  # 0.900 for omega -> 3 pi in the toy's decay table (PDG: 0.892), and pi0
      dalitz: {decay: D0 -> K- pi+ omega}
    systematics:
      quantum_correlation: {quoted: 0.006, correlated: false}
      ks_reconstruction: null
      ks_sideband: null
    published:
      from: ../../resources/published/d_kpiomega.yaml
      branching_fraction: [0.03392, 0.00044, 0.00085]
      # In all three modes the paper's number for signal_shape includes the ARGUS endpoint.
      systematics: {signal_shape: 0.003, delta_e: 0.003, mc_modelling: 0.006, mc_statistics: 0.004,
                    quantum_correlation: 0.006, sideband_factors: 0.003}
      total_systematic: 0.025
      signal_efficiency: 0.142

  ks_pi0_omega:
    from: parts/neutral_tags.yaml
    signal: D0 -> K_S0 pi0 pi0 pi+ pi-
    label: '$D^0 \to K_S^0 \pi^0 \omega$'
    tags: [k_pi, k_pi_pi0, k_pi_pi_pi, k_k, ks_pi0]
    aliases:
      is_signal: sig_decay == decay("D0 -> K_S0 pi0 omega")
    signal_mc: {process: neutral_pairs, events: 180000, phase_space: D0 -> K_S0 pi0 omega}
    background_mc:
      without_omega: {process: neutral_pairs, events: 200000, phase_space: D0 -> K_S0 pi0 pi0 pi+ pi-}
    cuts:
      sig_ks: &displaced_ks {keep: sig_ks_chi2 < 100 && sig_ks_flight > 2}  # the χ² is assumed
      sig_second_pi0: {variable: sig_pi02_mass, window: [0.115, 0.150]}
      sig_delta_e: {variable: sig_delta_e, window: [-0.042, 0.057]}
    selections:
      double_tags:
        cuts: [chosen_tag, sig_ks, sig_pi0, sig_second_pi0, sig_delta_e, best_signal, no_eta]
    corrections:
      pi0: {particles: [sig2, sig3], ratio: 0.991}
      pions: {particles: [sig4, sig5], ratio: 0.996}
      ks: {particles: [sig1], ratio: 0.992}
    yields:
      double_tags: &four_regions
        regions:  # the net yield's formula is our reading of the paper's text; its f1 is 0.5
          signal_region: {keep: in_ks && in_omega, factor: 1}
          A: {keep: beside_ks && in_omega, factor: -0.5}
          B: {keep: in_ks && beside_omega, factor: -f2}
          C: {keep: beside_ks && beside_omega, factor: 0.5 * f2}
    figures: &with_ks
      distributions:
        ks_mass:  # Figure 1(a)
          selection: double_tags
          keep: in_mbc_peak && in_omega
          x:
            variable: sig_ks_mass
            label: $M(\pi^+\pi^-)$ (GeV)
            range: [0.448, 0.547]
            lines: [0.4536, 0.4776, 0.4856, 0.5096, 0.5176, 0.5416]
        dalitz_plot: {keep: in_mbc_peak && in_omega && in_ks}
    branching:
      subdecays: 0.6076  # the omega's, KS -> pi+ pi-, and one more pi0
      dalitz: {decay: D0 -> K_S0 pi0 omega}
      coherence:
        tags: {k_pi: -0.11, k_pi_pi0: -0.07, k_pi_pi_pi: -0.03, k_k: 1, ks_pi0: -1}  # assumed
    systematics:
      quantum_correlation: {computed: coherence_stat}
    published:
      from: ../../resources/published/d_kpiomega.yaml
      branching_fraction: [0.00848, 0.00046, 0.00031]
      systematics: {signal_shape: 0.012, delta_e: 0.004, mc_modelling: 0.012, mc_statistics: 0.007,
                    quantum_correlation: 0.004, sideband_factors: 0.007}
      total_systematic: 0.037
      signal_yield: [697, 38]
      signal_efficiency: 0.0564

  ks_pi_omega:
    signal: D+ -> K_S0 pi+ pi+ pi- pi0
    label: '$D^+ \to K_S^0 \pi^+ \omega$'
    tag_modes: {from: ../../resources/tags/dp.yaml}
    tags: [k_pi_pi, ks_pi, k_pi_pi_pi0, ks_pi_pi0, ks_pi_pi_pi, k_k_pi]
    aliases:
      is_signal: sig_decay == decay("D+ -> K_S0 pi+ omega")
      meson_mass: pdg_mass("D+")
    signal_mc: {process: charged_pairs, events: 150000, phase_space: D+ -> K_S0 pi+ omega}
    background_mc:
      without_omega: {process: charged_pairs, events: 200000, phase_space: D+ -> K_S0 pi+ pi+ pi- pi0}
    cuts:
      tag_ks: {modes: [ks_pi, ks_pi_pi0, ks_pi_pi_pi]}
      tag_pi0: {modes: [k_pi_pi_pi0, ks_pi_pi0]}
      tag_delta_e:
        variable: tag_delta_e
        by_mode:
          k_pi_pi: &narrow [-0.025, 0.025]
          ks_pi: *narrow
          ks_pi_pi_pi: *narrow
          k_k_pi: *narrow
          k_pi_pi_pi0: &wide [-0.055, 0.040]
          ks_pi_pi0: *wide
      tag_mbc_window: {variable: tag_mbc, window: [1.863, 1.877]}  # assumed
      sig_ks: *displaced_ks
      sig_delta_e: {variable: sig_delta_e, window: [-0.037, 0.044]}
    selections:
      single_tags: {cuts: [tag_ks, tag_pi0, tag_delta_e, best_tag]}
      double_tags: {cuts: [chosen_tag, sig_ks, sig_pi0, sig_delta_e, best_signal, no_eta]}
    corrections:
      pi0: {particles: [sig5], ratio: 0.991}
      pions: {particles: [sig2, sig3, sig4], ratio: 0.996}
      ks: {particles: [sig1], ratio: 0.992}
    yields:
      single_tags:
        peaking:
          raised_ks_ks_pi:  # it has the tracks of this tag
            keep: tag_decay == decay("D- -> K_S0 K_S0 pi-")
            modes: [ks_pi_pi_pi]
            size: relative
            relative_to: tag_matched
          misreconstructed: {modes: [k_pi_pi_pi0, ks_pi_pi0]}
      double_tags:
        <<: *four_regions
        peaking:
          raised_ks_ks_pi:
            keep: is_signal && tag_decay == decay("D- -> K_S0 K_S0 pi-")
            size: relative
            relative_to: is_signal && tag_generated
    figures: *with_ks
    branching:
      subdecays: 0.6149  # the omega's, and KS -> pi+ pi-
      dalitz: {decay: D+ -> K_S0 pi+ omega}
    published:
      from: ../../resources/published/d_kpiomega.yaml
      branching_fraction: [0.00707, 0.00041, 0.00029]
      systematics: {signal_shape: 0.021, delta_e: 0.004, mc_modelling: 0.021, mc_statistics: 0.006,
                    sideband_factors: 0.010}
      total_systematic: 0.041
      signal_yield: [523, 30]
      signal_efficiency: 0.0770

ratios:  # beside the statistical isospin model
  R0: {numerator: ks_pi0_omega, denominator: k_pi_omega, predicted: 0.4}
  R_plus: {numerator: ks_pi_omega, denominator: k_pi_omega, predicted: 0.9}
