# The sources of Phys. Rev. D 105, 032009. A source of one name is one cause in all three modes, so
# it cancels in their ratios as far as it moves them alike.
tag_yields: {quoted: 0.005, correlated: tags}  # the D+ has other tags than the D0
tracking: {quoted: {K+: 0.003, pi+: 0.003}}
identification: {quoted: {K+: 0.003, pi+: 0.003}}
ks_reconstruction: {quoted: {K_S0: 0.015}}
pi0_reconstruction: {quoted: {pi0: 0.007}}
omega_decay: {quoted: 0.008}
ks_decay: {quoted: {K_S0: 0.0007}}
pi0_decay: {quoted: {pi0: 0.0003}}
signal_shape:
  variations:
    one_side_matched:  # another matching requirement, as in the paper; which one is assumed
      yields:
        double_tags:
          signal: {keep: is_signal && tag_generated && (sig_matched || tag_matched)}
    convolved_shape:
      yields: {double_tags: {gaussians: 1}}
argus_endpoint:
  variations:
    endpoint_up:
      yields: {double_tags: {argus_endpoint: 1.8867}}
    endpoint_down:
      yields:
        double_tags:
          argus_endpoint: 1.8863
          range: [1.8365, 1.8863]
          second: {range: [1.8365, 1.8863]}
delta_e:
  variations:
    smeared_delta_e:  # by an assumed 4 MeV
      mc_smearing: {sig_delta_e: {width: 0.004}}
mc_modelling:  # the bins' sizes and the background, each by a quarter
  variations:
    finer_dalitz: {branching: {dalitz: {bins: [20, 15]}}}
    coarser_dalitz: {branching: {dalitz: {bins: [12, 9]}}}
  vary: {branching: {dalitz: {background_scale: 0.25}}}
mc_statistics: {computed: mc_stat}
ks_sideband:
  vary: {aliases: {ks_sideband: 0.005}}
omega_sideband:
  vary: {aliases: {omega_sideband: 0.005}}
eta_veto:
  vary: {aliases: {eta_veto: 0.010}}
sideband_factors: {computed: factor_stat}
