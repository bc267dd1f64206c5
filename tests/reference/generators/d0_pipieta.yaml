# Phys. Rev. D 110, L111102 (2024), with the conventions of BESIII's generator.
decay: D0 -> pi- pi+ eta
particles:
  D0: {mass: 1.86483}
  pi+: {mass: 0.13957}
  pi-: {mass: 0.13957}
  eta: {mass: 0.547862}
  K0: {mass: 0.497614}
  K+: {mass: 0.49368}
barrier: {parent_radius: 0, normalised_at: pole}
resonances:
  rho:
    jp: 1-
    shape: rho_omega
    mass: 0.77511
    width: 0.1491
    omega_mass: 0.78266
    omega_width: 0.01358
    terms:
      omega: {equals: "-0.02447 * exp(-0.98109 * i) / 0.78266**2"}
  a0:
    jp: 0+
    shape: flatte
    mass: 0.99
    channels:
      - {daughters: [pi+, eta], coupling: 0.341}
      - {daughters: [K0, K+], coupling: 0.304172}
  tensor: {jp: 2+, shape: flat, q0_mass: 1.698}
reference: rho
amplitudes:
  rho: {chain: "D0{rho{pi-,pi+},eta}", magnitude: 1, phase: 0}
  a0_minus: {chain: "D0{a0{pi-,eta},pi+}", magnitude: 1.0848, phase: 0.71358}
  a0_plus: {chain: "D0{a0{pi+,eta},pi-}", magnitude: 2.6444, phase: -0.83115}
  tensor: {chain: "D0{tensor{pi+,eta},pi-}", magnitude: 7.0274, phase: -0.058521}
