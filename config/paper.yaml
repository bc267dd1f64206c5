# The papers' sample sizes: snakemake --cores 8 --configfile config/paper.yaml
format: 1
variations: all

datasets:
  ds:
    processes:
      ds_star_ds: {scale: 1.0}
      open_charm: {scale: 0.1}
      continuum: {scale: 0.1}
    decays:
      ds_kkpipi0: {branching_fraction: 0.0542}
      ds_kskpipi: {branching_fraction: 0.0146}
      ds_pi_phi_ee: {branching_fraction: 1.17e-5}
      ds_rho_phi_ee: {branching_fraction: 2.44e-5}
  psi3770:
    processes:
      charged_pairs: {scale: 1.0}
      neutral_pairs: {scale: 0.37}  # the 2.93 fb^-1 of d_kpiomega, which alone tags them
      continuum: {scale: 0.1}
    inclusive_mc_size: 0.7
    decays:
      dp_kskspi: {branching_fraction: 0.00297}
      d0_kpiomega: {branching_fraction: 0.03392}
      d0_kspi0omega: {branching_fraction: 0.00848}
      dp_kspiomega: {branching_fraction: 0.00707}
      d0_k3pipi0: {branching_fraction: 0.006}
      d0_ks2pi2pi0: {branching_fraction: 0.003}
      dp_ks3pipi0: {branching_fraction: 0.003}
      d0_3piomega: {branching_fraction: 0.003}
      dp_3piomega: {branching_fraction: 0.003}
      d0_6pi: {branching_fraction: 0.002}
      dp_6pi: {branching_fraction: 0.002}

# The amplitude fits' signal MC has an effective size of over 100 times their data.
analyses:
  ds_kkpipi0:
    signal_mc: {events: 11000000, density: mixed}
    yield_toys: {double_tags: {toys: 300}}
    amplitude: {starts: 300, phase_space_events: 12000000}
  ds_kskpipi:
    signal_mc: {events: 3100000, density: mixed}
    yield_toys: {double_tags: {toys: 300}}
    amplitude: {starts: 300, phase_space_events: 12000000}
  dp_kskspi:
    signal_mc: {events: 2100000, density: mixed}
    amplitude: {phase_space_events: 12000000}
    yield_toys: {sidebands: {toys: 300}}
  d_kpiomega:
    signals:
      k_pi_omega:
        signal_mc: {events: 1000000}
        background_mc: &without_omega {without_omega: {events: 1000000}}
        yield_toys: {sidebands: {toys: 300}}
      ks_pi0_omega: {signal_mc: {events: 1000000}, background_mc: *without_omega}
      ks_pi_omega: {signal_mc: {events: 1000000}, background_mc: *without_omega}
  ds_rare_ee:
    signal_mc: {events: 300000}
    cuts: {ds_star_windows: {optimise: {background_scale: 1.6}}}
    signals:
      pi_phi:
        cuts: {ds_star_windows: {optimise: {branching_fraction: 1.34e-5}}}
        yield_toys: &many {injected: {toys: 1000}}
      rho_phi:
        cuts: {ds_star_windows: {optimise: {branching_fraction: 1.67e-5}}}
        yield_toys: *many
      pi_pi0_ee: &search {yield_toys: *many}
      k_pi0_ee: *search
      ks_pi_ee: *search
