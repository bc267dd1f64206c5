# The sources of Phys. Rev. D 110, 092006.

# Of the amplitude fit: Section VI.
input_parameters:
  rule: quadrature
  affects: amplitude
  vary:
    amplitude:
      model:
        resonances:
          K*+: {mass: 0.00026, width: 0.0008}
          Kpi_S: {mass: 0.002, width: 0.004, background_magnitude: 0.07, background_phase: 0.0052, resonance_phase: 0.0454, scattering_length: 0.006, effective_range: 1.8}
radii:
  rule: quadrature
  affects: amplitude
  vary: {amplitude: {model: {barrier: {parent_radius: 1.0, radius: 1.0}}}}
background:
  affects: amplitude
  vary: {amplitude: {background: {purity_shift: 1, bandwidth: 0.5}}}
  variations:
    other_background_masses: {amplitude: {background: {masses: [[1, 2], [1, 3]]}}}
data_mc_weights:
  rule: quadrature
  affects: amplitude
  vary: {aliases: {tracking_tilt: 1, ks_tilt: 1}}
fit_bias: {computed: fit_bias, study: paper_size}

# Of the branching fraction: Section VIII.
tag_fits:  # the paper varies the signal and background shapes; how, is assumed
  rule: quadrature
  variations:
    one_tag_gaussian: {yields: {single_tags: {gaussians: 1}}}
    tag_endpoint: {yields: {single_tags: {argus_endpoint: 1.8867}}}
identification: {quoted: {pi+: 0.001}}
tracking: {quoted: {pi+: 0.001}}
signal_shape:
  rule: quadrature
  vary: {yields: {double_tags: {offsets: {shift: 1, width: 1}}}}
argus_endpoint:
  quick: true
  variations:
    endpoint_up:
      yields: {double_tags: {argus_endpoint: 1.8867}}
    endpoint_down:
      yields:
        double_tags:
          argus_endpoint: 1.8863
          range: [1.8365, 1.8863]
          second: {range: [1.8365, 1.8863]}
ks_reconstruction: {quoted: {K_S0: 0.004}}
amplitude_model: {computed: model_stat}
peaking_background:
  variations:
    sideband_factor_from_mc:
      yields:
        double_tags:
          factors:
            f:  # among the candidates with a false KS
              keep: "!sig_ks_matched || !sig_ks2_matched"
              numerator: in_signal_region
              denominator: in_sideband_1
          regions: {sideband_1: {factor: -f}}
ks_decay: {quoted: {K_S0: 0.0007}}
delta_e:
  affects: branching
  variations:
    smeared_delta_e:  # by an assumed 2 MeV
      mc_smearing: {sig_delta_e: {width: 0.002}}
