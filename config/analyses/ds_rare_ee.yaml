# Ds+ -> h(h) e+ e- in five modes, after Phys. Rev. Lett. 133, 121801 (2024).
# config/README.md explains each key. What stands beside `signals` holds for all five.
format: 1
dataset: ds

energy_groups:
  "4128-4226": [4.128, 4.157, 4.178, 4.189, 4.199, 4.209, 4.219, 4.226]

signal_mc: {process: ds_star_ds, events: 30000, density: model}

reconstruction:
  kaons: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_kaon > pid_pion
  pions: abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_pion >= pid_kaon
  # The toy's likelihoods leave the calorimeter out, which the cut on E/p then brings in.
  electrons: >-
    abs(cos_theta) < 0.93 && abs(d0) < 1 && abs(z0) < 10 && pid_electron > log(0.001) &&
    exp(pid_electron) > 4 * (exp(pid_pion) + exp(pid_kaon)) && e_over_p > where(p > 0.4, 0.8, 0.7)
  recovery: {angle: 0.0873, photons: 0 <= time <= 700 && energy > 0.025}
  photons: >-
    0 <= time <= 700 && isolation > 0.1745 &&
    (abs(cos_theta) < 0.80 && energy > 0.025 || 0.86 < abs(cos_theta) < 0.92 && energy > 0.050)
  particles:
    ks:
      decay: K_S0 -> pi+ pi-
      tracks: abs(cos_theta) < 0.93 && abs(z0) < 20
      mass: [0.480, 0.516]
      fit: vertex
      keep: chi2 < 100  # assumed
    pi0: {decay: pi0 -> gamma gamma, mass: [0.110, 0.155], fit: mass}
  signal:
    mass: [1.86, 2.04]
    keep: 2.0 < mrec < 2.25
    extras: [delta_m, conversion_radius, partner_flight]

aliases:
  m_ee: mass(sig3, sig4)

cuts:
  mass_range: {variable: sig_mass, window: [1.88, 2.02]}
  no_conversion: {reject: 2 < sig_conversion_radius < 8}
  no_ks_pion: {keep: sig_partner_flight < 3}
  one_candidate: {best: abs(sig_mrec - pdg_mass("D_s*+"))}  # assumed
  # The paper's windows are in a supplement. Their form, one for a Ds against a Ds* and one for
  # a Ds from a Ds*, is assumed, and so are the ranges that are scanned.
  ds_star_windows:
    keep: mrec_low < sig_mrec < mrec_high || dm_low < sig_delta_m < dm_high
    optimise:
      parameters:
        mrec_low: [2.070, 2.110]
        mrec_high: [2.115, 2.155]
        dm_low: [0.104, 0.144]
        dm_high: [0.145, 0.185]
      steps: 21
      per: [energy]
      signal: sig_matched
      background: "!sig_generated"
      pool_background: true  # one energy has too few candidates to give a shape
      # The windows are chosen for the background of the full luminosity. Weighting each process by
      # the inverse of its scale gives 35 times this toy's, of which 0.3 lie under the peak.
      background_scale: 10

selections:
  candidates: {table: single_tags}

yields:
  untagged:
    selection: candidates
    variable: sig_mass
    label: $M(D_s^+)$ (GeV)
    range: [1.88, 2.02]
    signal: {sample: signal_mc, keep: sig_matched, shape: crystal_ball}
    gaussians: 0
    peaking:
      self_cross_feed:  # signal decays with a wrong photon or track
        sample: signal_mc
        keep: "!sig_matched"
        size: relative
        relative_to: sig_matched

systematics: {from: ../systematics/ds_rare_ee.yaml}

figures:
  sidebands: sig_mass < 1.93 || sig_mass > 2.00  # assumed

published: {from: ../../resources/published/ds_rare_ee.yaml}

