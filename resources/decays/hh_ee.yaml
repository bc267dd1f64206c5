# What the alternative models of Ds+ -> h h e+ e- share. The pair is a vector of any mass.
format: 1
particles:  # spinless in a model; the generator gives the pair its distribution
  e+: {mass: 0.000510999, charge: 1}
  e-: {mass: 0.000510999, charge: -1}
resonances:
  V: {jp: 1-, shape: flat}
  S: {jp: 0+, shape: flat}
  rho+: {jp: 1-, shape: gounaris_sakurai, mass: 0.77511, width: 0.1491}
  K*+: {jp: 1-, mass: 0.89166, width: 0.0508}
reference: only
