# Invented: a vector with two helicities that decays to a photon and two mesons.
data:
  dat_order: [g, pi0, eta]
decay:
  psi: [[g, X], [V, eta]]
  X: [pi0, eta]
  V: [pi0, g]
particle:
  $top:
    psi: {J: 1, P: -1, mass: 3.0969, spins: [-1, 1]}
  $finals:
    g: {J: 1, P: -1, mass: 0, spins: [-1, 1]}
    pi0: {J: 0, P: -1, mass: 0.134977}
    eta: {J: 0, P: -1, mass: 0.547862}
  X: [a0, a2]
  a0: {J: 0, P: 1, mass: 1.44, width: 0.26}
  a2: {J: 2, P: 1, mass: 1.318, width: 0.107}
  V: {J: 1, P: -1, mass: 1.41, width: 0.3}
