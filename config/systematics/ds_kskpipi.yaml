# The sources of Phys. Rev. D 103, 092006.

# Of the amplitude fit: Section IV.8.
lass_parameters:  # the errors are those in Table 7 of Phys. Rev. D 104, 032011
  rule: quadrature
  affects: amplitude
  vary:
    amplitude:
      model:
        resonances:
          Kpi_S: {mass: 0.002, width: 0.004, background_magnitude: 0.07, background_phase: 0.0052, resonance_phase: 0.0454, scattering_length: 0.006, effective_range: 1.8}
a0_parameters:
  rule: quadrature
  affects: amplitude
  vary:
    amplitude:
      model:
        resonances:
          a0: {mass: 0.001, channels: [{coupling: 0.004}, {coupling: 0.0075}]}
radii:
  rule: quadrature
  affects: amplitude
  vary: {amplitude: {model: {barrier: {parent_radius: 1.0, radius: 1.0}}}}
masses_and_widths:  # the PDG's errors
  rule: quadrature
  affects: amplitude
  vary:
    amplitude:
      model:
        resonances:
          K*bar0: {mass: 0.00020, width: 0.0005}
          K*+: {mass: 0.00026, width: 0.0009}
          eta(1475): {mass: 0.004, width: 0.009}
          f1(1285): {mass: 0.0005, width: 0.0011}
background:
  affects: amplitude
  vary: {amplitude: {background: {purity_shift: 1}}}
data_mc_weights:
  affects: amplitude
  vary: {aliases: {tracking_tilt: 1}}
neglected_resonances:
  affects: amplitude
  add_candidates:  # but for the K0*(1430), which the LASS shape holds already
    [eta1295_a0pi, eta1405_a0pi, eta1405_KstK, f1285_KstK, f1420_a0pi, f1420_KstK, f1510_KstK,
     phi1680_KstK, Kst1410_Kst0, Kstp_Kst1410, K1270_Kstpi, K1400_Kstpi, nonresonant]

# Of the branching fraction: Section V.3.
tracking: {quoted: {K+: 0.008, pi+: 0.003}}
identification: {quoted: {K+: 0.008, pi+: 0.005}}
ks_reconstruction: {quoted: {K_S0: 0.015}}
signal_fit:
  rule: quadrature
  variations:
    unconvolved_signal: {yields: {double_tags: {gaussians: 0}}}
    mc_background:
      yields:
        double_tags:
          polynomial: null
          peaking: {from_mc: {keep: "!sig_matched", size: floating}, self_cross_feed: null}
tag_fits:
  rule: quadrature
  variations:
    cubic_tag_background: {yields: {single_tags: {polynomial: 3}}}
    # The paper drops the Gaussian instead. The toy's tags reject that shape.
    two_gaussian_tags: {yields: {single_tags: {gaussians: 2}}}
method_bias: {computed: method_bias, study: double_tags}
mc_statistics: {computed: mc_stat}
amplitude_model: {computed: model_stat}
ks_decay: {quoted: {K_S0: 0.0007}}
