# The phi is longitudinal, so the leptons follow sin²θ in its rest frame.
format: 1
decay: D_s+ -> pi+ e+ e-
particles:  # spinless in a model; the generator gives the pair its distribution
  e+: {mass: 0.000510999, charge: 1}
  e-: {mass: 0.000510999, charge: -1}
resonances:
  phi: {jp: 1-, shape: constant_width, mass: 1.019461, width: 0.004249}
reference: phi_pi
amplitudes:
  phi_pi: {chain: "D_s+{phi{e+,e-},pi+}", magnitude: 1.0, phase: 0.0}
