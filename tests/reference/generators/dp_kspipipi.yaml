# Phys. Rev. D 100, 072008 (2019), with the conventions of BESIII's generator.
decay: D+ -> K_S0 pi+ pi+ pi-
particles:
  D+: {mass: 1.86966}
  K_S0: {mass: 0.497614, jp: 0-}
  pi+: {mass: 0.13957, jp: 0-}
  pi-: {mass: 0.13957, jp: 0-}
barrier: {form: threshold, below_threshold: zero}
resonances:
  rho:
    jp: 1-
    shape: rho_omega
    mass: 0.77549
    width: 0.1491
    omega_mass: 0.783
    omega_width: 0.008
    terms:
      omega: {magnitude: 0.00294, phase: -0.02}
  Kst: {jp: 1-, mass: 0.89166, width: 0.0462}
  a1: {jp: 1+, mass: 1.22, width: 0.4282}
  K1400: {jp: 1+, mass: 1.403, width: 0.174}
  K1460: {jp: 0-, mass: 1.4152, width: 0.2485}
  K1650: {jp: 1+, mass: 1.65, width: 0.158}
  K1270: {jp: 1+, shape: constant_width, mass: 1.272, width: 0.09}
  sigma: {jp: 0+, shape: bugg}
  axial: {jp: 1+, shape: flat}
  scalar: {jp: 0+, shape: flat}
  Kpi:
    jp: 0+
    shape: lass
    mass: 1.463
    width: 0.233
    background_magnitude: 0.8
    background_phase: 2.33
    resonance_phase: -5.31
    scattering_length: 1.07
    effective_range: -1.8
reference: a1_S
amplitudes:
  a1_S: {chain: "D+{a1[S]{rho{pi+,pi-},pi+},K_S0}", magnitude: 1, phase: 0}
  a1_D: {chain: "D+{a1[D]{rho{pi+,pi-},pi+},K_S0}", magnitude: 0.5843, phase: -1.55}
  a1_sigma: {chain: "D+{a1{sigma{pi+,pi-},pi+},K_S0}", magnitude: 2.0974, phase: -1.8223}
  K1400_S: {chain: "D+{K1400[S]{Kst{K_S0,pi-},pi+},pi+}", magnitude: 0.46642, phase: -2.6751}
  K1400_D: {chain: "D+{K1400[D]{Kst{K_S0,pi-},pi+},pi+}", magnitude: 0.33334, phase: -2.2429}
  K1270: {chain: "D+{K1270[S]{rho{pi+,pi-},K_S0},pi+}", magnitude: 0.15549, phase: -0.55888}
  axial_S: {chain: "D+{axial[S]{rho{pi+,pi-},K_S0},pi+}", magnitude: 0.94452, phase: -1.8778}
  axial_D: {chain: "D+{axial[D]{rho{pi+,pi-},K_S0},pi+}", magnitude: 0.99411, phase: 2.7724}
  K1460_rho: {chain: "D+{K1460{rho{pi+,pi-},K_S0},pi+}", magnitude: 0.21231, phase: -2.6461}
  K1650: {chain: "D+{K1650[S]{Kst{K_S0,pi-},pi+},pi+}", magnitude: 0.29895, phase: -0.95137}
  axial_scalar: {chain: "D+{axial{scalar{pi+,pi-},K_S0},pi+}", magnitude: 3.6361, phase: -3.0843}
  Kpi: {chain: "D+{Kpi{K_S0,pi-},scalar{pi+,pi+}}", magnitude: 0.96472, phase: 2.0954}
  K1460_Kst: {chain: "D+{K1460{Kst{K_S0,pi-},pi+},pi+}", magnitude: 0.48470, phase: -2.4965}
