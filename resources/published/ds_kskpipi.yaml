# Numbers printed in the paper. They are inputs of from_printed_inputs and comparisons, no more.
# It prints no table of tags, so its total cannot be recomputed.
format: 1
reference: Phys. Rev. D 103, 092006 (2021)
branching_fraction: [0.01460, 0.00046, 0.00048]
intermediate: {Kst_Kst: [0.0534, 0.0039, 0.0064]}
signal_yield: [1332, 42]
signal_efficiency: 0.239  # from the result and its 550496 single tags
derived: [signal_efficiency]

purities: {"4178": [0.947, 0.005], "4189-4219": [0.962, 0.007], "4226": [0.939, 0.012]}

# Table 3.
fractions:
  Kst_Kst_S: [0.343, 0.031, 0.052]
  Kst_Kst_P: [0.075, 0.011, 0.001]
  Kst_Kst_D: [0.045, 0.008, 0.003]
  Kst_Kst: [0.406, 0.029, 0.049]
  Kstp_KpiS: [0.050, 0.012, 0.010]
  Kst0_KpiS: [0.073, 0.011, 0.009]
  eta1475_a0pi: [0.108, 0.026, 0.052]
  eta1475_KstK.1: [0.022, 0.006, 0.002]
  eta1475_KstK.2: [0.022, 0.006, 0.002]
  eta1475_KstK: [0.049, 0.014, 0.010]
  eta1475_KpiSK: [0.236, 0.036, 0.075]
  f1285_a0pi: [0.022, 0.005, 0.002]
  KstK_nonresonant: [0.108, 0.019, 0.017]
phases:
  Kst_Kst_P: [-1.61, 0.08, 0.03]
  Kst_Kst_D: [-0.16, 0.14, 0.04]
  Kstp_KpiS: [1.85, 0.15, 0.09]
  Kst0_KpiS: [-1.57, 0.12, 0.13]
  eta1475_a0pi: [-1.95, 0.15, 0.07]
  eta1475_KstK: [0.05, 0.15, 0.11]
  eta1475_KpiSK: [2.30, 0.11, 0.07]
  f1285_a0pi: [-0.89, 0.26, 0.14]
  KstK_nonresonant: [-1.07, 0.11, 0.03]
significances:
  Kst_Kst_S: "> 10.0"
  Kst_Kst_P: 8.3
  Kst_Kst_D: 8.2
  Kstp_KpiS: 6.2
  Kst0_KpiS: 9.1
  eta1475_a0pi: 4.4
  eta1475_KstK: 4.5
  eta1475_KpiSK: 6.7
  f1285_a0pi: 6.0
  KstK_nonresonant: 9.2

# Table 4, in statistical errors. For the fraction of eta1475_KpiSK, Table 3 has 7.5 / 3.6 = 2.1.
amplitude_systematics:
  sources: [lass_parameters, a0_parameters, radii, masses_and_widths, background, data_mc_weights,
            neglected_resonances, total]
  phases:
    Kst_Kst_P: [0.02, 0.03, 0.03, 0.06, 0.01, 0.00, 0.43, 0.44]
    Kst_Kst_D: [0.02, 0.04, 0.00, 0.03, 0.01, 0.03, 0.28, 0.29]
    Kstp_KpiS: [0.36, 0.13, 0.04, 0.20, 0.01, 0.09, 0.37, 0.58]
    Kst0_KpiS: [0.48, 0.08, 0.06, 0.24, 0.01, 0.03, 0.87, 1.03]
    eta1475_a0pi: [0.01, 0.35, 0.00, 0.12, 0.02, 0.05, 0.26, 0.45]
    eta1475_KstK: [0.01, 0.13, 0.09, 0.70, 0.00, 0.03, 0.12, 0.73]
    eta1475_KpiSK: [0.48, 0.08, 0.01, 0.40, 0.01, 0.07, 0.26, 0.68]
    f1285_a0pi: [0.03, 0.05, 0.02, 0.18, 0.00, 0.02, 0.48, 0.52]
    KstK_nonresonant: [0.01, 0.03, 0.06, 0.09, 0.00, 0.02, 0.21, 0.24]
  fractions:
    Kst_Kst_S: [0.18, 0.12, 0.41, 0.43, 0.09, 0.04, 1.55, 1.67]
    Kst_Kst_P: [0.05, 0.00, 0.06, 0.10, 0.00, 0.00, 0.02, 0.13]
    Kst_Kst_D: [0.04, 0.05, 0.26, 0.06, 0.00, 0.00, 0.23, 0.36]
    Kst_Kst: [0.18, 0.00, 0.24, 0.52, 0.00, 0.00, 1.55, 1.66]
    Kstp_KpiS: [0.08, 0.05, 0.06, 0.02, 0.00, 0.00, 0.85, 0.86]
    Kst0_KpiS: [0.08, 0.02, 0.04, 0.17, 0.01, 0.00, 0.79, 0.81]
    eta1475_a0pi: [0.05, 1.96, 0.12, 0.22, 0.05, 0.02, 0.08, 1.98]
    eta1475_KstK.1: [0.02, 0.02, 0.02, 0.04, 0.00, 0.00, 0.29, 0.30]
    eta1475_KstK.2: [0.02, 0.02, 0.02, 0.04, 0.00, 0.00, 0.31, 0.31]
    eta1475_KstK: [0.04, 0.05, 0.05, 0.09, 0.01, 0.00, 0.66, 0.68]
    eta1475_KpiSK: [0.25, 0.62, 0.23, 0.80, 0.00, 0.00, 0.46, 1.16]
    f1285_a0pi: [0.01, 0.45, 0.01, 0.08, 0.00, 0.00, 0.12, 0.48]
    KstK_nonresonant: [0.05, 0.19, 0.18, 0.03, 0.06, 0.02, 0.87, 0.91]

# Table 5.
systematics:
  tracking: 0.014
  identification: 0.018
  ks_reconstruction: 0.015
  signal_fit: 0.017
  tag_fits: 0.002
  method_bias: 0.003
  mc_statistics: 0.003
  amplitude_model: 0.006
  ks_decay: 0.001
total_systematic: 0.033
