# The counting analyses in miniature: few events, raised signals, some of the modes and tags.
datasets:
  ds:
    luminosities:
      {4.178: 300, 4.226: 200, 4.128: null, 4.157: null, 4.189: null, 4.199: null, 4.209: null, 4.219: null}
    processes:
      ds_star_ds:
        cross_section_at: {4.128: null, 4.157: null, 4.189: null, 4.199: null, 4.209: null, 4.219: null}
        scale: 1.0
    decays:
      ds_pi_phi_ee: {branching_fraction: 0.002}
      # It has four of the tracks of a search, which gives that some background.
      background: {branching_fraction: 0.01, phase_space: D_s+ -> K+ pi0 pi0 e+ e-}
    inclusive_mc_size: 0.8
  psi3770:
    luminosities: {3.773: 2400}
    processes:
      charged_pairs: {scale: 0}
      neutral_pairs: {scale: 0.05}
      continuum: {scale: 0.001}
    inclusive_mc_size: 0.7
    decays:
      d0_kspi0omega: {branching_fraction: 0.12}
      d0_ks2pi2pi0: {branching_fraction: 0.1}
      cp_even_tag: {branching_fraction: 0.05, phase_space: D0 -> K+ K-}
      cp_odd_tag: {branching_fraction: 0.05, phase_space: D0 -> K_S0 pi0}

analyses:
  ds_kkpipi0: null
  ds_kskpipi: null
  dp_kskspi: null
  d_kpiomega:
    signals:
      k_pi_omega:
        signal_mc: {events: 60000}
        background_mc: &without_omega {without_omega: {events: 40000}}
        yield_toys:
          sidebands: {toys: 60}
          tags: {fit: single_tags, mode: k_pi, toys: 60}
      ks_pi0_omega:
        signal_mc: {events: 120000}
        background_mc: *without_omega
      ks_pi_omega: null
    ratios: {R_plus: null}
  ds_rare_ee:
    energy_groups: {"4128-4226": [4.178, 4.226]}
    signal_mc: {events: 20000}
    signals:
      pi_phi:
        yield_toys: {injected: {toys: 60}}
      rho_phi: null
      pi_pi0_ee: null
      k_pi0_ee:
        yield_toys: {injected: {toys: 60}}
        systematics: {fit_shapes: {quick: true}, hadron_model: {quick: true}}
      ks_pi_ee: null
