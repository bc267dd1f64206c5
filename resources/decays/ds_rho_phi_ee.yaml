# The three waves of phi rho+ are assumed to be those of Phys. Rev. D 104, 032011, Table 9.
format: 1
decay: D_s+ -> pi+ pi0 e+ e-
particles:  # spinless in a model; the generator gives the pair its distribution
  e+: {mass: 0.000510999, charge: 1}
  e-: {mass: 0.000510999, charge: -1}
resonances:
  phi: {jp: 1-, shape: constant_width, mass: 1.019461, width: 0.004249}
  rho+: {jp: 1-, shape: gounaris_sakurai, mass: 0.77511, width: 0.1491}
reference: S
amplitudes:
  S: {chain: "D_s+[S]{phi{e-,e+},rho+{pi+,pi0}}", magnitude: 1.0, phase: 0.0}
  P: {chain: "D_s+[P]{phi{e-,e+},rho+{pi+,pi0}}", magnitude: 0.7523, phase: -1.46}
  D: {chain: "D_s+[D]{phi{e-,e+},rho+{pi+,pi0}}", magnitude: 1.615, phase: 1.46}