signals:
  pi_phi:
    from: parts/ee_from_phi.yaml
    signal: D_s+ -> pi+ e+ e-
    label: '$D_s^+ \to \pi^+ \phi,\ \phi \to e^+ e^-$'
    signal_mc:
      model: {from: ../../resources/decays/ds_pi_phi_ee.yaml}
    aliases:
      m_ee: mass(sig2, sig3)
    cuts:
      ds_star_windows:
        optimise: {branching_fraction: 1.34e-4}  # tenfold, like the toy's
    selections:
      candidates: {cuts: [mass_range, no_conversion, no_ks_pion, phi, one_candidate, ds_star_windows]}
    # Data/MC efficiency ratios. The paper needs none; the two toy detector cards do.
    corrections:
      tracking: {particles: [sig1, sig2, sig3], ratio: 0.99}
    branching: {subdecays: 1}
    published:
      branching_fraction: [1.17e-5, -0.21e-5, +0.23e-5, 0.03e-5]
      signal_yield: [38.2, -6.8, +7.8]
      significance: 7.8
      total_systematic: 0.024
      signal_efficiency: 0.251

  rho_phi:
    from: parts/ee_from_phi.yaml
    signal: D_s+ -> pi+ pi0 e+ e-
    label: '$D_s^+ \to \rho^+ \phi,\ \phi \to e^+ e^-$'
    signal_mc:
      model: {from: ../../resources/decays/ds_rho_phi_ee.yaml}
    cuts:
      pi0: &good_pi0 {keep: 0.115 < sig_pi0_mass < 0.150 && energy(sig2) > 0.17}
      rho: {variable: "mass(sig1, sig2)", window: [0.60, 0.95]}
      ds_star_windows:
        optimise: {branching_fraction: 1.67e-4}
    selections:
      candidates:
        cuts: [mass_range, no_conversion, no_ks_pion, pi0, phi, rho, one_candidate, ds_star_windows]
    corrections: &with_pi0
      tracking: {particles: [sig1, sig3, sig4], ratio: 0.99}
      pi0: {particles: [sig2], ratio: 0.9801}
    branching: {subdecays: 0.98823}  # pi0 -> gamma gamma
    systematics:
      rho_window: {quoted: 0.036}
    published:
      branching_fraction: [2.44e-5, -0.62e-5, +0.67e-5, 0.16e-5]
      signal_yield: [37.8, -9.6, +10.3]
      significance: 4.4
      total_systematic: 0.066
      signal_efficiency: 0.121

  pi_pi0_ee:
    from: parts/ee_search.yaml
    signal: D_s+ -> pi+ pi0 e+ e-
    signal_mc: {phase_space: D_s+ -> pi+ pi0 e+ e-}
    selections:
      candidates: {cuts: [mass_range, no_conversion, no_ks_pion, pi0, no_phi, one_candidate, ds_star_windows]}
    cuts:
      pi0: *good_pi0
      no_phi: {reject: 0.96 <= m_ee <= 1.05}
    corrections: *with_pi0
    yields:
      untagged:
        peaking:
          phi_tails: {keep: sig_generated, size: fixed}  # rho+ phi has this final state
    branching: {subdecays: 0.98823}
    systematics:
      pair_model:
        variations:
          vector_pair:
            signal_mc:
              model:
                decay: D_s+ -> pi+ pi0 e+ e-
                amplitudes: {only: {chain: "D_s+{V{e+,e-},S{pi+,pi0}}", magnitude: 1, phase: 0}}
      hadron_model:
        variations:
          resonant_hadrons:
            signal_mc:
              model:
                decay: D_s+ -> pi+ pi0 e+ e-
                amplitudes: {only: {chain: "D_s+[S]{V{e+,e-},rho+{pi+,pi0}}", magnitude: 1, phase: 0}}
    published: {limit: 7.0e-5, signal_efficiency: 0.074, total_systematic: 0.099}

  k_pi0_ee:
    from: parts/ee_search.yaml
    signal: D_s+ -> K+ pi0 e+ e-
    signal_mc: {phase_space: D_s+ -> K+ pi0 e+ e-}
    selections:
      candidates: {cuts: [mass_range, no_conversion, pi0, one_candidate, ds_star_windows]}
    cuts:
      pi0: *good_pi0
    corrections: *with_pi0
    branching: {subdecays: 0.98823}
    systematics:
      pair_model:
        variations:
          vector_pair:
            signal_mc:
              model:
                decay: D_s+ -> K+ pi0 e+ e-
                amplitudes: {only: {chain: "D_s+{V{e+,e-},S{K+,pi0}}", magnitude: 1, phase: 0}}
      hadron_model:
        variations:
          resonant_hadrons:
            signal_mc:
              model:
                decay: D_s+ -> K+ pi0 e+ e-
                amplitudes: {only: {chain: "D_s+[S]{V{e+,e-},K*+{K+,pi0}}", magnitude: 1, phase: 0}}
    published: {limit: 7.1e-5, signal_efficiency: 0.053, total_systematic: 0.159}

  ks_pi_ee:
    from: parts/ee_search.yaml
    signal: D_s+ -> K_S0 pi+ e+ e-
    signal_mc: {phase_space: D_s+ -> K_S0 pi+ e+ e-}
    selections:
      candidates: {cuts: [mass_range, no_conversion, no_ks_pion, ks, one_candidate, ds_star_windows]}
    cuts:
      ks: {keep: abs(sig_ks_mass - pdg_mass("K_S0")) < 0.012 && sig_ks_flight > 2}
    corrections:
      tracking: {particles: [sig2, sig3, sig4], ratio: 0.99}
      ks: {particles: [sig1], ratio: 0.9801}
    branching: {subdecays: 0.692}
    systematics:
      pair_model:
        variations:
          vector_pair:
            signal_mc:
              model:
                decay: D_s+ -> K_S0 pi+ e+ e-
                amplitudes: {only: {chain: "D_s+{V{e+,e-},S{K_S0,pi+}}", magnitude: 1, phase: 0}}
      hadron_model:
        variations:
          resonant_hadrons:
            signal_mc:
              model:
                decay: D_s+ -> K_S0 pi+ e+ e-
                amplitudes: {only: {chain: "D_s+[S]{V{e+,e-},K*+{K_S0,pi+}}", magnitude: 1, phase: 0}}
    published: {limit: 8.1e-5, signal_efficiency: 0.067, total_systematic: 0.183}
