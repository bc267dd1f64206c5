# The sources of Phys. Rev. D 104, 032011.

# Of the amplitude fit: Section IV.5.
masses_and_widths:  # Table 6
  rule: quadrature
  affects: amplitude
  vary:
    amplitude:
      model:
        resonances:
          phi: {mass: 0.000016, width: 0.000013}
          rho+: {mass: 0.00034, width: 0.0008}
          K*bar0: {mass: 0.00020, width: 0.0005}
          K*+: {mass: 0.00026, width: 0.0009}
          K*-: {mass: 0.00026, width: 0.0009}
          K1(1270): {mass: 0.007, width: 0.007}
          K1(1400): {mass: 0.007, width: 0.013}
          f1(1420): {mass: 0.0009, width: 0.0026}
          eta(1475): {mass: 0.004, width: 0.009}
rho_lineshape:
  quick: true
  variations:
    rho_breit_wigner:
      amplitude: {model: {resonances: {rho+: {shape: breit_wigner}}}}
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
phi_resolution:  # the paper neglects it
  affects: amplitude
  variations:
    resolved_phi: {amplitude: {resolution: {mass: [1, 2]}}}
data_mc_weights:
  rule: quadrature
  affects: amplitude
  vary: {aliases: {tracking_tilt: 1, pi0_tilt: 1}}
background:
  rule: quadrature
  affects: amplitude
  vary: {amplitude: {background: {purity_shift: 1}}}
  variations:
    other_background_masses:  # M(K+ pi0) in place of M(K- pi0)
      amplitude: {background: {masses: [[1, 2], [3, 4], [2, 4], [1, 3], [1, 2, 4]]}}
fit_bias: {computed: fit_bias, study: paper_size}

# Of the branching fraction: Section V.3.
tracking: {quoted: {K+: 0.005, pi+: 0.005}}
identification: {quoted: {K+: 0.005, pi+: 0.005}}
pi0_reconstruction: {quoted: {pi0: 0.020}}
tag_shapes:
  affects: branching
  variations:
    two_gaussian_tags: {yields: {single_tags: {gaussians: 2}}}  # assumed: the paper names no shape
tag_statistics: {computed: tag_stat}
mc_statistics: {computed: mc_stat}
signal_shape:
  quick: true
  variations:
    unconvolved_signal: {yields: {double_tags: {gaussians: 0}}}
background_shape:
  variations:
    mc_background:
      yields:
        double_tags:
          polynomial: null
          peaking: {from_mc: {keep: "!sig_matched", size: floating}, self_cross_feed: null}
method_bias: {computed: method_bias, study: double_tags}
amplitude_model: {computed: model_stat}
