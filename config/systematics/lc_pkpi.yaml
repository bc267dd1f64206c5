# The sources of the toy analysis of Lambda_c+ -> p K- pi+. All sizes are assumed.
resonances:
  rule: quadrature
  affects: amplitude
  vary:
    amplitude:
      model:
        resonances:
          K0*: {mass: 0.05, width: 0.08}
          Delta: {mass: 0.002, width: 0.003}
radii:
  rule: quadrature
  affects: amplitude
  vary: {amplitude: {model: {barrier: {parent_radius: 1.0, radius: 0.5}}}}
background:
  affects: amplitude
  vary: {amplitude: {background: {purity_shift: 1}}}
tracking: {quick: true, vary: {aliases: {tracking_tilt: 1}}}
fit_bias: {computed: fit_bias, study: data_size}
identification: {quoted: {p+: 0.005, K-: 0.005, pi+: 0.005}}
tag_fits:
  variations:
    two_tag_gaussians: {yields: {single_tags: {gaussians: 2}}}
signal_shape:
  rule: quadrature
  vary: {yields: {double_tags: {offsets: {shift: 1, width: 1}}}}
amplitude_model: {computed: model_stat}
mc_statistics: {computed: mc_stat}
