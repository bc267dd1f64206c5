# The model that is fitted: Tables 6, 9 and 17 of Phys. Rev. D 104, 032011, as printed.
# Fractions and phases are one of the fit's starting points.
format: 1
decay: D_s+ -> K- K+ pi+ pi0
barrier: {form: plain, parent_radius: 5.0, radius: 3.0}
resonances:
  phi: {jp: 1-, mass: 1.019461, width: 0.004249}
  rho+: {jp: 1-, shape: gounaris_sakurai, mass: 0.77511, width: 0.1491}
  K*bar0: {jp: 1-, mass: 0.89555, width: 0.0473}
  K*+: {jp: 1-, mass: 0.89166, width: 0.0508}
  K*-: {jp: 1-, mass: 0.89166, width: 0.0508}
  K1(1270): {jp: 1+, mass: 1.272, width: 0.087}
  K1(1400): {jp: 1+, mass: 1.403, width: 0.174}
  f1(1420): {jp: 1+, mass: 1.4263, width: 0.0545}
  eta(1475): {jp: 0-, mass: 1.475, width: 0.090}
  a0: {jp: 0+, shape: flatte, mass: 0.990, channels: [{daughters: [eta, pi0], coupling: 0.341}, {daughters: [K+, K-], coupling: 0.304172}]}
reference: phi_rho_S
amplitudes:
  phi_rho_S:
    chain: "D_s+[S]{phi{K-,K+},rho+{pi+,pi0}}"
    fraction: 0.3868
    phase: 0.0
  phi_rho_P:
    chain: "D_s+[P]{phi{K-,K+},rho+{pi+,pi0}}"
    fraction: 0.0964
    phase: -1.46
  phi_rho_D:
    chain: "D_s+[D]{phi{K-,K+},rho+{pi+,pi0}}"
    fraction: 0.0336
    phase: 1.46
  Kst_Kst_S:
    chain: "D_s+[S]{K*bar0{K-,pi+},K*+{K+,pi0}}"
    fraction: 0.1632
    phase: -2.15
  Kst_Kst_P:
    chain: "D_s+[P]{K*bar0{K-,pi+},K*+{K+,pi0}}"
    fraction: 0.0687
    phase: -0.52
  Kst_Kst_D:
    chain: "D_s+[D]{K*bar0{K-,pi+},K*+{K+,pi0}}"
    fraction: 0.0334
    phase: -1.57
  K1270_Krho:
    chain: "D_s+{K1(1270)[S]{rho+{pi+,pi0},K-},K+}"
    fraction: 0.1044
    phase: 1.87
  K1270_Kstpi_S:
    chains:
      "D_s+{K1(1270)[S]{K*bar0{K-,pi+},pi0},K+}": 1
      "D_s+{K1(1270)[S]{K*-{K-,pi0},pi+},K+}": -1.41421356
    fraction: 0.0388
    phase: -0.25
  K1270_Kstpi_D:
    chains:
      "D_s+{K1(1270)[D]{K*bar0{K-,pi+},pi0},K+}": 1
      "D_s+{K1(1270)[D]{K*-{K-,pi0},pi+},K+}": -1.41421356
    fraction: 0.0134
    phase: 1.52
  K1400_Kstpi_S:
    chains:
      "D_s+{K1(1400)[S]{K*bar0{K-,pi+},pi0},K+}": 1
      "D_s+{K1(1400)[S]{K*-{K-,pi0},pi+},K+}": -1.41421356
    fraction: 0.0803
    phase: -0.92
  a0_rho:
    chain: "D_s+{a0{K-,K+},rho+{pi+,pi0}}"
    fraction: 0.0346
    phase: 2.15
  f1420_KstK:
    chains:
      "D_s+{f1(1420)[S]{K*-{K-,pi0},K+},pi+}": 1
      "D_s+{f1(1420)[S]{K*+{K+,pi0},K-},pi+}": -1
    fraction: 0.0239
    phase: 2.13
  f1420_a0pi:
    chain: "D_s+{f1(1420){a0{K-,K+},pi0},pi+}"
    fraction: 0.0077
    phase: 2.95
  eta1475_a0pi:
    chain: "D_s+{eta(1475){a0{K-,K+},pi0},pi+}"
    fraction: 0.0137
    phase: 0.61
groups:
  phi_rho: [phi_rho_S, phi_rho_P, phi_rho_D]
  Kst_Kst: [Kst_Kst_S, Kst_Kst_P, Kst_Kst_D]
  K1270_Kstpi: [K1270_Kstpi_S, K1270_Kstpi_D]
ratios:
  # K1(1270) -> K*- pi+ (the second chain, in S and D wave) over K- rho+. R is three times this.
  K1270_Kstpi_over_Krho: {numerator: [K1270_Kstpi_S.2, K1270_Kstpi_D.2], denominator: [K1270_Krho]}
