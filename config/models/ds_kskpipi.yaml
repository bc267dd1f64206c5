# The model that is fitted: Table 3 of Phys. Rev. D 103, 092006, as printed.
# Fractions and phases are one of the fit's starting points.
format: 1
decay: D_s+ -> K_S0 K- pi+ pi+
barrier: {form: threshold, parent_radius: 5.0, radius: 3.0}
resonances:
  K*bar0: {jp: 1-, mass: 0.89555, width: 0.0473}
  K*+: {jp: 1-, mass: 0.89166, width: 0.0508}
  eta(1475): {jp: 0-, mass: 1.475, width: 0.090}
  f1(1285): {jp: 1+, mass: 1.2819, width: 0.0227}
  a0: {jp: 0+, shape: flatte, mass: 0.990, channels: [{daughters: [eta, pi0], coupling: 0.341}, {daughters: [K0, K-], coupling: 0.304172}]}
  Kpi_S: {jp: 0+, shape: lass, mass: 1.441, width: 0.193, background_magnitude: 0.96, background_phase: 0.0017453, resonance_phase: -1.9146262, scattering_length: 0.113, effective_range: -33.8}
  KstK_P: {jp: 0-, shape: flat}
reference: Kst_Kst_S
amplitudes:
  Kst_Kst_S:
    chain: "D_s+[S]{K*+{K_S0,pi+},K*bar0{K-,pi+}}"
    fraction: 0.343
    phase: 0.0
  Kst_Kst_P:
    chain: "D_s+[P]{K*+{K_S0,pi+},K*bar0{K-,pi+}}"
    fraction: 0.075
    phase: -1.61
  Kst_Kst_D:
    chain: "D_s+[D]{K*+{K_S0,pi+},K*bar0{K-,pi+}}"
    fraction: 0.045
    phase: -0.16
  Kstp_KpiS:
    chain: "D_s+{Kpi_S{K-,pi+},K*+{K_S0,pi+}}"
    fraction: 0.050
    phase: 1.85
  Kst0_KpiS:
    chain: "D_s+{Kpi_S{K_S0,pi+},K*bar0{K-,pi+}}"
    fraction: 0.073
    phase: -1.57
  eta1475_a0pi:
    chain: "D_s+{eta(1475){a0{K_S0,K-},pi+},pi+}"
    fraction: 0.108
    phase: -1.95
  eta1475_KstK:
    chains:
      "D_s+{eta(1475){K*bar0{K-,pi+},K_S0},pi+}": 1
      "D_s+{eta(1475){K*+{K_S0,pi+},K-},pi+}": 1
    fraction: 0.049
    phase: 0.05
  eta1475_KpiSK:
    chain: "D_s+{eta(1475){Kpi_S{K_S0,pi+},K-},pi+}"
    fraction: 0.236
    phase: 2.3
  f1285_a0pi:
    chain: "D_s+{f1(1285){a0{K_S0,K-},pi+},pi+}"
    fraction: 0.022
    phase: -0.89
  KstK_nonresonant:
    chain: "D_s+{KstK_P{K*+{pi+,K_S0},K-},pi+}"
    fraction: 0.108
    phase: -1.07
groups:
  Kst_Kst: [Kst_Kst_S, Kst_Kst_P, Kst_Kst_D]
