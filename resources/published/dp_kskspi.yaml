# Numbers printed in the paper. They are inputs of from_printed_inputs and comparisons, no more.
format: 1
reference: Phys. Rev. D 110, 092006 (2024)
branching_fraction: [0.00297, 0.00009, 0.00005]
intermediate: {Kst: [0.00872, 0.00028, 0.00015]}
signal_yield: [1177, 38]
region_yields:  # Table 3 and Eq. 2
  - {count: [1296, 37], factor: 1, region: signal_region}
  - {count: [244, 16], factor: -0.5, region: sideband_1}
  - {count: [11, 4], factor: 0.25, region: sideband_2}
efficiency_correction: 0.976184  # 0.998 for the pion's tracking and for its PID; 0.990 for each KS

# Table 7, each as [value, error].
tags:
  "3773":
    k_pi_pi: {count: [2164074, 1571], single: [0.5117, 0.0001], double: [0.1100, 0.0001]}
    k_pi_pi_pi0: {count: [689042, 1172], single: [0.2550, 0.0001], double: [0.0483, 0.0001]}
    ks_pi: {count: [250437, 524], single: [0.5063, 0.0002], double: [0.1083, 0.0002]}
    ks_pi_pi0: {count: [558495, 930], single: [0.2628, 0.0001], double: [0.0498, 0.0001]}
    ks_pi_pi_pi: {count: [300519, 669], single: [0.2897, 0.0001], double: [0.0494, 0.0001]}
    k_k_pi: {count: [187379, 541], single: [0.4106, 0.0002], double: [0.0875, 0.0002]}

purities: {"3773": [0.891, 0.029]}

# Table 5, and the significance from the text.
fractions: {Kst: [0.978, 0.010, 0.003], KpiS: [0.044, 0.010, 0.002]}
phases: {KpiS: [1.4, 0.2, 0.1]}
significances: {KpiS: "> 10"}

# Table 6, in statistical errors.
amplitude_systematics:
  sources: [input_parameters, radii, background, data_mc_weights, fit_bias, total]
  phases:
    KpiS: [0.15, 0.14, 0.12, 0.40, 0.06, 0.47]
  fractions:
    Kst: [0.12, 0.12, 0.13, 0.04, 0.07, 0.23]
    KpiS: [0.06, 0.06, 0.10, 0.13, 0.08, 0.20]

# Table 8. Its 1.1% for the 2D fit includes the ARGUS endpoint.
systematics:
  tag_fits: 0.001
  identification: 0.001
  tracking: 0.001
  signal_shape: 0.011
  ks_reconstruction: 0.008
  amplitude_model: 0.002
  peaking_background: 0.007
  ks_decay: 0.001
  delta_e: 0.005
total_systematic: 0.016
